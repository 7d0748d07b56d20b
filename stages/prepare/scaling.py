"""From prepared cases to the analysis matrix X: transform, scale, and transpose in variable mode."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from partita.schemas.arrays import Bools, Floats
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal, unknown
from partita.schemas.geometry import Matrix
from partita.schemas.settings.cluster import Mode, Scale
from partita.stages.prepare.bare_numbers import header_of
from partita.stages.prepare.coded import as_coded
from partita.stages.prepare.extent import varying
from partita.stages.prepare.sampling_weights import as_weights, medians
from partita.stages.prepare.transforms import TRANSFORMS, Transforms, columns_by_transform, feature_names, transformed

MAD_TO_SD = 1.4826
# Squares and their sums must stay clear of overflow and of underflow.
LARGEST_VALUE, LEAST_RANGE = 1e100, 1e-100


def _zscore(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The degrees of freedom count rows, so that the unit of the weights does not matter."""
    known = ~np.isnan(values)
    where, weight = (True, len(values)) if known.all() else (known, known.sum(axis=0))
    rows = weight

    def total(terms: Floats) -> Floats:
        sums: Floats = np.add.reduce(terms if weights is None else terms * weights[:, None], axis=0, where=where)
        return sums

    if weights is not None:
        weight = total(np.ones_like(values))
    mean = total(values) / weight
    deviations = values - mean
    return mean, np.sqrt(total(np.square(deviations, out=deviations)) / (weight - weight / rows))


