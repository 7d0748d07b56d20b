"""A k-d tree with leaves of one size, laid out so that a whole leaf is measured at once.

SciPy's and scikit-learn's trees can neither pass over a group of points nor raise a distance to a floor, as a
spanning tree of reachabilities needs, and on eight variables they are several times slower.
"""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints

LEAF = 32


class KDTree(NamedTuple):
    """A complete binary tree. Node 1 is the root, node i has the children 2i and 2i + 1, and the leaves come last."""

    members: Ints
    """Leaf × slot: the point in each slot, or −1. Only the last slots are empty."""
    points: Floats
    """Leaf × variable × slot, for the leaves that have points. NaN in an empty slot."""
    lows: Floats
    """The lower corner of each node's box. An empty box is infinitely far from any point."""
    highs: Floats
    """The upper corners."""


def over_nodes(combine: np.ufunc, of_leaves: np.ndarray) -> np.ndarray:
    """A value for every node, by combining those of its two children."""
    levels = [of_leaves]
    while len(levels[-1]) > 1:
        levels.append(combine(levels[-1][::2], levels[-1][1::2]))
    return np.concatenate([levels[-1], *reversed(levels)])


def kdtree(x: Floats) -> KDTree:
    """Halve the slots of every node along the variable in which its points spread most."""
    n, p = x.shape
    filled = -(-n // LEAF)
    depth = (filled - 1).bit_length()
    padded = np.vstack([x, np.full(p, np.nan)])
    members = np.concatenate([np.arange(n), np.full((LEAF << depth) - n, -1)])
    for level in range(depth):
        size = len(members) >> level
        nodes = members.reshape(-1, size)[: -(-n // size)]
        few = padded[nodes[:, :: size // LEAF]]
        widest = (np.fmax.reduce(few, axis=1) - np.fmin.reduce(few, axis=1)).argmax(axis=1)
        # NaN sorts last, so the empty slots stay at the end.
        order = np.argpartition(padded[nodes, widest[:, None]], size // 2)
        nodes[:] = np.take_along_axis(nodes, order, axis=1)
    members = members.reshape(-1, LEAF)
    points = np.ascontiguousarray(padded[members[:filled]].transpose(0, 2, 1))
    lows, highs = np.full((len(members), p), np.inf), np.full((len(members), p), -np.inf)
    lows[:filled], highs[:filled] = np.fmin.reduce(points, axis=2), np.fmax.reduce(points, axis=2)
    return KDTree(members, points, over_nodes(np.minimum, lows), over_nodes(np.maximum, highs))


def leaves_near(tree: KDTree, x: Floats) -> Ints:
    """For each row of `x`, the leaf that is reached by always taking the nearer child."""
    nodes = np.ones(len(x), dtype=np.int64)
    for _ in range(len(tree.members).bit_length() - 1):
        children = 2 * nodes + np.array([[0], [1]])
        gaps = np.maximum(tree.lows[children] - x, x - tree.highs[children]).clip(0).sum(axis=2)
        nodes = 2 * nodes + gaps.argmin(axis=0)
    return nodes - len(tree.members)
