"""Notices totals: a row, which would be a cluster of its own, or a column, which would count twice."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.stages.prepare.entries import Entries, arrow_text, entries_of
from partita.stages.prepare.spelling import matching
from partita.stages.prepare.variables import Variable

_FOOT = 4  # Notes may follow the totals.
_LABEL_COLUMNS, _SUMMED_COLUMNS = 10, 100
_TOTAL = (
    r"(?:sub-?)?totals?|sum|(?:zwischen)?summe|(?:ins)?gesamt(?:summe|ergebnis)?|total[eit]|totaal|suma|razem"
    r"|итого|合計|合计"
)
_MEAN = r"mean|average"
_LABEL = re.compile(
    rf"((grand|column|overall) )?({_TOTAL}|(?P<mean>{_MEAN}))( general| général)?\W*|totals? (of|for|\().*",
    re.IGNORECASE,
)
_HINT = rf"(?i){_TOTAL}|{_MEAN}|^\s*(?:all|overall)\b"
_COLUMN_LABEL = re.compile(r"total|totaal|gesamt|(?<![a-z])sum(me)?(?![a-z])", re.IGNORECASE)


def refuse_total_rows(cells: pd.DataFrame, variables: Collection[Variable], footer_rows: int | None) -> None:
    """Refuse a row of totals, wherever it stands. Once `footer_rows` is set, a label alone is not enough."""
    if footer_rows == 0:
        return
    summed = [each.numbers for each in variables if each.column.keeps_numbers][:_SUMMED_COLUMNS]
    block, rows = np.array(summed).reshape(-1, len(cells)), len(cells)
    examined = {each.column.name: each.entries for each in variables}
    for name in cells.columns[:_LABEL_COLUMNS]:
        is_numeric = name in examined and examined[name] is None
        if not is_numeric and len(hinted := _hinted_rows(cells[name], examined.get(name))):
            position = _labelled_row(cells[name], hinted, block) if footer_rows is None else None
            if (position := _first_subtotal(block, hinted) if position is None else position) is not None:
                raise _refusal(position, rows, f"is labelled {str(cells[name].iat[position]).strip()!r}", footer_rows)
    if (position := _row_of_sums(block)) is not None:
        raise _refusal(position, rows, "holds the sums of the other rows", footer_rows)


def _hinted_rows(cells: pd.Series, entries: Entries | None) -> Ints:
    """The rows whose cell mentions a total or a mean."""
    if cells.dtype.kind not in "OU":
        return np.empty(0, dtype=np.int64)
    if entries is None and (text := arrow_text(cells)) is not None:
        return np.flatnonzero(matching(text, _HINT))
    entries = entries or entries_of(cells)
    return np.flatnonzero(matching(entries.text, _HINT)[entries.of_row])


def _labelled_row(cells: pd.Series, hinted: Ints, block: Floats) -> int | None:
    """The row with a label such as Total that no other row has. A firm may be called so, and a rating Average."""
    for position, label in cells.iloc[hinted].map(str).drop_duplicates(keep=False).items():
        if not (found := _LABEL.fullmatch(label.strip())):
            continue
        if found["mean"]:
            is_likely = cells.dropna().is_unique
        else:
            is_likely = position == 0 or (block[:, position] == np.fmax.reduce(block, axis=1)).any()
        if is_likely or position >= len(cells) - _FOOT:
            return int(position)
    return None


def _first_subtotal(block: Floats, hinted: Ints) -> int | None:
    """The first hinted row, if it sums the rows above it, or those below it up to the next one."""
    first, second = (*hinted[:2].tolist(), block.shape[1])[:2]
    is_sum = _row_of_sums(block[:, : first + 1], 2) == first or _row_of_sums(block[:, first:second], 2) == 0
    return first if is_sum else None


@np.errstate(over="ignore", invalid="ignore")
def _row_of_sums(block: Floats, fewest_terms: int = 4) -> int | None:
    """The case that holds the sums of all others in at least half of the variables, and in at least two."""
    half = np.add.reduce(block, axis=1, where=~np.isnan(block), keepdims=True) / 2
    is_sum = (block > half - 1e-3 * np.abs(half)) & (block < half + 1e-3 * np.abs(half))
    # In a sparse or a very short column, one value equals the sum of the others by chance.
    telling = [place for place in np.flatnonzero(is_sum.any(axis=1)) if (np.abs(block[place]) > 0).sum() > fewest_terms]
    if not telling:
        return None
    votes = is_sum[telling].sum(axis=0)
    return int(votes.argmax()) if votes.max() >= max(2, len(block) / 2) else None


def total_column(variables: Sequence[Variable]) -> Variable | None:
    """The column that is called a total, and is the sum of three or more others, which are all the rest."""
    summed = [each for each in variables if each.column.type != "nominal"]
    called_total = [each for each in summed if _COLUMN_LABEL.search(each.column.name)]
    if len(summed) <= 3 or not called_total:
        return None
    whole = np.nansum([each.numbers for each in summed], axis=0)
    for each in called_total:
        own = np.nan_to_num(each.numbers)
        if np.allclose(own, whole - own, rtol=1e-3, atol=0):
            return each
    return None


def _refusal(position: int, rows: int, sign: str, footer_rows: int | None) -> Refusal:
    place, skip = "", ""
    if position >= rows - _FOOT and position > 0:
        place = ", at the foot of the table,"
        skip = f" or, for a text file or a sheet, add footer_rows = {rows - position + (footer_rows or 0)} under [data]"
    return Refusal(
        f"Row {position + 1}{place} {sign}: it looks like totals, not a case. Delete it{skip}. "
        "If it is a case, say so with footer_rows = 0."
    )
