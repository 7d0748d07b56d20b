"""Tables as CSV, safe to open in a spreadsheet.

Lines are put together with Arrow's compute functions. pandas' writer is ten times slower, and Arrow's
own either quotes all text or refuses text that needs quotes.
"""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from partita.pipeline.files.cells import TEXT, column_text, is_number, number_text, text_bytes

CELLS_PER_BATCH = 2**19

_STARTS_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))
_HARMLESS = r"^(-|[+-](\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)? ?%?)$"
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
        yield _lines([_join_rows(_protected(_names(frame), escape), frame.shape[1])])
    parts = list(_fields(frame, escape))
    step = max(1, CELLS_PER_BATCH // frame.shape[1])
    for start in range(0, len(frame), step):
        yield _lines([part(slice(start, start + step)) for part in parts])


def count_formulas(frame: pd.DataFrame) -> int:
    """How many cells, the header's among them, `write_csv` would escape."""
    places = [i for i, dtype in enumerate(frame.dtypes) if not is_number(dtype) and dtype.kind != "M"]
    in_cells = sum(_formulas(column_text(frame.iloc[:, i])).sum() for i in places)
    return int(in_cells + _formulas(_names(frame)).sum())


def unescaped(text: pa.Array) -> pa.Array:
    """Text without the apostrophes that `write_csv` puts before formulas."""
    marked = pc.fill_null(pc.starts_with(text, "'"), False)
    if not marked.true_count:
        return text
    rest = pc.utf8_slice_codeunits(text, 1)
    return pc.if_else(pc.and_(marked, _formulas(rest)), rest, text)


def _names(frame: pd.DataFrame) -> pa.Array:
    return column_text(pd.Series([str(name) for name in frame.columns], dtype=object))


def _fields(frame: pd.DataFrame, escape: bool) -> Iterator[_Fields]:
    """Neighbours of one NumPy dtype go together, so that a wide matrix costs no call per column."""
    start = 0
    for dtype, run in groupby(frame.dtypes):
        stop = start + len(list(run))
        if isinstance(dtype, np.dtype) and is_number(dtype):
            yield _matrix_fields(frame.iloc[:, start:stop])
        else:
            yield from (_column_fields(frame.iloc[:, i], escape) for i in range(start, stop))
        start = stop


def _matrix_fields(block: pd.DataFrame) -> _Fields:
    return lambda rows: _join_rows(number_text(block.iloc[rows].to_numpy().ravel()), block.shape[1])


def _column_fields(column: pd.Series, escape: bool) -> _Fields:
    if is_number(column.dtype):
        return lambda rows: number_text(column.iloc[rows])
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.CategoricalDtype):
        text = column_text(column)  # At once, as pandas picks the format of dates from all that it is shown.
        return lambda rows: _protected(text[rows], escape)
    return lambda rows: _protected(column_text(column.iloc[rows]), escape)


def _formulas(text: pa.Array) -> NDArray[np.bool_]:
    data, bounds = text_bytes(text)
    found = np.diff(bounds) > 0
    found[found] = _STARTS_FORMULA[data[bounds[:-1][found]]]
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


def _lines(fields: list[pa.Array]) -> bytes:
    lines = pc.binary_join_element_wise(*fields, _COMMA, null_handling="replace")
    if len(fields) == 1:  # Readers skip an empty line, which would lose a row of a one-column table.
        lines = pc.if_else(pc.equal(lines, _EMPTY), _glue(_QUOTE, _QUOTE), lines)
    return text_bytes(_glue(lines, _NEWLINE))[0].tobytes()


def _glue(*pieces: Any) -> Any:
    return pc.binary_join_element_wise(*pieces, _EMPTY)
