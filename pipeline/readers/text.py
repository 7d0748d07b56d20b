"""Reads CSV, TSV and the like, keeping every cell as the text that was typed.

Arrow reads a regular UTF-8 file. It cannot name a line, pad a short one or notice a stray quote, so at the
first sign of anything irregular the standard library's slower reader takes over.
"""

import codecs
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from partita.pipeline.readers.dialect import Dialect, find_layout
from partita.pipeline.readers.grid import as_tables, skipped_notes, without_blank_rows
from partita.pipeline.readers.lines import Record, is_gzipped, lines_of, records_of
from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.sources import check_memory
from partita.stages.prepare.spelling import holds, matching, text_of

_BLOCK_BYTES = 2 << 20
_BLOCK_CELLS = 500_000


class _Irregular(Exception):
    """Arrow may have split a row wrongly."""


def read_text(path: Path, data: DataSettings, whole: bool, memory: int | None) -> Iterator[Table]:
    layout = find_layout(path, data)
    blocks: Iterable[pa.Table] = _blocks(path, data, layout)
    if whole and (blocks := list(_within(blocks, memory, path.name))):
        blocks = [pa.concat_tables(blocks)]
    notes = skipped_notes(layout.lines_above, data)
    return as_tables(blocks, data, path.name, notes, layout.survey, layout.separator)


def _within(blocks: Iterable[pa.Table], memory: int | None, source: str) -> Iterator[pa.Table]:
    held = 0
    for block in blocks:
        held += block.get_total_buffer_size()
        check_memory(held, memory, source)
        yield block


def _blocks(path: Path, data: DataSettings, layout: Dialect) -> Iterator[pa.Table]:
    done = 0
    if codecs.lookup(data.encoding).name == "utf-8" and not data.footer_rows and layout.separator != " ":
        try:
            for block in _quick_blocks(path, layout):
                done += block.num_rows
                yield block
            return
        except (pa.ArrowInvalid, _Irregular):
            pass
    rows = islice(_careful_rows(path, data, layout), done, None)
    while batch := list(islice(rows, max(_BLOCK_CELLS // len(layout.names), 500))):
        columns = [text_of(cell or None for cell in column) for column in zip(*batch, strict=True)]
        yield pa.table(columns, names=layout.names)


def _quick_blocks(path: Path, layout: Dialect) -> Iterator[pa.Table]:
    with pa.input_stream(path, compression="gzip" if is_gzipped(path) else None) as stream:
        reader = csv.open_csv(
            stream,
            csv.ReadOptions(
                column_names=layout.names,
                skip_rows=layout.header_end,
                block_size=max(_BLOCK_BYTES, 4_000 * len(layout.names)),
                use_threads=False,
            ),
            csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=dict.fromkeys(layout.names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        for batch in reader:
            cells = pa.concat_arrays(batch.columns)
            if holds(cells, b"\n") or holds(cells, b"\r") or (holds(cells, b'"') and matching(cells, r'^ +"').any()):
                raise _Irregular
            yield without_blank_rows(pa.Table.from_batches([batch]))


def _careful_rows(path: Path, data: DataSettings, layout: Dialect) -> Iterator[list[str]]:
    width = len(layout.names)
    held: deque[Record] = deque()
    for record in records_of(lines_of(path, data.encoding), layout.separator, path.name):
        if record.line > layout.header_end:
            held.append(record)
        if len(held) > (data.footer_rows or 0):
            cells, line, _ = held.popleft()
            if len(cells) != width:
                if any(map(str.strip, cells[width:])) or not (layout.short_lines or len(cells) in layout.widths):
                    raise _ragged(f"Line {line} of {path.name}", len(cells), layout)
                cells = cells[:width] + [""] * (width - len(cells))
            yield cells


def _ragged(place: str, count: int, layout: Dialect) -> Refusal:
    width = len(layout.names)
    if count > width:
        remedy = f"Put quotes around any cell that holds {layout.separator!r}"
    else:
        remedy = "Fill it out with empty cells or, if it is a note below the table, add footer_rows = 1"
    return Refusal(
        f"{place} has {count} {'cell' if count == 1 else 'cells'}, but the header has {width}. {remedy}. "
        "If the header or the separator was mistaken, set `header_row` or `separator` under [data]."
    )
