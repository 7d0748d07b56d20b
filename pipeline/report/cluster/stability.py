"""How far the clusters can be trusted: their silhouettes, and how they fare in resamples."""

from collections.abc import Iterator
from math import isqrt

import numpy as np
import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts.bars import MOST_WIDTHS, banded_bars, sorted_by_cluster
from partita.pipeline.report.charts.colours import Shades
from partita.pipeline.report.charts.matrices import MOST_WRITTEN, coassociation, matrix
from partita.pipeline.report.cluster.mixtures import certainty_figure
from partita.pipeline.report.cluster.view import ONE_CLUSTER, View
from partita.pipeline.report.document import Block, Listing, Panels, TableBlock, Text, Withheld
from partita.pipeline.report.figure import Figure
from partita.pipeline.text import sentences
from partita.schemas.bands import AGREEMENT, STABILITY
from partita.schemas.summary import Truth

MOST_SIDE_BY_SIDE = 10
MOST_GROUPS = 40


def blocks(view: View) -> Iterator[Block]:
    if view.count == 1:
        yield Withheld("silhouettes", "The silhouette plot", ONE_CLUSTER)
        yield Withheld("stability", "Stability", "a single cluster comes back in every resample")
    else:
        yield Text(sentences.quality(view), "lead")
        if view.summary.answer:
            yield Text(sentences.boundaries(view.summary))
        yield from filter(None, (certainty_figure(view), _silhouettes(view), _stability(view), _table(view)))
        pair = [_consensus(view), _coassociation(view)]
        yield from [Panels(pair)] if view.count <= MOST_SIDE_BY_SIDE else pair
    if view.summary.truth:
        yield _known_groups(view, view.summary.truth)
    if tendency := sentences.tendency(view.summary):
        yield Listing("Tests of tendency", [("", tendency)])
    else:
        yield view.withheld("tendency", "Clustering tendency")


def _silhouettes(view: View) -> Figure | Withheld:
    title, mean = "The silhouette plot", view.solution["silhouette"]
    if pd.isna(mean):
        return view.withheld("silhouettes", title, "silhouette")
    measured = view.findings.tables["clustered"][["cluster", "cluster_silhouette"]].dropna()
    values, members = measured["cluster_silhouette"].to_numpy(float), measured.groupby("cluster").indices
    clusters = view.clusters[view.clusters["cluster"].isin(list(members))]
    tips = [
        f"{view.name(line.cluster)}\nSize {line.size:,}, mean width {line.silhouette:.2f}"
        for line in clusters.itertuples()
    ]
    widths = {group: values[members[group]] for group in clusters["cluster"]}
    spec = view.with_key(sorted_by_cluster(widths, mean, tips, "Silhouette width"))
    caption = parts.sentences(
        f"How much nearer each {view.noun} is to its own cluster than to the next: near 1 is well placed, "
        "and below 0 is nearer to another.",
        view.sample_note("silhouette"),
        len(values) > MOST_WIDTHS and f"Drawn through about {MOST_WIDTHS} evenly spaced ranks of the {len(values):,}.",
        view.only_some,
    )
    return Figure(
        "silhouettes",
        title,
        caption,
        f"Sorted silhouette widths by cluster, with a mean of {mean:.2f}.",
        spec,
    )


def _stability(view: View) -> Figure | Withheld:
    title, clusters = "Stability", view.clusters.dropna(subset="stability")
    if clusters.empty:
        return view.withheld("stability", title)
    values = clusters.set_index("cluster")["stability"]
    tips = [f"{view.name(group)}\n{value:.3f}, {STABILITY.word(value)}" for group, value in values.items()]
    caption = parts.sentences(
        "How well each cluster comes back when the analysis is repeated on "
        f"{view.summary.resamples and view.summary.resamples.refits:,} resamples.",
        view.sample_note("stability"),
        view.only_some,
    )
    alt = f"A bar for each cluster. The least stable is cluster {values.idxmin()}, at {values.min():.2f}."
    return Figure(
        "stability", title, caption, alt, banded_bars(values, STABILITY, tips, "Mean Jaccard index", view.titles)
    )


