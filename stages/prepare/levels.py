"""The levels of a column of categories, and each cell's code."""

from collections import Counter, defaultdict
from collections.abc import Collection
from unicodedata import normalize

import numpy as np
import pyarrow.compute as pc

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.prepared import Column
from partita.stages.prepare.entries import Entries
from partita.stages.prepare.spelling import NO_WORD, as_mask, matching, na_is_a_code, text_of

_OTHER_WORDS = (
    ("nein", "ja"), ("non", "oui"), ("no", "sí"), ("no", "si"), ("no", "sì"), ("não", "sim"), ("nee", "ja"),
    ("nej", "ja"), ("falsch", "wahr"), ("faux", "vrai"), ("unchecked", "checked"), ("not selected", "selected"),
)  # fmt: skip
NO_AND_YES = (("no", "yes"), ("false", "true"), ("n", "y"), ("f", "t"), *_OTHER_WORDS)
_WORDS = [word for pair in NO_AND_YES for word in pair]
UNSEEN = -1


def observed_levels(entries: Entries) -> tuple[tuple[str, ...], list[list[str]]]:
    """The levels, numbers first and in order, and the groups of spellings that differ only by letter case.

    A level goes by its commonest spelling. Nothing here depends on the order of the rows.
    """
    text, keys = entries.text.filter(entries.filled), entries.keys.filter(entries.filled)
    numbers = np.nan_to_num(entries.numbers[entries.filled], nan=np.inf).tolist()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    rank: dict[str, float] = {}
    for cell, key, number, count in zip(
        text.to_pylist(), keys.to_pylist(), numbers, entries.counts[entries.filled], strict=True
    ):
        spellings[key][cell] += count
        rank[key] = min(number, rank.get(key, np.inf))
    groups = [_commonest_first(spellings[key]) for key in sorted(rank, key=lambda key: (rank[key], key))]
    return tuple(group[0] for group in groups), [group for group in groups if _differ_in_case(group)]


def _commonest_first(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda cell: (-counts[cell], cell))


def _differ_in_case(spellings: list[str]) -> bool:
    forms = {normalize("NFKC", cell) for cell in spellings}
    return len({form.lower() for form in forms}) < len(forms)


def yes_no_levels(entries: Entries) -> tuple[str, str] | None:
    """The words for absent and present, if the column holds no others."""
    if entries.is_number.any() or not 0 < entries.has_value.sum() < 50:
        return None
    places = entries.find(_WORDS)[entries.has_value]
    if (places < 0).any():
        return None
    found = {_WORDS[place] for place in places}
    return next((pair for pair in NO_AND_YES if found <= set(pair)), NO_AND_YES[places.min() // 2])


def without_blank_words(entries: Entries, but: Collection[str]) -> tuple[Entries, tuple[str, ...]]:
    """A column of words with blanks for NA and the like, and the words that went. Among EU and APAC, NA stays."""
    blank = as_mask(pc.is_in(entries.text, text_of(word for word in NO_WORD if word not in but)))
    if not blank.any():
        return entries, ()
    if na_is_a_code(entries.text.filter(entries.filled & ~blank).to_pylist()):
        blank &= ~matching(entries.text, "^NA$")
    return entries.without(blank), tuple(sorted(set(entries.text.filter(blank).to_pylist())))


def level_codes(entries: Entries, column: Column) -> tuple[Floats, Bools]:
    """Each row's code, and which entries are none of the column's levels."""
    places = _places(entries, column)
    unseen = entries.has_value & (places < 0)
    codes = np.where(places < 0, np.nan, places + column.first_code)
    if column.type == "nominal":
        codes[unseen] = UNSEEN
    return codes[entries.of_row], unseen


def _places(entries: Entries, column: Column) -> Ints:
    places = entries.find(column.levels)
    if column.type != "binary":
        return places
    # Another file may say TRUE or 1 where the first said yes.
    synonyms = entries.find([*_WORDS, "0", "1"])
    return np.where((places < 0) & (synonyms >= 0), synonyms % 2, places)
