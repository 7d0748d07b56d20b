"""Reads all the columns that hold nothing but numbers into one block, with little work for each column."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from partita.schemas.arrays import Bools, Floats
from partita.stages.prepare.entries import arrow_text
from partita.stages.prepare.spelling import PADDED, Text, chunks_of, matching, parse_plain

_BATCH_CELLS = 2**15
_FEWEST_BATCHES = 20
"""One column of words makes its whole batch start again, so a narrow table goes column by column."""


def header_of(cells: pd.DataFrame) -> list[Any]:
    """The columns' names. `Index.tolist` would fetch them from Arrow one by one."""
    return list(cells.columns.to_numpy(dtype=object))


def _of_kinds(cells: pd.DataFrame, kinds: str) -> Bools:
    return np.array([dtype.kind in kinds for dtype in cells.dtypes.to_numpy()], dtype=bool)


def text_columns(cells: pd.DataFrame) -> dict[str, Text]:
    """The columns of a frame that hold nothing but text."""
    if not (may_be_text := _of_kinds(cells, "OU")).any():
        return {}
    columns = (cells if may_be_text.all() else cells.iloc[:, may_be_text]).items()
    return {name: text for name, column in columns if (text := arrow_text(column)) is not None}


def bare_numbers(cells: pd.DataFrame) -> tuple[list[str], Floats]:
    """The names of the columns that hold only bare numbers and blanks, and their numbers, with a row for each.

    Codes with leading zeros are not bare numbers. The block may be a view of the frame.
    """
    is_typed = _of_kinds(cells, "iuf")
    typed = cells if is_typed.all() else cells.iloc[:, is_typed]
    block = typed.to_numpy(dtype=np.float64, na_value=np.nan).T
    parsed = {} if is_typed.all() else dict(_in_batches(text_columns(cells), len(cells)))
    return [*header_of(typed), *parsed], np.vstack([block, *parsed.values()]) if parsed else block


def _in_batches(texts: Mapping[str, Text], rows: int) -> Iterator[tuple[str, Floats]]:
    names = list(texts)
    size = max(min(_BATCH_CELLS // max(rows, 1), len(names) // _FEWEST_BATCHES), 1)
    for start in range(0, len(names), size):
        yield from _parsed({name: texts[name] for name in names[start : start + size]})


def _parsed(texts: Mapping[str, Text]) -> Iterator[tuple[str, Floats]]:
    chunks = [chunk for text in texts.values() for chunk in chunks_of(text)]
    text = pa.concat_arrays(chunks) if len(texts) > 1 else pa.chunked_array(chunks)
    if (numbers := parse_plain(text)) is not None:
        block = numbers.reshape(len(texts), -1)
        is_code = np.count_nonzero(block > np.floor(block), axis=1) == 0
        if is_code.any():
            is_code &= matching(text, PADDED).reshape(block.shape).any(axis=1)
        yield from ((name, row) for name, row, skip in zip(texts, block, is_code, strict=True) if not skip)
    elif len(texts) > 1:
        for name, text in texts.items():
            yield from _parsed({name: text})
