"""The user's table with a run's columns behind it."""

from collections.abc import Collection

import pandas as pd

from partita.schemas.table import Table
from partita.stages.prepare.bare_numbers import header_of


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, with `_input` added until it is not among `taken`."""
    while name in taken:
        name += "_input"
    return name


def annotated(table: Table, added: pd.DataFrame) -> pd.DataFrame:
    """The table as typed, then `added`, which has a line for each of its rows.

    A column of the user's with the name of an added one gives way: `cluster` becomes `cluster_input`.
    """
    cells = table.cells
    own, new = set(header_of(cells)), header_of(added)
    if renamed := {name: free_name(name, own.union(new)) for name in new if name in own}:
        cells = cells.rename(columns=renamed)
    return pd.concat([cells, added.set_axis(cells.index)], axis=1)


def with_unused_as_typed(frame: pd.DataFrame, table: Table, used: Collection[str]) -> pd.DataFrame:
    """An `annotated` table with the decimal commas put back in the columns that are not `used`: "1,3" may be a list."""
    if not table.as_typed:
        return frame
    names = dict(zip(table.cells.columns, frame.columns, strict=False))
    frame = frame.copy(deep=False)
    for name in table.as_typed.keys() - used:
        frame[names[name]] = table.as_typed[name].array
    return frame
