"""Reads the formats that keep their columns' types: Parquet, Feather and NumPy's."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.frames import as_table, column_names
from partita.stages.prepare.sources import check_memory, from_arrow

_BATCH_CELLS = 1_000_000


def read_parquet(path: Path, data: DataSettings, whole: bool, memory: int | None) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile

    with _readable_as("Parquet", path), ParquetFile(path, pre_buffer=False) as file:
        rows = _batch_rows(file.schema_arrow, file.metadata.num_rows, path, memory)
        yield from _tables([file.read()] if whole else file.iter_batches(rows), data)


def read_parquet_folder(path: Path, data: DataSettings, whole: bool, memory: int | None) -> Iterator[Table]:
    """The files in the order of their names, as Spark and dask write them. A subfolder `key=value` adds a column."""
    from pyarrow.dataset import dataset

    with _readable_as("a folder of Parquet files", path):
        parts = dataset(path, format="parquet", partitioning="hive")
        # Left to itself, Arrow would pass over a column that the first file lacks.
        schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
        parts = parts.replace_schema(pa.unify_schemas(schemas, promote_options="permissive"))
        rows = _batch_rows(parts.schema, parts.count_rows(), path, memory)
        scanner = parts.scanner(batch_size=rows, batch_readahead=1, fragment_readahead=1)
        yield from _tables([parts.to_table()] if whole else scanner.to_batches(), data)


def read_feather(path: Path, data: DataSettings, whole: bool, memory: int | None) -> Iterator[Table]:
    from pyarrow.feather import read_table

    check_memory(path.stat().st_size, memory, path.name)
    with _readable_as("Feather", path):
        table = read_table(path)
        _batch_rows(table.schema, table.num_rows, path, memory)
        yield from _tables([table], data)


def read_npy(path: Path, data: DataSettings, whole: bool, memory: int | None) -> Iterator[Table]:
    check_memory(path.stat().st_size, memory, path.name)
    try:
        array = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise Refusal(f"{path.name} cannot be read as an array of numbers or text: {error}") from error
    yield as_table(array, data)


@contextmanager
def _readable_as(kind: str, path: Path) -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise Refusal(f"{path.name} cannot be read as {kind}: {error}") from error


def _batch_rows(schema: pa.Schema, rows: int, path: Path, memory: int | None) -> int:
    """The rows to read at a time, once the table is known to be of a size that can be read."""
    width = len(column_names(schema.names, path.name))
    if not (rows and width):
        raise Refusal(f"{path.name} has no rows. It needs at least 2.")
    check_memory(8 * rows * width, memory, path.name)
    return max(_BATCH_CELLS // width, 1_000)


def _tables(batches: Iterable[pa.Table | pa.RecordBatch], data: DataSettings) -> Iterator[Table]:
    first_row = 1
    for batch in filter(len, batches):
        # A stored index names the lines of a matrix. In a table it is a column like any other.
        frame = from_arrow(batch, keep_index=data.kind == "dissimilarity")
        yield replace(as_table(frame, data), first_row=first_row)
        first_row += len(batch)
