"""Reads SPSS and Stata files with their value labels, missing codes and measurement levels."""

import struct
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.readers.dates import as_dates
from partita.schemas.errors import Refusal
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Declared, Table
from partita.stages.prepare.frames import as_table
from partita.stages.prepare.sources import check_memory
from partita.stages.prepare.spelling import spell

_LARGEST = sys.float_info.max  # Stands for SPSS's LO and HI, as JSON has no infinity.


def read_labelled(path: Path, data: DataSettings, whole: bool, memory: int | None) -> Iterator[Table]:
    import pyreadstat

    # These files name their own encoding, which only a setting overrides.
    encoding = None if data.encoding == "utf-8" else data.encoding
    is_stata = path.suffix.lower() == ".dta"
    # Stata's .a to .z arrive as blanks.
    read = pyreadstat.read_dta if is_stata else partial(pyreadstat.read_sav, user_missing=True)
    try:
        _, meta = read(path, encoding=encoding, metadataonly=True)
        check_memory(16 * (meta.number_rows or 0) * len(meta.column_names), memory, path.name)
        columns, meta = read(path, encoding=encoding, disable_datetime_conversion=True, output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise Refusal(
            f"{path.name} cannot be read ({error}). Save it again or, if its text is at fault, name its "
            'encoding under [data], such as encoding = "cp1252".'
        ) from error
    if not any(map(len, columns.values())):
        raise Refusal(f"{path.name} has no rows. It needs at least 2.")
    declared = {name: said for name in columns if (said := _declared(name, meta)) != Declared()}
    cells = pd.DataFrame({name: _as_shown(column, name, meta) for name, column in columns.items()})
    table = as_table(cells, data)
    questions = {name: label.strip() for name, label in meta.column_names_to_labels.items() if label}
    weight = None if is_stata else _weight_variable(path, meta)
    yield replace(table, declared=declared, questions=questions, weight=weight)


def _weight_variable(path: Path, meta: Any) -> str | None:
    """The variable that an SPSS file's header weights the cases by, which pyreadstat does not report.

    The header gives its place among the variable records. Text takes several of those, and a number takes one.
    """
    with path.open("rb") as file:
        header = file.read(176)
        order = "<" if header[64] else ">"  # The layout code is 2 or 3.
        (place,) = struct.unpack_from(f"{order}i", header, 76)
        numbers, width = 0, None
        for _ in range(place):
            record, width, has_label, missing_values = struct.unpack(f"{order}4i16x", file.read(32))
            if record != 2:
                return None
            (label_bytes,) = struct.unpack(f"{order}i", file.read(4)) if has_label else (0,)
            file.read(label_bytes + -label_bytes % 4 + 8 * abs(missing_values))
            numbers += width == 0
    numeric = [name for name in meta.column_names if meta.readstat_variable_types[name] != "string"]
    return numeric[numbers - 1] if width == 0 else None


def _as_shown(column: Sequence[Any], name: str, meta: Any) -> Any:
    """Dates as dates, 181.0 as 181, and single precision with the digits that it shows."""
    if meta.readstat_variable_types[name] == "string":
        return pd.array(column, dtype="str")
    values = np.asarray(column, dtype=np.float64)
    if (dates := as_dates(values, meta.original_variable_types[name] or "")) is not None:
        for codes in meta.missing_ranges.get(name, ()):
            dates = dates.mask((values >= codes["lo"]) & (values <= codes["hi"]))
        return dates
    blank = np.isnan(values)
    if (blank | ((values == np.trunc(values)) & (np.abs(values) < 2**63))).all():
        return pd.arrays.IntegerArray(np.where(blank, 0, values).astype(np.int64), blank)
    return values.astype(np.float32) if meta.readstat_variable_types[name] == "float" else values


def _declared(name: str, meta: Any) -> Declared:
    ranges = [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())]
    labels = meta.variable_value_labels.get(name, {})
    is_text = meta.readstat_variable_types[name] == "string"
    measure = meta.variable_measure.get(name)
    return Declared(
        # Stata labels its missing values .a to .z too.
        labels={spell(code): label for code, label in labels.items() if isinstance(code, str) == is_text},
        missing=tuple(spell(low) for low, high in ranges if low == high),
        missing_ranges=tuple((max(low, -_LARGEST), min(high, _LARGEST)) for low, high in ranges if low != high),
        measure=None if measure == "unknown" else measure,
    )
