"""The consensus at each k, where a rule had them all resampled."""

from collections.abc import Iterator
from math import isqrt

import numpy as np

from partita.pipeline.report.charts.curves import distributions
from partita.pipeline.report.charts.matrices import coassociation
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Block, Panels, Text
from partita.pipeline.report.figure import Figure
from partita.stages.streams import evenly_spaced

MOST_SHOWN, MOST_OBJECTS = 12, 50


def blocks(view: View) -> Iterator[Block]:
    if (pairs := view.findings.details.get("coassociation_by_k")) is None:
        return
    ks = sorted(sorted({k for k in pairs["k"].tolist() if k > 1}, key=lambda k: abs(k - view.k))[:MOST_SHOWN])
    shares = view.findings.details["consensus_distribution"].query("k in @ks")
    if not ks:
        return
    caption = (
        "For each k, the share of all pairs that are together in at most so many of the resamples. A curve that is "
        "flat in the middle means firm clusters: PAC is its rise across the shaded band."
    )
    spec = distributions({k: own.set_index("together")["cumulative"] for k, own in shares.groupby("k")}, view.k)
    yield Figure(
        "consensus_distribution", "The distribution of the consensus", caption, "A rising curve for each k.", spec
    )
    yield Text(
        "The consensus matrix at each k: how often two objects fall in one cluster. Sharp squares are firm.", "note"
    )
    figures = []
    for k, own in pairs.query("k in @ks").groupby("k"):
        n = isqrt(len(own))
        kept = evenly_spaced(n, MOST_OBJECTS)
        together = own["together"].to_numpy().reshape(n, n)[np.ix_(kept, kept)]
        spec = coassociation(together, own["cluster"].to_numpy()[::n][kept], size=200)
        caption = f"PAC {view.sweep.set_index('k')['pac'][k]:.2f}."
        figures.append(Figure(f"consensus_k{k}", f"k = {k}", caption, f"The consensus matrix at k = {k}.", spec))
    yield Panels(figures)
