"""Finds the cell that keeps a column of numbers from being read."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from partita.schemas.arrays import Floats
from partita.stages.prepare.entries import Entries
from partita.stages.prepare.spelling import COMMA_NUMBER, as_mask, matching, text_of, units_of
from partita.stages.prepare.toml_text import setting


class Fault(NamedTuple):
    """What is wrong with a cell, and the settings that would deal with it."""

    problem: str
    remedy: str


def quoted(cell: str, most: int = 40) -> str:
    return repr(cell if len(cell) <= most else cell[:most] + "…")


def infinity(name: str, numbers: Floats, first_row: int = 1) -> Fault | None:
    infinite = np.isinf(numbers)
    if not infinite.any():
        return None
    position = int(infinite.argmax())
    return Fault(
        f"Row {first_row + position} of column {name!r} is infinite.",
        f"Correct it, or add {setting('missing', {name: [str(numbers[position])]})} under [data].",
    )


def unreadable(name: str, entries: Entries, first_row: int = 1) -> Fault | None:
    """Stray text, mixed units or infinity, if the column has any."""
    return (
        _stray_text(name, entries, first_row)
        or _mixed_units(name, entries, first_row)
        or infinity(name, entries.numbers[entries.of_row], first_row)
    )


def _stray_text(name: str, entries: Entries, first_row: int) -> Fault | None:
    stray = entries.has_value & ~entries.is_number
    if not stray.any():
        return None
    position, cell = entries.first(stray)
    others = int(entries.counts[stray].sum()) - 1
    if matching(text_of([cell]), COMMA_NUMBER)[0]:
        remedy = 'If that is a decimal comma, add decimal = "," under [data].'
    else:
        remedy = f"Correct it, `recode` it, or add {setting('missing', {name: [cell[:200]]})} under [data]."
    return Fault(
        f"Row {first_row + position} of column {name!r} holds {quoted(cell)}, which is not a number"
        f"{f' (one of {others + 1} such cells)' if others else ''}.",
        f"{remedy} If the column holds no measurements, list it in `nominal` or `exclude`.",
    )


def _mixed_units(name: str, entries: Entries, first_row: int) -> Fault | None:
    units = units_of(entries.text)
    measured = entries.is_number & (entries.numbers != 0)
    with_unit = measured & as_mask(units.is_valid())
    if not with_unit.any():
        return None
    position, example = entries.first(with_unit)
    unit = units[entries.of_row[position]]
    # A bare 5 among dollars is five dollars, but among percentages it could be 5% or 500%.
    differs = (measured if unit.as_py() == "%" else with_unit) & ~as_mask(pc.equal(units, unit))
    if not differs.any():
        return None
    other, cell = entries.first(differs)
    return Fault(
        f"Column {name!r} mixes units: row {first_row + position} holds {quoted(example)} and row "
        f"{first_row + other} holds {quoted(cell)}.",
        "Write them in one unit.",
    )
