"""Reads back a run's CSV files with the types that its manifest recorded."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from partita.pipeline.files.cells import TEXT, is_number, is_text
from partita.pipeline.files.csv_tables import unescaped


def column_types(frame: pd.DataFrame) -> str:
    """Runs of columns, as in "str*1 float64*500". A type that text cannot be read back into counts as text."""
    runs = ((_type_name(dtype), len(list(run))) for dtype, run in groupby(frame.dtypes))
    return " ".join(f"{name}*{length}" for name, length in runs)


def _type_name(dtype: Any) -> str:
    if isinstance(dtype, pd.CategoricalDtype):
        return "category" if is_text(dtype.categories.dtype) else _nullable_name(dtype.categories.dtype)
    is_time = isinstance(dtype, np.dtype | pd.DatetimeTZDtype) and dtype.kind in "mM"
    return str(dtype) if is_number(dtype) or is_time else "str"


def _nullable_name(dtype: Any) -> str:
    return {"i": "Int64", "f": "float64"}.get(dtype.kind, "str")


def read_csv(path: Path, types: str, *, escaped: bool) -> pd.DataFrame:
    """The table that `write_csv` wrote, given its `column_types`. Empty text comes back as a blank."""
    runs = re.findall(r"(.+?)\*(\d+) ?", types)
    dtypes = [pd.api.types.pandas_dtype(name) for name, length in runs for _ in range(int(length))]
    if not dtypes:
        return pd.DataFrame()
    # The header is read as a row, since its names may repeat or be escaped.
    places = [str(place) for place in range(len(dtypes))]
    table = csv.read_csv(
        path,
        csv.ReadOptions(column_names=places, block_size=2**26),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=dict.fromkeys(places, TEXT), null_values=[""], strings_can_be_null=True),
    )
    names, columns = [], {}
    for place, (chunks, dtype) in enumerate(zip(table.columns, dtypes, strict=True)):
        text = unescaped(chunks.combine_chunks()) if escaped else chunks.combine_chunks()
        names.append(text[0].as_py() or "")
        columns[place] = _typed(text[1:], dtype)
    return pd.DataFrame(columns).set_axis(names, axis=1)


def _typed(text: pa.Array, dtype: Any) -> pd.Series:
    if isinstance(dtype, pd.DatetimeTZDtype):
        return pd.to_datetime(text.to_pandas(), utc=True, format="ISO8601").astype(dtype)
    if dtype.kind in "mM" or isinstance(dtype, pd.CategoricalDtype):
        return text.to_pandas().astype(dtype)
    if is_number(dtype):
        text = text.cast(pa.from_numpy_dtype(getattr(dtype, "numpy_dtype", dtype)))
    if hasattr(dtype, "__from_arrow__"):
        return pd.Series(dtype.__from_arrow__(text))
    return pd.Series(text.to_numpy(zero_copy_only=False))
