"""Ward, centroid, median and single linkage on Euclidean points, by searching boxes for nearest neighbours.

Each cluster *bids* for its nearest neighbour, and the lowest bid is taken up. Of any two clusters, the one
that searched later has a bid no higher than their cost, so the lowest bid is the closest pair of all, unless
its neighbour has changed since. Then it bids for its second nearest, since whatever has formed meanwhile bids
for itself, and only after that searches again. This holds under inversions, and needs no matrix.

A search screens 16 boxes or points at a time in single precision, with a margin for rounding, and decides
among what is left in double precision. The result is that of a full search, on any processor.
"""

from typing import Any, NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.linkage.boxes import LANES, Boxes, normalised, pack
from partita.stages.fit.linkage.merges import Joins
from partita.stages.fit.linkage.records import Linkage, Update
from partita.stages.kernel import inline, kernel
from partita.stages.vectors import (
    append_bits,
    lane_max,
    lane_min,
    lowest_bit,
    maximum,
    minimum,
    sized,
    store,
    to_bits,
    where,
)

REPACK = 0.5
"""The boxes are packed afresh when this share of their clusters is left."""
GONE = 1 << 62
SPENT = -1
INF = np.float32(np.inf)

_load, _all = sized(LANES)


class Forest(NamedTuple):
    """The clusters so far, each in the row of its first member, and the merges that made them."""

    centres: Floats
    masses: Floats
    """What scales the cost of a merge: sizes under Ward, and otherwise 1."""
    asked: Ints
    """The step at which each cluster made its bid."""
    changed: Ints
    """The step from which each cluster has been as it is, or `GONE`."""
    bids: Ints
    """A tournament of (cost, pair) with the lowest at node 1. A cost's bits sort as the cost does."""
    reserves: Ints
    """Each cluster's bid for its second nearest, which it makes if the nearest changes. `SPENT` once it is made."""
    pairs: Ints
    heights: Floats


@inline
def _put(forest: Forest, boxes: Boxes, i: int) -> None:
    leaf, lane, p = boxes.slots[i] // LANES, boxes.slots[i] % LANES, forest.centres.shape[1]
    for j in range(p):
        boxes.points[leaf, j, lane] = forest.centres[i, j]
    boxes.points[leaf, p, lane] = 0.5 / forest.masses[i]


