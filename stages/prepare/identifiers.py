"""Checks a column of names: a table's ids, or the objects of a matrix."""

import pandas as pd

from partita.schemas.errors import Refusal
from partita.stages.prepare.entries import trimmed_text
from partita.stages.prepare.faults import quoted


def checked_names(cells: pd.Series, what: str) -> pd.Series:
    """The names as trimmed text. Each row must have one of its own."""
    names = pd.Series(pd.array(trimmed_text(cells), dtype="str"))
    if names.hasnans:
        raise Refusal(f"Row {names.isna().argmax() + 1} of {what} is blank. Every row needs a name of its own.")
    repeats = names.duplicated()
    if repeats.any():
        second = int(repeats.argmax())
        first = int((names == names[second]).argmax())
        raise Refusal(
            f"Rows {first + 1} and {second + 1} of {what} both hold {quoted(names[second])}. It must be "
            "unique: give every row a name of its own."
        )
    return names
