"""Any linkage on a condensed matrix, by always merging the closest pair (Lance & Williams 1967).

Each row keeps a lower bound on its least entry, and is searched again only when that bound is the lowest of
all (Müllner 2011). SciPy's `linkage` holds the GIL, takes no weights and breaks ties in no stated order.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.linkage.merges import Joins
from partita.stages.fit.linkage.records import Linkage, Update
from partita.stages.fit.linkage.triangle import upper_strips
from partita.stages.kernel import kernel

Condensed = NDArray[np.floating[Any]]
"""The pairs (0, 1), (0, 2), …, (0, n − 1), (1, 2), …, as in SciPy's `pdist`."""

UNKNOWN = -1


@kernel()
def _store(strip: Floats, top: int, n: int, square: bool, apart: Floats) -> None:
    for i in range(top, top + len(strip)):
        row = strip[i - top, strip.shape[1] - (n - 1 - i) :]
        out = apart[i * (2 * n - i - 1) // 2 :]
        for j in range(len(row)):
            out[j] = row[j] * row[j] if square else row[j]


@kernel()
def _weigh(apart: Floats, sizes: Floats) -> None:
    """Turn squared distances between groups of identical objects into Ward's costs."""
    n = len(sizes)
    for i in range(n):
        row, others = apart[i * (2 * n - i - 1) // 2 :], sizes[i + 1 :]
        for j in range(len(others)):
            row[j] *= 2 * sizes[i] * others[j] / (sizes[i] + others[j])


@kernel()
def _updated(update: int, to_a: float, to_b: float, between: float, a: float, b: float, c: float) -> float:
    """d from a cluster of size c to the union of two, of sizes a and b."""
    if update == Update.WARD:
        return ((a + c) * to_a + (b + c) * to_b - c * between) / (a + b + c)
    if update == Update.SINGLE:
        return min(to_a, to_b)
    if update == Update.COMPLETE:
        return max(to_a, to_b)
    if update == Update.AVERAGE:
        return (a * to_a + b * to_b) / (a + b)
    return (a * to_a + b * to_b - a * b * between / (a + b)) / (a + b)


@kernel(_nrt=False)
def _rank(row: int, bound: float, bounds: Floats, winners: Ints) -> None:
    """Give a row a new bound, in a tournament whose node 1 has the first row with the least."""
    node = len(bounds) // 2 + row
    bounds[node], winners[node] = bound, row
    while node > 1:
        node //= 2
        better = 2 * node + (bounds[2 * node + 1] < bounds[2 * node])
        bounds[node], winners[node] = bounds[better], winners[better]


@kernel(_nrt=False, fastmath={"nnan", "nsz", "reassoc"})
def _nearest(row: Condensed, absent: Floats) -> int:
    """The first position of the least entry, leaving out those where `absent` is infinite."""
    least, where = np.inf, 0
    for j in range(len(absent)):
        if row[j] + absent[j] < least:
            least, where = row[j], j
    return where


@kernel(_nrt=False)
def _agglomerate(
    apart: Condensed,
    sizes: Floats,
    update: int,
    counts_members: bool,
    offsets: Ints,
    live: Ints,
    absent: Floats,
    near: Ints,
    bounds: Floats,
    winners: Ints,
    pairs: Ints,
    heights: Floats,
) -> None:
    """A cluster lives in the row of its first member. The pair i < j is at `offsets[i] + j`."""
    n, leaves = len(sizes), len(bounds) // 2
    for i in range(n - 1):
        _rank(i, -np.inf, bounds, winners)
    for step in range(n - 1):
        a = winners[1]
        while near[a] == UNKNOWN:
            near[a] = a + 1 + _nearest(apart[offsets[a] + a + 1 :], absent[a + 1 :])
            _rank(a, apart[offsets[a] + near[a]] + absent[near[a]], bounds, winners)
            a = winners[1]
        b, between = near[a], bounds[1]
        if not between < np.inf:
            return
        pairs[step, 0], pairs[step, 1], heights[step] = a, b, between
        count = n - step
        at_a, at_b = _position(live[:count], a), _position(live[:count], b)
        size_a, size_b, row_a, row_b = sizes[a], sizes[b], offsets[a], offsets[b]
        for c in live[:at_a]:
            to_a, to_b = offsets[c] + a, offsets[c] + b
            apart[to_a] = _updated(update, apart[to_a], apart[to_b], between, size_a, size_b, sizes[c])
            new, bound = apart[to_a], bounds[leaves + c]
            if new < bound or (new == bound and a <= near[c]):
                near[c] = a
                _rank(c, np.float64(new), bounds, winners)
            elif near[c] == a or near[c] == b:
                near[c] = UNKNOWN
        for c in live[at_a + 1 : at_b]:
            to_a, to_b = row_a + c, offsets[c] + b
            apart[to_a] = _updated(update, apart[to_a], apart[to_b], between, size_a, size_b, sizes[c])
            if near[c] == b:
                near[c] = UNKNOWN
        for at in range(at_b + 1, count):
            c = live[at - 1] = live[at]
            to_a, to_b = row_a + c, row_b + c
            apart[to_a] = _updated(update, apart[to_a], apart[to_b], between, size_a, size_b, sizes[c])
        if counts_members:
            sizes[a] += size_b
        near[a], absent[b] = UNKNOWN, np.inf
        _rank(a, -np.inf, bounds, winners)
        _rank(b, np.inf, bounds, winners)


@kernel(_nrt=False)
def _position(ascending: Ints, value: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low


def condensed(d: Dissimilarity, objects: Ints, square: bool) -> Floats:
    """d, or its square, among `objects`."""
    n = len(objects)
    apart = np.empty(n * (n - 1) // 2)
    for top, strip in upper_strips(d, objects):
        _store(strip, top, n, square, apart)
    return apart


def join_by_matrix(apart: Condensed, weights: Floats, linkage: Linkage) -> Joins:
    """Join objects that each stand for `weights` identical ones, overwriting `apart`.

    Of equally close pairs, that with the lowest first member goes first, then that with the lowest second.
    """
    n = len(weights)
    sizes = np.array(weights, dtype=np.float64) if linkage.counts_members else np.ones(n)
    if linkage.update == Update.WARD and sizes.max() > 1:
        _weigh(apart, sizes)
    rows, nodes = np.arange(n), 2 << (n - 1).bit_length()
    pairs, heights = np.zeros((n - 1, 2), dtype=np.int64), np.full(n - 1, np.inf)
    _agglomerate(
        apart,
        sizes,
        int(linkage.update),
        linkage.counts_members,
        offsets=rows * (2 * n - rows - 3) // 2 - 1,
        live=rows,
        absent=np.zeros(n),
        near=np.full(n, UNKNOWN),
        bounds=np.full(nodes, np.inf),
        winners=np.zeros(nodes, dtype=np.int64),
        pairs=pairs,
        heights=heights,
    )
    return pairs, heights
