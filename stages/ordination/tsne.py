"""t-SNE: a map that keeps each object among its neighbours, and says little about longer distances.

On the few thousand objects of a map, summing every pair in one vector loop is exact, and several times quicker than
the Barnes–Hut approximation of scikit-learn.
"""

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints, Singles
from partita.schemas.contracts import checked
from partita.schemas.ordination import Map
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.kernel import kernel
from partita.stages.neighbours.nearest import Neighbours, nearest_neighbours
from partita.stages.ordination.components import signed
from partita.stages.streams import stream

MOST_OBJECTS = 5000
PERPLEXITY = 30
PHASES = ((250, 12.0, 0.5), (500, 1.0, 0.8))
"""The steps, the exaggeration of the affinities, and the momentum."""
JUDGED_NEIGHBOURS = 5


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def _forces(points: Singles, starts: Ints, others: Ints, affinities: Singles, pull: Floats, push: Floats) -> float:
    """Sum each object's attraction and repulsion. Returns the sum of all similarities, which must divide `push`."""
    x, y, one, total = points[0], points[1], np.float32(1), 0.0
    for i in range(len(x)):
        along_x = along_y = similarities = np.float32(0)
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            similarity = one / (one + dx * dx + dy * dy)
            similarities += similarity
            along_x += similarity * similarity * dx
            along_y += similarity * similarity * dy
        push[0, i], push[1, i], total = along_x, along_y, total + float(similarities) - 1
        along_x = along_y = np.float32(0)
        listed, strengths = others[starts[i] : starts[i + 1]], affinities[starts[i] : starts[i + 1]]
        for j in range(len(listed)):
            dx, dy = x[i] - x[listed[j]], y[i] - y[listed[j]]
            force = strengths[j] / (one + dx * dx + dy * dy)
            along_x += force * dx
            along_y += force * dy
        pull[0, i], pull[1, i] = along_x, along_y
    return total


def _conditional(squares: Floats, perplexity: float) -> Floats:
    """Gaussian probabilities over each row's neighbours, of a width found by bisection to give the perplexity."""
    excess = squares - squares[:, :1]
    excess /= np.maximum(excess.mean(axis=1, keepdims=True), np.finfo(float).tiny)
    log_precision = np.zeros((len(squares), 1))
    for step in 16 * 0.5 ** np.arange(24):
        energies = np.exp(log_precision) * excess
        shares: Floats = np.exp(-energies)
        totals = shares.sum(axis=1, keepdims=True)
        shares /= totals
        entropy = np.log(totals) + (shares * energies).sum(axis=1, keepdims=True)
        log_precision += np.where(entropy > np.log(perplexity), step, -step)
    return shares


def _descended(points: Floats, near: Neighbours) -> Floats:
    """Gradient descent with momentum, and a gain for each coordinate that grows while its gradient keeps its sign."""
    from scipy.sparse import csr_array

    n, k = near.indices.shape
    shares = _conditional(near.distances ** (1 if near.search.d.metric.squared else 2), max(k / 3, 1))
    half = csr_array((shares.ravel() / (2 * n), near.indices.ravel(), np.arange(n + 1) * k), shape=(n, n))
    joint = half + half.T
    graph = joint.indptr.astype(np.int64), joint.indices.astype(np.uint32), joint.data.astype(np.float32)
    pull, push = np.empty((2, *points.shape))
    for steps, exaggeration, momentum in PHASES:
        velocity, gains = np.zeros_like(points), np.ones_like(points)
        for _ in range(steps):
            total = _forces(points.astype(np.float32), *graph, pull, push)
            gradient = exaggeration * pull - push / total
            gains = np.maximum(np.where(velocity * gradient < 0, gains + 0.2, gains * 0.8), 0.01)
            velocity = momentum * velocity - n / exaggeration * gains * gradient
            points = points + velocity
    return points


def trustworthiness(d: Dissimilarity, points: Floats, k: int = JUDGED_NEIGHBOURS) -> float:
    """From 0 to 1: how near in `d` the k nearest neighbours on the map are. Equal dissimilarities share the best rank.

    References
    ----------
    Venna & Kaski (2001), ICANN, 485–491.
    """
    n, k, excess = len(d), min(k, (len(d) - 1) // 2), 0
    for rows, strip in d.strips():
        on_map = ((points[rows, :, None] - points.T) ** 2).sum(axis=1)
        np.fill_diagonal(on_map[:, rows], np.inf)
        np.fill_diagonal(strip[:, rows], np.inf)
        shown = np.take_along_axis(strip, np.argpartition(on_map, k - 1)[:, :k], axis=1)
        excess += np.maximum((strip[:, None] < shown[:, :, None]).sum(axis=2) + 1 - k, 0).sum()
    return float(1 - 2 * excess / (n * k * (2 * n - 3 * k - 1))) if k else 1.0


@checked
def tsne(d: Distances, start: Map) -> Map:
    """A map in two dimensions, grown from a classical one. Its attribute `fit` is its trustworthiness.

    The perplexity is 30, or a third of the other distinct objects if that is less. Identical objects share a point.

    References
    ----------
    van der Maaten & Hinton (2008), Journal of Machine Learning Research 9, 2579–2605. Belkina et al. (2019), Nature
    Communications 10, 5415.
    """
    if not start.sizes["dimension"]:
        return start
    near = nearest_neighbours(d, 3 * PERPLEXITY)
    classical = start["coordinates"].values[near.search.objects, :2].T
    # A trace of noise parts the objects that the classical map puts on one point, or on one line.
    points = stream(0, "tsne").normal(scale=1e-6, size=(2, len(near)))
    points[: len(classical)] += 1e-4 * classical / np.abs(classical).max()
    points = _descended(points, near).T[near.numbers]
    points = signed(points - points.mean(axis=0))
    fit = trustworthiness(d, points)
    figures = {"fit": fit, "trustworthiness": fit, "estimated": False}
    return xr.Dataset({"coordinates": (("object", "dimension"), points)}, attrs=figures)
