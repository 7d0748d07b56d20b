"""Plain-text building blocks. They do not depend on the terminal, so the output is always the same."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.schemas.summary import Excluded

WIDTH = 100


def printable(text: object) -> str:
    """Text with its control characters spelt out, so that a cell cannot drive the terminal."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in str(text))


def number(value: Any, digits: int = 3) -> str:
    """A figure with `digits` decimals, and a dash if it is undefined."""
    return "–" if value is None or str(value) in ("nan", "<NA>") else f"{value:,.{digits}f}"


def amount(value: float) -> str:
    """A value in the user's own units, to three significant digits or the nearest whole number."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(phrases: Iterable[object]) -> str:
    *most, last = map(str, phrases)
    return f"{', '.join(most)} and {last}" if most else last


def paragraph(text: str, indent: str = "") -> str:
    """Wrapped text. Lines after the first hang by two spaces."""
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=indent, subsequent_indent=indent + "  ", break_on_hyphens=False
    )


def grid(header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = ()) -> str:
    """Aligned columns, to the right but for the positions in `left`."""
    lines = [[printable(cell) for cell in line] for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligned = (
        [cell.ljust(widths[j]) if j in left else cell.rjust(widths[j]) for j, cell in enumerate(line)] for line in lines
    )
    return "\n".join(("  " + "  ".join(cells)).rstrip() for cells in aligned)


def left_out(excluded: Excluded) -> str:
    """The `excluded` entry of a summary as a sentence, or nothing."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in excluded.columns.items():
        by_reason.setdefault(reason, []).append(name)
    parts = [counted(count, f"{why} row") for why, count in excluded.rows_by_reason().items()]
    parts += [f"{listed(names, 6)} ({reason})" for reason, names in by_reason.items()]
    return paragraph(f"Left out: {'; '.join(parts)}.") if parts else ""


def warnings(notices: Iterable[Notice]) -> str:
    """The `warnings` of a summary under a heading, or nothing."""
    lines = [paragraph(f"{notice.code}: {notice.message}", "  ") for notice in notices]
    return "\n".join(["Warnings", *lines]) if lines else ""


def page(*blocks: str) -> str:
    """The blocks that are not empty, with a blank line between them."""
    return "\n\n".join(block.strip("\n") for block in blocks if block.strip())


def value_range(values: Sequence[Any]) -> str:
    """Sorted values, such as numbers of clusters, as a user would type them."""
    is_run = len(values) > 2 and all(later == value + 1 for value, later in pairwise(values))
    return f"{values[0]}..{values[-1]}" if is_run else listed(values)
