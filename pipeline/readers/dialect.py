"""Works out from a text file's first lines how it is laid out.

`csv.Sniffer` is misled by decimal commas and titles, so each separator is simply tried.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from partita.pipeline.readers.header import HEAD_ROWS, find_header, names_its_rows
from partita.pipeline.readers.lines import Record, lines_of, records_of
from partita.pipeline.readers.surveys import SurveyHeader, survey_header
from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.stages.prepare.frames import column_names
from partita.stages.prepare.sources import check_width, numbered_names

# A tie goes to the earlier one: commas also turn up in the numbers and the text of other files.
_SEPARATORS = "\t;,|"
_LEAST_LINES, _LONG_LINE = 15, 2_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    names: list[str]
    lines_above: int
    """The lines before the header, if any of them holds something."""
    header_end: int
    """The last line that is not data."""
    widths: frozenset[int]
    """The numbers of cells that a row may have. Those past the names must be empty."""
    short_lines: bool
    """The rows are those of a matrix, and may stop early."""
    survey: SurveyHeader | None = None


def find_layout(path: Path, data: DataSettings) -> Dialect:
    skipped = max((data.header_row or 0) - 1, 0)
    sample = _sample(islice(lines_of(path, data.encoding), skipped, None))
    separator = data.separator or _find_separator(sample, data, path.name)
    head = list(islice(records_of(lines_of(path, data.encoding), separator, path.name), skipped + len(sample)))
    check_width(max((len(record.cells) for record in head), default=0))
    rows = [[cell.strip() for cell in record.cells] for record in head]
    lines = [record.line for record in head]
    if survey := survey_header(rows, lines, data, path.name):
        widths = frozenset([len(survey.names)])
        above = lines[survey.start] - 1 if survey.start else 0
        return Dialect(separator, survey.names, above, head[survey.end - 1].last_line, widths, False, survey)
    position = find_header(rows, lines, data, path.name)
    is_matrix = data.kind == "dissimilarity"
    if position is None:
        width = len(rows[0])
        if is_matrix:
            width = max(len(each.cells) for each in records_of(lines_of(path, data.encoding), separator, path.name))
        return Dialect(separator, numbered_names(width), 0, 0, frozenset([width]), is_matrix)

    header, below = rows[position], rows[position + 1 :]
    short_lines = is_matrix or (data.kind is None and names_its_rows(header, below))
    header, widths = _fit_to_rows(header, below, short_lines)
    return Dialect(
        separator=separator,
        names=column_names(header, f"Line {head[position].line} of {path.name}"),
        lines_above=head[position].line - 1 if position else 0,
        header_end=head[position].last_line,
        widths=widths,
        short_lines=short_lines,
    )


def _sample(lines: Iterable[str]) -> list[str]:
    """The first lines. Of a wide table, a few say as much as a hundred."""
    sample: list[str] = []
    for line in islice(lines, HEAD_ROWS):
        sample.append(line)
        if len(sample) >= _LEAST_LINES and min(map(len, sample[-_LEAST_LINES:])) > _LONG_LINE:
            break
    return sample


def _find_separator(lines: list[str], data: DataSettings, source: str) -> str:
    """The one that splits the most lines alike. A triangle's lines differ, so there any split counts."""

    def score(separator: str) -> int:
        records: list[Record] = []
        if any(separator in line for line in lines):
            with suppress(Refusal):
                records.extend(records_of(lines, separator, source))
        widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
        return widths.total() + (0 if data.kind == "dissimilarity" else max(widths.values(), default=0))

    scores = {separator: score(separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _fit_to_rows(header: list[str], below: list[list[str]], short_lines: bool) -> tuple[list[str], frozenset[int]]:
    """Allow for a separator that ends the header or the rows, and for row names with no header cell."""
    usual = Counter(map(len, below)).most_common(1)[0][0] if below else len(header)
    if short_lines:
        corner_is_missing = bool(below) and header[0] == below[0][0] != ""
    else:
        corner_is_missing = (
            usual == len(header) + 1
            and all(len(row) == usual for row in below)
            and any(row[-1] for row in below)
            and len({row[0] for row in below}) == len(below)
        )
    if corner_is_missing:
        header = ["", *header]
    return header, frozenset([len(header)] if any(header[usual:]) else [len(header), usual])
