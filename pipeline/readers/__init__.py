"""Reads a table from a file or from memory."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from partita.pipeline.readers.formats import read_file
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.frames import as_table

_DEFAULTS = DataSettings()


def read_table(source: Any, data: DataSettings = _DEFAULTS, memory: int | None = None) -> Table:
    """Read a whole table.

    Parameters
    ----------
    source
        The path of a table in any of the manual's formats; a pandas, Polars, Arrow, xarray or dask table; or a
        2-D array, whose columns are named x1, x2 and so on. It is never changed.
    data
        The reader's overrides: `sheet`, `separator`, `decimal`, `encoding`, `header_row`, `footer_rows`.
    memory
        A file that needs more bytes than this is refused.

    Examples
    --------
    >>> read_table([[1, 0], [0, 1]]).cells.columns.tolist()
    ['x1', 'x2']
    """
    if not isinstance(source, str | PathLike):
        return as_table(source, data)
    (table,) = read_file(Path(source), data, True, memory)
    return table


def read_chunks(path: str | Path, data: DataSettings, rows: int) -> Iterator[Table]:
    """Read a file in chunks of at most `rows` rows. Text and Parquet files are never in memory whole."""
    for part in read_file(Path(path), data, False, None):
        for start in range(0, max(len(part.cells), 1), rows):
            cells = part.cells.iloc[start : start + rows].reset_index(drop=True)
            as_typed = {name: column.iloc[start : start + rows] for name, column in part.as_typed.items()}
            yield replace(part, cells=cells, as_typed=as_typed, first_row=part.first_row + start)
