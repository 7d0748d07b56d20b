"""The classical tests of tendency. Skew, ties or correlation alone can set them off."""

from math import erfc, pi, sqrt

import numpy as np

from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.indices import DudaHart, Hopkins
from partita.stages.dissimilarity.measure import Distances
from partita.stages.dissimilarity.weights import effective_size
from partita.stages.fit.partition import labels_of
from partita.stages.indices.groups import moments
from partita.stages.indices.nearest import nearest_objects, nearest_other
from partita.stages.streams import stream

HOPKINS_DRAWS = 20


@checked
def hopkins(points: Distances, seed: int = 42) -> Hopkins:
    """How much nearer Euclidean `points` lie to each other than uniform ones do to them.

    Parameters
    ----------
    points
        The objects, under a Euclidean dissimilarity.
    seed
        Drives the uniform points, and the choice of objects.

    References
    ----------
    Hopkins & Skellam (1954), Annals of Botany 18, 213–227.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> two_groups = np.r_[0:20, 1000:1020][:, None] * 1.0
    >>> hopkins(dissimilarity(two_groups)).mean > 0.9
    True
    """
    x = points.features
    n, m = len(x), min(max(len(x) // 10, 2), len(x) - 1)
    rng = stream(seed, "hopkins")
    low, high = x.min(axis=0), x.max(axis=0)
    to_other, draws = nearest_other(points, np.arange(n)), []
    for _ in range(HOPKINS_DRAWS):
        u = nearest_objects(points, rng.uniform(low, high, (m, x.shape[1])))[1].sum()
        draws.append(u / (u + to_other[rng.choice(n, m, replace=False)].sum()))
    return Hopkins(float(np.mean(draws)), float(np.std(draws, ddof=1)))


@checked
def duda_hart(points: Distances, split: Fit) -> DudaHart:
    """Whether a `split` in two lowers the sum of squares more than it would in one spherical cloud.

    References
    ----------
    Duda & Hart (1973), Pattern Classification and Scene Analysis.
    """
    x, labels = points.features, labels_of(split, len(points))
    n, p = effective_size(points.weights, len(x)), x.shape[1]
    ratio = float(
        moments(x, labels, points.weights)[2].sum() / moments(x, np.zeros_like(labels), points.weights)[2].sum()
    )
    z = (1 - 2 / (pi * p) - ratio) / sqrt(2 * (1 - 8 / (pi**2 * p)) / (n * p))
    return DudaHart(ratio, erfc(z / sqrt(2)) / 2)
