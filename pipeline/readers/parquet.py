"""Reads Parquet files, keeping the columns' types."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.frames import as_table, column_names

_BATCH_CELLS = 1_000_000


def read_parquet(path: Path, data: DataSettings, whole: bool) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path, pre_buffer=False) as file:
            width = len(column_names(file.schema_arrow.names, path.name))
            if not (file.metadata.num_rows and width):
                raise Refusal(f"{path.name} has no rows. It needs at least 2.")
            first_row = 1
            for batch in [file.read()] if whole else file.iter_batches(max(_BATCH_CELLS // width, 1_000)):
                yield replace(as_table(_frame(batch, data), data), first_row=first_row)
                first_row += batch.num_rows
    except pa.ArrowException as error:
        raise Refusal(f"{path.name} cannot be read as Parquet: {error}") from error


def _frame(batch: pa.Table | pa.RecordBatch, data: DataSettings) -> pd.DataFrame:
    # A stored index names the lines of a matrix. In a table it is a column like any other.
    return batch.to_pandas(ignore_metadata=data.kind != "dissimilarity", types_mapper=_nullable)


def _nullable(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Whole numbers and booleans keep their type beside a blank, so that a long id is not rounded."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_boolean(kind) else None
