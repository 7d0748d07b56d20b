"""Tables as CSV, safe to open in a spreadsheet.

Lines are put together with Arrow's compute functions. pandas' writer is ten times slower, and Arrow's
own either quotes all text or refuses text that needs quotes.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from partita.pipeline.files.cells import TEXT, column_text, is_number, is_text, number_text, text_bytes

CELLS_PER_BATCH = 2**19
LEAST_ROWS = 256
"""A call to Arrow costs as much as a few hundred cells, so a wide table is cut across as well as down."""

_STARTS_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))
_HARMLESS = r"^(-[\d.]*|[+-](\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)? ?%?)$"
_EMPTY, _COMMA, _NEWLINE, _QUOTE, _APOSTROPHE = pa.array(["", ",", "\n", '"', "'"], TEXT)

# The finished text of one or more neighbouring columns, for a range of rows.
_Fields = Callable[[slice], pa.Array]


def write_csv(frame: pd.DataFrame, file: IO[bytes], *, escape: bool, header: bool = True) -> None:
    """Writes UTF-8 with commas, full precision, true/false, and empty cells for undefined values.

    With `escape`, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    for chunk in csv_chunks(frame, escape=escape, header=header):
        file.write(chunk)


def csv_chunks(frame: pd.DataFrame, *, escape: bool, header: bool = True) -> Iterator[bytes]:
    """The bytes that `write_csv` writes, some megabytes at a time."""
    if not frame.shape[1]:
        return
    if header:
        yield _lines([_join_rows(_protected(_names(frame.columns), escape), frame.shape[1])])
    step = max(LEAST_ROWS, CELLS_PER_BATCH // frame.shape[1])
    parts = list(_fields(frame, escape, max(1, CELLS_PER_BATCH // step)))
    for start in range(0, len(frame), step):
        yield _lines([part(slice(start, start + step)) for part in parts])


def count_formulas(*frames: pd.DataFrame) -> int:
    """How many cells, the headers' among them, `write_csv` would escape."""
    count, cells = 0, 0
    texts = [pa.chunked_array([_names(name for frame in frames for name in frame.columns.tolist())])]
    for frame in frames:
        dtypes = frame.dtypes.tolist()
        is_worded = {dtype: not is_number(dtype) and dtype.kind != "M" for dtype in set(dtypes)}
        places = [place for place, dtype in enumerate(dtypes) if is_worded[dtype]]
        for column in _columns(frame, places):
            texts.append(_text(column))
            if (cells := cells + len(frame)) >= CELLS_PER_BATCH:
                count, cells, texts = count + _formulas(_end_to_end(texts)).sum(), 0, []
    return int(count + _formulas(_end_to_end(texts)).sum())


def unescaped(text: pa.Array) -> pa.Array:
    """Text without the apostrophes that `write_csv` puts before formulas."""
    marked = pc.fill_null(pc.starts_with(text, "'"), False)
    if not marked.true_count:
        return text
    rest = pc.utf8_slice_codeunits(text, 1)
    return pc.if_else(pc.and_(marked, _formulas(rest)), rest, text)


def _columns(frame: pd.DataFrame, places: list[int]) -> Iterator[pd.Series]:
    """Taking a frame of some columns costs as much as taking a dozen one by one."""
    if len(places) > 12:
        return (column for _, column in frame.iloc[:, places].items())
    return (frame.iloc[:, place] for place in places)


def _names(names: Iterable[object]) -> pa.Array:
    return column_text(pd.Series([str(name) for name in names], dtype=object))


def _blocks(frame: pd.DataFrame, most: int) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Up to `most` neighbours of one dtype at a time, so that a wide table costs few calls per column."""
    start = 0
    for dtype, run in groupby(frame.dtypes):
        stop = start + len(list(run))
        for first in range(start, stop, most):
            yield dtype, frame.iloc[:, first : min(first + most, stop)]
        start = stop


def _fields(frame: pd.DataFrame, escape: bool, most: int) -> Iterator[_Fields]:
    for dtype, block in _blocks(frame, most):
        if not is_number(dtype):
            yield _text_fields([_text(column) for _, column in block.items()], escape)
        elif isinstance(dtype, np.dtype):
            yield _matrix_fields(block)
        else:
            yield from (_number_fields(column) for _, column in block.items())


def _matrix_fields(block: pd.DataFrame) -> _Fields:
    return lambda rows: _join_rows(number_text(block.iloc[rows].to_numpy().ravel()), block.shape[1])


def _number_fields(column: pd.Series) -> _Fields:
    return lambda rows: number_text(column.iloc[rows])


def _text(column: pd.Series) -> pa.ChunkedArray:
    """A whole column, as pandas picks the format of dates from all that it is shown. Arrow text is not copied."""
    if is_text(column.dtype) and column.dtype.storage == "pyarrow":
        return column.array.__arrow_array__()
    return pa.chunked_array([column_text(column)])


def _end_to_end(columns: Iterable[pa.ChunkedArray]) -> pa.Array:
    return pa.concat_arrays([chunk for column in columns for chunk in column.chunks] or [pa.nulls(0)]).cast(TEXT)


def _text_fields(columns: list[pa.ChunkedArray], escape: bool) -> _Fields:
    def fields(rows: slice) -> pa.Array:
        cells = _protected(_end_to_end(column[rows] for column in columns), escape)
        height = len(cells) // len(columns)
        return _join_columns([cells.slice(start, height) for start in range(0, len(cells), height)])

    return fields


def _formulas(text: pa.Array) -> NDArray[np.bool_]:
    data, bounds = text_bytes(text)
    found = np.diff(bounds) > 0
    starts = bounds[:-1][found]
    suspect = _STARTS_FORMULA[data[starts]]
    if suspect.any():
        # The pattern need not look at a minus sign that only digits and points follow.
        is_other = (data - ord("0") > 9) & (data != ord("."))
        is_other[starts] = data[starts] != ord("-")
        suspect &= np.logical_or.reduceat(is_other, starts)
    found[found] = suspect
    if found.any():
        harmless = pc.fill_null(pc.match_substring_regex(text.filter(found), _HARMLESS), True)
        found[found] = ~harmless.to_numpy(zero_copy_only=False)
    return found


def _protected(text: pa.Array, escape: bool) -> pa.Array:
    """Text with apostrophes and quotes where they are needed."""
    if escape and (formulas := _formulas(text)).any():
        text = pc.if_else(formulas, _glue(_APOSTROPHE, text), text)
    data = text_bytes(text)[0].tobytes()
    if any(special in data for special in b',"\n\r'):
        quoted = _glue(_QUOTE, pc.replace_substring(text, '"', '""'), _QUOTE)
        text = pc.if_else(pc.match_substring_regex(text, '[,"\n\r]'), quoted, text)
    return text


def _join_rows(cells: pa.Array, width: int) -> pa.Array:
    if width == 1:
        return cells
    rows = pa.LargeListArray.from_arrays(np.arange(0, len(cells) + 1, width), pc.fill_null(cells, _EMPTY))
    return pc.binary_join(rows, _COMMA)


def _join_columns(columns: list[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*columns, _COMMA, null_handling="replace")


def _lines(fields: list[pa.Array]) -> bytes:
    lines = _join_columns(fields)
    if len(fields) == 1:  # Readers skip an empty line, which would lose a row of a one-column table.
        lines = pc.if_else(pc.equal(lines, _EMPTY), _glue(_QUOTE, _QUOTE), lines)
    return text_bytes(_glue(lines, _NEWLINE))[0].tobytes()


def _glue(*pieces: Any) -> Any:
    return pc.binary_join_element_wise(*pieces, _EMPTY)
