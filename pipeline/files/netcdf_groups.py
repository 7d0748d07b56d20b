"""Findings as groups of variables on named dimensions: the one layout of results.nc and the DataTree.

/
    The attribute `format`, and the text variables `summary`, `manifest` and `model` (JSON) and `rules`.
/NAME and /details/NAME
    A table. Each column is a variable, as `columns` encodes it, under a name that netCDF allows, with the
    original as its `long_name` if they differ. A table that is a matrix keeps its numbers in one 2-D
    variable, with the columns' names as a coordinate. So does a very wide table with its numbers or text.
/encoding
    What only reading back needs: `tables`, JSON with each column's name, variable and dtype in order, and
    the exact copies of the columns that are shown as text.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from partita.pipeline.files.cells import is_number, is_text
from partita.pipeline.files.columns import Encoded, decode, encode
from partita.pipeline.files.manifest import json_bytes, model_bytes
from partita.schemas.findings import Findings

# A table with more columns of one dtype than this is a matrix too: xarray opens each variable slowly.
MOST_SEPARATE_COLUMNS = 100


@dataclass(frozen=True)
class StoredArray:
    """An array of numbers, Arrow text without nulls, or one text, and where it goes."""

    group: str
    name: str
    dims: tuple[str, ...]
    values: Any
    attrs: dict[str, str] = field(default_factory=dict)
    stacked: int = 0
    """Arrow text is flat. If it is that of a matrix, this many columns lie end to end in it."""

    @property
    def shape(self) -> tuple[int, ...]:
        if self.stacked:
            return self.stacked, len(self.values) // self.stacked
        if isinstance(self.values, str):
            return ()
        return (len(self.values),) if isinstance(self.values, pa.Array) else np.shape(self.values)


@dataclass(frozen=True)
class _Shape:
    """A table's dimension, the columns that may label it, and its matrix's name and second dimension."""

    dim: str
    keys: tuple[str, ...] = ()
    matrix: str = "matrix"
    across: str = "column"


_OBJECT_KEYS = ("row", "variable", "name")
_SHAPES = {
    "solutions": _Shape("solution", ("solution",)),
    "labels": _Shape("object", _OBJECT_KEYS, matrix="cluster", across="solution"),
    "ordination": _Shape("object", _OBJECT_KEYS),
    "dissimilarity": _Shape("object", _OBJECT_KEYS, matrix="dissimilarity", across="other"),
    "clustered": _Shape("row"),
    "loadings": _Shape("variable", ("variable",)),
    "merges": _Shape("merge"),
    "biclusters": _Shape("bicluster", ("bicluster",)),
}


def variables(findings: Findings, manifest: dict[str, Any]) -> Iterator[StoredArray]:
    """Every variable of the layout, encoded one at a time."""
    for name, document in (("summary", findings.summary), ("manifest", manifest)):
        yield StoredArray("/", name, (), json_bytes(document, compact=True).decode())
    if findings.model is not None:
        yield StoredArray("/", "model", (), model_bytes(findings.model).decode())
    if findings.rules is not None:
        yield StoredArray("/", "rules", (), findings.rules.replace("\0", "\ufffd"))
    index: dict[str, Any] = {"tables": {}, "details": {}}
    if findings.rules and "\0" in findings.rules:
        index["rules"] = findings.rules
    groups = _Names({"summary", "manifest", "model", "rules", "details", "encoding"})
    for part, parent, tables in (("tables", "", findings.tables), ("details", "/details", findings.details)):
        for name, frame in tables.items():
            group = f"{parent}/{(_Names(set()) if parent else groups).claim(name)}"
            entry = index[part][name] = {"group": group, "rows": len(frame), "columns": []}
            shape = _SHAPES.get(name, _Shape(_legal(f"{name}_line")))
            yield from _table_variables(frame, shape, _matrix_places(frame, shape, findings), entry)
    yield StoredArray("/encoding", "tables", (), json_bytes(index, compact=True).decode())


def restore(read: Callable[[str, str], Any]) -> tuple[Findings, dict[str, Any]]:
    """The findings and the manifest, given the values of a variable by group and name, or None if absent."""
    index = json.loads(read("/encoding", "tables"))
    tables, details = ({n: _table(e, read) for n, e in index[part].items()} for part in ("tables", "details"))
    summary, manifest, model = (json.loads(read("/", n) or "null") for n in ("summary", "manifest", "model"))
    return Findings(tables, summary, details, model, index.get("rules", read("/", "rules"))), manifest


class _Names:
    """Hands out names that netCDF allows, each once."""

    def __init__(self, reserved: set[str]) -> None:
        self._taken = reserved

    def claim(self, wanted: object) -> str:
        name = base = _legal(str(wanted))
        number = 1
        while name in self._taken:
            number += 1
            name = f"{base}_{number}"
        self._taken.add(name)
        return name


def _legal(name: str) -> str:
    name = re.sub(r"[/\x00-\x1f\x7f\ud800-\udfff]", "_", unicodedata.normalize("NFC", name))[:56].strip()
    return name if name[:1].isalnum() else f"x{name}"


def _table_variables(
    frame: pd.DataFrame, shape: _Shape, packed: list[int], entry: dict[str, Any]
) -> Iterator[StoredArray]:
    """A table's columns as netCDF variables. Also fills in the table's `entry` of the index."""
    group, dims = entry["group"], (shape.dim,)
    labels = entry["names"] = [name if type(name) is int else str(name) for name in frame.columns.tolist()]
    names = _Names({shape.dim, shape.across, shape.matrix} if packed else {shape.dim})
    if shape.dim == "row":
        yield StoredArray(group, "row", dims, np.arange(1, len(frame) + 1))
    for place in sorted(set(range(len(labels))).difference(packed)):
        label, stored = str(labels[place]), encode(frame.iloc[:, place])
        is_key = place == 0 and (label in shape.keys or shape.across != "column")
        name = shape.dim if is_key else names.claim(label)
        attrs = {} if name == label else {"long_name": re.sub(r"[\x00\ud800-\udfff]", "\ufffd", label)}
        yield from _with_record(StoredArray(group, name, dims, stored.values, attrs), stored, [place], entry)
    if packed:
        yield from _matrix_variables(frame, shape, packed, entry)


def _matrix_variables(
    frame: pd.DataFrame, shape: _Shape, places: list[int], entry: dict[str, Any]
) -> Iterator[StoredArray]:
    group, block = entry["group"], frame.iloc[:, places]
    yield StoredArray(group, shape.across, (shape.across,), _across(block, frame, shape))
    if is_text(block.dtypes.iloc[0]):
        stored = encode(pd.concat([column for _, column in block.items()], ignore_index=True))
        variable = StoredArray(group, shape.matrix, (shape.across, shape.dim), stored.values, stacked=len(places))
        yield from _with_record(variable, stored, places, entry)
    else:
        dtypes = {str(dtype): some for dtype, some in _places_by_dtype(block).items()}
        entry["matrix"] = {"variable": shape.matrix, "places": places, "dtypes": dtypes}
        yield StoredArray(group, shape.matrix, (shape.dim, shape.across), _matrix_values(block))


def _with_record(
    variable: StoredArray, stored: Encoded, places: list[int], entry: dict[str, Any]
) -> Iterator[StoredArray]:
    """A variable and its exact copy, if it needs one. Adds their record to the table's `entry`."""
    record = {"places": places, "variable": variable.name, **stored.record}
    entry["columns"].append(record)
    yield variable
    if stored.exact is not None:
        copy = record["copy"] = f"{variable.group[1:].replace('/', '.')}.{places[0]}"
        yield StoredArray("/encoding", copy, (f"{copy}.byte",), stored.exact)


