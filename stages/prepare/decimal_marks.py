"""Finds out whether a table's numbers have decimal commas, and gives them decimal points if so.

No CSV reader notices decimal commas by itself. Settling them once, in the cells, leaves one spelling for all
later steps and for the comma-separated files that a run writes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.patterns import expanded
from partita.stages.prepare.spelling import Text, as_mask, holds, matching, number_patterns, says_no_value

_SAMPLE = 500
_THOUSANDS_OF_MONEY = re.compile(r"[$£¥]\s*\d+,")
"""Where these signs stand before an amount, a comma groups its thousands."""


@dataclass(frozen=True)
class _Numbers:
    """A column that holds numbers as text."""

    name: str
    text: Text
    mark: str | None
    """The decimal mark that its cells show, if they show one."""
    shown_by: str | None
    """A cell that shows it."""
    doubtful: str | None
    """A cell such as 1,234, which either mark can read."""


def settle_marks(
    table: Table, texts: Mapping[str, Text], data: DataSettings, separator: str | None = None
) -> tuple[Table, str | None]:
    """The table with decimal points, and the mark that it had, if any cell shows it. `texts` are its text columns."""
    if data.decimal == ".":
        return table, "."
    data = expanded(data, table.cells.columns)
    words = {data.id, data.truth, *data.nominal}
    texts = {name: text for name, text in texts.items() if name not in words}
    # Semicolons come from places where 1.234 may well be a thousand and more.
    if not (data.decimal or separator == ";" or any(holds(text, b",") for text in texts.values())):
        return table, None
    columns = [column for name, text in texts.items() if (column := _as_numbers(name, text))]
    unused = _unused(table.cells.columns, data)
    used = [column for column in columns if column.name not in unused]
    marks = {column.mark for column in used if column.mark} or {column.mark for column in columns if column.mark}
    if data.decimal is None:
        if len(marks) != 1:
            _refuse_doubt(used, bool(marks) or separator == ";", table.first_row)
        _refuse_both_marks(used, table.cells, unused)
    mark = data.decimal or (marks.pop() if len(marks) == 1 else None)
    if mark != ",":
        return table, mark
    changed = {column.name: pd.array(_with_points(column), dtype="str") for column in columns}
    cells = pd.DataFrame({name: changed.get(name, column) for name, column in table.cells.items()}, copy=False)
    notes = (*table.notes, "Numbers were read with a decimal comma.") if used else table.notes
    return replace(table, cells=cells, as_typed={name: table.cells[name] for name in changed}, notes=notes), mark


def _unused(names: pd.Index, data: DataSettings) -> set[str]:
    """The columns that the settings surely leave out."""
    wanted = {*(data.columns or ()), *data.describe, data.sample_weight}
    return set(names if data.columns else data.exclude) - wanted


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
    shown_by = marked.filter(comma & ~point if mark == "," else point & ~comma)
    return _Numbers(name, text, mark, *(cells[0].as_py() if cells else None for cells in (shown_by, either)))


def _refuse_doubt(columns: list[_Numbers], points_may_group: bool, first_row: int) -> None:
    """Refuse a column that could be read either way."""
    for column in columns:
        if column.mark or not column.doubtful:
            continue
        if points_may_group or ("," in column.doubtful and not _THOUSANDS_OF_MONEY.search(column.doubtful)):
            row = first_row + pc.index(column.text, column.doubtful).as_py()
            raise Refusal(
                f"Row {row} of column {column.name!r} holds {column.doubtful!r}, and the table does not show "
                'whether that mark is for decimals or thousands. Add decimal = "." or decimal = "," '
                "under [data]."
            )


def _refuse_both_marks(columns: list[_Numbers], cells: pd.DataFrame, unused: set[str]) -> None:
    """Beside decimal points, "1,3" may as well be two answers to one question."""
    commas = [column for column in columns if column.mark == ","]
    points = [column.name for column in columns if column.mark == "."]
    if len(commas) == 1:
        floats = cells.select_dtypes("floating").items()
        points += [name for name, column in floats if name not in unused and (column.round() - column).any()]
    if commas and points:
        name = commas[0].name
        raise Refusal(
            f"Column {name!r} has commas, as in {commas[0].shown_by!r}, but {points[0]!r} has decimal points. If "
            f'both hold numbers, add decimal = "," under [data]. If not, list {name!r} in `exclude` or `nominal`.'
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