def _table(view: View) -> TableBlock:
    columns: parts.Columns = {
        "label": ("Cluster", str),
        "silhouette": ("Silhouette", parts.short),
        "stability": ("Stability", parts.short),
        "recovered": ("Recovered", parts.whole),
        "dissolved": ("Dissolved", parts.whole),
        "consensus": ("Kept together", parts.percent),
    }
    caption = view.summary.resamples and (
        "Recovered and dissolved count the resamples with a Jaccard index of at least 0.75 and at most 0.5. "
        "Kept together is how often two of its members share a cluster."
    )
    labelled = view.clusters.assign(label=[view.cell(group) for group in view.groups])
    return parts.table("Each cluster", labelled, columns, "clusters.csv", caption or "", view.count > MOST_WRITTEN)


def _consensus(view: View) -> Figure | Withheld:
    title, counts = "Agreement with the consensus", view.findings.tables.get("consensus")
    if counts is None or view.summary.consensus.ari is None:
        return view.withheld("consensus", title)
    groups, ari = pd.Index(view.groups), view.summary.consensus.ari
    counts = counts.assign(fill=counts["n"] / counts.groupby("cluster")["n"].transform("sum").clip(lower=1))
    counts = counts[counts["cluster"].isin(groups) & counts["consensus_cluster"].isin(groups)]
    if view.count > MOST_WRITTEN:
        counts = counts[counts["n"] > 0]
    cells = counts.assign(
        row=groups.get_indexer(counts["cluster"]),
        column=groups.get_indexer(counts["consensus_cluster"]),
        text=[f"{n:,}" for n in counts["n"]],
        tooltip=[
            f"{c.n:,} of cluster {c.cluster} in consensus cluster {c.consensus_cluster}" for c in counts.itertuples()
        ],
    )
    agreement = f"Adjusted Rand index {AGREEMENT.rated(ari)}."
    caption = parts.sentences(
        "The chosen clusters (rows) against those that the resamples agree on (columns).",
        agreement,
        view.sample_note("consensus"),
        view.only_some,
    )
    spec = matrix(cells, view.groups, view.groups, Shades("Share of the row", 0, 1, format=".0%"), view.titles)
    return Figure("consensus", title, caption, f"A cross-table. {agreement}", spec)


def _known_groups(view: View, truth: Truth) -> Figure:
    counts = view.findings.details["truth"]
    sizes = counts.groupby("group")["n"].sum()
    groups, clusters = (
        pd.Index(sorted(sizes.nlargest(MOST_GROUPS).index)),
        pd.Index(view.groups + [0] * bool(view.summary.noise)),
    )
    counts = counts[counts["group"].isin(groups) & counts["cluster"].isin(clusters)]
    cells = counts.assign(
        row=groups.get_indexer(counts["group"]),
        column=clusters.get_indexer(counts["cluster"]),
        fill=counts["n"] / counts["group"].map(sizes),
        text=[f"{n:,}" for n in counts["n"]],
        tooltip=[f"{line.group}\n{view.name(line.cluster)}\n{line.n:,}" for line in counts.itertuples()],
    )
    agreement = f"Adjusted Rand index {AGREEMENT.rated(truth.ari)}, adjusted mutual information {truth.ami:.2f}."
    caption = parts.sentences(
        f"The known groups in {truth.column} (rows) against the clusters. They had no part in the choice.",
        agreement,
        len(groups) < len(sizes) and f"Shown are the largest {len(groups)} of {len(sizes):,} groups.",
    )
    spec = matrix(
        cells, groups.tolist(), clusters.tolist(), Shades("Share of the group", 0, 1, format=".0%"), view.titles
    )
    return Figure("truth", "The clusters against the known groups", caption, f"A cross-table. {agreement}", spec)


def _coassociation(view: View) -> Figure | Withheld:
    title, pairs = "The co-association map", view.findings.details.get("coassociation")
    if pairs is None:
        return view.withheld("coassociation", title, "consensus")
    n, pac = isqrt(len(pairs)), parts.percent(view.summary.consensus.pac)
    ambiguous = f"Pairs that are together in 10% to 90% of the resamples make up {pac} (PAC)."
    caption = parts.sentences(
        f"How often two {view.noun}s fall in one cluster. Sharp squares mean firm clusters.",
        ambiguous,
        n < view.summary.objects and f"Shown are {n} {view.noun}s, evenly spaced in cluster order.",
    )
    spec = coassociation(pairs["together"].to_numpy().reshape(n, n), np.asarray(pairs["cluster"])[::n])
    return Figure(
        "coassociation",
        title,
        caption,
        f"A heatmap of pairs, ordered by cluster. {ambiguous}",
        view.with_key(spec, above=22),
    )
