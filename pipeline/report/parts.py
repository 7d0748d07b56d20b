"""Tables, lists and formats that every kind of report uses."""

from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from pathlib import PureWindowsPath
from textwrap import shorten
from typing import Any

import pandas as pd

from partita.pipeline.report.document import Cell, Listing, TableBlock
from partita.pipeline.text.formatting import amount, counted, number
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.schemas.summary import Excluded

MOST_ROWS = 60
_SIZES_WIDTH = 17

Format = Callable[[Any], str | Cell]
Columns = Mapping[str, tuple[str, Format]]
"""The heading and the format of a table's columns, by name."""


def asset(name: str) -> str:
    """A text file of this package."""
    return files("partita.pipeline.report").joinpath(name).read_text(encoding="utf-8")


def whole(value: Any) -> str:
    return number(value, 0)


def short(value: Any) -> str:
    return "–" if pd.isna(value) else f"{value:z,.2f}"


def percent(share: Any) -> str:
    """A share, with a decimal only where rounding would make it all or nothing."""
    if pd.isna(share):
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def value(measure: Any) -> str:
    """An amount that keeps its trailing zeros, so that a column of them reads evenly."""
    if pd.isna(measure):
        return "–"
    return f"{measure:#.3g}".rstrip(".") if 0 < abs(measure) < 100 else amount(measure)


def sizes(texts: pd.Series) -> list[str]:
    """The first few of each solution's cluster sizes, on one line."""
    lines = (" ".join(f"{int(size):,}" for size in text.split()) for text in texts.fillna(""))
    short_lines = (shorten(line, _SIZES_WIDTH, placeholder=" …") for line in lines)
    return [line.replace(" ", "\N{NO-BREAK SPACE}·\N{NO-BREAK SPACE}") for line in short_lines]


def badge(group: Any) -> Cell:
    return Cell(group=int(group))


def sentences(*texts: object) -> str:
    """The texts that are not empty or false, as one paragraph."""
    return " ".join(str(text) for text in texts if text)


def thinned(shown: int, total: int, what: str, file: str) -> str:
    """Says that only some are shown, if that is so."""
    return f"Shown: {shown:,} of the {total:,} {what}. All are in {file}." if shown < total else ""


def table(
    title: str, frame: pd.DataFrame, columns: Columns, file: str, caption: str = "", folded: bool = False
) -> TableBlock:
    """The columns that hold anything. Of many rows, the first, or those around the one marked `chosen`."""
    chosen = int(frame["chosen"].argmax()) if "chosen" in frame and frame["chosen"].any() else None
    first = max(0, min((chosen or 0) - MOST_ROWS // 2, len(frame) - MOST_ROWS))
    lines = frame.iloc[first : first + MOST_ROWS]
    shown = {name: how for name, how in columns.items() if name in frame and frame[name].notna().any()}
    cells = [[_cell(item, form) for item in lines[name].tolist()] for name, (_, form) in shown.items()]
    return TableBlock(
        title,
        [Cell(heading) for heading, _ in shown.values()],
        list(zip(*cells, strict=True)),
        [form is not str and own[0].group is None for (_, form), own in zip(shown.values(), cells, strict=True)],
        sentences(caption, thinned(len(lines), len(frame), "rows", file)),
        None if chosen is None else chosen - first,
        folded,
    )


def _cell(item: Any, form: Format) -> Cell:
    written = item if isinstance(item, Cell) else "–" if pd.isna(item) else form(item)
    return written if isinstance(written, Cell) else Cell(written)


def listing(title: str, entries: Iterable[tuple[str, str]], style: str = "") -> Listing | None:
    kept = list(entries)
    return Listing(title, kept, style) if kept else None


def warnings(notices: Iterable[Notice]) -> Listing | None:
    entries = ((f"{each.code.replace('_', ' ').capitalize()}.", each.message) for each in notices)
    return listing("Warnings", entries, "warnings")


def left_out(excluded: Excluded, why_rows: str = "incomplete") -> Listing | None:
    entries = [(f"{counted(count, 'row')}:", why) for why, count in excluded.rows_by_reason(why_rows).items()]
    for reason in dict.fromkeys(excluded.columns.values()):
        names = (name for name, why in excluded.columns.items() if why == reason)
        entries.append((f"{listed(names, 30)}:", reason))
    return listing("Left out", entries)


def source_name(manifest: Mapping[str, Any]) -> str | None:
    """The input's name without its folders, whichever system's separators they have."""
    path = manifest["input"]["path"]
    return PureWindowsPath(path).name if path else None