@inline
def _remove(boxes: Boxes, i: int) -> None:
    for j in range(len(boxes.query)):
        boxes.points[boxes.slots[i] // LANES, j, boxes.slots[i] % LANES] = np.nan


@kernel(_nrt=False)
def _refit(boxes: Boxes, leaf: int) -> None:
    """Fit a leaf's box to its points, and its group's box to the leaves."""
    points, lows, highs, group = boxes.points, boxes.lows, boxes.highs, leaf // LANES
    top = len(points) // LANES + group // LANES
    for j in range(len(boxes.query)):
        lows[group, j, leaf % LANES] = lane_min(minimum(_load(points, (leaf, j, 0)), _all(INF)))
        highs[group, j, leaf % LANES] = lane_max(maximum(_load(points, (leaf, j, 0)), _all(-INF)))
    for j in range(len(boxes.query)):
        lows[top, j, group % LANES] = lane_min(_load(lows, (group, j, 0)))
        highs[top, j, group % LANES] = lane_max(_load(highs, (group, j, 0)))


@kernel(_nrt=False)
def _fill(forest: Forest, boxes: Boxes) -> None:
    for i in boxes.owners:
        _put(forest, boxes, i)
    for leaf in range(len(boxes.points)):
        _refit(boxes, leaf)


@inline
def _within(boxes: Boxes, node: int, limit: float) -> int:
    """A bit for each of 16 boxes that could hold a point at a cost below `limit`."""
    p, total = len(boxes.query) - 1, _all(np.float32(0))
    for j in range(p):
        x = _all(boxes.query[j])
        nearest = minimum(maximum(x, _load(boxes.lows, (node, j, 0))), _load(boxes.highs, (node, j, 0)))
        total = total + (x - nearest) * (x - nearest)
    return to_bits(total < _all(np.float32(limit)) * (_all(boxes.query[p]) + _load(boxes.highs, (node, p, 0))))


@inline
def _open(boxes: Boxes, start: int, stop: int, best: Any) -> tuple[int, Any]:
    """Note the costs to the points of `leaves[start:stop]`. Returns where it stopped, and the new `best`."""
    points, leaves, p = boxes.points, boxes.leaves, len(boxes.query) - 1
    # Four leaves at a time keep the processor busy while each sum waits for its last term.
    for at in range(start, stop, 4):
        a, b, c, d = leaves[at], leaves[at + 1], leaves[at + 2], leaves[at + 3]
        to_a = to_b = to_c = to_d = _all(np.float32(0))
        for j in range(p):
            x = _all(boxes.query[j])
            off_a, off_b = x - _load(points, (a, j, 0)), x - _load(points, (b, j, 0))
            off_c, off_d = x - _load(points, (c, j, 0)), x - _load(points, (d, j, 0))
            to_a, to_b = to_a + off_a * off_a, to_b + off_b * off_b
            to_c, to_d = to_c + off_c * off_c, to_d + off_d * off_d
        best = _note(boxes, at, a, to_a, _note(boxes, at + 1, b, to_b, best))
        best = _note(boxes, at + 2, c, to_c, _note(boxes, at + 3, d, to_d, best))
    return stop + -stop % 4, best


@inline
def _note(boxes: Boxes, at: int, leaf: int, squares: Any, best: Any) -> Any:
    p = len(boxes.query) - 1
    costs = squares / (_all(boxes.query[p]) + _load(boxes.points, (leaf, p, 0)))
    store(boxes.costs, (at, 0, 0), costs)
    return minimum(costs, best)


@inline
def _limit(best: Any, stretch: np.float32, slack: np.float32) -> Any:
    """A rough cost that the nearest two points are within, given the least cost in each lane."""
    return lane_min(where(best > _all(lane_min(best)), best, _all(INF))) * stretch + slack


@inline
def _screen(boxes: Boxes, leaf: int, onward: bool, stretch: np.float32, slack: np.float32) -> tuple[int, Any]:
    """Open every leaf that may hold the nearest two points. Returns their count, and a limit on the rough costs.

    The search spreads from `leaf`, so that the limit falls early. `onward` leaves out the earlier groups.
    """
    leaves, home, first_top = boxes.leaves, leaf // LANES, len(boxes.points) // LANES
    tops, beside = len(boxes.lows) - first_top, 0b1111 << (leaf % LANES & ~3)
    count, best = _open(boxes, 0, append_bits(leaves, 0, home * LANES, beside), _all(INF))
    others = _within(boxes, home, _limit(best, stretch, slack)) & ~beside
    count, best = _open(boxes, count, append_bits(leaves, count, home * LANES, others), best)
    for turn in range(tops - home // LANES if onward else tops):
        top, start, limit = (home // LANES + turn) % tops, count, _limit(best, stretch, slack)
        groups = _within(boxes, first_top + top, limit)
        if turn == 0:
            groups &= -2 << home % LANES if onward else ~(1 << home % LANES)
        while groups:
            group = top * LANES + lowest_bit(groups)
            count = append_bits(leaves, count, group * LANES, _within(boxes, group, limit))
            groups &= groups - 1
        count, best = _open(boxes, start, count, best)
    return count, _limit(best, stretch, slack)


@kernel(_nrt=False)
def _search(forest: Forest, boxes: Boxes, i: int, step: int) -> None:
    """Make cluster i's bid. Of equally near neighbours it takes the first."""
    centres, masses = forest.centres, forest.masses
    p, home, lane, length = centres.shape[1], boxes.slots[i] // LANES, boxes.slots[i] % LANES, 0.0
    for j in range(p):
        boxes.query[j] = centres[i, j]
        length += centres[i, j] * centres[i, j]
    boxes.query[p] = 0.5 / masses[i]
    # Rounding moves a distance d by under 2⁻²³(d + |query|). The margin covers that for two rivals.
    stretch, slack = 1 + 2.0**-8 + p * 2.0**-21, (length * 2.0**-32 + 2.0**-100) * masses[i]
    own, boxes.points[home, p, lane] = boxes.points[home, p, lane], np.nan
    # At first everyone searches, so each pair needs only its earlier member to look.
    count, limit = _screen(boxes, home, step == 0, np.float32(stretch), np.float32(slack))
    boxes.points[home, p, lane] = own
    least, nearest, next_least, next_nearest = np.inf, i, np.inf, i
    for turn in range(count):
        close = to_bits(_load(boxes.costs, (turn, 0, 0)) < _all(np.float32(limit)))
        while close:
            other, cost = boxes.owners[boxes.leaves[turn] * LANES + lowest_bit(close)], 0.0
            for j in range(p):
                cost += (centres[i, j] - centres[other, j]) * (centres[i, j] - centres[other, j])
            cost *= 2 * masses[i] * masses[other] / (masses[i] + masses[other])
            if cost < least or (cost == least and other < nearest):
                least, nearest, next_least, next_nearest = cost, other, least, nearest
            elif other != nearest and (cost < next_least or (cost == next_least and other < next_nearest)):
                next_least, next_nearest = cost, other
            close &= close - 1
    forest.asked[i] = step
    forest.reserves[i, 0], forest.reserves[i, 1] = _offer(i, next_nearest, next_least)
    _bid(forest.bids, i, _offer(i, nearest, least))


@inline
def _offer(i: int, other: int, height: float) -> tuple[Any, int]:
    """A bid as the tournament holds it: the cost's bits, and the pair with a last bit that says which bids."""
    return np.float64(height).view(np.int64), min(i, other) << 32 | max(i, other) << 1 | (i > other)


@inline
def _bid(bids: Ints, i: int, offer: tuple[int, int]) -> None:
    node, (cost, pair), one = np.uint64(len(bids) // 2 + i), offer, np.uint64(1)
    while node:
        bids[node, 0], bids[node, 1] = cost, pair
        rival, rival_pair = bids[node ^ one, 0], bids[node ^ one, 1]
        loses = rival < cost + (rival_pair < pair)
        cost, pair, node = where(loses, rival, cost), where(loses, rival_pair, pair), node >> one


@inline
def _closest(forest: Forest, boxes: Boxes, step: int) -> int:
    """Record the closest pair as merge `step`. Returns the one of them that was bid for."""
    while True:
        pair = forest.bids[1, 1]
        first, second = pair >> 32, pair >> 1 & (1 << 31) - 1
        bidder, other = (second, first) if pair & 1 else (first, second)
        if forest.changed[other] <= forest.asked[bidder]:
            forest.pairs[step, 0], forest.pairs[step, 1] = first, second
            forest.heights[step] = np.int64(forest.bids[1, 0]).view(np.float64)
            return other
        if forest.reserves[bidder, 0] == SPENT:
            _search(forest, boxes, bidder, step)
        else:
            _bid(forest.bids, bidder, (forest.reserves[bidder, 0], forest.reserves[bidder, 1]))
            forest.reserves[bidder, 0] = SPENT


@kernel(_nrt=False)
def _merge(forest: Forest, boxes: Boxes, sizes: Floats, counts_members: bool, start: int, stop: int) -> None:
    if start == 0:
        for i in boxes.owners:
            _search(forest, boxes, i, start)
    for step in range(start, stop):
        _closest(forest, boxes, step)
        a, b = forest.pairs[step, 0], forest.pairs[step, 1]
        share = sizes[b] / (sizes[a] + sizes[b]) if counts_members else 0.5
        for j in range(forest.centres.shape[1]):
            forest.centres[a, j] += share * (forest.centres[b, j] - forest.centres[a, j])
        sizes[a] += sizes[b]
        forest.changed[a], forest.changed[b] = step + 1, GONE
        if share > 0.5:
            # The union lies nearer the larger cluster, so takes its slot.
            boxes.slots[a], boxes.slots[b] = boxes.slots[b], boxes.slots[a]
            boxes.owners[boxes.slots[a]] = a
        _remove(boxes, b)
        _put(forest, boxes, a)
        _refit(boxes, boxes.slots[a] // LANES)
        _refit(boxes, boxes.slots[b] // LANES)
        _bid(forest.bids, b, _offer(b, b, np.inf))
        _search(forest, boxes, a, step + 1)


@kernel(_nrt=False)
def _span(forest: Forest, boxes: Boxes) -> None:
    """Prim's algorithm: the points in the tree bid for those still in the boxes."""
    newest = boxes.owners[0]
    for step in range(len(forest.pairs)):
        forest.changed[newest] = GONE
        _remove(boxes, newest)
        _refit(boxes, boxes.slots[newest] // LANES)
        _search(forest, boxes, newest, step)
        newest = _closest(forest, boxes, step)


def join_by_centres(x: Floats, weights: Floats, linkage: Linkage) -> Joins:
    """Join the distinct rows of `x`, each standing for `weights` objects. The heights are squared.

    Of equally close pairs, that with the lowest first member goes first, then that with the lowest second.
    """
    (centres, power), sizes, n = normalised(x), weights.copy(), len(x)
    forest, start = _plant(centres, sizes if linkage.update == Update.WARD else np.ones(n)), 0
    while start < n - 1:
        left = int((n - start) * REPACK) if n - start > LANES**2 else 1
        _merge(forest, _boxed(forest), sizes, linkage.counts_members, start, n - left)
        start = n - left
    return forest.pairs, np.ldexp(forest.heights, 2 * power)


def spanning_tree_of_points(x: Floats) -> Joins:
    """The edges of a minimum spanning tree of the distinct rows of `x`, and their lengths."""
    centres, power = normalised(x)
    forest = _plant(centres, np.ones(len(x)))
    _span(forest, _boxed(forest))
    return forest.pairs, np.sqrt(np.ldexp(forest.heights, 2 * power))


def _plant(centres: Floats, masses: Floats) -> Forest:
    n = len(centres)
    asked, changed = np.zeros((2, n), dtype=np.int64)
    bids = np.full((2 * n, 2), np.inf).view(np.int64)
    reserves, pairs = np.full((n, 2), SPENT), np.empty((n - 1, 2), dtype=np.int64)
    return Forest(centres, masses, asked, changed, bids, reserves, pairs, np.empty(n - 1))


def _boxed(forest: Forest) -> Boxes:
    boxes = pack(forest.centres, np.flatnonzero(forest.changed != GONE))
    _fill(forest, boxes)
    return boxes
