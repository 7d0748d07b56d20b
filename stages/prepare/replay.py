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
from partita.stages.prepare.entries import clean_entries, clean_numbers, plain_numbers
from partita.stages.prepare.frames import as_table, coded_frame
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
    table = as_table(table, DataSettings(nominal=tuple(c.name for c in columns if c.type == "nominal")))
    _check_present(table, columns)
    values, unseen = {}, {}
    for column in columns:
        name, rules = column.name, _with_declared(column, table.declared.get(column.name))
        if column.keeps_numbers:
            coded = _numbers(table.cells[name], rules, table.first_row)
        else:
            coded, unseen[name] = _codes(table.cells[name], rules)
        coded = coded % column.period if column.period else coded
        values[name] = coded if column.fill is None else np.where(np.isnan(coded), column.fill, coded)
    frame = coded_frame(values, np.arange(len(table.cells)), table.first_row)
    return Replayed(frame, {name: levels for name, levels in unseen.items() if levels})


def _check_present(table: Table, columns: Sequence[Column]) -> None:
    wanted = {column.name for column in columns}
    if absent := [column.name for column in columns if column.name not in table.cells]:
        others = {name.casefold(): name for name in table.cells if name not in wanted}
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


def _numbers(cells: pd.Series, column: Column, first_row: int) -> Floats:
    numbers = None if column.recode else plain_numbers(cells)
    if numbers is None:
        entries = clean_entries(cells, column)
        numbers, fault = entries.numbers[entries.of_row], faults.unreadable(column.name, entries, first_row)
    else:
        numbers = clean_numbers(numbers, column)
        fault = faults.infinity(column.name, numbers, first_row)
    if fault:
        # The fault's own remedy is about settings, which a finished model no longer takes.
        raise Refusal(f"{fault.problem} Correct the table, or leave that cell empty.")
    return numbers


def _codes(cells: pd.Series, column: Column) -> tuple[Floats, dict[str, int]]:
    entries = clean_entries(cells, column)
    codes, is_unseen = level_codes(entries, column)
    unseen: Counter[str] = Counter()
    for level, count in zip(entries.text.filter(is_unseen).to_pylist(), entries.counts[is_unseen], strict=True):
        unseen[level] += int(count)
    return codes, dict(sorted(unseen.items()))
