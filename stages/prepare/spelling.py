"""How people spell numbers, blanks and dates, tested on whole Arrow arrays at once.

No reader takes currency signs, percentages and grouped digits together, hence the patterns. They are RE2's.
"""

import re
from collections.abc import Collection, Iterable
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from partita.schemas.arrays import Bools, Floats

Text: TypeAlias = pa.Array | pa.ChunkedArray

NO_VALUE = ("NA", "N/A", "NaN", "-nan", "null", ".", "-", "–", "—", "#N/A", "<NA>", "#NULL!", r"\N")
"""Blanks in a column of numbers, in any letter case."""

NO_WORD = ("NA", "N/A", "n/a", "N/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "#NULL!", r"\N")
"""Blanks in a column of words, as programs write them. The case counts: Na is sodium."""

_SPACE = r"[\s\p{Zs}]*"
_SIGN = "[-+−]?"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|kr\.?|zł|Kč)"
_EXPONENT = r"(?:[eE][-+]?\d+)?"


def _grouped(mark: str) -> str:
    # Groups of two are the Indian lakh and crore.
    return rf"[1-9]\d{{0,2}}(?:{mark}\d{{2}})*(?:{mark}\d{{3}})+"


def _digits(decimal: str, thousands: str) -> str:
    whole = rf"(?:\d+|{_grouped(thousands)}|[1-9]\d{{0,2}}(?:[\p{{Zs}}'’]\d{{3}})+)"
    return rf"(?:{whole}(?:{decimal}\d*)?|{decimal}\d+){_EXPONENT}"


def _dressed(digits: str) -> str:
    """The pattern of a cell that holds `digits`, with any sign, currency, per cent or brackets."""
    amount = rf"(?:{_CURRENCY}{_SPACE}{_SIGN}(?:{digits})|(?:{digits})(?:{_SPACE}(?:{_CURRENCY}|%))?)"
    return rf"^{_SPACE}(?:{_SIGN}{amount}|{amount}-|(?:{_CURRENCY}{_SPACE})?\({amount}\)){_SPACE}$"


POINT_NUMBER = _dressed(_digits(r"\.", ","))
COMMA_NUMBER = _dressed(_digits(",", r"\."))
_BARE = tuple(
    rf"^-?(?:(?:\d+|{_grouped(thousands)})(?:{decimal}\d*)?|{decimal}\d+)$"
    for decimal, thousands in ((r"\.", ","), (",", r"\."))
)
_PLAIN = rf"(?i)^[-+]?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}|inf|infinity)$"

PADDED = r"^\s*0\d\d+\s*$"
"""007 and 02134 are codes; 07 may be an hour or a month."""

QUANTITY = r"^(?:[<>≤≥~≈]=?\s*-?[\d.,]+|-?[\d.,]+(?:\s+[\pL°][\pL/²³.]{0,7}|[kcmµ]?[glm]|[kKM]|lbs?|°[CF]?))$"
"""A number with a bound or a unit: `<5`, `12 kg`."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){{1,2}}|(?:19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|[-+]\d\d:?(?:\d\d)?)?"
DATE = rf"(?i)^(?:{_DAY}(?:[t ,]+{_TIME})?|{_TIME})$"


def text_of(words: Iterable[str | None]) -> pa.Array:
    return pa.array(list(words), pa.large_string())


def as_mask(flags: Text) -> Bools:
    """Arrow's booleans as NumPy's, with missing as false."""
    return np.array(pc.fill_null(flags, False), dtype=bool)


def matching(text: Text, pattern: str) -> Bools:
    return as_mask(pc.match_substring_regex(text, pattern))


def number_patterns(text: Text) -> tuple[str, ...]:
    """`POINT_NUMBER` and `COMMA_NUMBER`, or patterns that do as well on this text and compile far faster."""
    is_dressed = pc.any(pc.match_substring_regex(text, r"\d[^\d.,]|[^\d.,-][-.,]*\d|[.,][^\d]")).as_py()
    return (POINT_NUMBER, COMMA_NUMBER) if is_dressed else _BARE


def chunks_of(text: Text) -> list[pa.Array]:
    """The plain arrays that make up the text: at least one."""
    return (text.chunks or [text_of([])]) if isinstance(text, pa.ChunkedArray) else [text]


def holds(text: Text, character: bytes) -> bool:
    """A quick look at the array's bytes. A yes may come from a cell that was sliced off; a no is certain."""
    return any(character in data.to_pybytes() for chunk in chunks_of(text) if (data := chunk.buffers()[2]))


