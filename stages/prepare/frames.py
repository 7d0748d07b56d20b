"""Turns a DataFrame into a `Table`, and holds the rules for column names that all sources share."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.schemas.limits import MAX_COLUMNS
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.decimal_marks import settle_marks

UNNAMED = "unnamed_"
COMMA_NOTE = "Numbers were read with a decimal comma."


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Refusal(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Use fewer.")


def column_names(header: Iterable[object], place: str = "The table") -> list[str]:
    """Trimmed, unique text. A column with no name is called after its position."""
    positions: dict[str, int] = {}
    for position, label in enumerate(header, 1):
        parts = label if isinstance(label, tuple) else (label,)
        words = (str(part).strip() for part in parts if part is not None)
        name = "_".join(filter(None, words)) or f"{UNNAMED}{position}"
        if name in positions:
            raise Refusal(f"{place} names two columns {name!r}: numbers {positions[name]} and {position}. Rename one.")
        positions[name] = position
    check_width(len(positions))
    return list(positions)


def numbered_names(count: int) -> list[str]:
    """The names of columns that came with no header."""
    return [f"x{number}" for number in range(1, count + 1)]


def as_table(source: Table | pd.DataFrame, data: DataSettings) -> Table:
    """A frame as a table; a table as it is. The frame is not changed."""
    if isinstance(source, Table):
        return source
    if _index_is_data(source, data):
        source = source.reset_index(allow_duplicates=True)
    cells = source.set_axis(column_names(source.columns), axis="columns").reset_index(drop=True)
    cells, mark = settle_marks(cells, data)
    return Table(cells, notes=(COMMA_NOTE,) if mark == "," else ())


def _index_is_data(frame: pd.DataFrame, data: DataSettings) -> bool:
    if data.kind != "dissimilarity":
        return data.id is not None and data.id in frame.index.names and data.id not in frame.columns
    has_names = frame.index.nlevels == 1 and not isinstance(frame.index, pd.RangeIndex)
    return has_names and len(frame) == frame.shape[1]


def coded_frame(values: Mapping[str, Floats], positions: Ints, first_row: int = 1) -> pd.DataFrame:
    """The rows at `positions`, as one block of floats on the index `row`."""
    block = np.empty((len(values), len(positions)))
    for out, column in zip(block, values.values(), strict=True):
        np.add(column[positions], 0.0, out=out)  # Adding zero turns -0.0 into 0.0, which it ties with.
    index = pd.Index(positions + first_row, dtype=np.int64, name="row")
    return pd.DataFrame(block.T, index=index, columns=pd.Index(list(values), dtype="str"), copy=False)