def _matrix_places(frame: pd.DataFrame, shape: _Shape, findings: Findings) -> list[int]:
    """The columns that go into one 2-D variable, if any."""
    first = 1 if shape.keys else 0
    by_dtype = _places_by_dtype(frame)
    if shape.across == "solution":
        places = sorted(p for dtype, some in by_dtype.items() if dtype.kind in "iu" for p in some if p >= first)
        # The identifier that stands beside `row` may be an integer too.
        solutions = set(findings.tables.get("solutions", {}).get("solution", ()))
        return [place for place in places if frame.columns[place] in solutions]
    plain = (
        places
        for dtype, places in by_dtype.items()
        if is_text(dtype) or (isinstance(dtype, np.dtype) and is_number(dtype))
    )
    places = max(([place for place in some if place >= first] for some in plain), key=len, default=[])
    return places if shape.across == "other" or len(places) > MOST_SEPARATE_COLUMNS else []


def _places_by_dtype(frame: pd.DataFrame) -> dict[Any, list[int]]:
    places: dict[Any, list[int]] = {}
    for place, dtype in enumerate(frame.dtypes):
        places.setdefault(dtype, []).append(place)
    return places


def _across(block: pd.DataFrame, frame: pd.DataFrame, shape: _Shape) -> Any:
    """The coordinate of a matrix's columns. A square has the same labels on both sides."""
    if shape.across == "other" and block.shape[1] == len(frame):
        return encode(frame.iloc[:, 0]).values
    return encode(pd.Series([str(name) for name in block.columns], dtype=object)).values


def _matrix_values(block: pd.DataFrame) -> Any:
    if all(isinstance(dtype, np.dtype) and dtype != np.float16 for dtype in block.dtypes):
        return block.to_numpy()
    return np.column_stack([encode(column).values for _, column in block.items()])


def _table(entry: dict[str, Any], read: Callable[[str, str], Any]) -> pd.DataFrame:
    columns = {}
    for record in entry["columns"]:
        if "copy" in record:
            stored = Encoded(pa.nulls(0), record, read("/encoding", record["copy"]))
        else:
            stored = Encoded(read(entry["group"], record["variable"]), record)
        cells, rows = decode(stored), entry["rows"]
        for i, place in enumerate(record["places"]):
            columns[place] = cells.iloc[i * rows : (i + 1) * rows].reset_index(drop=True)
    frame = pd.DataFrame(columns, index=pd.RangeIndex(entry["rows"]), copy=False)
    if matrix := entry.get("matrix"):
        block = pd.DataFrame(read(entry["group"], matrix["variable"]), columns=matrix["places"], copy=False)
        parts = [block.iloc[:, places].astype(dtype) for dtype, places in matrix["dtypes"].items()]
        frame = pd.concat([frame, *parts], axis=1)
    frame = frame.sort_index(axis=1)
    return frame.set_axis(entry["names"], axis=1) if entry["names"] else frame
