"""Chooses the reader for a file by its name."""

from collections.abc import Callable, Iterator
from pathlib import Path

from partita.pipeline.readers.labelled import read_labelled
from partita.pipeline.readers.parquet import read_parquet
from partita.pipeline.readers.text import read_text
from partita.pipeline.readers.workbook import read_workbook
from partita.schemas.errors import Refusal, listed
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table

Reader = Callable[[Path, DataSettings, bool], Iterator[Table]]
"""Yields the table in parts, or in one part if its last argument is true."""

READERS: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".dat", ".gz"), read_text),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".sav", ".zsav", ".dta"), read_labelled),
}


def read_file(path: Path, data: DataSettings, whole: bool) -> Iterator[Table]:
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise Refusal(f"{path} {problem}. Give the path of a table.")
    reader = READERS.get(path.suffix.lower() or ".txt")
    if reader is None:
        raise Refusal(f"{path.name} is not a kind of file that can be read. Use one of {listed(READERS, 20)}.")
    try:
        if not path.stat().st_size:
            raise Refusal(f"{path.name} is empty. It needs a header and at least 2 rows.")
        yield from reader(path, data, whole)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror or error}.") from error
