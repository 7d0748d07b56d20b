"""Normal mixtures with one shared covariance, in a few whitened dimensions.

A verdict fits thousands of these in microseconds each, where scikit-learn's take milliseconds. They only
propose where to look for valleys, so a fixed number of steps is enough.
"""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.kernel import kernel

STARTS = 4
TRIAL_STEPS = 5
STEPS = 20
LEAST_VARIANCE = 1e-3


class Mixture(NamedTuple):
    shares: Floats
    centres: Floats
    slopes: Floats
    """The centres times the inverse of the covariance within groups."""


@kernel()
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
        # Row j is used by every update, so its own comes last.
        for offset in range(1, k + 1):
            other, overlap = (j + offset) % k, 0.0
            for v in range(d):
                overlap += centres[j, v] * slopes[other, v]
            for v in range(d):
                slopes[other, v] += shares[j] * overlap / left * slopes[j, v]
    return log_determinant


@kernel(fastmath=True)
def _improve(y: Floats, shares: Floats, centres: Floats, slopes: Floats, steps: int, hard: int) -> float:
    """Take EM steps in place, the first `hard` of them as k-means would. Return the gain in log likelihood."""
    (d, n), k = y.shape, len(shares)
    weights, top, total = np.empty((k, n)), np.empty(n), np.empty(n)
    for step in range(steps):
        for i in range(n):
            top[i], total[i] = -1e300, 0.0
        for j in range(k):
            level = 0.0 if step < hard else np.log(shares[j])
            for v in range(d):
                if step < hard:
                    slopes[j, v] = 1e3 * centres[j, v]
                level -= 0.5 * slopes[j, v] * centres[j, v]
            for i in range(n):
                weights[j, i] = level
            for v in range(d):
                slope = slopes[j, v]
                for i in range(n):
                    weights[j, i] += slope * y[v, i]
            for i in range(n):
                top[i] = max(top[i], weights[j, i])
        for j in range(k):
            for i in range(n):
                # (1 + x/256)^256 stands for exp(x), which does not vectorise.
                w = max(1 + (weights[j, i] - top[i]) / 256, 0.75)
                for _ in range(8):
                    w *= w
                weights[j, i] = w
                total[i] += w
        for i in range(n):
            total[i] = 1 / total[i]
        for j in range(k):
            size = 0.0
            for i in range(n):
                weights[j, i] *= total[i]
                size += weights[j, i]
            shares[j] = size / n
            for v in range(d):
                moment = 0.0
                for i in range(n):
                    moment += weights[j, i] * y[v, i]
                centres[j, v] = moment / size
        log_determinant = _discriminants(shares, centres, slopes)
    gain = -0.5 * log_determinant
    for j in range(k):
        gain += shares[j] * np.log(shares[j])
        for i in range(n):
            gain += weights[j, i] * (1 - weights[j, i]) * 1.6 / n
    return gain


@kernel()
def _seed(y: Floats, luck: Floats, centres: Floats) -> None:
    """k-means++, with one uniform number of `luck` for each centre."""
    d, n = y.shape
    nearest, squares = np.empty(n), np.empty(n)
    chosen = int(luck[0] * n)
    for j in range(len(centres)):
        for i in range(n):
            squares[i] = 0.0
        for v in range(d):
            centre = centres[j, v] = y[v, chosen]
            for i in range(n):
                squares[i] += (y[v, i] - centre) ** 2
        if j + 1 == len(centres):
            break
        left = 0.0
        for i in range(n):
            nearest[i] = min(nearest[i], squares[i]) if j else squares[i]
            left += nearest[i]
        left *= luck[j + 1]
        for chosen in range(n):
            left -= nearest[chosen]
            if left < 0:
                break


@kernel()
def _fit(y: Floats, luck: Floats, trial_steps: int, steps: int) -> tuple[Floats, Floats, Floats]:
    (starts, k), d = luck.shape, len(y)
    shares, centres, slopes = np.empty((starts, k)), np.empty((starts, k, d)), np.empty((starts, k, d))
    best, most = 0, -np.inf
    for start in range(starts):
        _seed(y, luck[start], centres[start])
        gain = _improve(y, shares[start], centres[start], slopes[start], trial_steps, trial_steps // 2)
        if gain > most:
            best, most = start, gain
    _improve(y, shares[best], centres[best], slopes[best], steps, steps * 0)
    return shares[best], centres[best], slopes[best]


def fit_mixture(y: Floats, k: int, rng: np.random.Generator) -> Mixture:
    """k groups among the columns of `y`, whose rows have mean 0 and the identity for their covariance."""
    return Mixture(*_fit(y, rng.random((STARTS, k)), TRIAL_STEPS, STEPS))
