"""Frames of coded cases, and their sorting, which makes every later result independent of the order of the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.schemas.prepared import Column
from partita.stages.prepare.sources import as_frame

_FIRST_KEYS = 8


def coded_frame(block: Floats, names: Sequence[str] | pd.Index, rows: Ints | range) -> pd.DataFrame:
    """A block with a row for each variable as a frame on the index `row`. The frame takes the block over."""
    block += 0.0  # This turns -0.0 into 0.0, which it ties with.
    return pd.DataFrame(block.T, pd.Index(rows, dtype=np.int64, name="row"), pd.Index(names, dtype="str"), copy=False)


def coded_rows(columns: Sequence[Column], block: Floats, positions: Ints) -> pd.DataFrame:
    """The cases at `positions` of a block with a row for each column."""
    return coded_frame(block.take(positions, axis=1), [column.name for column in columns], positions + 1)


def as_coded(cases: Any) -> pd.DataFrame:
    """A frame or an array of numbers as coded cases. Those of `prepare` come back as they are."""
    frame = as_frame(cases)
    for place, dtype in enumerate(frame.dtypes.tolist()):
        if dtype.kind not in "biuf":
            raise Refusal(f"Column {frame.columns[place]!r} does not hold numbers. Pass the table through `prepare`.")
    if frame.empty:
        raise Refusal("The table has no rows or no columns.")
    index = frame.index if frame.index.name == "row" else pd.RangeIndex(1, len(frame) + 1, name="row")
    return pd.DataFrame(frame.to_numpy(np.float64, na_value=np.nan), index, frame.columns.astype("str"), copy=False)


def sorted_positions(keys: Floats) -> Ints:
    """The stable order of the columns of `keys`, by its first row, then its second, and so on. Blanks come last."""
    used = _FIRST_KEYS
    while True:
        # Arrow, unlike lexsort, looks at a later key only to break a tie. But each key costs time to hand over.
        batch = pa.record_batch({str(place): key for place, key in enumerate(keys[:used])})
        order = pc.sort_indices(batch, [(name, "ascending") for name in batch.column_names]).to_numpy().astype(np.int64)
        if used >= len(keys) or _is_settled(keys, order, used):
            return order
        used *= _FIRST_KEYS


def _is_settled(keys: Floats, order: Ints, used: int) -> bool:
    """Whether all neighbours that tie on the first `used` keys are equal throughout."""
    first, second = order[:-1], order[1:]
    for key in keys[:used]:
        tied = (key[first] == key[second]) | (np.isnan(key[first]) & np.isnan(key[second]))
        first, second = first[tied], second[tied]
    return np.array_equal(keys[used:, first], keys[used:, second], equal_nan=True)
