"""Turns a DataFrame into a `Table`, and holds the rules for column names that all sources share."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.bare_numbers import header_of, text_columns
from partita.stages.prepare.decimal_marks import settle_marks
from partita.stages.prepare.entries import badly_decoded
from partita.stages.prepare.sources import as_frame, check_width
from partita.stages.prepare.vectors import with_vectors_spread

UNNAMED = "unnamed_"


def _text_of(label: object) -> str:
    if isinstance(label, tuple):
        return "_".join(filter(None, map(_text_of, label)))
    return "" if label is None else str(label).strip()


def column_names(header: Iterable[object], place: str = "The table") -> list[str]:
    """Trimmed, unique text. A column with no name is called after its position."""
    positions: dict[str, int] = {}
    for position, label in enumerate(header, 1):
        name = _text_of(label) or f"{UNNAMED}{position}"
        try:
            name.encode()
        except UnicodeEncodeError as error:
            raise badly_decoded(f"The name of column {position}", error) from None
        if name in positions:
            raise Refusal(f"{place} names two columns {name!r}: numbers {positions[name]} and {position}. Rename one.")
        positions[name] = position
    check_width(len(positions))
    return list(positions)


def as_table(source: Table | Any, data: DataSettings) -> Table:
    """A frame or an array as a table; a table as it is. The source is not changed."""
    if isinstance(source, Table):
        return source
    frame = with_vectors_spread(as_frame(source))
    if _index_is_data(frame, data):
        frame = frame.reset_index(allow_duplicates=True)
    labels, cells = header_of(frame), frame.reset_index(drop=True)
    if (names := column_names(labels)) != labels:
        cells = cells.set_axis(names, axis="columns")
    return settle_marks(Table(cells), text_columns(cells), data)[0]


def _index_is_data(frame: pd.DataFrame, data: DataSettings) -> bool:
    if data.kind != "dissimilarity":
        return data.id is not None and data.id in frame.index.names and data.id not in frame.columns
    has_names = frame.index.nlevels == 1 and not isinstance(frame.index, pd.RangeIndex)
    return has_names and len(frame) == frame.shape[1]
