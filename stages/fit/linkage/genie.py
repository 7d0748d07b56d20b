"""Genie: single linkage in which a smallest cluster must merge while the clusters' sizes are too unequal.

References
----------
Gagolewski, Bartoszuk & Cena (2016), Information Sciences 363, 8–23.
"""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.linkage.merges import root
from partita.stages.kernel import kernel
from partita.stages.neighbours.nearest import Neighbours
from partita.stages.neighbours.spanning import Edges, merges_along

ROUNDING = 1 + 1e-9


@kernel(_nrt=False)
def _count(tally: Floats, length: int, size: float, change: float) -> tuple[int, float, float]:
    """Change the number of clusters of one size, in the first `length` rows of a table of (size, number).

    Returns the table's new length, the sum of that size's differences from all the clusters', and the least size.
    """
    row, differences, least = length, 0.0, np.inf
    for i in range(length):
        differences += abs(tally[i, 0] - size) * tally[i, 1]
        if tally[i, 0] == size:
            row = i
        else:
            least = min(least, tally[i, 0])
    if row == length:
        tally[row, 0], tally[row, 1], length = size, 0.0, length + 1
    tally[row, 1] += change
    if tally[row, 1]:
        return length, differences, min(least, size)
    tally[row, 0], tally[row, 1] = tally[length - 1, 0], tally[length - 1, 1]
    return length - 1, differences, least


@kernel(_nrt=False)
def _order(pairs: Ints, sizes: Floats, most: float, parents: Ints, after: Ints, tally: Floats, order: Ints) -> None:
    """The order in which the edges are taken. `after` links those that are left, in a ring that starts at its end.

    The Gini index is above its threshold when the sum of all differences in size is above `most` for each edge left.
    """
    length, spread, least = 0, 0.0, 0.0
    for size in sizes:
        length, differences, least = _count(tally, length, size, 1.0)
        spread += differences
    start = passed = len(pairs)
    sought = least
    for step in range(len(pairs)):
        forced = spread > most * (len(pairs) - step)
        # An edge that touched no smallest cluster cannot come to touch one while the least size stays the same.
        if least > sought * ROUNDING:
            passed, sought = start, least
        before = passed if forced else start
        while True:
            edge = after[before]
            a, b = root(parents, pairs[edge, 0]), root(parents, pairs[edge, 1])
            if not forced or min(sizes[a], sizes[b]) <= sought * ROUNDING:
                break
            before = edge
        if forced or edge == passed:
            passed = before
        order[step], after[before], parents[b] = edge, after[edge], a
        for size, change in ((sizes[a], -1.0), (sizes[b], -1.0), (sizes[a] + sizes[b], 1.0)):
            length, differences, least = _count(tally, length, size, change)
            spread += change * differences
        sizes[a] += sizes[b]


def genie(near: Neighbours, tree: Edges, gini: float) -> Floats:
    """The table of merges, from the `spanning_tree` of d. At a `gini` of 1 it is single linkage's.

    Identical objects merge first. A merge that was forced before its turn is lowered to the height of the next, so
    that heights never fall.
    """
    n, sizes = len(near), near.masses
    order = np.empty(n - 1, dtype=np.int64)
    most = gini * sizes.sum() * ROUNDING
    _order(tree.pairs, sizes, most, np.arange(n), np.roll(np.arange(n), -1), np.empty((n, 2)), order)
    return merges_along(near, tree.pairs[order], np.minimum.accumulate(tree.distances[order][::-1])[::-1])
