"""Partitions from a tree. SciPy's `fcluster` and `cut_tree` miss k under ties and inversions."""

from math import isclose

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.stages.fit.linkage.merges import children
from partita.stages.kernel import kernel

TIED = 1e-12
"""Heights that differ by less than this share differ by rounding alone."""


@kernel()
def _label(kept: Ints, top: Ints, names: Ints, labels: Ints) -> None:
    n = len(labels)
    for step in range(len(kept) - 1, -1, -1):
        top[kept[step, 0]] = top[kept[step, 1]] = top[n + step]
    named = 0
    for i in range(n):
        if names[top[i]] < 0:
            names[top[i]] = named
            named += 1
        labels[i] = names[top[i]]


def cut(merges: Floats, k: int) -> Ints:
    """Labels from 0, in order of first member, after undoing the last k − 1 merges."""
    n = len(merges) + 1
    if not 1 <= k <= n:
        raise Refusal(f"A tree of {n} objects cannot be cut into {k} clusters. Choose k from 1 to {n}.")
    labels = np.empty(n, dtype=np.int32)
    _label(children(merges[: n - k]), np.arange(2 * n - k), np.full(2 * n - k, -1), labels)
    return labels


def clusters_at(merges: Floats, height: float) -> int:
    """The number of clusters left by the merges at or below `height`."""
    if inversions := count_inversions(merges):
        raise Refusal(
            f"This tree cannot be cut at height {height:g}, because it has inversions: {inversions} of its "
            f"{len(merges)} merges went lower than the one before. Cut it by k, or use another linkage."
        )
    kept = int(np.count_nonzero(merges[:, 2] <= height + TIED * abs(height)))
    if not kept:
        raise Refusal(
            f"No merge is at or below height {height:g}. Choose a height from {merges[0, 2]:g}, the lowest "
            f"merge, to {merges[-1, 2]:g}, the highest."
        )
    return len(merges) + 1 - kept


def count_inversions(merges: Floats) -> int:
    """The number of merges that are lower than the one before."""
    return int(np.count_nonzero(merges[1:, 2] < merges[:-1, 2]))


def is_tied_cut(merges: Floats, k: int) -> bool:
    """Whether the last merge that is kept at k is as high as the first that is undone."""
    kept = len(merges) + 1 - k
    return 0 < kept < len(merges) and isclose(merges[kept - 1, 2], merges[kept, 2], rel_tol=TIED)