def _robust(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    median = medians(values, weights)
    spread = MAD_TO_SD * medians(np.abs(values - median), weights)
    return median, spread if spread.all() else np.where(spread > 0, spread, _zscore(values, weights)[1])


def _range(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    least = np.fmin.reduce(values)
    return least, np.fmax.reduce(values) - least


SCALES: dict[Scale, Callable[[Floats, Floats | None], tuple[Floats, Floats]]] = {
    "zscore": _zscore,
    "range": _range,
    "robust": _robust,
    "none": lambda values, weights: (np.zeros(values.shape[1]), np.ones(values.shape[1])),
}
"""Each gives the columns' centres and spreads, leaving out blanks."""


@checked
def analysis_matrix(
    cases: pd.DataFrame | ArrayLike,
    scale: Scale = "zscore",
    transform: Transforms = "none",
    mode: Mode = "cases",
    types: Sequence[str] | None = None,
    *,
    weights: ArrayLike | None = None,
    periods: Mapping[str, float] | None = None,
) -> Matrix:
    """Transform and scale prepared cases into the analysis matrix X.

    Parameters
    ----------
    cases
        The `cases` of `prepare`, or any frame or 2-D array of numbers. Blanks stay blank.
    scale, transform, mode
        As in the `[cluster]` settings. The transform is one name, or a table by column.
    types
        Each column's type, for a metric that tells them apart. Only "numeric" columns are transformed, and
        "binary" ones become 0 and 1. By default all are numeric.
    weights
        The `weights` of `prepare`. The scaling counts each row by its weight, and X carries them as `weight`.
    periods
        The full turn of each column that wraps round. It becomes a cosine and a sine, which are scaled as one.

    Examples
    --------
    >>> from partita.stages.prepare.cases import prepare
    >>> table = pd.DataFrame({"a": [1.5, 2.5, 3.5], "b": [10.0, 40.0, 20.0]})
    >>> analysis_matrix(prepare(table).cases, scale="range").values.round(2).tolist()
    [[0.0, 0.0], [0.5, 1.0], [1.0, 0.33]]
    """
    cases = as_coded(cases)
    weights = None if weights is None else as_weights(weights, len(cases))
    names, raw = header_of(cases), cases.to_numpy()
    kinds = np.array(["numeric"] * len(names) if types is None else types)
    turns = [periods.get(name, 0.0) for name in names] if periods else []
    cyclic = np.flatnonzero(turns).tolist()
    if scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    if mode == "variables" and (cyclic or weights is not None):
        raise Refusal(f"`{'cyclic' if cyclic else 'sample_weight'}` does not apply in variable mode. Remove it.")

    is_plain = (kinds == "numeric") & ~np.isin(range(len(names)), cyclic)
    _check_values(cases, columns_by_transform(transform, is_plain, names))
    x = transformed(raw, transform, is_plain, names, turns)
    kinds, names = np.append(kinds, kinds[cyclic]), feature_names(names, turns)
    varies, low, high = _flatten_rounding(x, names)
    x = np.ascontiguousarray(x)
    centre, spread = _scaling(x, scale, weights, varies, cyclic)
    if scale == "none":
        is_coded = (kinds == "binary") & ~(np.isin(low, (0, 1)) & np.isin(high, (0, 1)))
        centre[is_coded] = np.where(varies, low, low - 1)[is_coded]
        spread[is_coded] = high[is_coded] - centre[is_coded]
    x -= centre
    x /= spread

    rows, variables = cases.index.to_numpy(), np.array(names, dtype=object)
    if mode == "variables":
        return xr.DataArray(x.T.copy(), coords={"object": variables, "variable": rows}, dims=("object", "variable"))
    by_variable = {"type": kinds, "centre": centre, "spread": spread}
    if cyclic:
        by_variable["period"] = np.array([*turns, *filter(None, turns)])
    coords: dict[str, Any] = {"object": rows, "variable": variables}
    coords |= {name: ("variable", values) for name, values in by_variable.items()}
    coords |= {} if weights is None else {"weight": ("object", weights)}
    return xr.DataArray(x, coords=coords, dims=("object", "variable"))


def _check_values(cases: pd.DataFrame, transforms: Mapping[str, Bools]) -> None:
    raw = cases.to_numpy()

    def refuse(faulty: Bools, need: str, remedy: str) -> None:
        if faulty.any():
            rows, columns = np.nonzero(faulty)
            first = cases.index[rows].argmin()
            i, j = rows[first], columns[first]
            raise Refusal(f"{need}, but {cases.columns[j]} is {raw[i, j]:g} in row {cases.index[i]}. {remedy}")

    refuse(
        (raw > LARGEST_VALUE) | (raw < -LARGEST_VALUE),
        f"Values must lie within ±{LARGEST_VALUE:g}",
        "List it under data.missing if it is a code, or change the column's units.",
    )
    for name, columns in transforms.items():
        need = f'transform = "{name}" needs {TRANSFORMS[name].domain}'
        refuse(TRANSFORMS[name].outside(raw) & columns, need, "Exclude the column, or give the transform by column.")


def _flatten_rounding(x: Floats, names: Sequence[str]) -> tuple[Bools, Floats, Floats]:
    """Which columns vary, and their ends. One that is constant but for rounding is made constant, in place."""
    low, high = np.fmin.reduce(x), np.fmax.reduce(x)
    varies = varying(x.T, low, high)
    if np.isnan(low).any():
        raise Refusal(f"Column {names[np.isnan(low).argmax()]!r} has no values. Leave it out.")
    if len(narrow := np.flatnonzero(varies & (high - low < LEAST_RANGE))):
        raise Refusal(
            f"A column must span at least {LEAST_RANGE:g}, but {names[narrow[0]]} spans "
            f"{(high - low)[narrow[0]]:g}. Change its units."
        )
    x[:, ~varies] = np.minimum(x[:, ~varies], low[~varies])
    return varies, low, high


@np.errstate(divide="ignore", invalid="ignore")
def _scaling(
    x: Floats, scale: Scale, weights: Floats | None, varies: Bools, cosines: list[int]
) -> tuple[Floats, Floats]:
    """Each column's centre and spread. A cosine and its sine share one spread, which keeps their circle round."""
    centre, spread = SCALES[scale](x, weights)
    if scale != "none":
        spread, sines = np.where(varies, spread, 0.0), np.arange(len(spread) - len(cosines), len(spread))
        spread[cosines] = spread[sines] = np.hypot(spread[cosines], spread[sines])
    return centre, np.where(spread > 0, spread, 1.0)
