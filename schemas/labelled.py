"""Shorthand for the pandera schemas of labelled arrays, and of the tables that pass between stages.

The arrays or columns are held to one `Check` on the whole. pandera's `DataVar` and `Column` copy the
schema and the data at each use, and take several times as long as most tasks on a small table.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandera.pandas as pa
import pandera.xarray as px


def _no_infinity(array: Any) -> bool:
    return not np.isinf(array.values).any()


FINITE = px.Check(_no_infinity, name="finite")


class Array:
    """An array on `dims` whose dtype is of `kind`. Its values are not read."""

    def __init__(self, *dims: str, kind: type, required: bool = True) -> None:
        self.dims, self.kind, self.required = dims, kind, required

    def __str__(self) -> str:
        return f"{self.kind.__name__} on {self.dims}"

    def allows(self, values: np.ndarray[Any, Any]) -> bool:
        return np.issubdtype(values.dtype, self.kind)


class Counts(Array):
    """Whole numbers from `low` on `dims`."""

    def __init__(self, *dims: str, low: int = 0, required: bool = True) -> None:
        super().__init__(*dims, kind=np.integer, required=required)
        self.low = low

    def __str__(self) -> str:
        return f"whole numbers from {self.low} on {self.dims}"

    def allows(self, values: np.ndarray[Any, Any]) -> bool:
        return super().allows(values) and not (values < self.low).any()


class Reals(Array):
    """Finite numbers from `low` to `high` on `dims`, with NaN for an undefined one if `blanks`."""

    def __init__(
        self, *dims: str, low: float = -np.inf, high: float = np.inf, blanks: bool = False, required: bool = True
    ) -> None:
        super().__init__(*dims, kind=np.float64, required=required)
        self.low, self.high, self.blanks = low, high, blanks

    def __str__(self) -> str:
        return f"finite float64 within [{self.low}, {self.high}] on {self.dims}"

    def allows(self, values: np.ndarray[Any, Any]) -> bool:
        if not super().allows(values):
            return False
        unusable = np.isinf(values) if self.blanks else ~np.isfinite(values)
        return not (unusable | (values < self.low) | (values > self.high)).any()


def dataset(arrays: Mapping[str, Array], *checks: px.Check) -> px.DatasetSchema:
    """The schema of a Dataset that has these arrays, and passes these further checks."""

    def holds(data: Any) -> bool:
        found = data.variables
        return all(
            found[name].dims == array.dims and array.allows(found[name].values) if name in found else not array.required
            for name, array in arrays.items()
        )

    return px.DatasetSchema(checks=[px.Check(holds, name=_worded(arrays)), *checks])


def table(columns: Mapping[str, Array]) -> pa.DataFrameSchema:
    """The schema of a DataFrame that has these columns."""

    def holds(frame: Any) -> bool:
        return all(name in frame and array.allows(frame[name].to_numpy()) for name, array in columns.items())

    return pa.DataFrameSchema(checks=pa.Check(holds, name=_worded(columns)))


def _worded(arrays: Mapping[str, Array]) -> str:
    return "; ".join(f"{name} is {array}" for name, array in arrays.items())
