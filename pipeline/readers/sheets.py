"""Finds the wanted sheet of a workbook, and loads its cells within a limit on memory."""

from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from partita.pipeline.readers import xlsx
from partita.pipeline.readers.header import HEAD_ROWS
from partita.schemas.errors import Refusal, listed, unknown
from partita.stages.prepare.sources import check_memory
from partita.stages.prepare.toml_text import setting

_BYTES_PER_CELL = 64
"""calamine's cell, and then Python's."""
_SMALL_AREA = 1_000_000


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: dict[int, list[Any]] = field(default_factory=dict)
    """The rows that are not blank, by their number in the sheet."""
    columns: list[int] = field(default_factory=list)
    """The sheet's column, from 0, at each place of a row."""
    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)
    """The first and last cell of each merged range, as row and column from 0."""
    remarks: xlsx.Remarks = field(default_factory=xlsx.Remarks)


def is_filled(cell: object) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def choose_sheet(book: Any, path: Path, wanted: str | int | None, memory: int | None) -> Sheet:
    """The sheet asked for, or else the only visible one that holds a table."""
    names = book.sheet_names
    if wanted is not None:
        if isinstance(wanted, int) and 1 <= wanted <= len(names):
            return _load(book, path, names[wanted - 1], memory)
        if str(wanted) in names:
            return _load(book, path, str(wanted), memory)
        if isinstance(wanted, str):
            raise unknown("sheet", wanted, names)
        raise Refusal(f"sheet = {wanted}, but the sheets of {path.name} run from 1 to {len(names)}: {listed(names)}.")

    sheets = [
        _load(book, path, sheet.name, memory)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    tables = list(filter(_holds_table, sheets))
    if len(tables) > 1:
        raise Refusal(
            f"{path.name} has tables on several sheets: {listed(repr(sheet.name) for sheet in tables)}. Choose one "
            f"under [data], such as {setting('sheet', tables[0].name)}."
        )
    return max(tables or sheets, key=lambda sheet: len(sheet.rows), default=Sheet(names[0]))


def _holds_table(sheet: Sheet) -> bool:
    """A cover sheet or a page of notes has hardly any rows of more than one cell."""
    return sum(sum(map(is_filled, row)) > 1 for row in islice(sheet.rows.values(), HEAD_ROWS)) > 2


def _load(book: Any, path: Path, name: str, memory: int | None) -> Sheet:
    source = f"the sheet {name!r} of {path.name}"
    lines, columns, remarks = None, None, xlsx.Remarks()
    if _is_xlsx(path):
        with ZipFile(path) as archive:
            part = xlsx.sheet_part(archive, name)
            check_memory(archive.getinfo(part).file_size, memory, source)
            xml = archive.read(part)
            remarks = xlsx.remarks_on(xml, archive)
        rows, places = xlsx.occupied(xml)
        area = len(rows) * len(places)
        check_memory(_BYTES_PER_CELL * area, memory, source)
        if rows and rows[-1] * (places[-1] + 1) > 2 * area + _SMALL_AREA:
            book = CalamineWorkbook.from_filelike(xlsx.closed_up(path, part, xml, rows, places))
            lines, columns = rows, places
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    height, width = (end + 1 for end in sheet.end or (-1, -1))
    check_memory(_BYTES_PER_CELL * height * width, memory, source)
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    filled = {line: row for line, row in zip(lines or count(1), cells, strict=False) if any(map(is_filled, row))}
    return Sheet(name, filled, columns[:width] if columns else list(range(width)), merged, remarks)


def _is_xlsx(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()
