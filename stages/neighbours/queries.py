"""The search behind both nearest neighbours and spanning trees: the k nearest objects outside one's own group.

A pair's *reach* is its d, raised to the floor of either object. Objects rank by reach, then by d, then by position,
so the answer is the same whether it comes from strips of d or from a k-d tree.
"""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.kernel import kernel
from partita.stages.neighbours.kdtree import KDTree, kdtree, leaves_near, over_nodes

TREE_FROM = 2048
"""Below this many objects, measuring every pair is as quick as a tree, and spares compiling its search."""
TREE_PAIRS, TREE_VARIABLES = 1 << 26, 24
"""For other points, a tree pays from this many pairs of a point and an object, and up to this many variables."""
BATCH = 1 << 20
"""The most neighbours that are sought at once."""
ROUNDING = 1 + 1e-12


@kernel(_nrt=False)
def _offer(heaps: Floats, row: int, reach: float, distance: float, other: int) -> float:
    """Keep `other` if it outranks the root of a max-heap of (reach, d, position). Returns the root's reach."""
    entry, node, k = (reach, distance, float(other)), 0, heaps.shape[1]
    if entry < (heaps[row, 0, 0], heaps[row, 0, 1], heaps[row, 0, 2]):
        while 2 * node + 1 < k:
            child, last = 2 * node + 1, min(2 * node + 2, k - 1)
            left = (heaps[row, child, 0], heaps[row, child, 1], heaps[row, child, 2])
            right = (heaps[row, last, 0], heaps[row, last, 1], heaps[row, last, 2])
            if left < right:
                child, left = last, right
            if left < entry:
                break
            heaps[row, node, 0], heaps[row, node, 1], heaps[row, node, 2] = left
            node = child
        heaps[row, node, 0], heaps[row, node, 1], heaps[row, node, 2] = entry
    return heaps[row, 0, 0]


@kernel(_nrt=False)
def _scan(strip: Floats, queries: Ints, groups: Ints, floors: Floats, limits: Floats, heaps: Floats) -> None:
    for row in range(len(queries)):
        i = queries[row]
        limit = limits[groups[i]]
        # Cases are sorted, so going outwards from i meets the near ones first.
        for stop, step in ((len(groups), 1), (-1, -1)):
            for j in range(i + step, stop, step):
                distance = strip[row, np.uint64(j)]
                if distance <= limit and groups[j] != groups[i]:
                    limit = min(limit, _offer(heaps, row, max(distance, floors[i], floors[j]), distance, j))
        limits[groups[i]] = limit


@kernel()
def _descend(
    tree: KDTree,
    asking: KDTree,
    starts: Ints,
    node_groups: Ints,
    factor: float,
    slots: Ints,
    groups: Ints,
    floors: Floats,
    limits: Floats,
    heaps: Floats,
) -> None:
    """Search for the points in `slots` of `asking`, those of one leaf together.

    Leaves are taken in order of their XOR with that leaf's entry in `starts`, which begins nearby and keeps a subtree
    in one run. With a `factor`, d is that multiple of a square.
    """
    members, points, lows, highs = tree
    width = members.shape[1]
    gaps, squares, allowed = np.empty(width), np.empty(width), np.empty(width)
    rows, own = np.empty(width, dtype=np.int64), np.empty(width, dtype=np.int64)
    row = 0
    while row < len(slots):
        home, step, size = slots[row] // width, 0, len(members)
        for q in range(width):
            asked = row < len(slots) and slots[row] == home * width + q
            rows[q], own[q], allowed[q] = row, groups[asking.members[home, q]], np.inf if asked else -1.0
            row += asked
        while step < len(members):
            leaf = starts[home] ^ step
            node, wanted = (len(members) + leaf) // size, 0
            for q in range(width):
                gaps[q] = np.nan if own[q] == node_groups[node] else 0.0
            for v in range(points.shape[1]):
                low, high = lows[node, v], highs[node, v]
                for q in range(width):
                    value = asking.points[home, v, q]
                    gaps[q] += max(low - value, value - high, 0.0) ** 2
            for q in range(width):
                wanted += gaps[q] <= allowed[q]
            if wanted and size > 1:
                size //= 2
                continue
            for q in range(width if wanted and leaf < len(points) else 0):
                if not gaps[q] <= allowed[q]:
                    continue
                for slot in range(width):
                    squares[slot] = 0.0
                for v in range(points.shape[1]):
                    value = asking.points[home, v, q]
                    for slot in range(width):
                        squares[slot] += (value - points[leaf, v, slot]) ** 2
                limit, floor, close = limits[own[q]], floors[asking.members[home, q]], 0
                allowed[q] = bound = (limit / factor if factor else limit * limit) * ROUNDING
                for slot in range(width):
                    close += squares[slot] <= bound
                for slot in range(width if close else 0):
                    j = members[leaf, slot]
                    if squares[slot] <= bound and groups[j] != own[q]:
                        distance = squares[slot] * factor if factor else sqrt(squares[slot])
                        limit = min(limit, _offer(heaps, rows[q], max(distance, floor, floors[j]), distance, j))
                limits[own[q]] = limit
            step += size
            size = step & -step


