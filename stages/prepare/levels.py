"""The levels of a column of categories, and each cell's code."""

import numpy as np
import pandas as pd

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.prepared import Column
from partita.stages.prepare.entries import Entries
from partita.stages.prepare.spelling import folded

NO_AND_YES = (("no", "yes"), ("false", "true"), ("n", "y"), ("f", "t"))
_WORDS = [word for pair in NO_AND_YES for word in pair]
UNSEEN = -1


def observed_levels(entries: Entries) -> tuple[tuple[str, ...], list[list[str]]]:
    """The levels, numbers first and in order, and the groups of spellings that differ only by letter case.

    A level goes by its commonest spelling. Nothing here depends on the order of the rows.
    """
    spellings = pd.DataFrame(
        {
            "text": entries.text.to_pandas(),
            "key": folded(entries.text).to_pandas(),
            "number": entries.numbers,
            "count": entries.counts,
        }
    )[entries.filled]
    spellings["count"] = spellings.groupby("text")["count"].transform("sum")
    spellings = spellings.sort_values(["count", "text", "number"], ascending=[False, True, True])
    levels = spellings.drop_duplicates("key").sort_values(["number", "key"])
    words = spellings[spellings["number"].isna()].drop_duplicates("text")
    merged = words[words["key"].duplicated(keep=False)].groupby("key")["text"]
    return tuple(levels["text"]), [list(group) for _, group in merged]


def yes_no_levels(entries: Entries) -> tuple[str, str] | None:
    """The words for absent and present, if the column holds no others."""
    if entries.is_number.any() or not 0 < entries.has_value.sum() < 50:
        return None
    places = entries.find(_WORDS)[entries.has_value]
    return NO_AND_YES[places.min() // 2] if (places >= 0).all() else None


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
