"""The least and the greatest value of columns of numbers, and what follows from them."""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Bools, Floats

_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-13, 5e-7
"""As a share of a value: what some hundreds of operations in double precision, or a few in single, may leave."""
_LEAST_RESIDUE, _MOST_RESIDUE = 1e-20, 1e-10
_FIRST_ROWS = 16


class Extent(NamedTuple):
    """What a column's numbers span. `low` and `high` are NaN if there are none."""

    low: float
    high: float
    filled: int
    two_valued: bool


def extents(block: Floats) -> list[Extent]:
    """The extent of each row of `block`, in a few passes over the whole of it."""
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    two_valued = varying(block, low, high)
    for rows in (_FIRST_ROWS, None):  # Most columns show a third value at once.
        part = block[two_valued, :rows]
        two_valued[two_valued] = ~((low[two_valued, None] < part) & (part < high[two_valued, None])).any(axis=1)
    filled = block.shape[1] - np.count_nonzero(np.isnan(block), axis=1)
    return list(map(Extent, low.tolist(), high.tolist(), filled.tolist(), two_valued.tolist()))


@np.errstate(over="ignore", invalid="ignore")
def varying(block: Floats, low: Floats, high: Floats) -> Bools:
    """Which rows of `block`, which run from `low` to `high`, differ by more than rounding error."""
    size, span = np.maximum(np.abs(low), np.abs(high)), high - low
    is_single = (low.astype(np.float32) == low) & (high.astype(np.float32) == high)
    rounding = np.where(is_single, _SINGLE_ROUNDING, _DOUBLE_ROUNDING) * size
    # Whole numbers are exact, however large, as long as a float can tell them from their neighbours.
    is_exact = (low == np.floor(low)) & (high == np.floor(high)) & (size < 2**53)
    varies: Bools = span > np.where(is_exact, 0, rounding)
    # What a subtraction leaves of 0 is tiny and has few significant bits, unlike a measurement in tiny units.
    tiny = varies & (size > _LEAST_RESIDUE) & (size < _MOST_RESIDUE)
    bits = np.ldexp(np.frexp(block[tiny])[0], 12)
    varies[tiny] = (np.abs(bits - np.rint(bits)) > 1e-9).any(axis=1)
    return varies
