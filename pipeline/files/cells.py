"""The text of a table's cells, whatever their dtype, as Arrow arrays in which a blank is null."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TEXT = pa.large_string()


def is_number(dtype: Any) -> bool:
    """Whether a NumPy, nullable or Arrow dtype holds booleans, integers or floats."""
    return dtype.kind in "biuf" and not isinstance(dtype, pd.SparseDtype)


def is_text(dtype: Any) -> bool:
    """Whether a dtype holds nothing but text."""
    if isinstance(dtype, pd.ArrowDtype):
        return dtype.pyarrow_dtype in (pa.string(), TEXT)
    return isinstance(dtype, pd.StringDtype)


def column_text(column: pd.Series) -> pa.Array:
    """Each cell of a column as it is written. Arrow text in one piece is not copied."""
    dtype = column.dtype
    if is_number(dtype):
        return number_text(column)
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return column_text(pd.Series(dtype.categories)).take(pa.array(codes, mask=codes < 0))
    if is_text(dtype):
        return _whole(column).cast(TEXT)
    if isinstance(dtype, np.dtype | pd.DatetimeTZDtype) and dtype.kind in "mM":
        return _whole(column.astype("str")).cast(TEXT)
    cells = zip(column.astype(object), column.isna(), strict=True)
    return pa.array((None if blank else _object_bytes(cell) for cell, blank in cells), TEXT, size=len(column))


def number_text(values: pd.Series | NDArray[Any]) -> pa.Array:
    """true and false, integers, and the shortest digits that read back as the same float."""
    numbers = _whole(values)
    text = numbers.cast(TEXT)
    if not pa.types.is_float64(numbers.type):
        return text
    # Arrow turns to exponents at 1e10, which would disguise long identifiers that are held as floats.
    floats = numbers.to_numpy(zero_copy_only=False)
    long = (np.abs(floats) >= 1e10) & (np.abs(floats) <= 2**53) & (floats == np.trunc(floats))
    if not long.any():
        return text
    return pc.replace_with_mask(text, long, pa.array(floats[long].astype(np.int64)).cast(TEXT))


def text_bytes(text: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The UTF-8 bytes of all cells end to end, and where each cell starts and the last one ends."""
    if not len(text):
        return np.empty(0, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    return np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def _whole(values: pd.Series | NDArray[Any]) -> pa.Array:
    array = pa.array(values, from_pandas=True)
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def _object_bytes(cell: object) -> bytes:
    if isinstance(cell, bool | np.bool_):
        return b"true" if cell else b"false"
    if isinstance(cell, np.ndarray):  # A Parquet list, whose str() would leave out the middle of a long one.
        cell = cell.tolist()
    return str(cell).encode(errors="backslashreplace")
