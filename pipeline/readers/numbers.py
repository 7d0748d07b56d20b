"""Turns the columns that a reader kept as typed into numbers, for handing back in Python."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.pipeline.readers.formats import keeps_types
from partita.schemas.prepared import Column
from partita.stages.prepare.entries import arrow_text, clean_entries
from partita.stages.prepare.spelling import Text, matching, parse_plain

_CODE = r"^\s*(0\d|\d{16,}\s*$)"
"""A leading zero, or more digits than a float holds."""


def with_numbers(
    table: pd.DataFrame, names: Collection[str], source: Path, model: dict[str, Any] | None
) -> pd.DataFrame:
    """`table` with numbers in each of these columns that holds nothing else, or that `model` takes as numeric."""
    recodes = {each["name"]: each["recode"] for each in (model or {}).get("columns", ()) if each["type"] == "numeric"}
    wanted = recodes.keys() & set(names) if keeps_types(source) else set(names)
    if not wanted:
        return table
    columns = {name: _numbers(cells, recodes.get(name)) if name in wanted else cells for name, cells in table.items()}
    return pd.DataFrame(columns, index=table.index, copy=False)


def _numbers(cells: pd.Series, recode: dict[str, str] | None) -> Any:
    """`recode` is None unless the column was analysed as numbers. Then a word that is left is a missing code."""
    text = arrow_text(cells)
    if text is None or (recode is None and matching(text, _CODE).any()):
        return cells
    if (plain := _plain(text)) is not None:
        return plain
    entries = clean_entries(cells, Column(name="", recode=recode or {}))
    is_numbers = recode is not None or (entries.is_number.any() and entries.is_number[entries.has_value].all())
    return entries.numbers[entries.of_row] if is_numbers else cells


def _plain(text: Text) -> Any:
    numbers = parse_plain(text)
    if numbers is None or np.isnan(numbers).all():
        return None
    if (numbers == np.floor(numbers)).all():  # A blank makes them floats, as in pandas.read_csv.
        with suppress(pa.ArrowInvalid):
            return pc.cast(text, pa.int64()).to_numpy(zero_copy_only=False)
    return numbers
