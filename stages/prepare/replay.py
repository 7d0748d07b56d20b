"""Cleans a new table the way that an earlier one was cleaned."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal, listed
from partita.schemas.prepared import Column, Replayed, ReplayedCases
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Declared, Table
from partita.stages.prepare import faults
from partita.stages.prepare.bare_numbers import bare_numbers, header_of
from partita.stages.prepare.coded import coded_frame
from partita.stages.prepare.entries import clean_entries, clean_numbers
from partita.stages.prepare.frames import as_table
from partita.stages.prepare.levels import level_codes
from partita.stages.prepare.missing_codes import no_answers


@checked
def replay(table: Table | pd.DataFrame, columns: Sequence[Column]) -> ReplayedCases:
    """Clean and code every row of a table by the rules that `prepare` recorded.

    Parameters
    ----------
    table
        New rows, or one chunk of them. Columns match by name, in any order, and others are ignored.
    columns
        The columns wanted, from `Prepared.columns`. The table must have them all.

    Returns
    -------
    Replayed
        The values in the coding of `Prepared.cases`, and the levels that the first table did not have.

    Examples
    --------
    >>> branch = Column(name="branch", type="nominal", levels=("Riverside", "Station"))
    >>> replayed = replay(pd.DataFrame({"branch": ["station ", "Airport"]}), [branch])
    >>> replayed.values["branch"].tolist(), replayed.unseen
    ([1.0, -1.0], {'branch': {'Airport': 1}})
    """
    nominal = tuple(column.name for column in columns if column.type == "nominal")
    return Replayer(columns)(as_table(table, DataSettings(nominal=nominal)))


class Replayer:
    """Does `replay` for table after table, having sorted out the columns once.

    A row with fewer than `least_values` comes back all blank.
    """

    def __init__(self, columns: Sequence[Column], least_values: int = 0) -> None:
        self._least_values = least_values
        self._columns, self._names = columns, pd.Index([column.name for column in columns], dtype="str")
        self._numeric = [column.name for column in columns if column.keeps_numbers and not column.recode]
        self._fills = np.array([column.fill for column in columns], dtype=np.float64)[:, None]

    def __call__(self, table: Table) -> Replayed:
        cells, header = table.cells, header_of(table.cells)
        _check_present(header, self._columns)
        bare = dict(zip(*bare_numbers(cells if header == self._numeric else cells[self._numeric]), strict=True))
        block, unseen = np.empty((len(self._columns), len(cells))), {}
        for values, column in zip(block, self._columns, strict=True):
            name, rules = column.name, _with_declared(column, table.declared.get(column.name))
            if name in bare:
                values[:] = clean_numbers(bare[name], rules)
            elif column.keeps_numbers:
                entries = clean_entries(cells[name], rules)
                _refuse(faults.unreadable(name, entries, table.first_row))
                values[:] = entries.numbers[entries.of_row]
            else:
                values[:], unseen[name] = _codes(cells[name], rules)
            if column.period:
                np.mod(values, column.period, out=values, where=np.isfinite(values))
        for place in np.flatnonzero(np.isinf(block).any(axis=1)):
            _refuse(faults.infinity(self._names[place], block[place], table.first_row))
        too_blank = (~np.isnan(block)).sum(axis=0) < self._least_values if self._least_values else None
        if not np.isnan(self._fills).all():
            np.copyto(block, self._fills, where=np.isnan(block))
        if too_blank is not None:
            block[:, too_blank] = np.nan
        frame = coded_frame(block, self._names, range(table.first_row, table.first_row + len(cells)))
        return Replayed(frame, {name: levels for name, levels in unseen.items() if levels})


def _check_present(header: Sequence[str], columns: Sequence[Column]) -> None:
    present = set(header)
    if absent := [column.name for column in columns if column.name not in present]:
        others = {name.casefold(): name for name in sorted(present.difference(column.name for column in columns))}
        nearest = get_close_matches(absent[0].casefold(), others, n=1)
        remedy = f"If {others[nearest[0]]!r} is meant, rename it." if nearest else "Add what is missing."
        raise Refusal(f"The table lacks {listed(map(repr, absent))}, which the model needs. {remedy}")


def _with_declared(column: Column, declared: Declared | None) -> Column:
    """The new file's own labels and missing codes count as well."""
    if declared is None:
        return column
    unanswered = () if column.literal else no_answers(declared, but=column.levels)
    return column.model_copy(
        update={
            "missing": (*column.missing, *declared.missing, *unanswered),
            "missing_ranges": column.missing_ranges + declared.missing_ranges,
            "labels": {} if column.keeps_numbers else column.labels | declared.labels,
        }
    )


def _refuse(fault: faults.Fault | None) -> None:
    if fault:
        # The fault's own remedy is about settings, which a finished model no longer takes.
        raise Refusal(f"{fault.problem} Correct the table, or leave that cell empty.")


def _codes(cells: pd.Series, column: Column) -> tuple[Floats, dict[str, int]]:
    entries = clean_entries(cells, column)
    codes, is_unseen = level_codes(entries, column)
    unseen: Counter[str] = Counter()
    for level, count in zip(entries.text.filter(is_unseen).to_pylist(), entries.counts[is_unseen], strict=True):
        unseen[level] += int(count)
    return codes, dict(sorted(unseen.items()))
