"""How well each cluster of a pool stands apart from the rest of its partition."""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.choice.points import Points
from partita.stages.choice.pool import Pool
from partita.stages.neighbours.nearest import Neighbours
from partita.stages.neighbours.spanning import spanning_tree

SCALE_NEIGHBOUR, CORE_NEIGHBOUR = 7, 4
BINS = 24
"""Of the line through two means, from half their distance before the one to as far beyond the other."""
BETWEEN = slice(7, 17)
SMOOTHING = np.exp(-0.5 * (np.subtract.outer(np.arange(BINS), np.arange(BINS)) / 1.2) ** 2)


def _cuts(pool: Pool, nearest: Ints, weights: Floats, means: Floats) -> tuple[Floats, Ints]:
    """Each cluster's sum of each line of `weights` over the edges that leave it, and the cluster that most lead to."""
    cuts, closest = np.zeros((len(weights), len(means))), np.zeros(len(means), dtype=np.intp)
    for labels, start, k in zip(pool.labels.astype(np.int16), pool.starts, pool.k, strict=True):
        ends, own = labels[nearest], slice(start, start + k)
        crossing = np.flatnonzero(ends != labels[:, None])
        pairs = labels[crossing // nearest.shape[1]].astype(np.intp) * k + ends.ravel()[crossing]
        between = np.array([np.bincount(pairs, line, k * k) for line in weights[:, crossing]]).reshape(-1, k, k)
        between = between + between.transpose(0, 2, 1)
        ties = between[0] + 1e-3 / (1 + np.square(means[own, None] - means[own]).sum(axis=2))
        np.fill_diagonal(ties, -1)
        cuts[:, own], closest[own] = between.sum(axis=2), start + ties.argmax(axis=1)
    return cuts, closest


def _on_the_graph(pool: Pool, near: Neighbours, means: Floats) -> tuple[dict[str, Floats], Ints]:
    """By the edges that leave each cluster in the graph of nearest neighbours. Also its closest cluster."""
    nearest, distances = near.indices, near.distances + 1e-9
    scale = distances[:, :SCALE_NEIGHBOUR][:, -1]
    affinity = np.exp(-(distances**2) / (scale[:, None] * scale[nearest])) + 1e-6
    mutual = (nearest[nearest] == np.arange(pool.rows)[:, None, None]).any(axis=2)
    volume = pool.sums(affinity.sum(axis=1) + np.bincount(nearest.ravel(), affinity.ravel(), pool.rows))
    (cut, links), closest = _cuts(pool, nearest, np.array([affinity.ravel(), mutual.ravel()]), means)
    return {"isolation": -np.log(cut / volume + 0.001), "few_links": -np.log1p(links)}, closest


def _by_density(pool: Pool, near: Neighbours) -> dict[str, Floats]:
    """Against the densest way out of each cluster: the share of its rows that lie denser still, and by how much.

    The way out is its shortest edge in the spanning tree of mutual reachability (Campello, Moulavi & Sander 2013).
    """
    core = near.distances[:, :CORE_NEIGHBOUR][:, -1] + 1e-9
    tree, exits = spanning_tree(near, core), np.full(len(pool.sizes), np.inf)
    ends = pool.clusters[:, tree.pairs]
    partitions, edges = np.nonzero(ends[..., 0] != ends[..., 1])
    np.minimum.at(exits, ends[partitions, edges], tree.reaches[edges, None])
    above = np.log(exits)[pool.clusters] - np.log(core)
    return {"core": pool.within(above > 1e-9), "persistence": np.log(pool.within(np.maximum(above, 0)) + 0.02)}


def _along_the_discriminant(pool: Pool, x: Floats, means: Floats, scatter: Floats, other: Ints) -> dict[str, Floats]:
    """The valley between each cluster and the `other`, on the line that tells them apart best (Fisher 1936)."""
    p, sizes = x.shape[1], pool.sizes + pool.sizes[other]
    within = (scatter + scatter[other]) / sizes[:, None, None]
    within += np.eye(p) * (within.trace(axis1=1, axis2=2) / p * (0.02 + p / sizes) + 1e-7)[:, None, None]
    lines = np.linalg.solve(within, (means[other] - means)[:, :, None])[:, :, 0]
    squares = np.maximum(np.einsum("ij,ij->i", lines, means[other] - means), 1e-9)
    lines /= squares[:, None]
    is_member = pool.members > 0
    clusters, rows = np.nonzero(is_member | is_member[other])
    places = (lines @ x.T)[clusters, rows] - np.einsum("ij,ij->i", lines, means)[clusters]
    bins = np.clip((places + 0.5) * BINS / 2 + 1, 0, BINS + 1).astype(np.intp)
    counts = np.bincount(clusters * (BINS + 2) + bins, minlength=len(means) * (BINS + 2))
    heights = counts.reshape(len(means), -1)[:, 1:-1] @ SMOOTHING
    peaks = np.minimum(np.maximum.accumulate(heights, axis=1), np.maximum.accumulate(heights[:, ::-1], axis=1)[:, ::-1])
    heights, peaks = heights[:, BETWEEN], peaks[:, BETWEEN]
    return {
        "distance": np.log(np.sqrt(squares) + 0.5).clip(0, 2.5),
        # The square root of a count has a constant standard error.
        "valley": np.log1p((np.sqrt(peaks + 0.4) - np.sqrt(heights + 0.4)).max(axis=1)),
    }


def separations(pool: Pool, points: Points) -> dict[str, Floats]:
    """Each cluster's separation by several measures. Higher is better."""
    x = points.scores[:, : points.modelled]
    means, scatter = pool.moments(x)
    found, closest = _on_the_graph(pool, points.near, means)
    return found | _by_density(pool, points.near) | _along_the_discriminant(pool, x, means, scatter, closest)
