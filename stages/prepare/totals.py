"""Notices totals: a last row, which would be a cluster of its own, or a column, which would count twice."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats
from partita.schemas.errors import Refusal
from partita.stages.prepare.variables import Variable

_FOOT = 4  # Notes may follow the totals.
_LABEL = re.compile(
    r"((grand|column|overall) )?(totals?|sum|mean|average|summe|gesamt|totale|totaal)\W*"
    r"|totals? (of|for|\().*",
    re.IGNORECASE,
)
_COLUMN_LABEL = re.compile(r"total|totaal|gesamt|(?<![a-z])sum(me)?(?![a-z])", re.IGNORECASE)


def refuse_labelled_totals(cells: pd.DataFrame) -> None:
    """Refuse a last row that starts with a word such as Total, which no other row has there."""
    foot = cells.iloc[-_FOOT:, :10]
    for position, row in zip(foot.index, foot.to_numpy(dtype=object), strict=True):
        words = [(place, cell) for place, cell in enumerate(row) if isinstance(cell, str) and cell.strip()]
        if words and _LABEL.fullmatch(words[0][1].strip()):
            place, label = words[0]
            if cells.iloc[:, place].isin([label]).sum() == 1:
                raise _refusal(position, len(cells), f"is labelled {label.strip()!r}")


def refuse_sums(columns: Sequence[Floats]) -> None:
    """Refuse a last row that holds the sums of at least half of the numeric columns."""
    if len(columns) < 2:
        return
    rows = len(columns[0])
    foot = np.array([column[-_FOOT:] for column in columns])
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.array([np.nansum(column) for column in columns])
        is_sum = np.isclose(2 * foot, sums[:, None], rtol=1e-3, atol=0) & (foot != 0)
    for offset, flags in enumerate(is_sum.T):
        # In a sparse or a very short column, one value equals the sum of the others by chance.
        telling = [column for column in compress(columns, flags) if (np.abs(column) > 0).sum() > 4]
        if len(telling) >= max(2, len(columns) / 2):
            raise _refusal(rows - foot.shape[1] + offset, rows, "holds the sums of the other rows")


def total_column(variables: Sequence[Variable]) -> Variable | None:
    """The column that is called a total, and is the sum of three or more others, which are all the rest."""
    summed = [each for each in variables if each.column.type != "nominal"]
    called_total = [each for each in summed if _COLUMN_LABEL.search(each.column.name)]
    if len(summed) <= 3 or not called_total:
        return None
    whole = sum(np.nan_to_num(each.numbers) for each in summed)
    for each in called_total:
        own = np.nan_to_num(each.numbers)
        if np.allclose(own, whole - own, rtol=1e-3, atol=0):
            return each
    return None


def _refusal(position: int, rows: int, sign: str) -> Refusal:
    return Refusal(
        f"Row {position + 1}, at the foot of the table, {sign}: it looks like totals, not a case. Delete it "
        f"or, for a text file or a sheet, add footer_rows = {rows - position} under [data]. "
        "footer_rows = 0 keeps it."
    )
