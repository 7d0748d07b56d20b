"""The `reduce` setting: X is replaced by its leading principal components before any dissimilarity is taken."""

import numpy as np
import xarray as xr

from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal
from partita.schemas.geometry import Matrix
from partita.schemas.model import Centres, Reduction
from partita.schemas.ordination import Axes
from partita.stages.dissimilarity.measure import Distances
from partita.stages.ordination.components import scores_on


@checked
def leading_axes(principal: Axes, keep: int | float) -> Axes:
    """The first `keep` axes, as far as X has them, or the fewest that hold a share `keep` of the variance."""
    variance = principal["variance"].values
    if not len(variance):
        raise Refusal("The cases are all identical, so they have no principal components. Remove reduce.")
    count = keep if keep >= 1 else np.searchsorted(variance.cumsum(), keep * variance.sum() * (1 - 1e-12)) + 1
    return principal.isel(axis=slice(int(count))).copy(deep=True)


@checked
def reduced(x: Matrix, points: Distances, axes: Axes) -> Matrix:
    """The scores of X, whose Euclidean distances are `points`, on some of its axes. They are not scaled again.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> from partita.stages.ordination.components import principal_axes
    >>> x = xr.DataArray([[-3.0, -4], [0, 0], [3, 4]], coords={"object": range(3), "variable": ["a", "b"]})
    >>> points = dissimilarity(x)
    >>> reduced(x, points, leading_axes(principal_axes(points), 0.9)).values.round(6).tolist()
    [[-5.0], [0.0], [5.0]]
    """
    scores = scores_on(points, axes)
    coords = {**x["object"].coords, "variable": [f"pc{j + 1}" for j in range(scores.shape[1])]}
    return xr.DataArray(scores, coords=coords, dims=("object", "variable"))


def with_reduction(centres: Centres, axes: Axes) -> Centres:
    """A model's points, with the axes that lead a new case to them."""
    reduction = Reduction.model_construct(origin=axes["centre"].values.tolist(), axes=axes["axes"].values.tolist())
    return centres.model_copy(update={"reduction": reduction})
