"""What needs d itself: the choice between moves that the screen cannot tell apart, and the final clusters."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.kernel import kernel
from partita.stages.vectors import opaque

# Costs within this share of each other are equal: it is above the rounding error of a pairwise sum.
TIE = 64 * float(np.finfo(np.float64).eps)
# Numbers in one block of d.
BLOCK = 1 << 16


@kernel(_nrt=False)
def _nearer(rows: Floats, places: Ints, labels: NDArray[np.int32], near: Floats, second: Floats) -> None:
    """Take in the rows of some medoids. `places` has the set of each, its number there, and its own column."""
    for i in range(len(rows)):
        row, (which, number, own) = rows[i], places[i]
        labelled, nearest, next_nearest = labels[which], near[which], second[which]
        # A user's function may put a rounding error here, and another medoid would then be nearer.
        row[own] = 0
        for j in range(len(row) if number == 0 else 0):
            labelled[j], nearest[j], next_nearest[j] = 0, np.inf, np.inf
        for j in range(len(row)):
            value, label, a, b = row[j], opaque(labelled[j]), opaque(nearest[j]), opaque(next_nearest[j])
            labelled[j] = np.int32(number) if value < a else label
            next_nearest[j] = a if value < a else value if value < b else b
            nearest[j] = value if value < a else a
        # A medoid is its own, even at d = 0 from an earlier one.
        labelled[own] = number


def _nearest_two(blocks: Iterable[Floats], sets: Sequence[Ints], n: int) -> tuple[NDArray[np.int32], Floats, Floats]:
    """From the rows of some sets of medoids: each object's first nearest in each, d to it, and d to the next."""
    places = np.array([(which, *each) for which, medoids in enumerate(sets) for each in enumerate(medoids.tolist())])
    labels, (near, second) = np.empty((len(sets), n), dtype=np.int32), np.empty((2, len(sets), n))
    for rows in blocks:
        _nearer(rows, places, labels, near, second)
        places = places[len(rows) :]
    return labels, near, second


def _blocks(d: Dissimilarity, rows: Ints, columns: Ints | None = None) -> Iterator[Floats]:
    """Some rows of d, a few at a time. Whole rows are quicker to get, as d keeps its tiles for them."""
    if columns is not None and 2 * len(columns) < len(d):
        yield from (strip for _, strip in d.strips(rows, columns))
        return
    height = max(BLOCK // len(d), 1)
    for start in range(0, len(rows), height):
        block = d.block(rows[start : start + height])
        yield block if columns is None else block.take(columns, axis=1)


def assign(d: Dissimilarity, sets: Sequence[Ints]) -> tuple[NDArray[np.int32], Floats]:
    """For each of some sets of medoids and each object, the first medoid that is nearest, and the d to it."""
    labels, near, _ = _nearest_two(_blocks(d, np.concatenate(sets)), sets, len(d))
    return labels.take(d.duplicate_of, axis=1), near


class Judge:
    """Decides between moves in float64. Medoids and candidates are places in `objects`.

    Ties go as in R's `pam`: BUILD takes the last of the best objects, and a swap puts the first of the best
    newcomers in place of the first medoid that does as well. Where only rounding tells two costs apart, R
    follows the rounding; here they tie.

    Parameters
    ----------
    objects
        The sorted positions in `d` of distinct objects.
    weights
        The weight of the fitted objects that each stands for.
    fitted
        The sorted positions in `d` of the fitted objects.
    most
        The largest number of medoids.
    """

    def __init__(self, d: Dissimilarity, objects: Ints, weights: Floats, fitted: Ints, most: int) -> None:
        self.d, self.objects, self.weights, self.fitted = d, objects, weights, fitted
        self._rows, self._held = np.empty((most, len(objects))), np.full(most, -1)

    def addition(self, medoids: Ints, candidates: Ints) -> int:
        """The candidate that lowers the cost most."""
        near = self._nearest_two(medoids)[1] if len(medoids) else np.inf
        blocks = _blocks(self.d, self.objects[candidates], self.objects)
        costs = np.concatenate([(np.minimum(rows, near) * self.weights).sum(axis=1) for rows in blocks])
        best = candidates[costs <= costs.min() * (1 + TIE)]
        if len(best) == 1:
            return int(best[0])
        # In a given matrix, duplicates need not be side by side.
        firsts = self.d.duplicate_of[self.fitted]
        return int(np.searchsorted(self.objects, firsts[np.isin(firsts, self.objects[best])][-1]))

    def swap(self, medoids: Ints, candidates: Ints) -> tuple[int, int] | None:
        """The best swap, if it helps: a place in `medoids`, and one of the sorted `candidates`."""
        labels, near, second = self._nearest_two(medoids)
        # NumPy sorts 16-bit keys by radix.
        by_cluster = np.argsort(labels.astype(np.uint16), kind="stable")
        starts = np.searchsorted(labels[by_cluster], np.arange(len(medoids)))
        near, second, weights = near[by_cluster], second[by_cluster], self.weights[by_cluster]
        parts = []
        for rows in _blocks(self.d, self.objects[candidates], self.objects[by_cluster]):
            added = np.minimum(rows, near)
            losses = np.add.reduceat((np.minimum(rows, second) - added) * weights, starts, axis=1)
            parts.append(losses + (added * weights).sum(axis=1, keepdims=True))
        costs = np.concatenate(parts)
        limit = costs.min() * (1 + TIE)
        if (near * weights).sum() <= limit:
            return None
        newcomer = (costs.min(axis=1) <= limit).argmax()
        leavers = np.flatnonzero(costs[newcomer] <= limit)
        return int(leavers[medoids[leavers].argmin()]), int(candidates[newcomer])

    def _nearest_two(self, medoids: Ints) -> tuple[NDArray[np.int32], Floats, Floats]:
        new = np.flatnonzero(self._held[: len(medoids)] != medoids)
        blocks = _blocks(self.d, self.objects[medoids[new]], self.objects)
        for slot, row in zip(new, chain.from_iterable(blocks), strict=True):
            self._rows[slot], self._held[slot] = row, medoids[slot]
        (labels,), (near,), (second,) = _nearest_two([self._rows[: len(medoids)]], [medoids], len(self.objects))
        return labels, near, second
