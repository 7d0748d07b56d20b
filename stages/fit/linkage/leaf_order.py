"""The order of leaves with the least summed d between neighbours (Bar-Joseph, Gifford & Jaakkola 2001).

SciPy's `optimal_leaf_ordering` often misses the optimum. Here the leaves are renumbered in plain order, so
that each node is a run of positions, and `cost[i, j]` is the length of the best path from i to j through all
the leaves of the node at which they meet.
"""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.linkage.merges import children, node_sizes, node_starts, plain_order
from partita.stages.kernel import kernel
from partita.stages.vectors import opaque

EXACT_LEAVES = 2000
ROWS = 16
"""Paths extended together, so that a row of the table is fetched once for all of them."""


@kernel(_nrt=False, fastmath={"nnan", "nsz"})
def _extend(paths: Floats, via: int, via_stop: int, steps: Floats, to: int, to_stop: int, out: Floats) -> None:
    """out[i, j] = the least paths[i, h] + steps[h, j], for h from `via` and j from `to`."""
    for i in range(len(paths)):
        out[i, to:to_stop] = np.inf
    last = via_stop - 1
    for h0 in range(via, via_stop, 4):
        # Four at a time spare loads and stores. Repeating the last one does no harm to a minimum.
        h1, h2, h3 = min(h0 + 1, last), min(h0 + 2, last), min(h0 + 3, last)
        s0, s1, s2, s3 = steps[h0, to:], steps[h1, to:], steps[h2, to:], steps[h3, to:]
        for i in range(len(paths)):
            p0, p1, p2, p3 = paths[i, h0], paths[i, h1], paths[i, h2], paths[i, h3]
            best = out[i, to:to_stop]
            for j in range(len(best)):
                best[j] = min(opaque(best[j]), min(min(p0 + s0[j], p1 + s1[j]), min(p2 + s2[j], p3 + s3[j])))


@kernel(_nrt=False)
def _far_ends(spans: Ints, node: int, leaf: int) -> tuple[int, int]:
    """Where a path through `node` can end if it starts at `leaf`: in the other half, or at a lone leaf."""
    start, middle, stop = spans[node, 0], spans[node, 1], spans[node, 2]
    if stop - start == 1:
        return start, stop
    return (middle, stop) if leaf < middle else (start, middle)


@kernel(_nrt=False)
def _fill(apart: Floats, nodes: Ints, spans: Ints, crossed: Floats, cost: Floats) -> None:
    for step in range(len(nodes)):
        # The inner loops run over the second node, so let that be the larger.
        a, b = nodes[step, 0], nodes[step, 1]
        if spans[a, 2] - spans[a, 0] > spans[b, 2] - spans[b, 0]:
            a, b = b, a
        top = spans[a, 0]
        while top < spans[a, 2]:
            bottom = min(top + ROWS, spans[a, 1] if top < spans[a, 1] else spans[a, 2])
            paths = cost[top:bottom]
            via, via_stop = _far_ends(spans, a, top)
            _extend(paths, via, via_stop, apart, spans[b, 0], spans[b, 2], crossed)
            for to, to_stop in ((spans[b, 0], spans[b, 1]), (spans[b, 1], spans[b, 2])):
                via, via_stop = _far_ends(spans, b, to)
                _extend(crossed[: bottom - top], via, via_stop, cost, to, to_stop, paths)
            for j in range(spans[b, 0], spans[b, 2]):
                for i in range(top, bottom):
                    cost[j, i] = cost[i, j]
            top = bottom


@kernel(_nrt=False)
def _trace(apart: Floats, cost: Floats, nodes: Ints, spans: Ints, ends: Ints, places: Ints) -> None:
    """From the root's two `ends` down, find the ends of each node and the place at which it begins."""
    n = len(apart)
    for step in range(n - 2, -1, -1):
        a, b, first, last = nodes[step, 0], nodes[step, 1], ends[n + step, 0], ends[n + step, 1]
        if first > last:
            a, b = b, a
        exits, entries = _far_ends(spans, a, first), _far_ends(spans, b, last)
        least, leave, enter = np.inf, exits[0], entries[0]
        for h in range(exits[0], exits[1]):
            for k in range(entries[0], entries[1]):
                length = cost[first, h] + apart[h, k] + cost[last, k]
                if length < least:
                    least, leave, enter = length, h, k
        ends[a, 0], ends[a, 1], ends[b, 0], ends[b, 1] = first, leave, enter, last
        places[a] = places[n + step]
        places[b] = places[n + step] + spans[a, 2] - spans[a, 0]


def leaf_order(d: Dissimilarity, merges: Floats) -> Ints:
    """The objects from left to right: in the best order up to `EXACT_LEAVES`, and in a plain one beyond."""
    order, n = plain_order(merges), len(d)
    if not 2 < n <= EXACT_LEAVES:
        return order
    nodes, starts = children(merges), node_starts(merges)
    middles = np.concatenate([starts[:n], starts[nodes[:, 1]]])
    spans = np.column_stack([starts, middles, starts + node_sizes(merges)])
    apart, cost = d.block(order, order), np.zeros((n, n))
    _fill(apart, nodes, spans, np.empty((ROWS, n)), cost)
    ends, places = np.empty((2 * n - 1, 2), dtype=np.int64), np.zeros(2 * n - 1, dtype=np.int64)
    first, last = divmod(cost[: middles[-1], middles[-1] :].argmin(), n - middles[-1])
    ends[-1] = first, middles[-1] + last
    _trace(apart, cost, nodes, spans, ends, places)
    return np.argsort(places[:n])
