"""Takes arrays, tables and labelled arrays apart into their content, whatever their layout in memory.

`joblib.hash` and `dask.tokenize` see blocks, strides and chunks, so equal frames can differ for them, and
`pandas.util.hash_pandas_object` keeps 64 bits a row and takes the text "1" for the number 1.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np

# Values hashed at a time, which bounds the copies that a strided array needs.
_BLOCK = 1 << 16
_RUN = 64


def array_parts(array: np.ndarray[Any, Any]) -> object:
    """An array's type, shape and digest. All NaNs are alike, but −0.0 is not 0.0: it prints and divides differently."""
    if array.dtype.hasobject:
        return str(array.dtype), array.shape, array.ravel().tolist()
    digest = hashlib.sha256()
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    for block in np.nditer(array, flags, order="C", buffersize=_BLOCK):
        values = np.ascontiguousarray(block)
        if values.dtype.kind == "f" and (blank := np.isnan(values)).any():
            values = np.where(blank, np.nan, values)
        digest.update(values.view(np.uint8).data)
    return array.dtype.descr, array.shape, digest.hexdigest()


def _text_parts(values: Any) -> object:
    """Text as its lengths and its bytes, straight from Arrow's buffers."""
    import pyarrow as pa

    text = pa.array(values, from_pandas=True).cast(pa.large_string())
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    if not len(text):
        return ()
    text = text.fill_null("") if text.null_count else text
    _, offsets, characters = text.buffers()
    ends = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    return np.diff(ends), hashlib.sha256(memoryview(characters)[ends[0] : ends[-1]]).hexdigest()


def _values_parts(column: Any) -> object:
    """The type and values of a Series or a flat Index."""
    import pandas as pd

    dtype = column.dtype
    if isinstance(dtype, np.dtype) and not dtype.hasobject:
        return column.to_numpy()
    if isinstance(dtype, pd.CategoricalDtype):
        return "category", dtype.ordered, _values_parts(dtype.categories), column.array.codes
    blank = np.asarray(column.isna())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return str(dtype), column.array.tz_convert(None).to_numpy()
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        return str(dtype), blank, column.array[~blank].to_numpy(dtype.numpy_dtype)
    if pd.api.types.infer_dtype(column) == "string":
        # Only a column of objects can tell None from NaN.
        blanks = column.to_numpy()[blank].tolist() if isinstance(dtype, np.dtype) else None
        with suppress(ValueError, TypeError):  # Arrow takes no lone surrogates.
            return str(dtype), blank, blanks, _text_parts(column.array)
    return str(dtype), column.tolist()


def _index_parts(index: Any) -> object:
    return list(index.names), [_values_parts(index.get_level_values(i)) for i in range(index.nlevels)]


def _columns_parts(frame: Any) -> Iterator[object]:
    """Each column's type and values. A long run of columns of one NumPy type, or of Arrow text, goes as one array."""
    import pandas as pd
    import pyarrow as pa

    stop = 0
    for dtype, run in groupby(frame.dtypes):
        start, stop = stop, stop + len(list(run))
        is_long = stop - start >= _RUN
        if is_long and isinstance(dtype, np.dtype) and not dtype.hasobject:
            yield frame.iloc[:, start:stop].to_numpy().T
        elif is_long and isinstance(dtype, pd.StringDtype) and dtype.storage == "pyarrow":
            for first in range(start, stop, step := max(_BLOCK // max(len(frame), 1), 1)):
                columns = (column.array for _, column in frame.iloc[:, first : min(first + step, stop)].items())
                chunks = [chunk for column in columns for chunk in column.__arrow_array__().chunks]
                text = pa.chunked_array(chunks, pa.large_string()).combine_chunks()
                yield str(dtype), np.asarray(text.is_null()), _text_parts(text)
        else:
            yield from (_values_parts(frame.iloc[:, place]) for place in range(start, stop))


def pandas_parts(value: Any) -> object | None:
    """The content of a DataFrame, Series, Index or pandas array. None for anything else."""
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        return _index_parts(value.index), _index_parts(value.columns), list(_columns_parts(value)), value.attrs
    if isinstance(value, pd.Series):
        return _index_parts(value.index), value.name, _values_parts(value), value.attrs
    if isinstance(value, pd.Index):
        return _index_parts(value)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return (_values_parts(pd.Series(value, copy=False)),)
    return None


def xarray_parts(value: Any) -> object | None:
    """The content of a Variable, DataArray, Dataset or DataTree. None for anything else."""
    import xarray as xr

    def coordinates() -> object:
        return sorted(value.coords.variables.items(), key=lambda item: str(item[0]))

    if isinstance(value, xr.Variable):
        return value.dims, value.data, value.attrs
    if isinstance(value, xr.DataArray):
        return value.name, value.variable, coordinates()
    if isinstance(value, xr.Dataset):
        return dict(value.data_vars.variables), coordinates(), value.attrs
    if isinstance(value, xr.DataTree):
        return value.to_dict()
    return None
