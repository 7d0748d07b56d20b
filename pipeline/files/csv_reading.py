"""Reads back the CSV files of a run that has no results.nc, with the types that its manifest recorded."""

from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from partita.pipeline.files.cells import TEXT, is_number
from partita.pipeline.files.csv_tables import unescaped


def column_types(frame: pd.DataFrame) -> str:
    """Runs of columns, as in "str*1 float64*500". All that is not a number or a boolean counts as text."""
    names = (str(dtype) if is_number(dtype) else "str" for dtype in frame.dtypes)
    return " ".join(f"{name}*{len(list(run))}" for name, run in groupby(names))


def read_csv(path: Path, types: str, *, escaped: bool) -> pd.DataFrame:
    """The table that `write_csv` wrote, given its `column_types`. Empty text comes back as a blank."""
    runs = (run.split("*") for run in types.split())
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
    if is_number(dtype):
        text = text.cast(pa.from_numpy_dtype(getattr(dtype, "numpy_dtype", dtype)))
    if hasattr(dtype, "__from_arrow__"):
        return pd.Series(dtype.__from_arrow__(text))
    return pd.Series(text.to_numpy(zero_copy_only=False))
