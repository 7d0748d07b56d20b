"""Turns a DataFrame into a `Table`, and holds the rules for column names that all sources share."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.decimal_marks import settle_marks, text_columns
from partita.stages.prepare.sources import as_frame, check_width

UNNAMED = "unnamed_"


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


def as_table(source: Table | Any, data: DataSettings) -> Table:
    """A frame or an array as a table; a table as it is. The source is not changed."""
    if isinstance(source, Table):
        return source
    frame = as_frame(source)
    if _index_is_data(frame, data):
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.set_axis(column_names(frame.columns), axis="columns").reset_index(drop=True)
    return settle_marks(Table(cells), text_columns(cells), data)[0]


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
