"""Deals with blanks: which rows stay, what is filled in, and the warnings about both."""

from collections.abc import Mapping

import numpy as np

from partita.schemas.arrays import Bools, Floats
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.schemas.prepared import Column

_MANY_DROPPED = 0.10
_MANY_IMPUTED = 0.05


def rows_kept(values: Mapping[str, Floats], incomplete: str, rows: int) -> Bools:
    """All rows under "impute", those with any value under "keep", and the complete ones under "drop"."""
    filled = np.zeros(rows, dtype=np.int32)
    for column in values.values():
        filled += ~np.isnan(column)
    return filled >= {"impute": 0, "keep": 1, "drop": len(values)}[incomplete]


def fill_value(column: Column, values: Floats) -> float:
    """The median of numbers, the lower median of ordered levels, or the first of the commonest levels."""
    known = values[~np.isnan(values)]
    if column.type == "numeric":
        return float(np.median(known))
    if column.type == "ordinal":
        return float(np.quantile(known, 0.5, method="lower"))
    return float(np.bincount(known.astype(np.intp)).argmax())


def blank_counts(values: Mapping[str, Floats]) -> dict[str, int]:
    return {name: count for name, column in values.items() if (count := int(np.isnan(column).sum()))}


def costliest(counts: Mapping[str, int]) -> str:
    worst = sorted(counts, key=lambda name: -counts[name])
    return listed((f"{name} ({counts[name]})" for name in worst), 5)


def dropped_notice(values: Mapping[str, Floats], kept: Bools) -> Notice | None:
    dropped = len(kept) - int(kept.sum())
    if dropped <= _MANY_DROPPED * len(kept):
        return None
    return Notice(
        "rows_dropped",
        f"{dropped} of {len(kept)} rows ({dropped / len(kept):.0%}) were incomplete and were dropped. Most "
        f"blanks are in {costliest(blank_counts(values))}. Leave such columns out, or set "
        'incomplete = "impute". If a blank means 0, add recode = { "*" = { "" = 0 } }.',
    )


def imputed_notice(imputed: Mapping[str, int], rows: int) -> Notice | None:
    many = {name: count for name, count in imputed.items() if count > _MANY_IMPUTED * rows}
    if not many:
        return None
    return Notice(
        "imputed",
        f"Of {rows} rows, over {_MANY_IMPUTED:.0%} were filled in for {costliest(many)}. Filled cells are "
        'alike and can form a cluster of their own: compare with incomplete = "drop".',
    )
