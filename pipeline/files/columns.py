"""One pandas column as values that netCDF takes, and back without loss.

Numbers stay numbers, with NaN for a blank. Everything else is shown as the text of its CSV file. Where
that loses something (categories, dates, mixed objects), an exact copy in Arrow's stream format goes with it.
"""

import datetime
from ast import literal_eval
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from partita.pipeline.files.cells import TEXT, column_text, is_number, is_text, text_bytes

_TEXT_DTYPES = {
    "str": pd.StringDtype("pyarrow", np.nan),
    "str[python]": pd.StringDtype("python", np.nan),
    "string": pd.StringDtype("pyarrow"),
    "string[python]": pd.StringDtype("python"),
    "utf8[pyarrow]": pd.ArrowDtype(pa.string()),
    "large_utf8[pyarrow]": pd.ArrowDtype(TEXT),
}

# How a cell of an object column is made from its text, by the name of its type. Any other stays text.
_PARSERS: dict[str, Callable[[Any], object]] = {
    "NoneType": lambda _: None,
    "NAType": lambda _: pd.NA,
    "NaTType": lambda _: pd.NaT,
    "bool": lambda text: text == "true",
    "int": int,
    "float": lambda text: float(text or "nan"),
    "complex": lambda text: complex(text or "nan"),
    "Decimal": lambda text: Decimal(text or "nan"),
    "bytes": literal_eval,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda text: pd.Timedelta(text).to_pytimedelta(),
    "Timestamp": pd.Timestamp,
    "Timedelta": pd.Timedelta,
}


@dataclass(frozen=True)
class Encoded:
    """A column's `values` (numbers, or Arrow text without nulls), and what it takes to restore it."""

    values: NDArray[Any] | pa.Array
    record: dict[str, Any]
    exact: NDArray[np.uint8] | None = None


def encode(column: pd.Series) -> Encoded:
    """The column in the form in which it is stored."""
    dtype = column.dtype
    if is_number(dtype) and (numbers := _numbers(column)) is not None:
        return Encoded(numbers, {"dtype": str(dtype)})
    text = column_text(column)
    has_nul = not text_bytes(text)[0].all()  # It would end a netCDF string.
    if not has_nul and (is_text(dtype) or _holds_only_text(column)):
        blank = _unused(text)
        name = next((name for name, known in _TEXT_DTYPES.items() if known == dtype), "object")
        return Encoded(pc.fill_null(text, blank), {"dtype": name, "blank": blank})
    shown = pc.fill_null(pc.replace_substring(text, "\0", "\ufffd") if has_nul else text, "")
    form, table = _exact_table(column, text)
    return Encoded(shown, {"exact": form}, _to_stream(table))


def decode(stored: Encoded) -> pd.Series:
    """The column that `encode` was given, on a fresh index."""
    record, values = stored.record, stored.values
    if stored.exact is not None:
        return _from_exact_table(record, pa.ipc.open_stream(pa.py_buffer(stored.exact)).read_all())
    if "blank" not in record:
        return pd.Series(values).astype(record["dtype"])
    text = pc.if_else(pc.equal(values, record["blank"]), None, values)
    if record["dtype"] == "object":
        return pd.Series(text.to_numpy(zero_copy_only=False), dtype=object)
    return pd.Series(_TEXT_DTYPES[record["dtype"]].__from_arrow__(text))


def _numbers(column: pd.Series) -> NDArray[Any] | None:
    """A column as a NumPy array, or None for integers that have blanks and are too large to be floats."""
    native = getattr(column.dtype, "numpy_dtype", column.dtype)
    if native.kind == "f":
        return column.to_numpy(np.promote_types(native, np.float32), na_value=np.nan)
    if not column.hasnans:
        return column.to_numpy(native)
    floats = column.to_numpy(np.float64, na_value=np.nan)
    return None if (np.abs(floats) >= 2**53).any() else floats


def _holds_only_text(column: pd.Series) -> bool:
    return column.dtype == object and set(map(type, column)) <= {str, type(None)}


def _unused(text: pa.Array) -> str:
    """What stands for a blank: empty text, unless the column has that too."""
    blank = ""
    while pc.equal(text, blank).true_count:
        blank = f"<{blank or 'NA'}>"
    return blank


def _exact_table(column: pd.Series, text: pa.Array) -> tuple[str, pa.Table]:
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return "arrow", pa.table({"values": pa.array(column)})
    if isinstance(dtype, pd.CategoricalDtype):
        # Arrow's dictionaries take no mixed objects, so the categories are a column in their own right.
        levels = pd.Series(dtype.categories)
        form, table = _exact_table(levels, column_text(levels))
        codes = column.cat.codes.to_numpy()
        parts = {"codes": pa.LargeListArray.from_arrays([0, len(codes)], codes), "ordered": [dtype.ordered]}
        return "category", pa.table({**parts, "form": [form], "levels": [_to_stream(table).tobytes()]})
    if dtype.kind == "c" or dtype == np.dtype(object) or isinstance(dtype, pd.SparseDtype):
        types = [type(cell.item() if isinstance(cell, np.number) else cell).__name__ for cell in column]
        table = pa.table({"type": pa.array(types, pa.string()), "text": text})
        return "objects", table.replace_schema_metadata({"dtype": str(dtype)})
    return "pandas", pa.Table.from_pandas(column.to_frame("values"), preserve_index=False)


def _from_exact_table(record: dict[str, Any], table: pa.Table) -> pd.Series:
    match record["exact"]:
        case "arrow":
            return pd.Series(pd.arrays.ArrowExtensionArray(table["values"]))
        case "category":
            form, levels, codes, ordered = (table[name][0] for name in ("form", "levels", "codes", "ordered"))
            inner = pa.ipc.open_stream(levels.as_buffer()).read_all()
            categories = pd.Index(_from_exact_table({"exact": form.as_py()}, inner)).rename(None)
            return pd.Series(pd.Categorical.from_codes(codes.values.to_numpy(), categories, ordered.as_py()))
        case "objects":
            cells = zip(table["type"].to_pylist(), table["text"].to_pylist(), strict=True)
            objects = [_PARSERS[kind](text) if kind in _PARSERS else text for kind, text in cells]
            return pd.Series(objects, dtype=object).astype(table.schema.metadata[b"dtype"].decode())
        case _:
            return table.to_pandas()["values"]


def _to_stream(table: pa.Table) -> NDArray[np.uint8]:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as stream:
        stream.write_table(table)
    return np.frombuffer(sink.getvalue(), np.uint8)
