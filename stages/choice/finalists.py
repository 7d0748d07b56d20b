"""Chooses among the finalists of a grid."""

from collections.abc import Sequence
from math import isnan, nan

from partita.schemas.arrays import Ints
from partita.schemas.indices import Indices
from partita.schemas.notices import Notice
from partita.schemas.resampling import Stability

SMALL_SHARE, SIZE_RATIO = 0.05, 10


def is_unbalanced(sizes: Ints) -> bool:
    """Whether the smallest cluster is tiny, on its own or beside the largest."""
    # With many clusters, even equal ones have a small share.
    small = min(SMALL_SHARE * sizes.sum(), sizes.mean() / 2)
    return bool(sizes.min() < small or sizes.max() > SIZE_RATIO * sizes.min())


def mean_stability(stability: Stability | None) -> float:
    """The plain mean over the clusters, or NaN without resamples."""
    return nan if stability is None else float(stability["stability"].values.mean())


def most_stable(finalists: Sequence[tuple[Indices, Stability | None, Notice | None]]) -> tuple[int, str]:
    """The position of the chosen finalist, and the rule that chose it.

    Each comes with its indices, its stability and its warning of a category split. One cluster, lopsided
    clusters and category splits are stable for the wrong reasons, and are chosen only if nothing else is left.
    """
    sound = [
        position
        for position, (indices, _, split) in enumerate(finalists)
        if indices.sizes["group"] > 1 and not is_unbalanced(indices["size"].values) and split is None
    ] or list(range(len(finalists)))
    # Noise counts as unstable, so that discarding objects is no gain.
    scores = {i: mean_stability(finalists[i][1]) * (1 - finalists[i][0].attrs["noise"]) for i in sound}
    if resampled := [position for position in sound if not isnan(scores[position])]:
        return max(resampled, key=scores.__getitem__), "stability"
    return sound[0], "first"
