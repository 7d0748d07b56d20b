"""A text file's lines and records, read with the standard library, which knows the line that it is on."""

import codecs
import csv
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from partita.schemas.errors import Refusal
from partita.schemas.limits import MAX_CELL_CHARACTERS


class Record(NamedTuple):
    """A row that is not blank. A quoted cell can carry it over several lines."""

    cells: list[str]
    line: int
    last_line: int


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    """The decoded lines with their ends, less a byte-order mark."""
    opener = gzip.open if is_gzipped(path) else open
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            first = file.readline()
            if "\0" in first:
                raise _wrong_encoding(path, encoding, b"\0")
            yield first.removeprefix("\ufeff")
            yield from file
    except UnicodeError as error:
        raise _wrong_encoding(path, encoding, getattr(error, "object", b"")) from error
    except (EOFError, zlib.error) as error:
        raise Refusal(f"{path.name} is damaged or cut short: {error}.") from error


def _wrong_encoding(path: Path, encoding: str, unreadable: bytes) -> Refusal:
    if b"\0" in unreadable:
        likely = "utf-16" if unreadable.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-16-le"
    else:
        likely = "cp1252" if encoding == "utf-8" else "utf-8"
    return Refusal(
        f"{path.name} is not text in the encoding {encoding}. Name its encoding under [data], such as "
        f'encoding = "{likely}", or save it as UTF-8.'
    )


def records_of(lines: Iterable[str], separator: str, source: str) -> Iterator[Record]:
    """Split lines into records, refusing a quote that swallows the lines after it."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if len(taken) > 1:
                _check_quotes(taken, separator)
            if any(map(str.strip, cells)):
                yield Record(cells, reader.line_num - len(taken) + 1, reader.line_num)
            taken.clear()
    except csv.Error as error:
        place = f"Line {reader.line_num - len(taken) + 1} of {source}"
        if len(taken) > 1:
            raise Refusal(f'{place} opens a quote (") that is not closed. Close or remove it.') from error
        raise Refusal(
            f"{place} has a cell longer than the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it."
        ) from error


def _check_quotes(lines: list[str], separator: str) -> None:
    tight = (re.sub(r'" +', '"', line) for line in lines)
    list(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True))
