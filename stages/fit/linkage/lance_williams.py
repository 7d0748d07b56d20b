"""Any linkage on a condensed matrix, by always merging the closest pair (Lance & Williams 1967).

Each row keeps a lower bound on its least entry, and is searched again only when that bound is the lowest of
all (Müllner 2011). SciPy's `linkage` holds the GIL, takes no weights and breaks ties in no stated order.
"""

from typing import Any, NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints, Reals
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.linkage.merges import Joins, assemble
from partita.stages.fit.linkage.records import LINKAGES, Linkage, Update
from partita.stages.fit.linkage.triangle import upper_strips
from partita.stages.kernel import inline, inner, kernel
from partita.stages.minima import first_minimum
from partita.stages.vectors import opaque

Condensed = Reals
"""The pairs (0, 1), (0, 2), …, (0, n − 1), (1, 2), …, as in SciPy's `pdist`."""

UNKNOWN = -1


@kernel()
def _store(strip: Floats, top: int, n: int, square: bool, scale: float, apart: Condensed) -> None:
    for i in range(top, top + len(strip)):
        row = strip[i - top, strip.shape[1] - (n - 1 - i) :]
        out = apart[i * (2 * n - i - 1) // 2 :]
        for j in range(len(row)):
            value = row[j] * scale
            out[j] = value * value if square else value


@kernel()
def _weigh(apart: Condensed, sizes: Floats) -> None:
    """Turn squared distances between groups of identical objects into Ward's costs."""
    n = len(sizes)
    for i in range(n):
        row, others = apart[i * (2 * n - i - 1) // 2 :], sizes[i + 1 :]
        for j in range(len(others)):
            row[j] *= 2 * sizes[i] * others[j] / (sizes[i] + others[j])


class Rows(NamedTuple):
    """What is known of each row. A cluster lives in the row of its first member."""

    offsets: Ints
    """The pair i < j is at `offsets[i] + j`."""
    sizes: Floats
    """The sizes of the rows that are left, side by side."""
    absent: Floats
    """Infinite once the row is merged into an earlier one, and 0 until then."""
    near: Ints
    """The first column that holds the row's least entry, or `UNKNOWN`."""
    bounds: Floats
    """A tournament of lower bounds on those entries. The rows are its second half, and node 1 has won."""
    winners: Ints
    """The row behind each node of the tournament."""


@inner
def _rank(rows: Rows, row: int, bound: float) -> None:
    bounds, winners = rows.bounds, rows.winners
    node = len(bounds) // 2 + row
    bounds[node], winners[node] = bound, row
    while node > 1:
        node //= 2
        better = 2 * node + (bounds[2 * node + 1] < bounds[2 * node])
        bounds[node], winners[node] = bounds[better], winners[better]


@inner
def _closest(apart: Condensed, rows: Rows, room: Floats) -> int:
    """The first row that holds the least entry of all."""
    while rows.near[rows.winners[1]] == UNKNOWN:
        i = rows.winners[1]
        row, absent = apart[rows.offsets[i] + i + 1 :], rows.absent[i + 1 :]
        for j in range(len(absent)):
            room[j] = row[j] + absent[j]
        where = first_minimum(room[: len(absent)])
        rows.near[i] = i + 1 + where
        _rank(rows, i, room[where])
    return rows.winners[1]


@inline
def updated(update: int, to_a: float, to_b: float, between: float, a: float, b: float, c: float) -> float:
    """d from a cluster of size c to the union of two, of sizes a and b. For other kernels to call."""
    if update == Update.WARD:
        return ((a + c) * to_a + (b + c) * to_b - c * between) / (a + b + c)
    if update == Update.SINGLE:
        return min(opaque(to_a), to_b)
    if update == Update.COMPLETE:
        return max(opaque(to_a), to_b)
    if update == Update.AVERAGE:
        return (a * to_a + b * to_b) / (a + b)
    return (a * to_a + b * to_b - a * b * between / (a + b)) / (a + b)


@inner
def update_row(update: int, to_a: Reals, to_b: Reals, between: float, a: float, b: float, c: Reals) -> None:
    """Turn `to_a` into d from clusters of sizes c to the union."""
    for k in range(len(to_a)):
        to_a[k] = updated(update, to_a[k], to_b[k], between, a, b, c[k])


@inner
def _fetch(apart: Condensed, offsets: Ints, live: Ints, at: int, out: Floats) -> None:
    """d from `live[at]` to the others. Loops this bare keep many cache misses in flight."""
    i, later, rest = live[at], live[at + 1 :], out[at + 1 :]
    for k in range(at):
        out[k] = apart[np.uint64(offsets[np.uint64(live[k])] + i)]
    for k in range(len(later)):
        rest[k] = apart[np.uint64(offsets[i] + later[k])]


@inner
def _replace(apart: Condensed, rows: Rows, live: Ints, at: int, b: int, new: Floats) -> None:
    """Write d from `live[at]`, which has absorbed b, and revise what the rows knew."""
    a, near, bounds = live[at], rows.near, rows.bounds[len(rows.bounds) // 2 :]
    for k in range(at):
        c = np.uint64(live[k])
        where = np.uint64(rows.offsets[c] + a)
        apart[where] = new[k]
        if apart[where] < bounds[c] or (apart[where] == bounds[c] and a <= near[c]):
            near[c] = a
            _rank(rows, live[k], np.float64(apart[where]))
        elif near[c] == a or near[c] == b:
            near[c] = UNKNOWN
    later, rest, offset = live[at + 1 :], new[at + 1 :], rows.offsets[a]
    for k in range(len(later)):
        apart[np.uint64(offset + later[k])] = rest[k]
    between = near[a:b]
    for k in range(len(between)):
        column = opaque(between[k])
        between[k] = UNKNOWN if column == b else column
    near[a], rows.absent[b] = UNKNOWN, np.inf
    _rank(rows, a, -np.inf)
    _rank(rows, b, np.inf)


@kernel(_nrt=False)
def _agglomerate(
    apart: Condensed, rows: Rows, live: Ints, update: int, counts: bool, room: Floats, joins: Joins
) -> None:
    (pairs, heights), sizes, n = joins, rows.sizes, len(live)
    for i in range(n - 1):
        _rank(rows, i, -np.inf)
    for step in range(n - 1):
        a, count = _closest(apart, rows, room[0]), n - step
        b, between = rows.near[a], rows.bounds[1]
        if not between < np.inf:
            return
        pairs[step, 0], pairs[step, 1], heights[step] = a, b, between
        to_a, to_b = room[0, :count], room[1, :count]
        at_a: Any = np.int64(0)
        at_b: Any = np.int64(0)
        for k in range(count):
            at_a += live[k] < a
            at_b += live[k] < b
        _fetch(apart, rows.offsets, live[:count], at_b, to_b)
        _fetch(apart, rows.offsets, live[:count], at_a, to_a)
        update_row(update, to_a, to_b, between, sizes[at_a], sizes[at_b], sizes)
        _replace(apart, rows, live[:count], at_a, b, to_a)
        if counts:
            sizes[at_a] += sizes[at_b]
        later, their_sizes = live[at_b:count], sizes[at_b:count]
        for k in range(len(later) - 1):
            later[k], their_sizes[k] = later[k + 1], their_sizes[k + 1]


def condensed(d: Dissimilarity, objects: Ints, square: bool, real: type = np.float64, unit: float = 1.0) -> Condensed:
    """d / `unit`, or its square, among `objects`."""
    n = len(objects)
    apart: Condensed = np.empty(n * (n - 1) // 2, real)
    for top, strip in upper_strips(d, objects):
        _store(strip, top, n, square, 1 / unit, apart)
    return apart


def join_by_matrix(apart: Condensed, weights: Floats, linkage: Linkage) -> Joins:
    """Join objects that each stand for `weights` identical ones, overwriting `apart`.

    Of equally close pairs, that with the lowest first member goes first, then that with the lowest second.
    """
    return join_clusters(apart, as_clusters(apart, weights, linkage), linkage)


def as_clusters(apart: Condensed, weights: Floats, linkage: Linkage) -> Floats:
    """Turn d between objects into that between clusters of `weights` identical ones, and return their sizes."""
    sizes = np.array(weights, dtype=np.float64) if linkage.counts_members else np.ones(len(weights))
    if linkage.update == Update.WARD and (sizes != 1).any():
        _weigh(apart, sizes)
    return sizes


def join_clusters(apart: Condensed, sizes: Floats, linkage: Linkage) -> Joins:
    """Join clusters one closest pair at a time, overwriting both arrays."""
    n = len(sizes)
    live, nodes = np.arange(n), 2 << (n - 1).bit_length()
    rows = Rows(
        offsets=live * (2 * n - live - 3) // 2 - 1,
        sizes=sizes,
        absent=np.zeros(n),
        near=np.full(n, UNKNOWN),
        bounds=np.full(nodes, np.inf),
        winners=np.zeros(nodes, dtype=np.int64),
    )
    joins = np.zeros((n - 1, 2), dtype=np.int64), np.full(n - 1, np.inf)
    _agglomerate(apart, rows, live, int(linkage.update), linkage.counts_members, np.zeros((2, n)), joins)
    return joins


def average_linkage(apart: Condensed, weights: Floats) -> Floats:
    """The average-linkage tree of objects that each stand for `weights` identical ones.

    `apart` is overwritten. It is float32 or float64, and condensed as by SciPy's `pdist`: of m objects, the
    pair i < j is at i·(2m − i − 1)/2 + j − i − 1. The sizes in the result count each object once.
    """
    if len(apart) != len(weights) * (len(weights) - 1) // 2:
        raise ValueError(f"{len(apart)} dissimilarities are not one for each pair of {len(weights)} objects.")
    pairs, heights = join_by_matrix(apart, weights, LINKAGES["average"])
    return assemble(pairs, np.maximum.accumulate(heights))
