"""Finds the codes for "no value" that nobody declared: by their label, or because they stand apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.schemas.table import Declared
from partita.stages.prepare.extent import Extent
from partita.stages.prepare.spelling import na_is_a_code, spell
from partita.stages.prepare.toml_text import setting

NO_ANSWER = re.compile(
    r"(\W*\d+\W+)?\W*("
    r"no (answer|response)|not (answered|applicable|asked|stated|ascertained|known)|does(n.?t| not) apply"
    r"|(i )?((don.?t|do not) know|can.?t (say|choose))([/,;].*)?|refus(ed|al)|declined|missing|unknown|skipped"
    r"|inapplicable|(i )?prefer not to (say|answer)|n/a|(?-i:NA|na)|dk(\W+\w+)?|iap"
    r"|wei(ß|ss) nicht|keine angabe|verweigert|ne sai[st] pas|nsp|sans réponse|no (sabe|contesta)|ns/nc"
    r"|non s[oa]|não sabe|weet niet"
    r")\W*",
    re.IGNORECASE,
)
"""A label or an answer that has no place on a scale."""

_DIGITS = (7, 8, 9)
_DECIMALS = (99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99)
_LONG = (
    *(10**digits - less for digits in range(2, 10) for less in (1, 2, 3)),
    *(int(digit * length) for digit in "78" for length in (2, 3, 4, 5)),
    *_DECIMALS,
    *np.array(_DECIMALS, dtype=np.float32).tolist(),
)
_CUSTOMARY = frozenset([*_DIGITS, *_LONG, *range(-9, 0), *(-code for code in _LONG)])
_PILE = 3
"""This many cells of one value are no accident."""
_LONGEST_STEP = 4
"""The most by which a price in a list is taken to multiply the one before it."""
_FEWEST_RATINGS = 10
_MOST_SINGLY = 3


def no_answers(declared: Declared, but: Collection[str] = ()) -> tuple[str, ...]:
    """The codes that are labelled "Don't know" or the like. Among unordered categories that is one more."""
    if declared.measure == "nominal":
        return ()
    silent = {label for label in declared.labels.values() if NO_ANSWER.fullmatch(label)}.difference(but)
    if declared.measure is None and na_is_a_code(set(declared.labels.values()) - silent):
        silent.discard("NA")
    return tuple(code for code, label in declared.labels.items() if label in silent and code not in declared.missing)


def stray_codes(numbers: Floats, extent: Extent) -> list[float]:
    """The customary codes at either end of a column that stand apart from the rest of it."""
    if extent.high not in _CUSTOMARY and extent.low not in _CUSTOMARY:
        return []
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    ordinary = [place for place, value in enumerate(values.tolist()) if value not in _CUSTOMARY]
    if len(ordinary) < 2:
        return []
    # The low end first, as a -999 would make any gap at the top look small.
    start = next((at for at in range(ordinary[0], 0, -1) if _apart_below(values, counts, at, ordinary[-1])), 0)
    tops = range(ordinary[-1] + 1, len(values))
    stop = next((at for at in tops if _apart_above(values[start:], counts[start:], at - start)), len(values))
    return [*values[:start].tolist(), *values[stop:].tolist()]


def _apart_below(values: Floats, counts: Ints, at: int, top: int) -> bool:
    """Whether the values before place `at` are codes. The highest value that is surely none is at `top`."""
    code, least, most = values[at - 1], values[at], values[top]
    if code >= 0:
        return False
    if code < -9:
        return bool(least >= 0 or least - code > most - least)
    if least < 0 or least - code <= 1 or values[0] == -values[-1]:  # A scale from -2 to 2 may lack its 0.
        return False
    is_piled = counts[:at].sum() >= _PILE and counts[:at].max() > 1
    is_far = code not in range(-6, -1) and least - code > 3 * (values[min(at + 3, top)] - least)
    return bool(is_piled or (is_far and counts[at:].sum() >= _FEWEST_RATINGS))


def _apart_above(values: Floats, counts: Ints, at: int) -> bool:
    """Whether the values from place `at` on are codes."""
    code, least, most = values[at], values[0], values[at - 1]
    coded, others = counts[at:].sum(), counts[:at].sum()
    if code in _DIGITS:
        is_scale = least in (0, 1) and np.array_equal(values[:at], np.arange(least, most + 1))
        # Counts thin out towards the top, so a gap there means nothing. A rating scale ends abruptly.
        ends_abruptly = counts[at - 1] >= (others / 20 if least else max(others / 10, 5))
        is_piled = least == 1 and coded >= max(counts[at - 1], _PILE)
        has_gap = code - most >= 3 or (code - most == 2 and coded >= _PILE and least == 1 and values[-1] == 9)
        return bool(is_scale and has_gap and (ends_abruptly or is_piled) and others >= max(2 * coded, _FEWEST_RATINGS))
    if code < 1.4 * most or _continues_prices(values[:at], code):  # 97 may follow 92 and 95.
        return False
    spread, upper = most - least, values[np.searchsorted(np.cumsum(counts[:at]), 0.9 * others)]
    if most - upper > upper - least:  # A long tail has wide gaps of its own.
        return bool(code - most >= (spread if coded >= _PILE else 5 * spread))
    return bool(code - most >= (spread / 2 if coded > 1 else spread))


def _continues_prices(values: Floats, code: float) -> bool:
    """Whether the code is one more step of a list such as 10, 25, 50, or one more price after 4.99 and 9.99."""
    prices = values[values > 1]
    if len(prices) < 2:
        return False
    steps_on = code / prices[-1] < min((prices[-1] / prices[-2]) ** 2, _LONGEST_STEP)
    return bool(steps_on or all(f"{price:.7g}".endswith("9") for price in (code, *prices)))


def beyond_chance(codes: Mapping[str, list[float]], columns: int) -> dict[str, list[float]]:
    """Among thousands of columns, some end in a stray 8 or 99 by chance. A short code must be in 1% of them."""
    users = Counter(code for found in codes.values() for code in found)
    kept = {
        name: [code for code in found if abs(code) > 100 or users[code] >= columns // 100]
        for name, found in codes.items()
    }
    return {name: found for name, found in kept.items() if found}


def stray_notices(cells: Mapping[str, Mapping[float, int]]) -> Iterator[Notice]:
    """A warning for each column, given the cells that held each code, or one for many that share their codes."""
    by_codes: dict[str, dict[str, int]] = defaultdict(dict)
    for name, counts in cells.items():
        shown = (f"{code:.7g}" if code % 1 else spell(code) for code in counts)  # 99.9 may be in single precision.
        by_codes[" and ".join(shown)][name] = sum(counts.values())
    for codes, rows_of in by_codes.items():
        if len(rows_of) > _MOST_SINGLY:
            yield _notice(
                f"{len(rows_of)} columns hold {codes}, far from their other values: {listed(rows_of, 5)}.", "*"
            )
            continue
        for name, rows in rows_of.items():
            yield _notice(
                f"Column {name!r} holds {codes} in {rows} row{'s' * (rows > 1)}, far from its other values.", name
            )


def _notice(finding: str, columns: str) -> Notice:
    remedy = setting("missing", {columns: []})
    return Notice(
        "suspect_code", f"{finding} Those cells were read as blanks. If they are values, add {remedy} under [data]."
    )
