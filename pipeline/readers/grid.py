"""What text files and sheets share below their header: blank rows and columns, limits, decimal marks."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.pipeline.readers.surveys import SurveyHeader
from partita.schemas.errors import Refusal
from partita.schemas.limits import MAX_CELL_CHARACTERS
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.decimal_marks import settle_marks
from partita.stages.prepare.frames import UNNAMED
from partita.stages.prepare.spelling import Text, as_mask


def is_blank(column: Text) -> Text:
    if not pa.types.is_large_string(column.type):
        return column.is_null()
    return pc.fill_null(pc.utf8_is_space(column), True)


def without_blank_rows(block: pa.Table) -> pa.Table:
    blank = is_blank(block.column(0))
    for place in range(1, block.num_columns):
        if not pc.any(blank).as_py():
            return block
        blank = pc.and_(blank, is_blank(block.column(place)))
    return block.filter(~as_mask(blank))


def skipped_notes(lines_above: int, data: DataSettings) -> list[str]:
    """The notes about a title and a footer."""
    notes = [f"The header is on line {lines_above + 1}; what stands above it was skipped."] if lines_above else []
    if data.footer_rows:
        notes.append(f"The last {f'{data.footer_rows} rows were' if data.footer_rows > 1 else 'row was'} skipped.")
    return notes


def as_tables(
    blocks: Iterable[pa.Table],
    data: DataSettings,
    source: str,
    notes: Sequence[str],
    survey: SurveyHeader | None,
    separator: str | None = None,
) -> Iterator[Table]:
    """Finish each block of rows. The first decides which nameless columns are only padding."""
    first_row, padding, questions = 1, None, survey.questions if survey else {}
    if survey:
        notes = [*notes, "The rows that word the questions of this survey export were not read as respondents."]
    for block in blocks:
        if not block.num_rows:
            continue
        empty = [name for name in block.column_names if name.startswith(UNNAMED) and _is_empty(block[name])]
        padding = empty if padding is None else padding
        if late := sorted(set(padding) - set(empty)):
            place = late[0].removeprefix(UNNAMED)
            raise Refusal(f"Column {place} of {source} has no name, but has values after row {first_row}. Name it.")
        block = block.drop_columns(padding) if padding else block
        columns = zip(block.column_names, block.columns, strict=True)
        texts = {name: column for name, column in columns if pa.types.is_large_string(column.type)}
        _check_lengths(texts, first_row)
        cells = block.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
        table = Table(cells, questions=questions, notes=tuple(notes), first_row=first_row)
        table, mark = settle_marks(table, texts, data, separator)
        data = data.model_copy(update={"decimal": mark})
        yield table
        first_row += len(cells)
    if first_row == 1:
        raise Refusal(f"{source} has a header but no rows below it. It needs at least 2.")


def _is_empty(column: Text) -> bool:
    return bool(pc.all(is_blank(column)).as_py())


def _check_lengths(texts: dict[str, Text], first_row: int) -> None:
    for name, column in texts.items():
        if column.get_total_buffer_size() > MAX_CELL_CHARACTERS:
            too_long = as_mask(pc.greater(pc.utf8_length(column), MAX_CELL_CHARACTERS))
            if too_long.any():
                raise Refusal(
                    f"Row {first_row + too_long.argmax()} of column {name!r} is longer than the limit of "
                    f"{MAX_CELL_CHARACTERS:,} characters. Shorten it."
                )
