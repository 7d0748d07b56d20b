"""The verdict: the data's deepest valley against those of null tables that were searched alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal
from partita.schemas.verdict import Depths, Verdict
from partita.stages.dissimilarity.measure import Distances
from partita.stages.streams import stream
from partita.stages.verdict.cleaning import ORDINAL_UP_TO, cells, centred, is_ordinal, jittered, trimmed
from partita.stages.verdict.directions import condensed, non_normal
from partita.stages.verdict.nulls import Template, null_shortlist, null_table, shortlist, template_of
from partita.stages.verdict.search import HANDICAPS, search

LEAST_CASES = 20
WIDE_FROM = 65


@dataclass(frozen=True)
class Examination:
    """The data's depth in each view and the template for null tables, or the reason why there are neither."""

    depths: Sequence[float] = ()
    template: Template | None = None
    reason: str | None = None


def _examined(x: Floats, rng: np.random.Generator) -> Examination:
    ordinal = np.array([is_ordinal(values) for values in x], dtype=bool)
    if len(x) < 2 and ordinal.all():
        needs = f"two variables that vary, or one with more than {ORDINAL_UP_TO} values"
        return Examination(reason=f"it needs {needs}, apart from a few extreme cases")
    ends = np.array([cells(values) for values in x])
    table = centred(jittered(ends, rng))
    units = table.std(axis=1, keepdims=True)
    table /= units
    suspects = table[~ordinal & non_normal(table)]
    ratings = ends[ordinal] / units[ordinal, None]
    if len(table) >= WIDE_FROM:
        table = condensed(table, rng)
        ordinal, ratings = np.zeros(len(table), dtype=bool), ratings[:0]
    template = template_of(table, ordinal, ratings, len(suspects))
    return Examination(search(table, shortlist(suspects), rng), template)


@checked
def examine(points: Distances, seed: int) -> Examination:
    """Search Euclidean `points` for valleys, and note what null tables must share with them."""
    if len(points) < LEAST_CASES:
        return Examination(reason=f"it needs at least {LEAST_CASES} cases, and there are {len(points)}")
    rng = stream(seed, "verdict")
    return _examined(trimmed(np.ascontiguousarray(rng.permutation(points.features).T)), rng)


@checked
def null_depths(examination: Examination, replicates: Sequence[int], seed: int) -> Depths | None:
    """The same search in a null table for each of the `replicates`, unless there is to be no verdict."""
    if not (template := examination.template):
        return None
    streams = (stream(seed, "verdict null", replicate) for replicate in replicates)
    found = [search(null_table(template, rng), null_shortlist(template, rng), rng) for rng in streams]
    return xr.Dataset({"depth": (("table", "view"), np.array(found))})


@checked
def decide(examination: Examination, batches: Sequence[Depths | None], significance: float) -> Verdict:
    """p is the share of all tables, the data included, whose best view is at least as deep as the data's."""
    if examination.reason:
        return Verdict(None, None, examination.reason)
    depths = np.vstack([examination.depths, *(batch["depth"].values for batch in batches if batch)])
    # A view that has more freedom finds deeper valleys in any table.
    scores = (depths - depths.mean(axis=0) - HANDICAPS).max(axis=1)
    p = float((scores >= scores[0]).mean())
    return Verdict(p <= significance, p)


@checked
def verdict(points: Distances, draws: int = 39, significance: float = 0.05, seed: int = 42) -> Verdict:
    """Whether the cases fall into groups with thin regions between them, or may be one cloud of any shape.

    Parameters
    ----------
    points
        The Euclidean dissimilarity of X. The units of the variables do not matter.
    draws
        The number of null tables. p is a multiple of 1 / (`draws` + 1).
    significance
        The largest p that counts as evidence.
    seed
        Fixes the jitter of tied values, the search and the null tables.

    References
    ----------
    Hope (1968), Journal of the Royal Statistical Society B 30, 582–598, for Monte Carlo tests.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> values = np.random.default_rng(0).normal(size=(200, 2))
    >>> values[:100, 0] += 6
    >>> x = xr.DataArray(values, coords={"object": range(200), "variable": ["a", "b"]})
    >>> verdict(dissimilarity(x))
    Verdict(clustered=True, p=0.025, reason=None)
    """
    if not 0 < significance < 1:
        raise Refusal(f"significance = {significance:g} must lie between 0 and 1.")
    if draws < 1 or 1 / (draws + 1) > significance:
        least = int(np.ceil(1 / significance - 1e-9)) - 1
        raise Refusal(f"draws = {draws} is too few: a significance of {significance:g} needs at least {least}.")
    examination = examine(points, seed)
    return decide(examination, [null_depths(examination, range(draws), seed)], significance)
