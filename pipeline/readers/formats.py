"""Chooses the reader for a file by its name."""

from collections.abc import Callable, Iterator
from pathlib import Path

from partita.pipeline.readers.binary import read_feather, read_npy, read_parquet, read_parquet_folder
from partita.pipeline.readers.labelled import read_labelled
from partita.pipeline.readers.text import read_text
from partita.pipeline.readers.workbook import read_workbook
from partita.schemas.errors import Refusal, listed
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table

Reader = Callable[[Path, DataSettings, bool, int | None], Iterator[Table]]
"""Yields the table in parts, or in one part if its third argument is true. The fourth is the memory that it may use."""

READERS: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".dat", ".gz"), read_text),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".feather", ".arrow", ".ipc"), read_feather),
    ".npy": read_npy,
    **dict.fromkeys((".sav", ".zsav", ".dta"), read_labelled),
}


def keeps_types(path: Path) -> bool:
    """Whether text in such a file is meant as text. In a text file or a sheet it may be a number."""
    return path.is_dir() or READERS.get(path.suffix.lower() or ".txt") not in (read_text, read_workbook)


def read_file(path: Path, data: DataSettings, whole: bool, memory: int | None) -> Iterator[Table]:
    if not (path.is_file() or path.is_dir()):
        problem = "is not a file" if path.exists() else "does not exist"
        raise Refusal(f"{path} {problem}. Give the path of a table.")
    reader = read_parquet_folder if path.is_dir() else READERS.get(path.suffix.lower() or ".txt")
    if reader is None:
        raise Refusal(f"{path.name} is not a kind of file that can be read. Use one of {listed(READERS, 30)}.")
    try:
        if path.is_file() and not path.stat().st_size:
            raise Refusal(f"{path.name} is empty. It needs a header and at least 2 rows.")
        yield from reader(path, data, whole, memory)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror or error}.") from error
