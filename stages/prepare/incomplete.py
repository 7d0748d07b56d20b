"""Deals with blanks: which rows stay, what is filled in, and the warnings about both.

A `block` has a row for each variable and a column for each case.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.schemas.prepared import Column
from partita.stages.prepare.sampling_weights import middle_values

_MANY_DROPPED = 0.10
_MANY_IMPUTED = 0.05


def rows_kept(blank: Bools, incomplete: str, least_filled: float) -> Bools:
    """All rows under "impute", those with any value under "keep", and the complete ones under "drop"."""
    variables = len(blank)
    least = max({"impute": 0, "keep": 1, "drop": variables}[incomplete], least_filled * variables)
    kept: Bools = blank.sum(axis=0, dtype=np.int32) <= variables - least
    return kept


def impute(columns: Sequence[Column], block: Floats, fitted: Ints, weights: Floats | None) -> list[Column]:
    """Fill the blanks in place, with the median, the lower median of ordered levels, or the commonest value.

    Those are taken from the `fitted` cases. Complete columns get a fill value too, for new rows.
    """
    values, weights = block.take(fitted, axis=1), None if weights is None else weights[fitted]
    lower, upper = middle_values(values.T, weights)
    fills = np.where([column.type == "ordinal" for column in columns], lower, (lower + upper) / 2)
    for place, column in enumerate(columns):
        if column.period or column.type not in ("numeric", "ordinal"):
            fills[place] = _commonest(values[place], weights)
    np.copyto(block, fills[:, None], where=np.isnan(block))
    return [column.model_copy(update={"fill": fill}) for column, fill in zip(columns, fills.tolist(), strict=True)]


def _commonest(values: Floats, weights: Floats | None) -> float:
    """The first of the values that are commonest, but for rounding in the sums of weights."""
    known = ~np.isnan(values)
    distinct, places = np.unique(values[known], return_inverse=True)
    totals = np.bincount(places, None if weights is None else weights[known])
    return float(distinct[np.argmax(totals >= totals.max() * (1 - 1e-12))])


def blank_counts(columns: Sequence[Column], blank: Bools) -> dict[str, int]:
    counts = np.count_nonzero(blank, axis=1)
    return {columns[place].name: int(counts[place]) for place in np.flatnonzero(counts).tolist()}


def costliest(counts: Mapping[str, int]) -> str:
    worst = sorted(counts, key=lambda name: -counts[name])
    return listed((f"{name} ({counts[name]})" for name in worst), 5)


def dropped_notice(columns: Sequence[Column], blank: Bools, kept: Bools, incomplete: str) -> Notice | None:
    dropped = len(kept) - int(kept.sum())
    if dropped <= _MANY_DROPPED * len(kept):
        return None
    other = ', or set incomplete = "impute"' if incomplete == "drop" else ""
    return Notice(
        "rows_dropped",
        f"{dropped} of {len(kept)} rows ({dropped / len(kept):.0%}) were incomplete and were dropped. Most "
        f"blanks are in {costliest(blank_counts(columns, blank))}. Leave such columns out{other}. "
        'If a blank means 0, add recode = { "*" = { "" = 0 } }.',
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
