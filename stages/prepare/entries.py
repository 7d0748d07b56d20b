"""One column's cells as numbers or as distinct entries, with its recodes and missing codes applied."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.errors import Refusal
from partita.schemas.prepared import Column
from partita.stages.prepare import spelling
from partita.stages.prepare.spelling import Text, as_mask, folded, parse, text_of


@dataclass(frozen=True)
class Entries:
    """The distinct cells of a column, so that each spelling is looked at once."""

    text: pa.Array
    """Trimmed, and missing for a blank. A labelled code shows its label here and keeps its number."""
    numbers: Floats
    """NaN where the entry is no number."""
    of_row: Ints
    match_case: bool = False

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.of_row, minlength=len(self.text))

    @cached_property
    def filled(self) -> Bools:
        return as_mask(self.text.is_valid())

    @cached_property
    def keys(self) -> pa.Array:
        """The text by which entries are compared."""
        return folded(self.text, self.match_case)

    @cached_property
    def is_number(self) -> Bools:
        return ~np.isnan(self.numbers)

    @cached_property
    def has_value(self) -> Bools:
        """Neither blank nor a word for "no value"."""
        return self.filled & ~spelling.says_no_value(self.text)

    def first(self, flagged: Bools) -> tuple[int, str]:
        """The position and the text of the first row whose entry is flagged."""
        position = int(np.argmax(flagged[self.of_row]))
        return position, self.text[self.of_row[position]].as_py()

    def mostly(self, flagged: Bools) -> bool:
        """Whether over half of the cells with a value are flagged."""
        return bool(2 * self.counts[flagged].sum() > self.counts[self.has_value].sum())

    def find(self, wanted: Collection[str]) -> Ints:
        """The place of each entry in `wanted`, or -1: by its text or, failing that, by its number."""
        keys, numbers = _keys_and_numbers(tuple(wanted), self.match_case)
        places = np.array(pc.index_in(self.keys, keys).fill_null(-1))
        by_number = pc.index_in(pa.array(self.numbers + 0.0, from_pandas=True), pa.array(numbers))
        return np.where(places < 0, by_number.fill_null(-1), places)

    def without(self, blank: Bools) -> "Entries":
        return replace(self, text=pc.if_else(blank, None, self.text), numbers=np.where(blank, np.nan, self.numbers))


@lru_cache(maxsize=32)  # The columns of a wide table mostly share their levels and codes.
def _keys_and_numbers(words: tuple[str, ...], match_case: bool = False) -> tuple[pa.Array, Floats]:
    keys = folded(text_of(words), match_case)
    return keys, parse(keys)


def badly_decoded(place: str, error: UnicodeEncodeError) -> Refusal:
    """The refusal of text that holds a lone surrogate, which stands for a byte that could not be decoded."""
    return Refusal(f"{place} has {error.object!a}, which is not valid Unicode. Read its file in the right encoding.")


def arrow_text(cells: pd.Series) -> Text | None:
    """The cells, if they are all text."""
    if isinstance(array := cells.array, pd.arrays.ArrowStringArray):
        text = array.__arrow_array__()
    elif pd.api.types.is_string_dtype(cells.dtype) and pd.api.types.infer_dtype(cells) == "string":
        try:
            text = pa.array(array, from_pandas=True)
        except UnicodeEncodeError as error:
            raise badly_decoded(f"Column {cells.name!r}", error) from None
    else:
        return None
    return text if pa.types.is_large_string(text.type) else text.cast(pa.large_string())


def clean_numbers(numbers: Floats, column: Column) -> Floats:
    """Blank the missing codes and what lies outside the valid range."""
    if not (column.missing or column.missing_ranges or column.valid):
        return numbers
    numbers = _as_shown(numbers, column)
    is_code = np.isin(numbers, _keys_and_numbers(column.missing)[1])
    return np.where(is_code | _out_of_range(numbers, column), np.nan, numbers)


def trimmed_text(cells: pd.Series | pd.Index) -> pa.Array:
    """Cells of any type as a text file would spell them, with blanks missing."""
    values = pd.Series(np.asarray(cells) if isinstance(cells.dtype, pd.CategoricalDtype) else cells)
    spelt = values.astype("str")
    if values.dtype.kind == "b":
        spelt = spelt.str.lower()
    elif values.dtype.kind == "f":
        spelt = spelt.str.removesuffix(".0")
    text = pc.utf8_trim_whitespace(pa.chunked_array(spelt).combine_chunks())
    return pc.if_else(pc.equal(text, ""), None, text)


def entries_of(cells: pd.Series) -> Entries:
    if cells.dtype.kind in "OV" and not isinstance(cells.dtype, pd.CategoricalDtype | pd.StringDtype):
        cells = cells.astype(object).map(str, na_action="ignore")  # Lists and the like cannot be hashed.
    of_row, distinct = pd.factorize(cells, use_na_sentinel=False)
    text = trimmed_text(distinct)
    return Entries(text, parse(text), of_row)


def clean_entries(cells: pd.Series, column: Column) -> Entries:
    """Label, recode, then blank the missing codes and what lies outside the valid range."""
    entries = entries_of(cells)
    entries = replace(entries, numbers=_as_shown(entries.numbers, column), match_case=column.match_case)
    if column.labels:
        entries = replace(_replaced(entries, column.labels), numbers=entries.numbers)
    if column.recode:
        entries = _replaced(entries, column.recode)
    blank = _out_of_range(entries.numbers, column)
    if column.missing:
        blank |= entries.find(column.missing) >= 0
    return entries.without(blank)


def _replaced(entries: Entries, replacements: Mapping[str, str]) -> Entries:
    places = entries.find(replacements)
    if "" in replacements:
        places[~entries.filled] = list(replacements).index("")
    new = text_of(value.strip() or None for value in replacements.values())
    return replace(
        entries,
        text=pc.if_else(places >= 0, new.take(places.clip(0)), entries.text),
        numbers=np.where(places >= 0, parse(new)[places], entries.numbers),
    )


def _as_shown(numbers: Floats, column: Column) -> Floats:
    """Single precision holds 99.9 as 99.90000153. Where the settings name such a number, give it back."""
    named = np.array([*_keys_and_numbers((*column.missing, *column.recode))[1], *(column.valid or ())])
    with np.errstate(over="ignore"):
        singles = named.astype(np.float32)
    for number, single in zip(named.tolist(), singles, strict=True):
        if float(single) != number and float(str(single)) == number:
            numbers = np.where(numbers == float(single), number, numbers)
    return numbers


def _out_of_range(numbers: Floats, column: Column) -> Bools:
    low, high = column.valid or (-np.inf, np.inf)
    outside = (numbers < low) | (numbers > high)
    for low, high in column.missing_ranges:
        outside |= (low <= numbers) & (numbers <= high)
    return outside
