"""The loops of EM that lie between its matrix products.

Statistics, parameters and coefficients are all classes × features, in the order of `features.Layout`. As
parameters, the features hold a class's share, its probability of each level, its means and its covariances.
"""

from math import log, pi

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.kernel import kernel

LOG_2PI = log(2 * pi)
LEAST_PROBABILITY = 1e-12
NEGLIGIBLE = -40.0
"""A class whose log density is this far below the best has no part in a row."""
VOLUME_STEPS = 20
VOLUME_TOLERANCE = 1e-6

# NaN marks a degenerate start, so the compiler may reorder arithmetic but not assume that it is finite.
_FAST = {"reassoc", "contract", "arcp"}
_loop = kernel(fastmath=_FAST, _nrt=False, no_cfunc_wrapper=True)
_inner = kernel(fastmath=_FAST, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)


@_loop
def posterior(scores: Floats, weights: Floats, likelihoods: Floats, work: Floats) -> None:
    """Turn each start's log densities into probabilities times `weights`, and add up its log likelihood."""
    k, n = len(scores) // len(likelihoods), len(weights)
    top, total = work[0], work[1]
    for start in range(len(likelihoods)):
        for i in range(n):
            top[i], total[i] = -np.inf, 0.0
        for c in range(start * k, start * k + k):
            row = scores[c]
            for i in range(n):
                # Adding 0 makes this a plain store. A masked one is slow on some processors.
                top[i] = max(row[i], top[i]) + 0.0
        for c in range(start * k, start * k + k):
            row = scores[c]
            for i in range(n):
                # exp(x) as the 64th power of a Taylor series, within 1e-13. Unlike the library's, it vectorises.
                y = (row[i] - top[i]) / 64
                e = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720 + y / 5040))))))
                row[i] = 0.0 if y < NEGLIGIBLE / 64 else e
            for i in range(n):
                row[i] = row[i] ** 64
                total[i] += row[i]
        likelihood = 0.0
        for i in range(n):
            likelihood += weights[i] * (top[i] + log(total[i]))
        likelihoods[start] += likelihood
        for i in range(n):
            total[i] = weights[i] / total[i]
        for c in range(start * k, start * k + k):
            row = scores[c]
            for i in range(n):
                row[i] *= total[i]


@_inner
def _invert(matrix: Floats, p: int, least: Floats) -> float:
    """Invert the leading p × p part in place. Gives its log determinant, or NaN if a pivot is not above `least`."""
    log_determinant = 0.0
    for j in range(p):
        pivot = matrix[j, j]
        log_determinant += log(pivot) if pivot > least[j] else np.nan
        matrix[j, j] = 1.0
        for b in range(p):
            matrix[j, b] /= pivot
        for a in range(p):
            if a != j:
                factor, matrix[a, j] = matrix[a, j], 0.0
                for b in range(p):
                    matrix[a, b] -= factor * matrix[j, b]
    return log_determinant


@_loop
def moments(
    statistics: Floats, prior: Floats, ends: Ints, numbers: int, left: Ints, right: Ints, present: Ints, out: Floats
) -> None:
    """The M step without constraints. `prior` holds the statistics of the rows that each class is lent."""
    products = numbers + len(present)
    for c in range(len(out)):
        sums, found = statistics[c], out[c]
        found[0], first = sums[0], 1
        for end in ends:
            total = LEAST_PROBABILITY**2
            for f in range(first, end):
                total += sums[f] + prior[f]
            for f in range(first, end):
                found[f] = (sums[f] + prior[f]) / total + LEAST_PROBABILITY
            first = end
        for j in range(len(present)):
            found[numbers + j] = sums[numbers + j] / (sums[present[j]] + LEAST_PROBABILITY**2)
        for q in range(len(left)):
            scatter = sums[products + q] - sums[numbers + left[q]] * found[numbers + right[q]]
            found[products + q] = (scatter + prior[products + q]) / (sums[present[left[q]]] + prior[0])


@_loop
def pool(
    classes: Floats,
    k: int,
    lent: float,
    products: int,
    left: Ints,
    right: Ints,
    own_volume: bool,
    least: Floats,
    work: Floats,
) -> None:
    """Make each start's covariances equal, or proportional by the iteration of Celeux & Govaert (1995)."""
    p = len(least)
    shared, volumes = work[p], work[p + 1]
    for first in range(0, len(classes), k):
        mass = 0.0
        for c in range(k):
            volumes[c] = 1.0
            mass += classes[first + c, 0] + lent
        for _ in range(VOLUME_STEPS):
            for q in range(len(left)):
                shared[q] = 0.0
            for c in range(k):
                factor = (classes[first + c, 0] + lent) / mass / volumes[c]
                for q in range(len(left)):
                    shared[q] += factor * classes[first + c, products + q]
            if not own_volume:
                break
            for q in range(len(left)):
                work[left[q], right[q]] = work[right[q], left[q]] = shared[q]
            _invert(work, p, least)
            change = 0.0
            for c in range(k):
                trace = 0.0
                for q in range(len(left)):
                    twice = 1.0 if left[q] == right[q] else 2.0
                    trace += twice * work[left[q], right[q]] * classes[first + c, products + q]
                change += abs(trace / p / volumes[c] - 1)
                volumes[c] = trace / p
            if not change > k * VOLUME_TOLERANCE:
                break
        for c in range(k):
            for q in range(len(left)):
                classes[first + c, products + q] = volumes[c] * shared[q]


