"""The table of merges: how it is assembled, and the order in which it lays out its leaves.

Row s of the table is SciPy's: two nodes, the lower number first, their height and their joint size. Objects
are nodes 0 to n − 1, and row s makes node n + s.
"""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.kernel import inner, kernel

Joins = tuple[Ints, Floats]
"""What each algorithm returns: for every merge in order, a member of either cluster, and the height."""


@inner
def root(parents: Ints, node: int) -> int:
    """The root of a node in a union-find forest, whose path is halved on the way. For other kernels to call."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel()
def _number(pairs: Ints, parent: Ints, merges: Floats) -> None:
    n = len(pairs) + 1
    for step in range(n - 1):
        for side in range(2):
            node = root(parent, pairs[step, side])
            parent[node] = n + step
            merges[step, side] = node
            merges[step, 3] += 1.0 if node < n else merges[node - n, 3]
        if merges[step, 0] > merges[step, 1]:
            merges[step, 0], merges[step, 1] = merges[step, 1], merges[step, 0]


@kernel()
def _place(nodes: Ints, sizes: Ints, starts: Ints) -> None:
    n = len(nodes) + 1
    for step in range(n - 2, -1, -1):
        left, right = nodes[step, 0], nodes[step, 1]
        starts[left] = starts[n + step]
        starts[right] = starts[n + step] + sizes[left]


def assemble(pairs: Ints, heights: Floats) -> Floats:
    """The table of merges that joins the clusters of each of `pairs` in turn."""
    merges = np.zeros((len(pairs), 4))
    merges[:, 2] = heights
    _number(pairs, np.arange(2 * len(pairs) + 1), merges)
    return merges


def children(merges: Floats) -> Ints:
    """The two nodes of each merge."""
    return merges[:, :2].astype(np.int64, order="C")


def node_sizes(merges: Floats) -> Ints:
    """The number of objects under each node."""
    return np.concatenate([np.ones(len(merges) + 1, dtype=np.int64), merges[:, 3].astype(np.int64)])


def node_starts(merges: Floats) -> Ints:
    """The position of each node's first leaf, when every merge has its first node on the left."""
    starts = np.zeros(2 * len(merges) + 1, dtype=np.int64)
    _place(children(merges), node_sizes(merges), starts)
    return starts


def plain_order(merges: Floats) -> Ints:
    """The objects from left to right, when every merge has its first node on the left."""
    n = len(merges) + 1
    order = np.empty(n, dtype=np.int64)
    order[node_starts(merges)[:n]] = np.arange(n)
    return order
