"""How the arrays of a fit are allocated, and how much they take."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64
CHUNK_VALUES = 2**16
# The second look of a sampled fit takes this many times the sample's cases, and as many times fewer swaps.
SECOND_LOOK = 5
# From this many cases on, a wide table is worth the short cuts that rest on float32 matrix products.
LONG = 1000


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, as a vector that straddles two loads at half the speed."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % CACHE_LINE)


def chunks(n: int, p: int) -> list[slice]:
    """Runs of rows that are short enough for a copy of one to stay in the processor's cache."""
    step = max(1, CHUNK_VALUES // p)
    return [slice(first, min(first + step, n)) for first in range(0, n, step)]


def is_wide(n: int, p: int) -> bool:
    """Whether the n × n inner products are quicker to work on than the table, and not much larger."""
    return p >= 64 and n <= 8 * p and n <= max(4096, p)


def projected_axes(n: int, p: int, k: int) -> int:
    """On how many principal axes k clusters are sought first, or 0 if the table is too small to gain by it."""
    axes = k + 6 + -(k + 6) % 16
    return axes if n >= LONG and p >= max(96, 3 * axes) else 0


def kmeans_bytes(n: int, p: int, k: int, sample_size: int | None = None) -> int:
    """The peak working memory of packing and fitting n × p values, the table itself aside.

    Give `sample_size` if the fit is a sampled one whenever n exceeds it.
    """
    width = p + -p % 8
    second = min(n, SECOND_LOOK * sample_size) if sample_size is not None and n > sample_size else 0
    # Starts and swaps see only the sample and the second look. Those may be wide though the table is not.
    searched = (sample_size, second) if sample_size and second else (n,)
    products = max(is_wide(m, p) * ((4 if m >= LONG else 12) * m * m + 8 * m * (width + k)) for m in searched)
    # A sweep keeps a projection for every 16 values of k, beside the copy of the table that one is taken from.
    axes = {projected_axes(max(searched), p, each) for each in range(1, k + 1)}
    projections = max(searched) * (4 * width + 24 * max(axes) + 12 * sum(axes) + 200) * any(axes)
    return (n + second) * (8 * width + 4 * p + 96) + products + projections + 64 * k * width + 24 * CHUNK_VALUES
