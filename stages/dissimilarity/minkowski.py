"""Minkowski distance without a call of `pow`, which takes one value at a time and fifty times as long as a square.

The loop is compiled for each power. Its whole part is multiplied out. For its fraction, a value is split into
the binary exponent, whose power is looked up, and the mantissa, whose power is a polynomial good to 1e-14.
"""

from collections.abc import Callable
from functools import cache
from math import sqrt

import numpy as np
from numpy.polynomial import chebyshev

from partita.schemas.arrays import Floats
from partita.stages.kernel import fused, kernel

TERMS = 16
SAFE = 1e280
"""A sum of powers between this and its inverse has lost nothing to overflow or underflow."""
MANTISSA, BIAS = 52, 1023
"""The bits of a float64's mantissa, and what is added to its exponent."""


def _raiser(power: float) -> Callable[[float], float]:
    """A kernel that raises a value, which is not negative, to `power`."""
    whole, fraction = int(power), power % 1
    if not fraction:
        return fused(lambda value: value**whole)
    if fraction == 0.5:
        return fused(lambda value: value**whole * sqrt(value))
    # The series is that of (m ** fraction − 1) / (m − 1) in s = 2m − 3, so that 1 stays exactly 1.
    series = chebyshev.chebinterpolate(lambda s: np.expm1(fraction * np.log1p((s + 1) / 2)) * 2 / (s + 1), TERMS - 1)
    c = np.append(chebyshev.cheb2poly(series), np.zeros(TERMS))
    scales = np.r_[0.0, np.ldexp(1.0, np.arange(1 - BIAS, BIAS + 1)) ** fraction, np.inf]

    @fused
    def raised(value: float) -> float:
        bits = np.float64(value).view(np.int64)
        m = np.int64(bits & (1 << MANTISSA) - 1 | BIAS << MANTISSA).view(np.float64)
        s, even, odd = 2 * m - 3, c[TERMS - 2], c[TERMS - 1]
        # Two chains of products run side by side.
        for term in range(TERMS - 4, -1, -2):
            even, odd = even * (s * s) + c[term], odd * (s * s) + c[term + 1]
        return value**whole * scales[bits >> MANTISSA & 2 * BIAS + 1] * (1 + (m - 1) * (even + s * odd))

    return raised


@cache
def block_loop(power: float) -> Callable[[Floats, Floats, Floats, int], None]:
    """The metric's block loop for one `power`."""
    raised, root = _raiser(power), _raiser(1 / power)

    @kernel(_nrt=False, fastmath={"contract"})
    def minkowski(rows: Floats, others: Floats, out: Floats, start: int) -> None:
        p, width = others.shape
        for i in range(len(rows)):
            d, x, lost = out[i, start : start + width], rows[i], 0
            for j in range(0, p - 1, 2):
                a, b = x[j], x[j + 1]
                for o in range(width):
                    d[o] = d[o] + raised(abs(a - others[j, o])) + raised(abs(b - others[j + 1, o]))
            for o in range(width if p % 2 else 0):
                d[o] += raised(abs(x[p - 1] - others[p - 1, o]))
            for o in range(width):
                safe = (d[o] > 1 / SAFE) & (d[o] < SAFE)
                d[o], lost = root(d[o]) * safe, lost + (not safe)
            for o in range(width if lost else 0):
                if not d[o] > 0:
                    # Dividing by the largest difference keeps the powers within range.
                    largest = total = 0.0
                    for j in range(p):
                        largest = max(largest, abs(x[j] - others[j, o]))
                    for j in range(p if largest else 0):
                        total += raised(abs(x[j] - others[j, o]) / largest)
                    d[o] = largest * root(total)

    return minkowski
