"""A worksheet that is written line by line. Numbers go in as numbers, and text only ever as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil, isfinite
from typing import Any

from xlsxwriter import Workbook

from partita.pipeline.report.charts.colours import ACCENT, SOFT

LINE_POINTS, MOST_POINTS = 15, 409
HEADING = {"bold": True, "font_color": "white", "bg_color": ACCENT, "text_wrap": True, "valign": "vcenter"}
TITLE = {"bold": True, "font_size": 14}
NOTE = {"font_color": SOFT}


@dataclass(frozen=True)
class Styled:
    """A cell's value, with its format in XlsxWriter's terms."""

    value: Any = None
    style: dict[str, Any] = field(default_factory=dict)


def figure(value: Any, form: str, **style: Any) -> Styled:
    """A number under one of Excel's number formats."""
    return Styled(value, {"num_format": form, **style})


class SheetWriter:
    """A new sheet of a workbook, with columns of the given widths in characters."""

    def __init__(self, book: Workbook, name: str, widths: Sequence[float]) -> None:
        self._book, self._widths = book, widths
        self._formats: dict[tuple[Any, ...], Any] = {}
        self.cells = book.add_worksheet(name)
        self.row = 0
        self.cells.hide_gridlines(2)
        self.cells.set_landscape()
        self.cells.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self.cells.set_column(column, column, width)

    def _format(self, style: dict[str, Any]) -> Any:
        if (key := tuple(style.items())) not in self._formats:
            self._formats[key] = self._book.add_format({"valign": "top", **style})
        return self._formats[key]

    def _make_room(self, lines: float) -> None:
        """Spreadsheets fit a row to its text only when it is edited."""
        if lines > 1:
            self.cells.set_row(self.row, min(LINE_POINTS * lines, MOST_POINTS))

    def line(self, entries: Iterable[Any] = (), **style: Any) -> None:
        """One row of values or `Styled` ones, which `style` is added to. Anything undefined leaves its cell blank."""
        lines = 1
        for column, each in enumerate(entries):
            value, own = (each.value, style | each.style) if isinstance(each, Styled) else (each, style)
            if isinstance(value, str) and value:
                self.cells.write_string(self.row, column, value, self._format(own | {"text_wrap": True}))
                lines = max(lines, _lines(value, self._widths[column]))
            elif isinstance(value, int | float) and isfinite(value):
                self.cells.write_number(self.row, column, value, self._format(own))
            elif own:
                self.cells.write_blank(self.row, column, None, self._format(own))
        self._make_room(lines)
        self.row += 1

    def text(self, text: str, columns: int, **style: Any) -> None:
        """A paragraph across the first `columns`, if there is any text."""
        if not text:
            return
        form, columns = self._format({"text_wrap": True, **style}), min(columns, len(self._widths))
        if columns > 1:
            self.cells.merge_range(self.row, 0, self.row, columns - 1, "", form)
        self.cells.write_string(self.row, 0, text, form)
        scale = style.get("font_size", 11) / 11
        self._make_room(_lines(text, sum(self._widths[:columns]) / scale) * scale)
        self.row += 1


def _lines(text: str, width: float) -> int:
    return sum(max(ceil(len(line) / width), 1) for line in text.split("\n"))