@_loop
def coefficients(
    classes: Floats,
    prior: Floats,
    numbers: int,
    left: Ints,
    right: Ints,
    present: Ints,
    correlated: bool,
    least: Floats,
    work: Floats,
    out: Floats,
    log_priors: Floats,
) -> None:
    """Each class's log share and density as a linear function of the features, and each start's log prior."""
    p, k = len(present), len(classes) // len(log_priors)
    products = numbers + p
    for c in range(len(classes)):
        given, linear = classes[c], out[c]
        for f in range(numbers):
            linear[f] = log(given[f])
        for f in range(numbers, len(linear)):
            linear[f] = 0.0
        log_determinant = 0.0
        if correlated:
            for q in range(len(left)):
                work[left[q], right[q]] = work[right[q], left[q]] = given[products + q]
            log_determinant = _invert(work, p, least)
            for q in range(len(left)):
                linear[products + q] = work[left[q], right[q]] * (-0.5 if left[q] == right[q] else -1.0)
            for a in range(p):
                slope = 0.0
                for b in range(p):
                    slope += work[a, b] * given[numbers + b]
                linear[numbers + a] = slope
                linear[0] -= (slope * given[numbers + a] + LOG_2PI) / 2
            linear[0] -= log_determinant / 2
        else:
            for j in range(p):
                mean, variance = given[numbers + j], given[products + j]
                log_variance = log(variance) if variance > least[j] else np.nan
                linear[numbers + j], linear[products + j] = mean / variance, -0.5 / variance
                linear[present[j]] -= (mean * mean / variance + log_variance + LOG_2PI) / 2
                log_determinant += log_variance
        log_prior = -prior[0] * log_determinant / 2
        for f in range(1, len(linear)):
            log_prior += prior[f] * linear[f]
        log_priors[c // k] += log_prior


@_loop
def integrate_blanks(
    linear: Floats,
    numbers: int,
    rows: Ints,
    values: Floats,
    ends: Ints,
    patterns: Ints,
    scores: Floats,
    statistics: Floats,
    work: Floats,
) -> None:
    """Correct correlated classes for the blanks, which their features take as 0.

    Without `statistics`, the blanks are integrated out of the log densities in `scores`. With them, `scores`
    holds the weighted probabilities, and the expected features of the blanks are added.
    """
    p = values.shape[1]
    precision, spread, expected = work[0], work[1], work[2]
    pull, mean, zeros = work[3, 0], work[3, 1], work[3, 2]
    for c in range(len(scores)):
        for a in range(p):
            for b in range(a + 1):
                entry = linear[c, numbers + p + a * (a + 1) // 2 + b]
                precision[a, b] = precision[b, a] = entry * (-2.0 if a == b else -1.0)
                expected[a, b] = expected[b, a] = 0.0
        for pattern in range(len(ends)):
            m, blank = patterns[pattern, 0], patterns[pattern, 1:]
            constant, inverted = 0.0, False
            for r in range(ends[pattern - 1] if pattern else 0, ends[pattern]):
                weight = scores[c, rows[r]]
                if len(statistics) and weight == 0:
                    continue
                if not inverted:
                    for a in range(m):
                        for b in range(m):
                            spread[a, b] = precision[blank[a], blank[b]]
                    constant, inverted = m * LOG_2PI - _invert(spread, m, zeros), True
                for a in range(m):
                    total = linear[c, numbers + blank[a]]
                    for j in range(p):
                        total -= precision[blank[a], j] * values[r, j]
                    pull[a] = total
                gain = constant
                for a in range(m):
                    total = 0.0
                    for b in range(m):
                        total += spread[a, b] * pull[b]
                    mean[a] = total
                    gain += total * pull[a]
                if not len(statistics):
                    scores[c, rows[r]] += gain / 2
                    continue
                for a in range(m):
                    part = weight * mean[a]
                    statistics[c, numbers + blank[a]] += part
                    for j in range(p):
                        expected[blank[a], j] += part * values[r, j]
                    for b in range(m):
                        expected[blank[a], blank[b]] += (part * mean[b] + weight * spread[a, b]) / 2
        for a in range(p if len(statistics) else 0):
            for b in range(a + 1):
                statistics[c, numbers + p + a * (a + 1) // 2 + b] += expected[a, b] + expected[b, a]
