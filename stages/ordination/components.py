"""Principal components of X, centred and not scaled again."""

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats
from partita.schemas.contracts import checked
from partita.schemas.ordination import Axes, Components
from partita.stages.dissimilarity.measure import Distances

ARROW_REACH = 0.85
NEGLIGIBLE = 1e-13
"""An eigenvalue below this share of the largest is rounding error."""


def signed(vectors: Floats) -> Floats:
    """Each column turned so that its largest entry is positive; of near-equal ones, the first."""
    sizes = np.abs(vectors)
    leading = (sizes >= sizes.max(axis=0) * (1 - 1e-9)).argmax(axis=0)
    turned: Floats = vectors * np.where(vectors[leading, np.arange(vectors.shape[1])] < 0, -1, 1)
    return turned


@checked
def principal_axes(points: Distances) -> Axes:
    """The directions in which Euclidean `points` vary, by falling variance."""
    centre = np.average(points.features, axis=0, weights=points.weights)
    x = points.features - centre
    if points.weights is not None:
        x *= np.sqrt(points.weights / points.weights.mean())[:, None]
    n, p = x.shape
    # The smaller cross-product has the same eigenvalues, and is far quicker than a full SVD.
    values, vectors = np.linalg.eigh(x.T @ x if p <= n else x @ x.T)
    kept = np.flatnonzero(values > NEGLIGIBLE * values[-1])[::-1]
    axes = vectors[:, kept] if p <= n else x.T @ vectors[:, kept] / np.sqrt(values[kept])
    arrays = {
        "centre": ("variable", centre),
        "axes": (("axis", "variable"), signed(axes).T),
        "variance": ("axis", values[kept] / (n - 1)),
    }
    return xr.Dataset(arrays)


def scores_on(points: Distances, axes: Axes) -> Floats:
    """The coordinates of the points along some axes."""
    # Identical cases get identical scores, which BLAS does not promise.
    scores: Floats = ((points.features - axes["centre"].values) @ axes["axes"].values.T)[points.duplicate_of]
    return scores


@checked
def principal_components(points: Distances, dimensions: int = 2, principal: Axes | None = None) -> Components:
    """The scores and loadings of the leading components, with the variances of all.

    Parameters
    ----------
    points
        The Euclidean dissimilarity of X.
    dimensions
        How many components to keep, as far as X has them.
    principal
        The result of `principal_axes`, if it is at hand.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> values = [[-2.0, 0], [2, 0], [0, -1], [0, 1]]
    >>> x = xr.DataArray(values, coords={"object": range(4), "variable": ["a", "b"]})
    >>> principal_components(dissimilarity(x))["explained"].values.round(2).tolist()
    [0.8, 0.2]
    """
    principal = principal_axes(points) if principal is None else principal
    axes, variance = principal["axes"].values[:dimensions], principal["variance"].values
    scores = scores_on(points, principal.isel(axis=slice(dimensions)))
    plotted, arrows = scores[:, :2], axes[:2].T
    edges = np.where(arrows > 0, plotted.max(axis=0), plotted.min(axis=0))
    arrays = {
        "scores": (("object", "component"), scores),
        "loadings": (("variable", "component"), axes.T),
        "variance": ("axis", variance),
        "explained": ("axis", variance / variance.sum()),
    }
    return xr.Dataset(arrays, attrs={"arrow_scale": ARROW_REACH / float((arrows / edges).max())})
