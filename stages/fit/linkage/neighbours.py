"""Ward, centroid, median and single linkage on Euclidean points, by searching boxes for nearest neighbours.

Each cluster *bids* for its nearest neighbour, and the lowest bid is taken up. Of any two clusters, the one
that searched later has a bid no higher than their cost, so the lowest bid is the closest pair of all, unless
its neighbour has changed since; then it searches again. This holds under inversions, and needs no matrix.

A search screens 16 boxes or points at a time in single precision, with a margin for rounding, and decides
among what is left in double precision. The result is that of a full search, on any processor.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, models, register_model

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.linkage.boxes import LANES, Boxes, normalised, pack
from partita.stages.fit.linkage.merges import Joins
from partita.stages.fit.linkage.records import Linkage, Update
from partita.stages.kernel import kernel

REPACK = 0.6
"""The boxes are packed afresh when this share of their clusters is left."""
GONE = 1 << 62
INF = np.float32(np.inf)

# Sixteen floats as one value. LLVM splits it into whatever registers the processor has.

VECTOR = ir.VectorType(ir.FloatType(), LANES)


class Lanes(types.Type):
    """The Numba type of `VECTOR`."""


lanes = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _instruction(result: Any, emit: Callable[..., Any]) -> Any:
    """A function of two vectors, for kernels, that compiles to `emit(builder, a, b)`."""
    return intrinsic(
        lambda typing, a, b: (result(lanes, lanes), lambda context, builder, _, args: emit(builder, *args))
    )


def _llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


_plus = _instruction(lanes, lambda do, a, b: do.fadd(a, b))
_minus = _instruction(lanes, lambda do, a, b: do.fsub(a, b))
_over = _instruction(lanes, lambda do, a, b: do.fdiv(a, b))
_plus_square = _instruction(lanes, lambda do, a, b: _llvm(do, f"llvm.fmuladd.v{LANES}f32", VECTOR, b, b, a))
# These two give b where a is NaN.
_lesser = _instruction(lanes, lambda do, a, b: do.select(do.fcmp_ordered("<", a, b), a, b))
_greater = _instruction(lanes, lambda do, a, b: do.select(do.fcmp_ordered(">", a, b), a, b))
_bits_below = _instruction(
    types.int64,
    lambda do, a, b: do.zext(do.bitcast(do.fcmp_ordered("<", a, b), ir.IntType(LANES)), ir.IntType(64)),
)


def _fold(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        folded = _llvm(builder, f"llvm.vector.reduce.{name}.v{LANES}f32", ir.FloatType(), *args)
        folded.fastmath.add("nnan")
        folded.fastmath.add("nsz")
        return folded

    return intrinsic(lambda typing, vector: (types.float32(lanes), emit))


_least, _most = _fold("fmin"), _fold("fmax")


@intrinsic
def _all(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(VECTOR(None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return lanes(types.float32), emit


def _address(context: Any, builder: Any, kind: Any, array: Any, i: Any, j: Any) -> Any:
    array = context.make_array(kind)(context, builder, array)
    row = builder.add(builder.mul(i, builder.extract_value(array.shape, 1)), j)
    return builder.gep(builder.bitcast(array.data, VECTOR.as_pointer()), [row])


@intrinsic
def _load(typing: Any, array: Any, i: Any, j: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return lanes(array, types.intp, types.intp), emit


@intrinsic
def _store(typing: Any, array: Any, i: Any, j: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[3], _address(context, builder, array, *args[:3]), align=4)

    return types.void(array, types.intp, types.intp, lanes), emit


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
    pairs: Ints
    heights: Floats


_inner = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


@_inner
def _put(forest: Forest, boxes: Boxes, i: int) -> None:
    leaf, lane, p = boxes.slots[i] // LANES, boxes.slots[i] % LANES, forest.centres.shape[1]
    for j in range(p):
        boxes.points[leaf, j, lane] = forest.centres[i, j]
    boxes.points[leaf, p, lane] = 0.5 / forest.masses[i]


@_inner
def _remove(boxes: Boxes, i: int) -> None:
    for j in range(len(boxes.query)):
        boxes.points[boxes.slots[i] // LANES, j, boxes.slots[i] % LANES] = np.nan


@kernel(_nrt=False)
def _refit(boxes: Boxes, leaf: int) -> None:
    """Fit a leaf's box to its points, and its group's box to the leaves."""
    points, lows, highs, group = boxes.points, boxes.lows, boxes.highs, leaf // LANES
    top = len(points) // LANES + group // LANES
    for j in range(len(boxes.query)):
        lows[group, j, leaf % LANES] = _least(_lesser(_load(points, leaf, j), _all(INF)))
        highs[group, j, leaf % LANES] = _most(_greater(_load(points, leaf, j), _all(-INF)))
    for j in range(len(boxes.query)):
        lows[top, j, group % LANES] = _least(_load(lows, group, j))
        highs[top, j, group % LANES] = _most(_load(highs, group, j))


@kernel(_nrt=False)
def _fill(forest: Forest, boxes: Boxes) -> None:
    for i in boxes.owners:
        _put(forest, boxes, i)
    for leaf in range(len(boxes.points)):
        _refit(boxes, leaf)


@_inner
def _bounds(boxes: Boxes, node: int) -> Any:
    """For 16 boxes, a cost from the query that nothing inside them can beat."""
    p, total = len(boxes.query) - 1, _all(0)
    for j in range(p):
        x = _all(boxes.query[j])
        nearest = _lesser(_greater(x, _load(boxes.lows, node, j)), _load(boxes.highs, node, j))
        total = _plus_square(total, _minus(x, nearest))
    return _over(total, _plus(_all(boxes.query[p]), _load(boxes.highs, node, p)))


@_inner
def _open(boxes: Boxes, leaf: int, count: int) -> Any:
    """The costs from the query to the points of a leaf, which are also noted as the `count`th."""
    p, total = len(boxes.query) - 1, _all(0)
    for j in range(p):
        total = _plus_square(total, _minus(_all(boxes.query[j]), _load(boxes.points, leaf, j)))
    costs = _over(total, _plus(_all(boxes.query[p]), _load(boxes.points, leaf, p)))
    _store(boxes.costs, count, 0, costs)
    boxes.opened[count] = leaf
    return costs


@_inner
def _screen(boxes: Boxes, home: int, stretch: float, slack: float) -> tuple[int, float]:
    """Open every leaf that may hold the nearest point. Returns their count, and a limit on its rough cost."""
    groups, home_group = len(boxes.points) // LANES, home // LANES
    best, count = _lesser(_open(boxes, home, 0), _all(INF)), 1
    limit = _least(best) * stretch + slack
    # The home group goes first, to narrow the rest of the search.
    top, waiting, bounds = home_group // LANES, 1 << home_group % LANES, _all(0)
    for turn in range(len(boxes.lows) - groups + 1):
        if turn:
            top = home_group // LANES + turn - 1
            top -= len(boxes.lows) - groups if groups + top >= len(boxes.lows) else 0
            bounds = _bounds(boxes, groups + top)
            waiting = _bits_below(bounds, _all(limit)) & ~((turn == 1) << home_group % LANES)
        while waiting:
            group = top * LANES + trailing_zeros(waiting)
            leaves = _bits_below(_bounds(boxes, group), _all(limit)) & ~((turn == 0) << home % LANES)
            while leaves:
                best = _lesser(_open(boxes, group * LANES + trailing_zeros(leaves), count), best)
                count += 1
                leaves &= leaves - 1
            limit = _least(best) * stretch + slack
            waiting &= waiting - 1
    return count, limit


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
    count, limit = _screen(boxes, home, np.float32(stretch), np.float32(slack))
    boxes.points[home, p, lane] = own
    least, nearest = np.inf, i
    for turn in range(count):
        close = _bits_below(_load(boxes.costs, turn, 0), _all(limit))
        while close:
            other, cost = boxes.owners[boxes.opened[turn] * LANES + trailing_zeros(close)], 0.0
            for j in range(p):
                cost += (centres[i, j] - centres[other, j]) * (centres[i, j] - centres[other, j])
            cost *= 2 * masses[i] * masses[other] / (masses[i] + masses[other])
            if cost < least or (cost == least and other < nearest):
                least, nearest = cost, other
            close &= close - 1
    forest.asked[i] = step
    _bid(forest.bids, i, least, min(i, nearest) << 32 | max(i, nearest) << 1 | (i > nearest))


@_inner
def _bid(bids: Ints, i: int, height: float, pair: int) -> None:
    node, cost = len(bids) // 2 + i, np.float64(height).view(np.int64)
    while node:
        bids[node, 0], bids[node, 1] = cost, pair
        rival, rival_pair = bids[node ^ 1, 0], bids[node ^ 1, 1]
        loses = rival < cost + (rival_pair < pair)
        cost, pair, node = rival if loses else cost, rival_pair if loses else pair, node >> 1


@_inner
def _closest(forest: Forest, boxes: Boxes, step: int) -> tuple[int, int]:
    """Record the closest pair as merge `step`. Returns the bidder and its neighbour."""
    while True:
        pair = forest.bids[1, 1]
        first, second = pair >> 32, pair >> 1 & (1 << 31) - 1
        bidder, other = (second, first) if pair & 1 else (first, second)
        if forest.changed[other] <= forest.asked[bidder]:
            forest.pairs[step, 0], forest.pairs[step, 1] = first, second
            forest.heights[step] = np.int64(forest.bids[1, 0]).view(np.float64)
            return bidder, other
        _search(forest, boxes, bidder, step)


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
        _bid(forest.bids, b, np.inf, 0)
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
        newest = _closest(forest, boxes, step)[1]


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
    return Forest(
        centres, masses, asked, changed, bids, np.empty((n - 1, 2), dtype=np.int64), np.empty(n - 1)
    )


def _boxed(forest: Forest) -> Boxes:
    boxes = pack(forest.centres, np.flatnonzero(forest.changed != GONE))
    _fill(forest, boxes)
    return boxes
