"""Minkowski distance to four or five digits, for the gap statistic's references, in a quarter of the time.

It is taken in single precision, on points that are moved into the unit cube. A register then holds eight values,
and both parts of a fractional power come from short polynomials, where `minkowski` has to look one up.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import sqrt
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from partita.schemas.arrays import Floats, Singles
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.record import Learned
from partita.stages.kernel import fused, kernel

MOST_POWER = 8
"""Higher powers of the differences between near neighbours would underflow."""
MANTISSA, BIAS = 23, 127
"""The bits of a float32's mantissa, and what is added to its exponent."""


def _of_mantissa(function: Callable[[Floats], Floats]) -> Callable[[Any], float]:
    """A kernel from a number's bits to about `function` of its mantissa, which is from 1 to 2."""
    terms = Chebyshev.interpolate(function, 4, [1, 2]).convert(kind=Polynomial).coef
    a, b, c, d, e = np.append(terms, np.zeros(4)).astype(np.float32)[:5]

    @fused
    def at(bits: np.int32) -> float:
        m = np.int32(bits & (1 << MANTISSA) - 1 | BIAS << MANTISSA).view(np.float32)
        return a + m * (b + m * (c + m * (d + m * e)))

    return at


def _raiser(power: float) -> Callable[[float], float]:
    """A kernel that raises a float32, which is not negative, to `power`."""
    whole, fraction = np.int32(power), power % 1
    if fraction in (0, 0.5):
        return fused(lambda value: value**whole * sqrt(value) if fraction else value**whole)
    raised_mantissa, raised_two = _of_mantissa(lambda m: m**fraction), _of_mantissa(lambda m: 2 ** (m - 1))
    step = round(fraction * 2**MANTISSA)

    @fused
    def raised(value: float) -> float:
        bits = np.float32(value).view(np.int32)
        # The fraction times the exponent, with its whole part where an exponent goes and the rest as a mantissa.
        product = np.int32(((bits >> MANTISSA) - BIAS) * step + (BIAS << MANTISSA))
        scale = np.int32(product & -1 << MANTISSA).view(np.float32)
        return value**whole * scale * raised_mantissa(bits) * raised_two(product)

    return raised


@cache
def _block_loop(power: float) -> Callable[[Singles, Singles, Singles, float, Floats, int], None]:
    raised, root = _raiser(power), _raiser(1 / power)

    @kernel(_nrt=False, fastmath={"contract"})
    def rough_minkowski(rows: Singles, others: Singles, sums: Singles, unit: float, out: Floats, start: int) -> None:
        p, width = others.shape
        for i in range(len(rows)):
            d, x = out[i, start : start + width], rows[i]
            for j in range(0, p - 1, 2):
                a, b = x[j], x[j + 1]
                for o in range(width):
                    sums[o] += raised(abs(a - others[j, o])) + raised(abs(b - others[j + 1, o]))
            for o in range(width if p % 2 else 0):
                sums[o] += raised(abs(x[p - 1] - others[p - 1, o]))
            for o in range(width):
                sums[o] = root(sums[o]) * np.float32(sums[o] > 0)
            for o in range(width):
                d[o], sums[o] = sums[o] * unit, 0

    return rough_minkowski


def _block(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    (power, unit), sums = parameters.tolist(), np.zeros(others.shape[1], np.float32)
    _block_loop(power)(rows.astype(np.float32), others.astype(np.float32), sums, unit, out, start)


def _into_cube(x: Floats, learned: Learned) -> Floats:
    moved: Floats = (x - learned["corner"]) / learned["parameters"][1]
    return moved


def roughened(d: Dissimilarity) -> Dissimilarity:
    """The same objects under the rough distance, if their power allows it."""
    power, corner, unit = d.learned["parameters"][0], d.features.min(axis=0), np.ptp(d.features, axis=0).max()
    if power > MOST_POWER or not 0 < unit < np.inf:
        return d
    metric = replace(d.metric, block=_block, embed=_into_cube, roughen=None)
    learned = {"parameters": [power, float(unit)], "corner": corner.tolist()}
    return replace(d, metric=metric, learned=learned, features=_into_cube(d.features, learned))
