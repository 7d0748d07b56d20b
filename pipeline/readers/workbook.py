"""Reads a sheet of an Excel or OpenDocument workbook."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from partita.pipeline.readers.grid import as_tables, skipped_notes
from partita.pipeline.readers.header import HEAD_ROWS, find_header
from partita.pipeline.readers.sheets import Sheet, choose_sheet, is_filled
from partita.pipeline.readers.surveys import numbered_repeats, survey_header
from partita.schemas.errors import Refusal, listed
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.frames import column_names
from partita.stages.prepare.sources import numbered_names
from partita.stages.prepare.spelling import spell, text_of

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_CALCULATE = "Open the file in a spreadsheet program and save it, which stores the results."


def read_workbook(path: Path, data: DataSettings, whole: bool, memory: int | None) -> Iterator[Table]:
    try:
        # Read from a stream, the format is told by the content: exports often have the wrong extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = choose_sheet(book, path, data.sheet, memory)
            notes = [f"The sheet {sheet.name!r} was read."] if len(book.sheet_names) > 1 else []
    except (CalamineError, BadZipFile, ParseError, KeyError) as error:
        raise Refusal(f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx or .csv.") from error

    source, lines = f"{path.name}, sheet {sheet.name!r},", list(sheet.rows)
    head = [_spelt(sheet.rows[line]) for line in lines[: (data.header_row or 0) + HEAD_ROWS]]
    position: int | None
    if survey := survey_header(head, lines, data, source):
        names, position, start = survey.names, survey.start, survey.end
    elif (position := find_header(head, lines, data, source)) is None:
        names, start = numbered_names(len(head[0])), 0
    else:
        names, start = _header(sheet, lines, position, source)
    above = lines[position] - 1 if position else 0
    lines = lines[start : max(len(lines) - (data.footer_rows or 0), 0)]
    notes += skipped_notes(above, data) + _hidden_notes(sheet, lines, names)
    notes += _blank_uncalculated(sheet, lines, names, data)
    _fill_merged(sheet, lines)
    columns = [_column(cells) for cells in zip(*map(sheet.rows.get, lines), strict=True)]
    return as_tables([pa.table(columns, names=names)] if lines else [], data, source, notes, survey)


def _spelt(row: Sequence[Any]) -> list[str]:
    return [spell(cell).strip() for cell in row]


def _header(sheet: Sheet, lines: list[int], position: int, source: str) -> tuple[list[str], int]:
    """The names, and the position of the first row of data. Merged cells may join several rows into one header."""
    line = lines[position]
    spans = [(top + 1, bottom + 1) for (top, _), (bottom, _) in sheet.merged if top < line <= bottom + 1]
    first, last = min((top for top, _ in spans), default=line), max((bottom for _, bottom in spans), default=line)
    end = bisect_right(lines, last)
    own = lines[bisect_left(lines, first) : end]
    _fill_merged(sheet, own)
    cells = zip(*(_spelt(sheet.rows[line]) for line in own), strict=True)
    header = [" - ".join(dict.fromkeys(filter(None, words))) for words in cells]
    return column_names(numbered_repeats(header) if spans else header, f"Row {line} of {source}"), end


def _fill_merged(sheet: Sheet, lines: list[int]) -> None:
    """On these lines, give every cell of a merged range the value that only its first holds.

    Words that have a row to themselves are a caption or a note, and no value of the columns that they span.
    """
    for (top, left), (bottom, right) in sheet.merged:
        first, end = bisect_left(sheet.columns, left), bisect_right(sheet.columns, right)
        row = sheet.rows.get(top + 1)
        if row is None or sheet.columns[first : first + 1] != [left]:
            continue
        is_caption = top == bottom and isinstance(row[first], str) and sum(map(is_filled, row)) == 1
        for line in () if is_caption else lines[bisect_left(lines, top + 1) : bisect_right(lines, bottom + 1)]:
            sheet.rows[line][first:end] = [row[first]] * (end - first)


def _hidden_notes(sheet: Sheet, lines: list[int], names: list[str]) -> list[str]:
    notes = []
    if rows := [line for line in lines if line in sheet.remarks.hidden_rows]:
        notes.append(
            f"The sheet's hidden or filtered rows were read like the others ({len(rows):,}: {listed(rows, 5)}). "
            "Delete them to leave them out."
        )
    named = zip(names, sheet.columns, strict=True)
    if columns := [name for name, place in named if any(place in span for span in sheet.remarks.hidden_columns)]:
        notes.append(
            f"The sheet's hidden columns were read like the others ({listed(columns, 5)}). List them in `exclude` "
            "to leave them out."
        )
    return notes


def _blank_uncalculated(sheet: Sheet, lines: list[int], names: list[str], data: DataSettings) -> list[str]:
    """Blank the formulas that have no result, and say so. Refuses if they leave nothing to analyse."""
    counts, of_data = {}, set(lines)
    for place, column in enumerate(sheet.columns):
        if blanks := of_data.intersection(sheet.remarks.uncalculated.get(column, ())):
            counts[names[place]] = len(blanks)
            for line in blanks:
                sheet.rows[line][place] = ""
    cause = f"The sheet {sheet.name!r} has formulas that were never calculated"
    if sheet.remarks.uncalculated and not lines:
        raise Refusal(f"{cause}, and no other rows. {_CALCULATE}")
    if not counts:
        return []
    cause += f", in {listed((f'{name} ({count:,})' for name, count in counts.items()), 5)}"
    lost = {name for name, count in counts.items() if 2 * count > len(lines)}
    numeric = sum(float in map(type, cells) for cells in zip(*map(sheet.rows.get, lines), strict=True))
    if lost & set(data.columns or ()) or (lost - set(data.exclude) and not data.columns and numeric < 2):
        raise Refusal(f"{cause}. {_CALCULATE}")
    return [f"{cause}. They count as blanks. {_CALCULATE}"]


def _column(cells: Sequence[Any]) -> pa.Array:
    """Numbers stay numbers. A column with anything else in it becomes text."""
    values = [None if cell == "" else cell for cell in cells]
    if set(map(type, values)) <= {int, float, type(None)}:
        return _whole_if_possible(pa.array(values, pa.float64()))
    return text_of(None if value is None else _text(value) for value in values)


def _whole_if_possible(numbers: pa.Array) -> pa.Array:
    """A sheet stores every number as a float, but 181 should not come back as 181.0."""
    try:
        return numbers.cast(pa.int64())
    except pa.ArrowInvalid:
        return numbers


def _text(cell: object) -> str:
    text = spell(cell)
    # Beside numbers stored as text with decimal commas, a true 1.234 must not pass for 1234.
    return text + "0" if isinstance(cell, float) and _LIKE_THOUSANDS.fullmatch(text) else text
