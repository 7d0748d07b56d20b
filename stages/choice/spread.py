"""How the variance of a sample lies between the clusters of each partition, and within them."""

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.choice.points import Points
from partita.stages.choice.pool import Pool

SHAPE_AXES = 3
LEAST_FOR_KURTOSIS = 15


def between_clusters(pool: Pool, points: Points) -> dict[str, Floats]:
    """The share of the variance that each partition explains: in all, on its best axis, and on its average one.

    The last two are the first root and Pillai's trace of a discriminant analysis. Slices of one long cloud have their
    means in a line, and so a low trace.
    """
    means = pool.sums(points.scores) / pool.sizes[:, None]
    white = (means / points.scores.std(axis=0))[:, : points.modelled]
    between = pool.total(white[:, :, None] * white[:, None] * pool.sizes[:, None, None]) / pool.rows
    roots = np.linalg.eigvalsh(between).clip(0, 1)
    return {
        "explained": pool.mean(np.square(means).sum(axis=1)),
        "first_root": -np.log(1.01 - roots[:, -1]),
        "pillai": roots.sum(axis=1) / np.minimum(pool.k - 1, white.shape[1]),
    }


def within_clusters(pool: Pool, points: Points) -> dict[str, Floats]:
    """How long each partition's clusters are, how unlike in volume, and how peaked along their long axes.

    Kurtosis is taken less the squared skewness, which leaves it low only for a flat or a two-humped cluster.
    """
    x = points.scores[:, : min(points.modelled, SHAPE_AXES)]
    means, scatter = pool.moments(x)
    variances, axes = np.linalg.eigh(scatter / pool.sizes[:, None, None])
    variances = np.maximum(variances, 0)
    variances += 1e-6 + 1e-3 * variances.sum(axis=1, keepdims=True)
    long_axes = axes[:, :, -1] / np.sqrt(variances[:, -1:])
    z = np.einsum("pij,pij->pi", x - means[pool.clusters], long_axes[pool.clusters])
    squares = z * z
    kurtosis = np.log(np.maximum(pool.within(squares * squares) - pool.within(squares * z) ** 2, 0.5))
    radii = np.log(variances).mean(axis=1) / 2
    return {
        "elongation": pool.mean(np.log(variances[:, -1] / variances[:, 0])) / 2,
        "unlike_volumes": np.sqrt(pool.mean((radii - pool.mean(radii)[pool.partition_of]) ** 2)),
        "kurtosis": pool.mean(kurtosis),
        "least_kurtosis": pool.least(np.where(pool.sizes >= LEAST_FOR_KURTOSIS, kurtosis, 1)),
    }
