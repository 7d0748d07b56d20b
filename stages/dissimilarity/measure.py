"""The dissimilarity stage."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import OrPlain, checked
from partita.schemas.errors import Refusal
from partita.schemas.geometry import DISSIMILARITY, Matrix, Square
from partita.schemas.notices import Notice
from partita.schemas.plain import NUMBERS, as_matrix, is_square_of_distances
from partita.schemas.recipe import MetricOptions
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.custom import as_metric
from partita.stages.dissimilarity.metrics import GIVEN
from partita.stages.streams import sample


def _euclidean_if_plain(value: Any) -> Dissimilarity:
    if isinstance(value, Dissimilarity):
        return value
    x = as_matrix(value)
    if len(x) > 2 and is_square_of_distances(x.values):
        raise ValueError("it looks like distances: pass it through `given_dissimilarity`")
    return dissimilarity(x)


Distances = Annotated[Dissimilarity, DISSIMILARITY, OrPlain(_euclidean_if_plain, f"a dissimilarity, or {NUMBERS}")]
"""A `Dissimilarity` that is checked where it enters or leaves a stage. Plain rows stand for their Euclidean one."""


@dataclass(frozen=True)
class Census:
    """How many objects differ, among all and in the sample, and what the metric has to warn of."""

    distinct: int
    distinct_in_sample: int
    notice: Notice | None = None


@checked
def dissimilarity(x: Matrix, metric: Any = "euclidean", options: MetricOptions | None = None) -> Distances:
    """The dissimilarity between the objects of X. Nothing of size n² is made until `.held()` asks for it.

    Parameters
    ----------
    x
        The result of `analysis_matrix`, or a plain array or frame of numbers.
    metric
        A name from `METRICS`, a function from two rows to a number, or a `Metric`.
    options
        Minkowski's power and Gower's settings.

    References
    ----------
    Gower (1971), Biometrics 27, 857–871. Podani (1999), Taxon 48, 331–340.

    Examples
    --------
    >>> x = xr.DataArray([[0.0, 0.0], [3.0, 4.0]], coords={"object": [1, 2], "variable": ["a", "b"]})
    >>> dissimilarity(x, "manhattan").block().tolist()
    [[0.0, 7.0], [7.0, 0.0]]
    """
    options = options or MetricOptions()
    record = as_metric(metric, options)
    if record.accepts != "any" and np.isnan(x.values).any():
        raise Refusal(f"The {record.name} metric takes no blanks. Drop or impute the incomplete rows, or use gower.")
    if record.accepts == "binary" and ((x.values != 0) & (x.values != 1)).any():
        raise Refusal(f'The {record.name} metric needs values of 0 and 1. Use transform = "presence".')
    if "type" not in x.coords:
        x = x.assign_coords(type=("variable", ["numeric"] * x.shape[1]))
    d = Dissimilarity.between(x.values, record, record.learn(x, options) if record.learn else None)
    types = tuple(x["type"].values.tolist())
    return replace(
        d,
        weights=x["weight"].values if "weight" in x.coords else None,
        types=None if set(types) == {"numeric"} else types,
        names=x["object"].values,
    )


@checked
def given_dissimilarity(matrix: Square) -> Distances:
    """The dissimilarity of a matrix that `prepare_matrix` has checked.

    Parameters
    ----------
    matrix
        Square and symmetric, with the objects' names on both axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from partita.stages.prepare.matrix import prepare_matrix
    >>> lower = pd.DataFrame({"name": ["a", "b", "c"], "a": [None, 3, 4], "b": [None, None, 5]})
    >>> len(given_dissimilarity(prepare_matrix(lower).matrix))
    3
    """
    return replace(Dissimilarity.given(matrix.values, GIVEN), names=matrix["object"].values)


@checked
def hold(d: Distances) -> Distances:
    """`d` with its matrix in memory, which pays where a pair is costly to measure."""
    return d.held()


@checked
def draw_sample(d: Distances, size: int, seed: int) -> Distances:
    """`d` among a seeded sample of the objects."""
    return d.take(sample(len(d), size, seed))


@checked
def square_matrix(d: Distances) -> Square:
    """All of `d` as one array."""
    return xr.DataArray(d.square(), dims=("object", "other"))


@checked
def census(d: Distances, x: Matrix | None, sample_size: int | None, seed: int) -> Census:
    """What must be known of `d` before anything is fitted."""
    in_sample = len(np.unique(d.duplicate_of[sample(len(d), sample_size, seed)]))
    return Census(d.distinct, in_sample, d.metric.warn(x) if d.metric.warn and x is not None else None)


@checked
def for_all_objects(d: Distances, positions: Ints, values: Floats) -> Floats:
    """`values` of the objects at `positions`, shared with those identical to them, and NaN for the rest."""
    spread = np.full((len(d), *values.shape[1:]), np.nan)
    spread[d.duplicate_of[positions]] = values
    return spread[d.duplicate_of]
