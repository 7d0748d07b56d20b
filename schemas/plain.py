"""Plain arrays and frames in the labelled forms that the stages work on. Their rows keep their order."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

NUMBERS = "a 2-D array or a frame of numbers"


def _frame(value: Any) -> pd.DataFrame:
    """Floats under unique text names: a frame's own, or x1, x2 and so on."""
    if isinstance(value, pd.DataFrame):
        if others := [name for name, dtype in value.dtypes.items() if dtype.kind not in "biuf"]:
            raise ValueError(f"{others[0]!r} holds something else; `prepare` cleans and codes a table")
        return value.astype(np.float64).rename(columns=str)
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise ValueError(f"it has the shape {array.shape} and the type {array.dtype}")
    numbered = [f"x{number}" for number in range(1, array.shape[1] + 1)]
    names = getattr(value, "column_names", getattr(value, "columns", numbered))  # Arrow's, or Polars'.
    return pd.DataFrame(array, columns=names, dtype=np.float64)


def _usable_frame(value: Any) -> pd.DataFrame:
    frame = _frame(value)
    if frame.empty or np.isinf(frame.to_numpy()).any():
        raise ValueError("it is empty" if frame.empty else "it holds an infinite value")
    return frame


def as_cases(value: Any) -> pd.DataFrame:
    """Coded cases, whose index counts the rows from 1."""
    if isinstance(value, pd.DataFrame) and value.index.name == "row":
        return value
    frame = _usable_frame(value)
    return frame.set_axis(pd.Index(np.arange(1, len(frame) + 1), name="row"))


def as_matrix(value: Any) -> xr.DataArray:
    """X, whose objects are named by a frame's index, or else by their positions."""
    if isinstance(value, xr.DataArray) and "object" in value.dims:
        return value
    frame = _usable_frame(value)
    coordinates = {"object": frame.index.to_numpy(), "variable": frame.columns.to_numpy()}
    return xr.DataArray(frame.to_numpy(), coordinates, ("object", "variable"))


def is_square_of_distances(array: np.ndarray[Any, Any]) -> bool:
    """Whether an array is symmetric and zero on its diagonal, as far as single precision can tell."""
    if array.shape[0] != array.shape[1]:
        return False
    slack = 1e-5 * np.abs(array).max()
    return bool(np.abs(array - array.T).max() <= slack and np.abs(array.diagonal()).max() <= slack)


def as_square(value: Any) -> xr.DataArray:
    """A matrix of dissimilarities, named as `as_matrix` names its objects."""
    if isinstance(value, xr.DataArray) and "object" in value.dims:
        return value
    x = as_matrix(value)
    if not is_square_of_distances(x.values):
        raise ValueError("it is not square, symmetric, complete and zero on its diagonal")
    square = np.maximum(x.values, x.values.T)
    np.fill_diagonal(square, 0)
    return xr.DataArray(square, {"object": x["object"].values}, ("object", "other"))
