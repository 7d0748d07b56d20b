"""Valleys of any shape: how thinly the cases lie on the best path between two dense regions.

Density is the count of cases within a radius, at several radii. Paths follow the graph of nearest neighbours.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import kl_div

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.fit.linkage.merges import root
from partita.stages.kernel import kernel
from partita.stages.neighbours.nearest import nearest_neighbours
from partita.stages.neighbours.spanning import spanning_tree
from partita.stages.verdict.directions import principal_axes

DIRECTIONS = 3
NEIGHBOURS = 7
RADII = 14
LEAST_COUNT, MOST_COUNT, MOST_SHARE = 7, 100, 0.3
"""How many cases the smallest and the largest radius hold on average, and the most that may be of all."""
LEAST_REGION, LEAST_SHARE = 10.0, 0.02
CAUTION = 1.2
"""The standard errors that are taken off the mean count of a region, since it was picked for being dense."""
HIGHEST_VALLEY = 0.35
"""The density along a bent line varies with its direction, so a valley must fall to this share of its sides."""


@dataclass(frozen=True)
class Densities:
    """Counts of cases, with a row for each radius.

    Attributes
    ----------
    pairs
        The two cases of each edge, from the shortest edge to the longest.
    at_cases
        The count around each case.
    at_edges
        The least count along each edge, or -1 where the edge is too long to tell.
    dimensions
        The power of the radius with which the counts grow from there on: 1 along a line, and 2 in a plane.
    """

    pairs: Ints
    at_cases: Ints
    at_edges: Ints
    dimensions: Floats

    @property
    def allowances(self) -> Floats:
        """The surprise that chance may give at each radius. It is most along a line, which one gap can sever."""
        allowances: Floats = np.log(self.at_cases.shape[1]) + np.interp(self.dimensions, (1.15, 1.4), (4.5, 1))
        return allowances


def _counts(centres: Floats, n: int) -> tuple[Floats, Ints, Floats]:
    """The squared radii, how many of the first n `centres` lie within each around every centre, and the dimensions."""
    norms = np.vecdot(centres, centres)
    squares = centres @ (-2 * centres[:n].T)
    squares += norms[:n]
    squares += norms[:, None]
    some = np.sort(squares[: min(n, 100)], axis=None)
    least, most = np.quantile(some, [min(LEAST_COUNT / n, 0.1), min(MOST_COUNT / n, MOST_SHARE)])
    radii = np.geomspace(max(least, 1e-5), max(most, 1e-5), RADII, dtype="float32")
    within = np.flatnonzero(squares < radii[-1])
    shells = np.searchsorted(radii, squares.ravel()[within]) * len(centres) + within // n
    counts = np.bincount(shells, minlength=RADII * len(centres)).reshape(RADII, -1).cumsum(axis=0)
    return radii, counts, np.log2(np.searchsorted(some, 16 * radii) / np.searchsorted(some, radii)) / 2


def densities(table: Floats) -> Densities:
    """The densities of a centred `table` whose ties have been jittered."""
    points, n = np.ascontiguousarray(table.T), table.shape[1]
    near = nearest_neighbours(Dissimilarity(EUCLIDEAN, points, np.arange(n), points), k=min(NEIGHBOURS, n - 1))
    tree = spanning_tree(near).pairs
    links = np.c_[np.arange(n).repeat(near.indices.shape[1]), near.indices.ravel()]
    pairs = np.vstack([tree, np.c_[np.divmod(np.unique(np.sort(links) @ [n, 1]), n)]])
    lengths = ((points[pairs[:, 0]] - points[pairs[:, 1]]) ** 2).sum(axis=1)
    radii, counts, dimensions = _counts(np.vstack([points, points[tree].mean(axis=1)]).astype(np.float32), n)
    at_cases = np.maximum(counts[:, :n] - 1, 0)
    at_edges = np.minimum(at_cases[:, pairs[:, 0]], at_cases[:, pairs[:, 1]])
    # Only the tree's edges may cross a gap, so only they are measured at their middles.
    at_edges[:, : n - 1] = np.minimum(at_edges[:, : n - 1], counts[:, n:])
    at_edges[:, n - 1 :][lengths[n - 1 :] > radii[:, None]] = -1
    order = np.argsort(lengths, kind="stable")
    return Densities(pairs[order], at_cases, at_edges[:, order], dimensions)


def surprise(valley: Ints, side: Floats) -> Floats:
    """How unlikely a count as low as `valley` is where `side` is expected, in nats; 0 unless the valley is deep."""
    return np.where(valley <= HIGHEST_VALLEY * side, kl_div(valley, side), 0)


@kernel(_nrt=False)
def _join(pairs: Ints, least: float, parent: Ints, sizes: Floats, totals: Floats, cores: Floats, sides: Floats) -> None:
    """Join regions by `pairs` in turn. Where both hold `least` cases, `sides` gets the count in the thinner core."""
    for edge in range(len(pairs)):
        a, b = root(parent, pairs[edge, 0]), root(parent, pairs[edge, 1])
        if a == b:
            continue
        if sizes[a] < sizes[b]:
            a, b = b, a
        if sizes[b] >= least:
            sides[edge] = min(cores[a], cores[b])
        parent[b], sizes[a], totals[a] = a, sizes[a] + sizes[b], totals[a] + totals[b]
        cores[a] = max(cores[a], cores[b], totals[a] / sizes[a] * (1 - CAUTION / np.sqrt(sizes[a])))


def _greatest_surprise(pairs: Ints, at_cases: Ints, at_edges: Ints) -> float:
    """As the level falls, regions join at their saddles. The most surprising of those between large regions."""
    n, falling = len(at_cases), np.argsort(-at_edges, kind="stable")[: (at_edges >= 0).sum()]
    least, sides = max(LEAST_REGION, LEAST_SHARE * n), np.zeros(len(falling))
    _join(pairs[falling], least, np.arange(n), np.ones(n), at_cases.astype(float), np.zeros(n), sides)
    return float(surprise(at_edges[falling], sides).max())


def deepest_valley(table: Floats) -> float:
    """The greatest surprise of any valley in the leading components of `table`, beyond what chance gives."""
    found = densities(principal_axes(table)[:DIRECTIONS] @ table)
    surprises = [
        _greatest_surprise(found.pairs, *counts) for counts in zip(found.at_cases, found.at_edges, strict=True)
    ]
    return float(np.max(surprises - found.allowances))
