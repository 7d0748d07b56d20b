"""Splits a table for `data.by`, by the text that a CSV file would have in one column."""

import re
from dataclasses import replace

import pandas as pd

from partita.pipeline.files.cells import column_text
from partita.schemas.arrays import Ints
from partita.schemas.errors import unknown
from partita.schemas.table import Table


def rows_by_group(table: Table, by: str) -> dict[str, Ints]:
    """The positions of each group's rows, by the group's value as text, in natural order: "s2" before "s10".

    Values are taken exactly as typed, or by their label if an SPSS or Stata file gives one. Blanks are the group "".
    """
    if by not in table.cells:
        raise unknown("column", by, table.cells.columns)
    text = column_text(table.as_typed.get(by, table.cells[by])).fill_null("")
    values = pd.Series(text, dtype="str")
    if by in table.declared:
        labels = table.declared[by].labels
        if len(set(labels.values())) == len(labels):
            values = values.map(labels).fillna(values)
    rows = values.groupby(values).indices
    return {value: rows[value] for value in sorted(rows, key=_natural)}


def _natural(value: str) -> tuple[list[str], str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", value.casefold())], value


def some_rows(table: Table, rows: Ints) -> Table:
    """The table that a file of only these rows would give."""
    as_typed = {name: column.iloc[rows].reset_index(drop=True) for name, column in table.as_typed.items()}
    return replace(table, cells=table.cells.iloc[rows].reset_index(drop=True), as_typed=as_typed)
