"""From prepared cases to the analysis matrix X: transform, scale, and transpose in variable mode."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from partita.schemas.arrays import Bools, Floats
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal
from partita.schemas.geometry import Matrix
from partita.schemas.prepared import Coded
from partita.schemas.settings.cluster import Mode, Scale, Transform

MAD_TO_SD = 1.4826
# Squares and their sums must stay clear of overflow and of underflow.
LARGEST_VALUE, LEAST_RANGE = 1e100, 1e-100
ROUNDING = 1e-15


def _hellinger(values: Floats) -> Floats:
    totals = np.nansum(values, axis=1, keepdims=True)
    shares: Floats = values / np.where(totals > 0, totals, 1)
    return np.sqrt(shares)


@dataclass(frozen=True)
class _Transform:
    apply: Callable[[Floats], Floats]
    outside: Callable[[Floats], Bools] = np.isinf
    domain: str = "finite values"


TRANSFORMS: dict[Transform, _Transform] = {
    "log1p": _Transform(np.log1p, lambda values: values <= -1, "values above −1"),
    "sqrt": _Transform(np.sqrt, lambda values: values < 0, "values of at least 0"),
    "hellinger": _Transform(_hellinger, lambda values: values < 0, "values of at least 0"),
    "presence": _Transform(lambda values: np.sign(np.maximum(values, 0))),
}


def _robust(values: Floats) -> tuple[Floats, Floats]:
    median = np.median(values, axis=0)
    spread = MAD_TO_SD * np.median(np.abs(values - median), axis=0)
    return median, np.where(spread > 0, spread, values.std(axis=0, ddof=1))


SCALES: dict[Scale, Callable[[Floats], tuple[Floats, Floats]]] = {
    "zscore": lambda values: (values.mean(axis=0), values.std(axis=0, ddof=1)),
    "range": lambda values: (values.min(axis=0), np.ptp(values, axis=0)),
    "robust": _robust,
    "none": lambda values: (np.zeros(values.shape[1]), np.ones(values.shape[1])),
}


def transformed(values: Floats, transform: Transform, applies: Bools) -> Floats:
    """A copy of `values` with the transform on the columns that it `applies` to. NaN outside its domain."""
    result = np.array(values, dtype=np.float64, order="C")
    if transform != "none":
        record, chosen = TRANSFORMS[transform], np.ascontiguousarray(result[:, applies])
        result[:, applies] = record.apply(np.where(record.outside(chosen), np.nan, chosen))
    return result


def _refuse_first(faulty: Bools, cases: pd.DataFrame, need: str, remedy: str) -> None:
    if faulty.any():
        rows, columns = np.nonzero(faulty)
        first = cases.index[rows].argmin()
        i, j = rows[first], columns[first]
        raise Refusal(f"{need}, but {cases.columns[j]} is {cases.iat[i, j]:g} in row {cases.index[i]}. {remedy}")


def _varying(x: Floats, names: pd.Index, rounding: float) -> Bools:
    """The columns whose range exceeds the `rounding` of their values. Refuses one too narrow to square."""
    low, high = np.fmin.reduce(x), np.fmax.reduce(x)
    varies: Bools = high - low > rounding * np.abs(high)
    if len(narrow := np.flatnonzero(varies & (high - low < LEAST_RANGE))):
        raise Refusal(
            f"A column must span at least {LEAST_RANGE:g}, but {names[narrow[0]]} spans "
            f"{(high - low)[narrow[0]]:g}. Change its units."
        )
    return varies


@checked
def analysis_matrix(
    cases: Coded,
    scale: Scale = "zscore",
    transform: Transform = "none",
    mode: Mode = "cases",
    types: Sequence[str] | None = None,
) -> Matrix:
    """Transform and scale prepared cases into the analysis matrix X.

    Parameters
    ----------
    cases
        The `cases` of `prepare`.
    scale, transform, mode
        As in the `[cluster]` settings.
    types
        Each column's type, for a metric that tells them apart. Only "numeric" columns are transformed.
        By default all are numeric.

    Examples
    --------
    >>> from partita.stages.prepare.cases import prepare
    >>> table = pd.DataFrame({"a": [1.5, 2.5, 3.5], "b": [10.0, 40.0, 20.0]})
    >>> analysis_matrix(prepare(table).cases, scale="range").values.round(2).tolist()
    [[0.0, 0.0], [0.5, 1.0], [1.0, 0.33]]
    """
    kinds = np.array(["numeric"] * cases.shape[1] if types is None else types)
    raw, numeric = cases.to_numpy(), kinds == "numeric"
    _refuse_first(
        np.abs(raw) > LARGEST_VALUE,
        cases,
        f"Values must lie within ±{LARGEST_VALUE:g}",
        "List it under data.missing if it is a code, or change the column's units.",
    )
    if transform != "none":
        record = TRANSFORMS[transform]
        need = f'transform = "{transform}" needs {record.domain}'
        _refuse_first(record.outside(raw) & numeric, cases, need, "Exclude the column, or drop the transform.")

    x = transformed(raw, transform, numeric)
    if scale != "none":
        _refuse_first(np.isnan(x), cases, f'scale = "{scale}" takes no blanks', "Drop or impute such rows.")
    # A transform can leave a column constant but for rounding, which scaling must not magnify.
    varies = _varying(x, cases.columns, 0.0 if transform == "none" else ROUNDING)
    centre, spread = SCALES[scale](x)
    spread = np.where(varies, spread, 1.0)
    x -= centre
    x /= spread
    rows, names = cases.index.to_numpy(), cases.columns.to_numpy(dtype=object)
    if mode == "variables":
        return xr.DataArray(x.T.copy(), coords={"object": names, "variable": rows}, dims=("object", "variable"))
    scaling = {"type": kinds, "centre": centre, "spread": spread}
    coords = {"object": rows, "variable": names} | {name: ("variable", v) for name, v in scaling.items()}
    return xr.DataArray(x, coords=coords, dims=("object", "variable"))
