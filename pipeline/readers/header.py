"""Finds the header among the first rows of a text file or a sheet, below any title."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from partita.schemas.errors import Refusal, listed
from partita.schemas.settings.data import DataSettings
from partita.stages.prepare.spelling import NO_VALUE

Row = Sequence[str]
"""Trimmed cells; a blank is the empty string."""

HEAD_ROWS = 100
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?")


def find_header(rows: Sequence[Row], lines: Sequence[int], data: DataSettings, source: str) -> int | None:
    """The position of the header in `rows`, which are not blank and start on `lines`. None: there is none."""
    if not rows:
        raise Refusal(f"{source} is empty. It needs a header and at least 2 rows.")
    if data.header_row == 0:
        return None
    if data.header_row is not None:
        if data.header_row not in lines:
            raise Refusal(f"header_row = {data.header_row}, but that line of {source} holds nothing.")
        return lines.index(data.header_row)
    position = _matrix_header(rows)
    if position is None:
        position = _first_full_row(rows, lines)
        if _is_a_case(rows[position], rows[position + 1 :]):
            raise Refusal(
                f"Line {lines[position]} of {source} should name the columns, but it looks like data "
                f"({listed(filter(None, rows[position]), 4)}). Under [data], add header_row = 0 if the table "
                f"has no header, or header_row = {lines[position]} if these are the names."
            )
    return position


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def names_its_rows(header: Row, below: Sequence[Row]) -> bool:
    """Whether the rows start with the header's names, as those of a matrix do."""
    names = set(header)
    starts = [next(filter(None, row)) for row in below]
    named = {start for start in starts if start in names}
    return len(named) >= max(2, len(starts) - 1)


def _matrix_header(rows: Sequence[Row]) -> int | None:
    # The lines of a triangle are mostly empty, so their width says nothing.
    for position, row in enumerate(rows[:10]):
        if (_is_wordy(row) or not row[0]) and names_its_rows(row, rows[position + 1 :]):
            return position
    return None


def _first_full_row(rows: Sequence[Row], lines: Sequence[int]) -> int:
    """A title fills few cells. The first column does not count, as an index has no name."""
    margin = min(next(place for place, cell in enumerate(row) if cell) for row in rows[len(rows) // 2 :])
    widths = [sum(map(bool, row[margin + 1 :])) for row in rows]
    usual = sorted(widths)[len(widths) * 2 // 3]
    best = next(position for position, width in enumerate(widths) if 2 * width >= usual)
    if best and widths[best - 1] and _is_wordy(rows[best - 1]) and _is_a_case(rows[best], rows[best + 1 :]):
        return best - 1  # A header with too few names for its rows is a header still.
    # "Source, survey" can pass for a narrow table's header, until a fuller one follows, or one after a gap.
    for position in range(best + 1, len(rows) - 1):
        if not _is_wordy(rows[position]):
            if widths[position] >= usual:
                break
        elif not _is_wordy(rows[position + 1]):
            after_gap = lines[position] > lines[position - 1] + 1
            best = position if widths[position] + after_gap > widths[best] else best
    return best


def _is_wordy(row: Row) -> bool:
    return not any(cell in NO_VALUE or is_number(cell) for cell in row)


def _is_a_case(header: Row, below: Sequence[Row]) -> bool:
    """Whether numbers head most columns of numbers, other than years or the like in even steps."""
    numbers = [cell for cell in header if is_number(cell)]
    if not numbers or not below:
        return False
    under_names = ([cell for cell, name in zip(row, header, strict=False) if name] for row in below[:5])
    if 2 * len(numbers) <= max(sum(is_number(cell) for cell in row) for row in under_names):
        return False
    if not all(map(str.isdecimal, numbers)):
        return True
    steps = Counter(int(second) - int(first) for first, second in pairwise(numbers))
    return not (len(steps) == 1 and (1 in steps or (len(numbers) > 2 and 0 not in steps)))
