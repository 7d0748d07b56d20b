"""Reads a table from a file, a DataFrame or an array."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from partita.pipeline.readers.formats import read_file
from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.frames import as_table, numbered_names

Source: TypeAlias = str | Path | pd.DataFrame | np.ndarray

_DEFAULTS = DataSettings()


def read_table(source: Source, data: DataSettings = _DEFAULTS) -> Table:
    """Read a whole table.

    Parameters
    ----------
    source
        The path of a text, Excel, OpenDocument, Parquet, SPSS or Stata file; a DataFrame; or a 2-D array,
        whose columns are named x1, x2 and so on. It is never changed.
    data
        The reader's overrides: `sheet`, `separator`, `decimal`, `encoding`, `header_row`, `footer_rows`.

    Examples
    --------
    >>> read_table(np.eye(2)).cells.columns.tolist()
    ['x1', 'x2']
    """
    (table,) = _parts(source, data, whole=True)
    return table


def read_chunks(source: Source, data: DataSettings, rows: int) -> Iterator[Table]:
    """Read a table in chunks of at most `rows` rows. Text and Parquet files are never in memory whole."""
    for part in _parts(source, data, whole=False):
        for start in range(0, max(len(part.cells), 1), rows):
            cells = part.cells.iloc[start : start + rows].reset_index(drop=True)
            yield replace(part, cells=cells, first_row=part.first_row + start)


def _parts(source: Source, data: DataSettings, whole: bool) -> Iterator[Table]:
    if isinstance(source, str | Path):
        return read_file(Path(source), data, whole)
    return iter([as_table(source if isinstance(source, pd.DataFrame) else _framed(source), data)])


def _framed(source: np.ndarray) -> pd.DataFrame:
    array = np.asanyarray(source)
    if array.ndim != 2:
        raise Refusal(
            "The data must be a path, a DataFrame or a 2-D array of cases by variables, but this "
            f"{type(source).__name__} has the shape {array.shape}."
        )
    return pd.DataFrame(array, columns=numbered_names(array.shape[1]))
