"""Non-metric multidimensional scaling. scikit-learn's takes a zero dissimilarity for a missing one."""

from collections.abc import Callable
from math import sqrt

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.ordination import Map
from partita.stages.dissimilarity.measure import Distances
from partita.stages.kernel import kernel
from partita.stages.ordination.components import signed

MOST_OBJECTS = 2000
MOST_ITERATIONS = 200
ROUGH_OBJECTS = 100
"""A first, rough fit compares each object with about this many others."""


@kernel(_nrt=False)
def _measure(points: Floats, pairs: Ints, distances: Floats) -> None:
    for pair in range(len(pairs)):
        i, j, total = pairs[pair, 0], pairs[pair, 1], 0.0
        for axis in range(points.shape[1]):
            total += (points[i, axis] - points[j, axis]) ** 2
        distances[pair] = sqrt(total)


@kernel(_nrt=False)
def _pull(points: Floats, pairs: Ints, distances: Floats, residuals: Floats, stress: float, gradient: Floats) -> None:
    for pair in range(len(pairs)):
        if distances[pair] > 0:
            i, j, force = pairs[pair, 0], pairs[pair, 1], residuals[pair] / distances[pair] - stress
            for axis in range(points.shape[1]):
                move = force * (points[i, axis] - points[j, axis])
                gradient[i, axis] += move
                gradient[j, axis] -= move


def _stress_of(pairs: Ints, ranks: Ints, shape: tuple[int, ...]) -> Callable[[Floats], tuple[float, Floats]]:
    """Squared stress and its gradient, as a function of the flattened points. `pairs` are in the order of `ranks`."""
    from scipy.optimize import isotonic_regression

    tied, distances = np.flatnonzero(np.bincount(ranks)[ranks] > 1), np.empty(len(pairs))

    def squared_stress(flat: Floats) -> tuple[float, Floats]:
        points, gradient = flat.reshape(shape), np.zeros(shape)
        _measure(points, pairs, distances)
        rising = tied[np.argsort(ranks[tied] + distances[tied] / (2 * distances.max()))]
        ordered = distances.copy()
        ordered[tied] = distances[rising]
        residuals = np.subtract(ordered, isotonic_regression(ordered).x, out=ordered)
        residuals[rising] = residuals[tied]
        total = distances @ distances
        value = residuals @ residuals / total
        _pull(points, pairs, distances, residuals, value, gradient)
        return value, gradient.ravel() * (2 / total)

    return squared_stress


@checked
def nonmetric_scaling(d: Distances, start: Map) -> Map:
    """Move a classical map until its distances keep the order of `d` as well as they can.

    The attribute `stress` is Kruskal's stress-1. Tied dissimilarities may take any order.

    Parameters
    ----------
    d
        The dissimilarity between the objects.
    start
        The map of `classical_scaling`, which also sets the number of dimensions.

    References
    ----------
    Kruskal (1964), Psychometrika 29, 1–27.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> from partita.stages.ordination.classical import classical_scaling
    >>> d = dissimilarity(np.array([[0.0, 0], [3, 0], [0, 4], [5, 6], [9, 1]]))
    >>> nonmetric_scaling(d, classical_scaling(d)).attrs["stress"] < 0.001
    True
    """
    from scipy.optimize import minimize

    if not start.sizes["dimension"]:
        return start
    pairs = np.array(np.triu_indices(len(d), 1), dtype=np.uint32)
    given = d.square()[*pairs]
    order = np.argsort(given, kind="stable")
    # Rounding in the sums must not decide between dissimilarities that are equal.
    ranks = np.cumsum(np.diff(given[order], prepend=-1) > 1e-12 * given.max())
    size = np.linalg.norm(start["coordinates"].values)
    points = start["coordinates"].values / size
    # Most of the way is found on a small part of the pairs.
    for step in sorted({max(len(d) // ROUGH_OBJECTS, 1), 1}, reverse=True):
        squared_stress = _stress_of(pairs.T[order[::step]], ranks[::step], points.shape)
        limits = {"maxiter": MOST_ITERATIONS, "ftol": 1e-8, "gtol": 1e-9}
        best = minimize(squared_stress, points.ravel(), jac=True, method="L-BFGS-B", options=limits)
        points = best.x.reshape(points.shape)
    points = points[d.duplicate_of]
    points -= points.mean(axis=0)
    # Stress leaves the size and the orientation free: keep the start's size, on principal axes.
    points = signed(points @ np.linalg.svd(points, full_matrices=False)[2].T) * size / np.linalg.norm(points)
    stress = float(np.sqrt(squared_stress(points.ravel())[0]))
    return xr.Dataset({"coordinates": (("object", "dimension"), points)}, attrs=start.attrs | {"stress": stress})
