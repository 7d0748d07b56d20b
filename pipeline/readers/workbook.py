"""Reads a sheet of an Excel or OpenDocument workbook."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from partita.pipeline.readers.grid import as_tables, skipped_notes, whole_if_possible
from partita.pipeline.readers.header import HEAD_ROWS, find_header
from partita.schemas.errors import Refusal, listed, unknown
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.frames import column_names, numbered_names
from partita.stages.prepare.spelling import spell, text_of
from partita.stages.prepare.toml_text import setting

Rows = dict[int, list[Any]]
"""The rows that are not blank, by their number in the sheet."""

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(path: Path, data: DataSettings, whole: bool) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        # Read from a stream, the format is told by the content: exports often have the wrong extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name, rows = _choose_sheet(book, data.sheet, path.name)
            notes = [f"The sheet {name!r} was read."] if len(book.sheet_names) > 1 else []
    except CalamineError as error:
        raise Refusal(f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx or .csv.") from error

    source = f"{path.name}, sheet {name!r},"
    lines, cells = list(rows), list(rows.values())
    head = [[spell(cell).strip() for cell in row] for row in cells[: (data.header_row or 0) + HEAD_ROWS]]
    position = find_header(head, lines, data, source)
    if position is None:
        names = numbered_names(len(head[0]))
    else:
        names, cells = (
            column_names(head[position], f"Row {lines[position]} of {source}"),
            cells[position + 1 :],
        )
    cells = cells[: max(len(cells) - (data.footer_rows or 0), 0)]
    blocks = [pa.table([_column(each) for each in zip(*cells, strict=True)], names=names)] if cells else []
    return as_tables(blocks, data, source, notes + skipped_notes(lines[position] - 1 if position else 0, data))


def _choose_sheet(book: Any, wanted: str | int | None, file: str) -> tuple[str, Rows]:
    """The sheet asked for, or else the only visible one that holds a table."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = book.sheet_names
    if wanted is not None:
        if str(wanted) in names and not (isinstance(wanted, int) and 1 <= wanted <= len(names)):
            return str(wanted), _rows(book, str(wanted))
        if isinstance(wanted, str):
            raise unknown("sheet", wanted, names)
        if not 1 <= wanted <= len(names):
            raise Refusal(f"sheet = {wanted}, but the sheets of {file} run from 1 to {len(names)}: {listed(names)}.")
        return names[wanted - 1], _rows(book, names[wanted - 1])

    sheets = {
        sheet.name: _rows(book, sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }
    tables = [name for name, rows in sheets.items() if _holds_table(rows)]
    if len(tables) > 1:
        raise Refusal(
            f"{file} has tables on several sheets: {listed(map(repr, tables))}. Choose one under [data], "
            f"such as {setting('sheet', tables[0])}."
        )
    name = tables[0] if tables else max(sheets, key=lambda name: len(sheets[name]), default=names[0])
    return name, sheets.get(name, {})


def _rows(book: Any, name: str) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return {line: row for line, row in enumerate(rows, 1) if any(map(_is_filled, row))}


def _is_filled(cell: object) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _holds_table(rows: Rows) -> bool:
    """A cover sheet or a page of notes has hardly any rows of more than one cell."""
    return sum(sum(map(_is_filled, row)) > 1 for row in islice(rows.values(), HEAD_ROWS)) > 2


def _column(cells: Sequence[Any]) -> pa.Array:
    """Numbers stay numbers. A column with anything else in it becomes text."""
    values = [None if cell == "" else cell for cell in cells]
    if set(map(type, values)) <= {int, float, type(None)}:
        return whole_if_possible(pa.array(values, pa.float64()))
    return text_of(None if value is None else _text(value) for value in values)


def _text(cell: object) -> str:
    text = spell(cell)
    # Beside numbers stored as text with decimal commas, a true 1.234 must not pass for 1234.
    return text + "0" if isinstance(cell, float) and _LIKE_THOUSANDS.fullmatch(text) else text
