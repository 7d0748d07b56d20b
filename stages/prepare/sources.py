"""Other libraries' tables and arrays as a DataFrame. They are known by what they offer, so none is imported."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from partita.schemas.errors import Refusal
from partita.schemas.limits import MAX_COLUMNS

_KINDS = "a path, a table (pandas, Polars, Arrow, xarray or dask) or a 2-D array of cases by variables"


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Refusal(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Use fewer.")


def check_memory(needed: float, memory: int | None, source: str) -> None:
    """Refuse to read a table that takes more bytes than `memory`."""
    if memory is not None and needed > memory:
        raise Refusal(
            f"Reading {source} takes at least {needed / 1e6:,.1f} MB, and {memory / 1e6:,.1f} MB may be used. "
            "Raise --memory, or give fewer rows or columns."
        )


def numbered_names(count: int) -> list[str]:
    """The names of columns that came with no header."""
    return [f"x{number}" for number in range(1, count + 1)]


def as_frame(source: Any, memory: int | None = None) -> pd.DataFrame:
    """Any table or 2-D array as a DataFrame, with its columns' names and its index if it has them.

    Examples
    --------
    >>> as_frame(pa.table({"spend": [1.5, 2.0]})).columns.tolist(), as_frame(np.eye(2)).columns.tolist()
    (['spend'], ['x1', 'x2'])
    """
    if isinstance(source, pd.DataFrame | pd.Series):
        return pd.DataFrame(source)
    if hasattr(source, "coords") and hasattr(source, "dims"):
        return _from_xarray(source)
    if hasattr(source, "__dask_graph__"):
        return as_frame(source.compute(), memory)
    if hasattr(source, "collect_schema") and hasattr(source, "collect"):  # A lazy Polars frame.
        source = source.collect()
    if hasattr(source, "toarray"):
        check_width(source.shape[-1])
        check_memory(8 * math.prod(source.shape), memory, "the sparse matrix as a dense one")
        source = source.toarray()
    try:
        if hasattr(source, "__arrow_c_stream__"):
            return from_arrow(pa.table(source))
        if isinstance(source, Mapping):
            return pd.DataFrame(source)
        array = np.asanyarray(source)
    except (TypeError, ValueError) as error:
        raise Refusal(f"The data must be {_KINDS}, but this {type(source).__name__} is none: {error}.") from None
    if array.dtype.names and array.ndim == 1:
        return pd.DataFrame(array)
    if array.ndim != 2:
        raise Refusal(f"The data must be {_KINDS}, but this {type(source).__name__} has the shape {array.shape}.")
    return pd.DataFrame(_by_columns(array), columns=numbered_names(array.shape[1]), copy=False)


def _by_columns(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """A copy in pandas' layout. Turning a few rows at a time keeps them in the processor's cache."""
    copy, step = np.empty_like(array, order="F"), max(64, 2**15 // max(array.shape[1], 1))
    for start in range(0, len(array), step):
        copy[start : start + step] = array[start : start + step]
    return copy


def _from_xarray(source: Any) -> pd.DataFrame:
    is_dataset = hasattr(source, "data_vars")
    if is_dataset and len(source.dims) == 1:
        return source.to_dataframe()
    arrays = list(source.values()) if is_dataset else [source]
    if len(arrays) != 1 or arrays[0].ndim != 2:
        raise Refusal(
            f"This {type(source).__name__} has the dimensions {tuple(source.dims)}. Give a Dataset on one "
            "dimension, or one DataArray of cases by variables, which `stack` can make."
        )
    frame = arrays[0].to_pandas()
    return frame if arrays[0].dims[1] in source.coords else frame.set_axis(numbered_names(frame.shape[1]), axis=1)


def from_arrow(table: pa.Table | pa.RecordBatch, *, keep_index: bool = False) -> pd.DataFrame:
    """An Arrow table as a DataFrame. An index that pandas stored is a column, unless `keep_index`."""
    frame = table.to_pandas(ignore_metadata=not keep_index, types_mapper=_nullable)
    # Parquet gives back only categories of text. pandas' own record knows the others.
    for column in (table.schema.pandas_metadata or {}).get("columns", ()):
        name = column.get("field_name")
        if column["pandas_type"] == "categorical" and name in frame and frame[name].dtype != "category":
            frame[name] = pd.Categorical(table[name].to_pylist(), ordered=column["metadata"]["ordered"])
    return frame


def _nullable(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Whole numbers and booleans keep their type beside a blank, so that a long id is not rounded."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_boolean(kind) else None
