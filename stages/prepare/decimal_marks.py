"""Finds out whether a table's numbers have decimal commas, and gives them decimal points if so.

No CSV reader notices decimal commas by itself. Settling them once, in the cells, leaves one spelling for all
later steps and for the comma-separated files that a run writes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.stages.prepare.entries import arrow_text
from partita.stages.prepare.spelling import Text, as_mask, holds, matching, number_patterns, says_no_value

_SAMPLE = 500


@dataclass(frozen=True)
class _Numbers:
    """A column that holds numbers as text."""

    name: str
    text: Text
    mark: str | None
    """The decimal mark that its cells show, if they show one."""
    doubtful: str | None
    """A cell such as 1,234, which either mark can read."""


def settle_marks(
    cells: pd.DataFrame, data: DataSettings, separator: str | None = None, first_row: int = 1
) -> tuple[pd.DataFrame, str | None]:
    """The cells with decimal points, and the mark that they had, if any cell shows it."""
    texts = dict(_text_columns(cells, data))
    has_commas = any(holds(text, b",") for text in texts.values())
    # Semicolons come from places where 1.234 may well be a thousand and more.
    if data.decimal == "." or not (has_commas or data.decimal or separator == ";"):
        return cells, data.decimal
    columns = [column for name, text in texts.items() if (column := _as_numbers(name, text))]
    if data.decimal is None:
        _refuse_doubt(columns, data, separator, first_row)
    mark = data.decimal or _shown_mark(columns, separator)
    if mark != ",":
        return cells, mark
    changed = {column.name: pd.array(_with_points(column), dtype="str") for column in columns}
    return pd.DataFrame({name: changed.get(name, column) for name, column in cells.items()}, copy=False), mark


def _text_columns(cells: pd.DataFrame, data: DataSettings) -> Iterator[tuple[str, Text]]:
    words = {data.id, *data.nominal}
    for name, dtype in cells.dtypes.items():
        if name not in words and dtype.kind in "OU" and (text := arrow_text(cells[name])) is not None:
            yield name, text


def _as_numbers(name: str, text: Text) -> _Numbers | None:
    marked = pc.or_(pc.match_substring(text, ","), pc.match_substring(text, "."))
    marked = text.take(np.flatnonzero(as_mask(marked))[:_SAMPLE])
    if not len(marked):
        return None
    first = text.drop_null()[:_SAMPLE]
    if 2 * matching(first, "|".join(number_patterns(first))).sum() <= (~says_no_value(first)).sum():
        return None
    point, comma = (matching(marked, pattern) for pattern in number_patterns(marked))
    lead = int(comma.sum() - point.sum())
    either = marked.filter(point & comma)
    mark = "," if lead > 0 else "." if lead else None
    return _Numbers(name, text, mark, either[0].as_py() if either else None)


def _shown_mark(columns: list[_Numbers], separator: str | None) -> str | None:
    marks = [column.mark for column in columns if column.mark]
    if not marks:
        return None
    lead = marks.count(",") - marks.count(".")
    return "," if lead > 0 or (lead == 0 and separator != ",") else "."


def _refuse_doubt(columns: list[_Numbers], data: DataSettings, separator: str | None, first_row: int) -> None:
    """Refuse a used column that could be read either way, unless the other columns agree on one mark."""
    marks = {column.mark for column in columns} - {None}
    if len(marks) == 1:
        return
    for column in columns:
        unused = column.name in data.exclude or (data.columns and column.name not in data.columns)
        if column.mark or column.doubtful is None or (unused and column.name not in data.describe):
            continue
        if "," in column.doubtful or marks or separator == ";":
            row = first_row + pc.index(column.text, column.doubtful).as_py()
            raise Refusal(
                f"Row {row} of column {column.name!r} holds {column.doubtful!r}, and the table does not show "
                'whether that mark is for decimals or thousands. Add decimal = "." or decimal = "," '
                "under [data]."
            )


def _with_points(column: _Numbers) -> Text:
    text = column.text
    point_number, comma_number = number_patterns(text)
    change = matching(text, comma_number)
    if column.mark == ".":
        change &= ~matching(text, point_number)
    ungrouped = pc.replace_substring(text, ".", "") if holds(text, b".") else text
    pointed = pc.replace_substring(ungrouped, ",", ".")
    return pointed if np.all(change) else pc.if_else(pa.array(change), pointed, text)
