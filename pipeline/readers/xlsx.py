"""What calamine does not tell about a sheet of an .xlsx file: its extent, what is hidden, what was never calculated.

calamine holds a sheet as one rectangle, so a stray cell in the far corner costs gigabytes before any row can be asked
for. openpyxl streams, but takes ten times as long. So the sheet's XML is searched first, with patterns rather than a
parser for the same reason.
"""

import io
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

_TAG = rb"<(?:\w+:)?"
_CELL = re.compile(rb"""(%bc\s(?:[^>]*?\s)??r=["'])([A-Z]+)(\d+)""" % _TAG)
_REFERENCE = re.compile(rb"""r=(?<=\sr=)["']([A-Z]+)(\d+)""")  # Starting with fixed bytes makes it quick.
_ROW = re.compile(rb"""(%brow\s(?:[^>]*?\s)??r=["'])(\d+)""" % _TAG)
_HIDDEN = re.compile(rb"""%b(row|col)(\s[^>]*?\bhidden=["'](?:1|true)[^>]*)>""" % _TAG)
_FORMULA = re.compile(rb"%bc(\s[^>]*)>\s*%bf\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)\s*(?:%bv>([^<]*))?" % (_TAG, _TAG, _TAG))
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")


@dataclass(frozen=True)
class Remarks:
    """What to tell the user about a sheet. Rows count from 1, as the sheet shows them, and columns from 0."""

    hidden_rows: frozenset[int] = frozenset()
    hidden_columns: tuple[range, ...] = ()
    uncalculated: dict[int, list[int]] = field(default_factory=dict)
    """For each column, the rows whose formula has no result."""


def column_place(letters: bytes) -> int:
    """0 for A, 26 for AA."""
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _letters(place: int) -> bytes:
    return (_letters(place // 26 - 1) if place >= 26 else b"") + bytes([ord("A") + place % 26])


def sheet_part(archive: ZipFile, name: str) -> str:
    """The member of the archive that holds the sheet called `name`."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = {each.get("name"): each for each in sheets}[name]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    link = next(value for key, value in sheet.attrib.items() if key.endswith("}id"))
    return posixpath.normpath(posixpath.join("/xl", targets[link].removeprefix("xl/"))).lstrip("/")


def occupied(xml: bytes) -> tuple[list[int], list[int]]:
    """The rows and the columns in which the sheet lists a cell."""
    cells = _REFERENCE.findall(xml)
    return sorted(map(int, {row for _, row in cells})), sorted(map(column_place, {column for column, _ in cells}))


def closed_up(path: Path, part: str, xml: bytes, rows: list[int], columns: list[int]) -> io.BytesIO:
    """A copy of the workbook in which one sheet has only these rows and columns, with no gaps between them."""
    new_row = {b"%d" % row: b"%d" % number for number, row in enumerate(rows, 1)}
    new_column = {_letters(column): _letters(place) for place, column in enumerate(columns)}
    xml = _CELL.sub(lambda cell: cell[1] + new_column[cell[2]] + new_row[b"%d" % int(cell[3])], xml)
    xml = _ROW.sub(lambda row: row[1] + new_row.get(row[2], b"1"), xml)
    xml = re.sub(rb"%bdimension\b[^>]*/>" % _TAG, b"", xml, count=1)
    copy = io.BytesIO()
    with ZipFile(path) as source, ZipFile(copy, "w") as target:
        for name in source.namelist():
            if name.endswith((".xml", ".rels")) and "/worksheets/" not in name and name != part:
                target.writestr(name, source.read(name))
        target.writestr(part, xml)
    copy.seek(0)
    return copy


def remarks_on(xml: bytes, archive: ZipFile) -> Remarks:
    hidden = _HIDDEN.findall(xml) if b"hidden" in xml else []
    rows = (dict(_ATTRIBUTE.findall(rest)) for tag, rest in hidden if tag == b"row")
    columns = (dict(_ATTRIBUTE.findall(rest)) for tag, rest in hidden if tag == b"col")
    return Remarks(
        frozenset(int(row.get(b"r", 0)) for row in rows),
        tuple(range(int(column[b"min"]) - 1, int(column[b"max"])) for column in columns),
        _uncalculated(xml, archive) if b"f>" in xml else {},
    )


def _uncalculated(xml: bytes, archive: ZipFile) -> dict[int, list[int]]:
    formulas = _FORMULA.findall(xml)
    # XlsxWriter stores 0 for every formula, and asks Excel to calculate on opening.
    stand_ins = {result for _, result in formulas} == {b"0"} and b"fullCalcOnLoad" in archive.read("xl/workbook.xml")
    rows: dict[int, list[int]] = {}
    for tag, result in formulas:
        has_result = result or b't="str"' in tag  # Text may be empty.
        if (stand_ins or not has_result) and (cell := _CELL.match(b"<c" + tag)):
            rows.setdefault(column_place(cell[2]), []).append(int(cell[3]))
    return rows
