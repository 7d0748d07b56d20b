"""Minimum spanning trees by Borůvka's algorithm, in which every component takes its shortest edge at once.

The lists of neighbours supply most of those edges. Only an object whose list could hide a shorter one is searched for.
"""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.linkage.merges import assemble
from partita.stages.neighbours.nearest import Neighbours, refuse_undefined


class Edges(NamedTuple):
    """Pairs of objects, the lower number first. A pair's reach is its d, raised to either core distance."""

    pairs: Ints
    reaches: Floats
    distances: Floats

    def ranking(self) -> Ints:
        """The edges by reach, then by d, then by their objects."""
        return np.lexsort((self.pairs[:, 1], self.pairs[:, 0], self.distances, self.reaches))

    def take(self, which: Ints) -> "Edges":
        return Edges(self.pairs[which], self.reaches[which], self.distances[which])


def roots(parents: Ints) -> Ints:
    """Where the chain of parents ends, from each node of a forest. Of two nodes that point at each other, the lower."""
    nodes = np.arange(len(parents))
    parents = np.where((parents[parents] == nodes) & (nodes < parents), nodes, parents)
    while not np.array_equal(further := parents[parents], parents):
        parents = further
    return parents


def renumbered(tops: Ints) -> Ints:
    """The result of `roots`, with the roots numbered from 0."""
    numbers: Ints = np.cumsum(tops == np.arange(len(tops)))[tops] - 1
    return numbers


def spanning_tree(near: Neighbours, core: Floats | None = None) -> Edges:
    """The minimum spanning tree of the distinct objects, in rising order.

    With `core` distances it is that of their mutual reachability, and otherwise that of d.
    """
    n = len(near)
    core = np.zeros(n) if core is None else core
    listed = np.maximum(np.maximum(near.distances, core[near.indices]), core[:, None])
    groups: Ints = np.arange(n)
    taken = [Edges(np.empty((0, 2), dtype=np.int64), np.empty(0), np.empty(0))]
    while groups.any():
        listed[groups[near.indices] == groups[:, None]] = np.inf
        leaving, edges = _shortest_edges(near, core, groups, listed)
        targets = np.arange(groups.max() + 1)
        targets[leaving] = groups[edges.pairs].sum(axis=1) - leaving
        tops = roots(targets)
        # Two components that chose each other chose the same edge.
        taken.append(edges.take(np.flatnonzero(tops[leaving] != leaving)))
        groups = renumbered(tops)[groups]
    tree = Edges(*map(np.concatenate, zip(*taken, strict=True)))
    return tree.take(tree.ranking())


def merges_along(near: Neighbours, pairs: Ints, heights: Floats, core: Floats | None = None) -> Floats:
    """The table of merges of all the objects, given that of the distinct ones in rising order.

    An object's copies join it at its `core` distance, or at 0, before anything else does.
    """
    objects, firsts = near.search.objects, near.search.d.duplicate_of
    copies = np.flatnonzero(firsts != np.arange(len(firsts)))
    copies = copies[np.argsort(firsts[copies], kind="stable")]
    heights = np.concatenate([np.zeros(len(copies)) if core is None else core[near.numbers[copies]], heights])
    order = np.argsort(heights, kind="stable")
    return assemble(np.concatenate([np.column_stack([firsts[copies], copies]), objects[pairs]])[order], heights[order])


def _shortest_edges(near: Neighbours, core: Floats, groups: Ints, listed: Floats) -> tuple[Ints, Edges]:
    """Every group but the largest, whose search would cost the most, and the shortest edge that leaves each."""
    everyone, sizes = np.arange(len(near)), np.bincount(groups)
    best = listed.argmin(axis=1)
    reach, distance, other = (part[everyone, best] for part in (listed, near.distances, near.indices))
    limits = np.full(len(sizes), np.inf)
    np.minimum.at(limits, groups, reach)
    limits[sizes.argmax()] = -1.0
    # What an object's list leaves out is no nearer than its last entry.
    radius = near.distances[:, -1]
    unlisted = np.maximum(radius, core)
    doubtful = (unlisted <= limits[groups]) & ((unlisted < reach) | (radius <= distance))
    for queries, found in near.search.nearest(np.flatnonzero(doubtful), 1, groups, core, limits):
        reach[queries], distance[queries] = found[:, 0, 0], found[:, 0, 1]
        other[queries] = np.minimum(found[:, 0, 2], len(near))
    refuse_undefined(limits)
    ends = np.flatnonzero(reach == limits[groups])
    edges = Edges(np.sort(np.column_stack([ends, other[ends]])), reach[ends], distance[ends])
    order = edges.ranking()
    leaving, first = np.unique(groups[ends[order]], return_index=True)
    return leaving, edges.take(order[first])
