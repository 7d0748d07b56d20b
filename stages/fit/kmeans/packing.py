"""Lay a table out for the kernels, once for all k."""

from dataclasses import dataclass
from math import frexp, prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.kmeans.kernels import LANES, STRIDE, Cases

CACHE_LINE = 64


@dataclass(frozen=True)
class Packed:
    """The distinct rows of a table as weighted cases, less `origin` and times 2 ** `exponent`."""

    cases: Cases
    distinct: int
    origin: Floats
    exponent: int
    case_of_row: Ints | None


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, as a vector that straddles two loads at half the speed."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % CACHE_LINE)


def pack(x: Floats, twins: Ints | None = None) -> Packed:
    """Prepare `x` for any number of fits, which may run at once.

    `twins[i]` is the position of the first row identical to row i; None says that all are distinct.
    """
    if twins is not None:
        is_first = twins == np.arange(len(x))
        if not is_first.all():
            case_of_row = (np.cumsum(is_first) - 1)[twins]
            return pack_weighted(x[is_first], np.bincount(case_of_row), case_of_row)
    return pack_weighted(x, 1)


def pack_weighted(x: Floats, counts: Ints | int, case_of_row: Ints | None = None) -> Packed:
    """Prepare distinct rows, each of which stands for `counts` cases."""
    n, p = x.shape
    padded = n + -n % LANES
    # A middle value keeps float32's digits for the bulk of the cases, wherever outliers pull the mean.
    some = np.sort(x[:: max(1, n // 64)], axis=0)
    origin = some[len(some) // 2].astype(np.float64)
    rows = aligned((padded, p + -p % STRIDE), np.float64)
    np.subtract(x, origin, out=rows[:n, :p])
    # A power of two scales exactly. At 2³², weighted sums of squares are far from both ends of float32.
    exponent = min(32 - frexp(max(rows.max(), -rows.min()))[1], 1000)
    rows *= 2.0**exponent

    blocks = aligned((padded // LANES, p, LANES), np.float32)
    blocks[:] = rows.reshape(len(blocks), LANES, -1)[:, :, :p].transpose(0, 2, 1)
    weights = np.zeros(padded)
    weights[:n] = counts
    block_weights, slack = aligned((2, padded), np.float32)
    block_weights[:] = weights
    # Rounding a case x and a centre to float32 shifts a distance by up to e = 2⁻²³|x| beyond its relative
    # error, and so a squared one by 2⁻¹⁶ of itself plus 2¹⁶e². The screen compares two; the rest is underflow.
    slack[:] = 2.0**-28 * np.einsum("ij,ij->i", rows, rows) + 2.0**-100
    cases = Cases(rows, weights, blocks, block_weights, slack)
    for array in cases:
        array.flags.writeable = False
    return Packed(cases, n, origin, exponent, case_of_row)