def _is_euclidean(d: Dissimilarity) -> bool:
    return d.metric.block is EUCLIDEAN.block and d.matrix is None


def _factor(d: Dissimilarity) -> float:
    return float(sum(d.learned.get("parameters", ()))) if d.metric.squared else 0.0


def ranked(heaps: Floats) -> tuple[Ints, Floats]:
    """The positions and the d in each heap, by d and then by position."""
    # Complex numbers sort by their real part and then their imaginary part.
    ordered = np.sort(heaps[:, :, 1:].view(np.complex128)[:, :, 0])
    return ordered.imag.astype(np.int64), ordered.real


def tree_pays(d: Dissimilarity, objects: int, points: int) -> bool:
    """Whether `nearest_to` applies, and is quicker than measuring every pair of so many `objects` and `points`."""
    return (
        _is_euclidean(d) and d.features.shape[1] <= TREE_VARIABLES and objects >= 256 and objects * points >= TREE_PAIRS
    )


def nearest_to(d: Dissimilarity, objects: Ints, features: Floats, k: int) -> tuple[Ints, Floats]:
    """For each row of finite `features`, the k nearest of `objects` in order, as places in them, and their d."""
    tree, n = kdtree(d.features[objects]), len(objects)
    nearest, distances = np.empty((len(features), k), dtype=np.int64), np.empty((len(features), k))
    for first in range(0, len(features), BATCH // k):
        asking = kdtree(batch := features[first : first + BATCH // k])
        slots = np.flatnonzero(asking.members >= 0)
        rows, starts = first + asking.members.ravel()[slots], leaves_near(tree, np.nanmean(asking.points, axis=2))
        # The points are numbered after the objects, and each is a group of its own.
        asking, groups = asking._replace(members=asking.members + n), np.arange(n + len(batch))
        floors, limits, heaps = np.zeros(len(groups)), np.full(len(groups), np.inf), np.full((len(batch), k, 3), np.inf)
        no_groups = np.full(len(tree.lows), -1)
        _descend(tree, asking, starts, no_groups, _factor(d), slots, groups, floors, limits, heaps)
        nearest[rows], distances[rows] = ranked(heaps)
    return nearest, distances


class NeighbourSearch:
    """Searches among some `objects` of `d`, which are numbered from 0 in the order given."""

    def __init__(self, d: Dissimilarity, objects: Ints) -> None:
        self.d, self.objects = d, objects
        self.tree = kdtree(d.features[objects]) if _is_euclidean(d) and len(objects) >= TREE_FROM else None

    def nearest(
        self, queries: Ints, k: int, groups: Ints, floors: Floats, limits: Floats
    ) -> Iterator[tuple[Ints, Floats]]:
        """Batches of the queries, each with an array of query × k × (reach, d, position), in no order.

        `limits` holds for each group a reach beyond which nothing is of interest. It is lowered to the k-th reach
        of any member, so of a group's members only the best is sure of its answer. What is not found is infinite.
        """
        if self.tree is not None:
            members = self.tree.members
            slots = np.flatnonzero(np.isin(members, queries))
            queries = members.ravel()[slots]
            least, most = (over_nodes(end, end.reduce(groups[members], axis=1)) for end in (np.minimum, np.maximum))
            node_groups = np.where(least == most, least, -1)
            trees = self.tree, self.tree, np.arange(len(members)), node_groups, _factor(self.d)
        size = max(BATCH // k, 1)
        for start in range(0, len(queries), size):
            batch = queries[start : start + size]
            heaps = np.full((len(batch), k, 3), np.inf)
            if self.tree is not None:
                _descend(*trees, slots[start : start + size], groups, floors, limits, heaps)
            else:
                for rows, strip in self.d.strips(self.objects[batch], self.objects):
                    _scan(strip, batch[rows], groups, floors, limits, heaps[rows])
            yield batch, heaps
