"""How well each cluster of a pool stands apart from the rest of its partition."""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.choice.likelihood import moments
from partita.stages.choice.points import Points
from partita.stages.choice.pool import Pool

NEIGHBOURS, SCALE_NEIGHBOUR = 10, 7
BINS = 24
"""Of the line through two means, from half their distance before the one to as far beyond the other."""
BETWEEN = slice(7, 17)
SMOOTHING = np.exp(-0.5 * (np.subtract.outer(np.arange(BINS), np.arange(BINS)) / 1.2) ** 2)


def _neighbours(points: Points) -> tuple[Ints, Floats]:
    squares = points.squared_distances()
    np.fill_diagonal(squares, np.inf)
    count = min(NEIGHBOURS, len(squares) - 1)
    nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
    nearest = np.take_along_axis(nearest, np.take_along_axis(squares, nearest, axis=1).argsort(axis=1), axis=1)
    return nearest, np.sqrt(np.take_along_axis(squares, nearest, axis=1)) + 1e-9


def _cuts(pool: Pool, nearest: Ints, weights: Floats, means: Floats) -> tuple[Floats, Ints]:
    """Each cluster's sum of each line of `weights` over the edges that leave it, and the cluster that most lead to."""
    cuts, closest = np.zeros((len(weights), len(means))), np.zeros(len(means), dtype=np.intp)
    for labels, start, k in zip(pool.labels.astype(np.int16), pool.starts, pool.k, strict=True):
        ends, own = labels[nearest], slice(start, start + k)
        crossing = np.flatnonzero(ends != labels[:, None])
        pairs = labels[crossing // nearest.shape[1]] * k + ends.ravel()[crossing]
        between = np.array([np.bincount(pairs, line, k * k) for line in weights[:, crossing]]).reshape(-1, k, k)
        between = between + between.transpose(0, 2, 1)
        ties = between[0] + 1e-3 / (1 + np.square(means[own, None] - means[own]).sum(axis=2))
        np.fill_diagonal(ties, -1)
        cuts[:, own], closest[own] = between.sum(axis=2), start + ties.argmax(axis=1)
    return cuts, closest


def _on_the_graph(pool: Pool, points: Points, means: Floats) -> tuple[dict[str, Floats], Ints]:
    """By the edges that leave each cluster in the graph of nearest neighbours. Also its closest cluster."""
    nearest, distances = _neighbours(points)
    dimension = max(1 / max(np.log(distances[:, -1:] / distances[:, :-1]).mean(), 0.01), 1)
    scale, reach = distances[:, :SCALE_NEIGHBOUR][:, -1], np.log(distances.mean(axis=1))
    density = -dimension * (reach + reach[nearest].mean(axis=1)) / 2
    affinity = np.exp(-(distances**2) / (scale[:, None] * scale[nearest])) + 1e-6
    mutual = (nearest[nearest] == np.arange(pool.rows)[:, None, None]).any(axis=2)
    weights = np.array([affinity, mutual, affinity * (density[:, None] + density[nearest]) / 2])
    degrees = np.array([line.sum(axis=1) + np.bincount(nearest.ravel(), line.ravel(), pool.rows) for line in weights])
    volume, _, density_within = pool.sums(degrees.T).T
    (cut, links, density_across), closest = _cuts(pool, nearest, weights.reshape(len(weights), -1), means)
    border = np.exp(np.minimum(density_across / (cut + 1e-9) - density_within / volume, 1))
    return {
        "isolation": -np.log(cut / volume + 0.001),
        "few_links": -np.log1p(links),
        # In a continuum, the share of a cluster's edges that leave it falls with this power of its size.
        "neck": -np.log(cut / volume * pool.sizes ** (1 / dimension) + 0.01),
        "border": -np.sqrt(border * cut / (cut + 2)),
    }, closest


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
    means, scatter = moments(pool, x)
    found, closest = _on_the_graph(pool, points, means)
    return found | _along_the_discriminant(pool, x, means, scatter, closest)
