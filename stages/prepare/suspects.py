"""Finds values that look like undeclared codes for "no answer"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from partita.schemas.arrays import Floats
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.schemas.settings.data import EVERY_COLUMN
from partita.stages.prepare.spelling import spell
from partita.stages.prepare.toml_text import setting

_MOST_SINGLY = 3
_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3)]
_HIGH = frozenset([9, 77, 88, 777, 888, 7777, 8888, 99.9, 99.99, 999.9, 999.99, 9999.9, *_NINES])
_LOW = frozenset([-1, -7, -8, *(-code for code in _HIGH)])


def suspect_codes(numbers: Floats) -> list[float]:
    """The customary codes at either end of a column that stand far from the rest of it."""
    if np.fmax.reduce(numbers) not in _HIGH and np.fmin.reduce(numbers) not in _LOW:
        return []
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    ordinary = np.flatnonzero(~np.isin(values, [*_HIGH, *_LOW]))
    if len(ordinary) < 2:
        return []
    first, last = ordinary[0], ordinary[-1]
    spread = values[last] - values[first]
    codes: list[float] = []
    for above in range(last + 1, len(values)):
        # A pile of 99s stands out at a smaller distance than a single one does.
        piled = counts[above] > 1 and values[above] > 9
        if values[above] - values[above - 1] >= (spread / 2 if piled else spread):
            codes += values[above:].tolist()
            break
    for below in reversed(range(first)):
        only_negative = values[below + 1] > 0 or (values[below + 1] == 0 and values[below] < -1)
        if only_negative or values[below + 1] - values[below] > spread:
            codes += values[: below + 1].tolist()
            break
    return [int(code) if code.is_integer() else code for code in sorted(codes)]


def _notice(finding: str, missing: Mapping[str, list[float]]) -> Notice:
    return Notice(
        "suspect_code", f'{finding} If that means "no value", add {setting("missing", missing)} under [data].'
    )


def suspect_notices(columns: Iterable[tuple[str, Floats]]) -> Iterator[Notice]:
    """A warning for each named column with suspect codes, or one for many columns that share theirs."""
    rows_by_codes: dict[tuple[float, ...], dict[str, int]] = defaultdict(dict)
    for name, numbers in columns:
        if found := suspect_codes(numbers):
            rows_by_codes[tuple(found)][name] = int(np.isin(numbers, found).sum())
    for codes, rows_of in rows_by_codes.items():
        spelt = " and ".join(map(spell, codes))
        if len(rows_of) > _MOST_SINGLY:
            finding = f"{len(rows_of)} columns hold {spelt}, far from their other values: {listed(rows_of, 5)}."
            yield _notice(finding, {EVERY_COLUMN: list(codes)})
            continue
        for name, rows in rows_of.items():
            finding = f"Column {name!r} holds {spelt} in {rows} row{'s' * (rows > 1)}, far from its other values."
            yield _notice(finding, {name: list(codes)})
