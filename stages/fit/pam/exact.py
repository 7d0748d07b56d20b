"""The decisions that need d itself: moves that the screen cannot tell apart, and the final clusters.

Ties go as they do in R's `pam`: BUILD takes the last of the best objects, and a swap the first of the best newcomers
in place of the first of the best medoids. R leaves costs that differ only by rounding to that rounding; here they tie.
"""

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.kernel import kernel

# Costs within this share of each other are equal. It is above the error of a pairwise sum of any length.
TIE = 64 * np.finfo(np.float64).eps
# Numbers in one block of the medoids' rows.
BLOCK = 1 << 18


@kernel()
def _nearer(rows: Floats, start: int, slot: NDArray[np.int32], near: Floats, second: Floats) -> None:
    for i in range(len(rows)):
        for j in range(len(slot)):
            value, a, b = rows[i, j], near[j], second[j]
            slot[j] = start + i if value < a else slot[j]
            second[j] = a if value < a else value if value < b else b
            near[j] = value if value < a else a


def nearest(d: Dissimilarity, medoids: Ints) -> tuple[NDArray[np.int32], Floats, Floats]:
    """For each object, which of `medoids` is nearest, the d to that one and the d to the next."""
    slot = np.zeros(len(d), dtype=np.int32)
    near, second = np.full((2, len(d)), np.inf)
    height = max(BLOCK // len(d), 1)
    for start in range(0, len(medoids), height):
        _nearer(d.block(medoids[start : start + height]), start, slot, near, second)
    return slot, near, second


def best_addition(d: Dissimilarity, objects: Ints, weights: Ints, medoids: Ints, candidates: Ints) -> int:
    near = nearest(d, medoids)[1][objects]
    costs = np.concatenate(
        [(np.minimum(strip, near) * weights).sum(axis=1) for _, strip in d.strips(candidates, objects)]
    )
    return int(candidates[costs <= costs.min() * (1 + TIE)].max())


def best_swap(
    d: Dissimilarity, objects: Ints, weights: Ints, medoids: Ints, candidates: Ints
) -> tuple[int, int] | None:
    medoids, candidates = np.sort(medoids), np.sort(candidates)
    slot, near, second = nearest(d, medoids)
    slot[medoids] = np.arange(len(medoids))
    order = np.argsort(slot[objects], kind="stable")
    objects, weights = objects[order], weights[order]
    near, second = near[objects], second[objects]
    starts = np.searchsorted(slot[objects], np.arange(len(medoids)))
    costs = np.empty((len(candidates), len(medoids)))
    for part, strip in d.strips(candidates, objects):
        kept = np.minimum(strip, near)
        costs[part] = np.add.reduceat((np.minimum(strip, second) - kept) * weights, starts, axis=1)
        costs[part] += (kept * weights).sum(axis=1, keepdims=True)
    limit = costs.min() * (1 + TIE)
    if (near * weights).sum() <= limit:
        return None
    newcomer, leaver = np.argwhere(costs <= limit)[0]
    return int(medoids[leaver]), int(candidates[newcomer])
