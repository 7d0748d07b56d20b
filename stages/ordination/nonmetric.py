"""Non-metric multidimensional scaling. scikit-learn's takes a zero dissimilarity for a missing one."""

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats
from partita.schemas.contracts import checked
from partita.schemas.ordination import Map
from partita.stages.dissimilarity.measure import Distances
from partita.stages.ordination.components import signed

MOST_OBJECTS = 2000
MOST_ITERATIONS = 200


@checked
def nonmetric_scaling(d: Distances, start: Map) -> Map:
    """Move a classical map until its distances keep the order of `d` as well as they can.

    The attribute `stress` is Kruskal's stress-1. Tied dissimilarities may take any order.

    References
    ----------
    Kruskal (1964), Psychometrika 29, 1–27.
    """
    from scipy.optimize import isotonic_regression, minimize
    from scipy.spatial.distance import pdist, squareform

    if not start.sizes["dimension"]:
        return start
    given = squareform(d.square(), checks=False)
    order = np.argsort(given, kind="stable")
    # Rounding in the sums must not decide between dissimilarities that are equal.
    rank = np.cumsum(np.diff(given[order], prepend=-1) > 1e-12 * given.max())
    tied = np.flatnonzero(np.bincount(rank)[rank] > 1)
    initial = start["coordinates"].values
    size = np.linalg.norm(initial)

    def squared_stress(flat: Floats) -> tuple[float, Floats]:
        points = flat.reshape(initial.shape)
        distance = pdist(points)
        within_tie = distance[order[tied]] / (2 * distance.max())
        order[tied] = order[tied][np.argsort(rank[tied] + within_tie)]
        residual = np.empty_like(distance)
        residual[order] = distance[order] - isotonic_regression(distance[order]).x
        total = distance @ distance
        value = residual @ residual / total
        pull = squareform(2 * (residual / np.where(distance > 0, distance, 1) - value) / total)
        return value, (pull.sum(axis=1, keepdims=True) * points - pull @ points).ravel()

    limits = {"maxiter": MOST_ITERATIONS, "ftol": 1e-8, "gtol": 1e-9}
    best = minimize(squared_stress, (initial / size).ravel(), jac=True, method="L-BFGS-B", options=limits)
    points = best.x.reshape(initial.shape)[d.duplicate_of]
    points -= points.mean(axis=0)
    # Stress leaves the size and the orientation free: keep the start's size, on principal axes.
    points = signed(points @ np.linalg.svd(points, full_matrices=False)[2].T) * size / np.linalg.norm(points)
    stress = float(np.sqrt(squared_stress(points.ravel())[0]))
    return xr.Dataset({"coordinates": (("object", "dimension"), points)}, attrs=start.attrs | {"stress": stress})
