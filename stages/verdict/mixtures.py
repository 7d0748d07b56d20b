"""Normal mixtures with one shared covariance, in a few whitened dimensions.

A verdict fits thousands of these in microseconds each, where scikit-learn's take milliseconds. They only
propose where to look for valleys, so a fixed number of steps is enough.
"""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.kernel import kernel

STARTS = 3
HARD_STEPS = 2
TRIAL_STEPS = 4
STEPS = 14
LEAST_VARIANCE = 1e-3

_inner = kernel(fastmath=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Mixture(NamedTuple):
    shares: Floats
    centres: Floats
    slopes: Floats
    """The centres times the inverse of the covariance within groups."""
    gain: float
    """The log likelihood of the cases, less that under a single normal."""


@_inner
def _seed(y: Floats, luck: Floats, centres: Floats, nearest: Floats, squares: Floats) -> None:
    """k-means++, with one uniform number of `luck` for each centre."""
    d, n = y.shape
    for i in range(n):
        nearest[i] = 1e9
    for j in range(len(centres)):
        left = 0.0
        for i in range(n):
            left += nearest[i]
        left, chosen = left * luck[j] - nearest[0], 0
        while left > 0 and chosen < n - 1:
            chosen += 1
            left -= nearest[chosen]
        for i in range(n):
            squares[i] = 0.0
        for v in range(d):
            centre = centres[j, v] = y[v, chosen]
            for i in range(n):
                squares[i] += (y[v, i] - centre) * (y[v, i] - centre)
        for i in range(n):
            nearest[i] = min(nearest[i], squares[i])


@_inner
def _memberships(y: Floats, shares: Floats, centres: Floats, slopes: Floats, weights: Floats) -> None:
    """The E step. The last two rows of `weights` are working space."""
    (d, n), k = y.shape, len(shares)
    for i in range(n):
        weights[k, i], weights[k + 1, i] = -1e300, 0.0
    top, total = weights[k], weights[k + 1]
    for j in range(k):
        row, level = weights[j], np.log(shares[j])
        for v in range(d):
            level -= 0.5 * slopes[j, v] * centres[j, v]
        for i in range(n):
            row[i] = level
        for v in range(d):
            slope = slopes[j, v]
            for i in range(n):
                row[i] += slope * y[v, i]
        for i in range(n):
            top[i] = max(top[i], row[i])
    for j in range(k):
        row = weights[j]
        for i in range(n):
            # (1 + x/256)^256 stands for exp(x), which does not vectorise.
            weight = max(1 + (row[i] - top[i]) / 256, 0.75)
            for _ in range(8):
                weight *= weight
            row[i] = weight
            total[i] += weight
    for i in range(n):
        total[i] = 1 / total[i]
    for j in range(k):
        row = weights[j]
        for i in range(n):
            row[i] *= total[i]


@_inner
def _moments(y: Floats, weights: Floats, shares: Floats, centres: Floats) -> None:
    """The M step."""
    d, n = y.shape
    for j in range(len(shares)):
        size = 0.0
        for i in range(n):
            size += weights[j, i]
        shares[j] = size / n
        for v in range(d):
            moment = 0.0
            for i in range(n):
                moment += weights[j, i] * y[v, i]
            centres[j, v] = moment / size


@_inner
def _discriminants(shares: Floats, centres: Floats, slopes: Floats) -> float:
    """Fill `slopes`, and return the log determinant of the covariance within groups.

    That covariance is the identity less one outer product per group, so Sherman–Morrison inverts it.
    """
    k, d = centres.shape
    for j in range(k):
        for v in range(d):
            slopes[j, v] = centres[j, v] / (1 + LEAST_VARIANCE)
    log_determinant = 0.0
    for j in range(k):
        left = 1.0
        for v in range(d):
            left -= shares[j] * centres[j, v] * slopes[j, v]
        log_determinant += np.log(left)
        # Every update reads row j, so its own comes last.
        for offset in range(1, k + 1):
            other, overlap = (j + offset) % k, 0.0
            for v in range(d):
                overlap += centres[j, v] * slopes[other, v]
            for v in range(d):
                slopes[other, v] += shares[j] * overlap / left * slopes[j, v]
    return log_determinant


@_inner
def _entropy(weights: Floats) -> float:
    """−Σ w log w, with Borchardt's approximation to the logarithm, which vectorises."""
    total = 0.0
    for i in range(len(weights)):
        root = np.sqrt(weights[i])
        total += weights[i] * 12 * (1 - root) / (1 + root + 4 * np.sqrt(root))
    return total


@kernel(_nrt=False, no_cfunc_wrapper=True)
def _fit(
    y: Floats, luck: Floats, shares: Floats, centres: Floats, slopes: Floats, weights: Floats
) -> tuple[int, float]:
    """Give each start a short trial and the best a full run. Return that start and its gain per case."""
    (d, n), k = y.shape, shares.shape[1]
    best, most = 0, -np.inf
    for run in range(STARTS + 1):
        trial = run < STARTS
        start = run if trial else best
        share, centre, slope = shares[start], centres[start], slopes[start]
        if trial:
            _seed(y, luck[start], centre, weights[0], weights[1])
        for step in range(TRIAL_STEPS if trial else STEPS):
            if trial and step < HARD_STEPS:
                # A tiny spherical variance makes this a step of k-means.
                for j in range(k):
                    share[j] = 1.0
                    for v in range(d):
                        slope[j, v] = centre[j, v] / LEAST_VARIANCE
            _memberships(y, share, centre, slope, weights)
            _moments(y, weights, share, centre)
            gain = -0.5 * _discriminants(share, centre, slope)
        for j in range(k):
            gain += share[j] * np.log(share[j]) + _entropy(weights[j]) / n
        if trial and gain > most:
            best, most = start, gain
    return best, gain


def fit_mixture(y: Floats, k: int, rng: np.random.Generator) -> Mixture:
    """k groups among the columns of `y`, whose rows have mean 0 and the identity for their covariance."""
    d, n = y.shape
    shares, centres, slopes = np.empty((STARTS, k)), np.empty((STARTS, k, d)), np.empty((STARTS, k, d))
    best, gain = _fit(y, rng.random((STARTS, k)), shares, centres, slopes, np.empty((k + 2, n)))
    return Mixture(shares[best], centres[best], slopes[best], n * gain)
