"""Sampling weights in a form that neither their unit nor the order of a sum can change."""

from fractions import Fraction
from math import frexp

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints

LARGEST_DENOMINATOR = 1 << 12
TOTAL = 2.0**44
"""What other weights are scaled to before they are rounded: far above their digits, and far below float64's."""


def exact_weights(weights: Floats | None, n: int) -> Floats:
    """Whole numbers in the ratios of `weights`, times the power of 2 that brings their mean between 1 and 2.

    Their sums are exact, and counts stay counts in any unit, so that they give the fit of repeated rows to
    the last bit. None stands for n equal weights.

    Examples
    --------
    >>> exact_weights(np.array([0.2, 0.3, 0.7]), 3).tolist()
    [0.5, 0.75, 1.75]
    """
    if weights is None:
        return np.ones(n)
    shares = weights / weights.max()
    whole = _counts(shares)
    if whole is None:
        whole = np.maximum(np.rint(shares * (TOTAL / shares.sum())), 1)
    return np.ldexp(whole, 1 - frexp(whole.mean())[1])


def _counts(shares: Floats) -> Floats | None:
    """The smallest whole numbers in the same ratios, if they are of a modest size."""
    if shares.sum() > TOTAL * shares.min():
        return None
    ratios, least = shares / shares.min(), 1
    while least <= LARGEST_DENOMINATOR:
        counts = ratios * least
        fractional = counts[np.abs(counts - np.rint(counts)) > 1e-13 * counts]
        if not len(fractional):
            return np.rint(counts) if counts.sum() <= TOTAL else None
        least *= max(Fraction(fractional[0]).limit_denominator(LARGEST_DENOMINATOR).denominator, 2)
    return None


def mean_one(weights: Floats | None) -> Floats | None:
    """`weights` scaled to a mean of 1, so that a weighted sum is on the scale of a plain one."""
    if weights is None:
        return None
    exact = exact_weights(weights, len(weights))
    scaled: Floats = exact / exact.mean()
    return scaled


def effective_size(weights: Floats | None, n: int) -> float:
    """Kish's effective sample size of n respondents: (Σw)² / Σw²."""
    return n if weights is None else float(weights.sum() ** 2 / np.square(weights).sum())


def totals_by(labels: Ints, weights: Floats, count: int = 0) -> Floats:
    """The total weight of each label from 0, for `count` labels at least."""
    return np.asarray(np.bincount(labels, weights, count), dtype=np.float64)


def among(weights: Floats | None, objects: Ints | Bools) -> Floats | None:
    """The weights of some of the objects, if there are weights."""
    return None if weights is None else weights[objects]
