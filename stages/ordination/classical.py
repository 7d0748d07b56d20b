"""Classical multidimensional scaling."""

from math import sqrt

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats
from partita.schemas.contracts import checked
from partita.schemas.ordination import Components, Map
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.ordination.components import signed
from partita.stages.ordination.spectrum import Spectrum, spectrum

MOST_ROUNDS = 40


def _map(coordinates: Floats, **figures: float | None) -> Map:
    return xr.Dataset({"coordinates": (("object", "dimension"), coordinates)}, attrs=figures)


def _made_euclidean(d: Dissimilarity, dimensions: int) -> tuple[Spectrum, float]:
    """The spectrum with Cailliez's constant, the least that leaves no eigenvalue negative.

    Along the most negative direction the eigenvalue is a quadratic in the constant. Moving to its larger root
    climbs to the answer in a few rounds, without the unsymmetric problem of twice the size.
    """
    found, constant = spectrum(d, dimensions), 0.0
    for _ in range(MOST_ROUNDS if found.values[-1] < -found.noise else 0):
        # Near the answer the least eigenvalue meets the zero of the constant vector, and their vectors mix.
        v = found.vectors[:, -1] - found.vectors[:, -1].mean()
        v /= np.linalg.norm(v) or 1.0
        forms = np.sum([(v[rows] @ s @ v, v[rows] @ s**2 @ v) for rows, s in d.strips()], axis=0)
        root = float(forms[0]) + sqrt(max(forms[0] ** 2 + forms[1], 0))
        if root <= constant * (1 + (1e-5 if found.estimated else 1e-10)):
            break
        found, constant = spectrum(d, dimensions, root, v), root
    return found, constant


@checked
def classical_scaling(d: Distances, dimensions: int = 2, additive: bool = False) -> Map:
    """Coordinates whose distances come as close to `d` as a few dimensions allow.

    Parameters
    ----------
    d
        Any dissimilarity. It is squared here whatever its metric.
    dimensions
        How many axes to keep, as far as there are positive eigenvalues.
    additive
        First add to every d the least constant that makes it Euclidean.

    References
    ----------
    Gower (1966), Biometrika 53, 325–338. Cailliez (1983), Psychometrika 48, 305–308.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> x = xr.DataArray([[0.0, 0], [3, 0], [0, 4]], coords={"object": range(3), "variable": ["a", "b"]})
    >>> round(classical_scaling(dissimilarity(x)).attrs["fit"], 6)
    1.0
    """
    found, constant = _made_euclidean(d, dimensions) if additive else (spectrum(d, dimensions), 0.0)
    values = found.values[:dimensions]
    values = values[values > found.noise]
    total = (found.trace + 2 * found.negative) or np.nan
    points = signed(found.vectors[:, : len(values)] * np.sqrt(values))
    # Identical objects share their bits, except along a late axis on which the constant truly parts them.
    parted = np.abs(points - points[d.duplicate_of]).max(axis=0) > 0.01 * np.abs(points).max(axis=0)
    return _map(
        np.where(parted & (constant > 0), points, points[d.duplicate_of]),
        fit=min(float(values.sum()) / total, 1.0),
        negative_share=found.negative / total,
        estimated=found.estimated,
        additive_constant=constant if additive else None,
    )


@checked
def scaling_from_components(components: Components, whitened: bool = False, additive: bool = False) -> Map:
    """Classical scaling of a Euclidean d, which is its principal components and needs no constant.

    A `whitened` X varies equally in every direction, so any axes are a solution. These are the components of
    the z-scores, at the unit variance that whitening gives them.
    """
    scores, explained = components["scores"].values, components["explained"].values
    kept = scores.shape[1]
    return _map(
        scores / np.sqrt(components["variance"].values[:kept]) if whitened else scores,
        fit=kept / len(explained) if whitened else min(float(explained[:kept].sum()), 1.0),
        negative_share=0.0,
        estimated=False,
        additive_constant=0.0 if additive else None,
    )