def folded(text: Text, match_case: bool = False) -> Text:
    """What two spellings of one level share: no outer spaces, no letter case, one Unicode form, 1.0 as 1."""
    keys = pc.utf8_normalize(pc.utf8_trim_whitespace(text), "NFKC")
    keys = keys if match_case else pc.utf8_lower(keys)
    return pc.replace_substring_regex(keys, r"^(-?\d+)\.0+$", r"\1") if holds(keys, b".") else keys


def says_no_value(text: Text) -> Bools:
    return as_mask(pc.is_in(pc.ascii_lower(text), text_of(word.lower() for word in NO_VALUE)))


def na_is_a_code(others: Collection[str]) -> bool:
    """Whether NA stands among other short upper-case codes, as North America does among EU and APAC."""
    return bool(others) and all(re.fullmatch("[A-Z][A-Z0-9]{1,4}", word) for word in others)


def spell(value: object) -> str:
    """A setting's or a spreadsheet's value as a text file would hold it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def parse_plain(text: Text) -> Floats | None:
    """The numbers of a column with nothing but bare numbers and blanks, or else None."""
    # Arrow goes on to the end after a cell that fails, and slowly, so the first cells are tried alone.
    for tidy in (_as_it_is, _without_blanks):
        try:
            pc.cast(tidy(text[:50]), pa.float64())
            return np.concatenate([np.asarray(pc.cast(tidy(chunk), pa.float64())) for chunk in chunks_of(text)])
        except pa.ArrowInvalid:
            continue
    return None


def _as_it_is(text: Text) -> Text:
    return text


def _without_blanks(text: Text) -> Text:
    trimmed = pc.ascii_trim_whitespace(text)
    return pc.if_else(pc.is_in(trimmed, text_of(("", *NO_VALUE))), None, trimmed)


def parse(text: pa.Array) -> Floats:
    """The number in each trimmed cell, or NaN. The decimal mark is the point, and 12% is 0.12."""
    numbers = np.full(len(text), np.nan)
    plain = matching(text, _PLAIN)
    numbers[plain] = pc.cast(text.filter(plain), pa.float64())
    rest = np.flatnonzero(~plain & matching(text, r"\d"))
    if len(rest):
        rest = rest[matching(text.take(rest), POINT_NUMBER)]
        numbers[rest] = _parse_dressed(text.take(rest))
    return numbers


def _parse_dressed(text: pa.Array) -> Floats:
    digits = pc.replace_substring_regex(text, rf"{_CURRENCY}|^[-+−]|[^\d.eE+-]", "")
    digits = pc.ascii_trim(digits, "+-")
    # Shifting the exponent, unlike dividing, gives the very float that 0.123 has.
    shift = matching(text, "%") & ~matching(digits, "[eE]")
    size = np.array(pc.cast(pc.if_else(shift, pc.replace_substring_regex(digits, "$", "e-2"), digits), "f8"))
    size[matching(text, "%") & ~shift] /= 100
    return np.where(matching(text, r"^[^\d]*[-−(]|-$"), -size, size)


def units_of(text: pa.Array) -> pa.Array:
    """The currency or per cent sign of each cell that holds a number, or missing."""
    return pc.struct_field(pc.extract_regex(text, rf"(?P<unit>{_CURRENCY}|%)"), "unit")
