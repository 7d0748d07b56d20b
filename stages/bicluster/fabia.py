"""FABIA (Hochreiter et al. 2010): sparse factor analysis, in which each factor marks out a block.

The matrix is modelled as loadings (cases × k) times factors (k × variables) plus noise, and fitted by
variational EM. One pass over the matrix serves a cycle's M-step and the next cycle's E-step.
"""

from dataclasses import dataclass

import numpy as np

from partita.schemas.arrays import Floats
from partita.schemas.errors import Refusal
from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster.algorithm import Algorithm, Blocks
from partita.stages.kernel import kernel
from partita.stages.streams import stream

EPSILON = 1e-3
SHRINKAGE = 0.01
FIRST_NOISE = 0.2
TINY = 1e-10


@dataclass(frozen=True)
class Factorization:
    """A fitted model. The factors have a mean square of 1, and the most informative comes first."""

    loadings: Floats
    factors: Floats
    explained: float


def _check(n: int, p: int, settings: BiclusterSettings) -> None:
    if (k := settings.ks[-1]) > p:
        raise Refusal(
            f"k = {k} is too many: FABIA finds at most one block per variable, and there are {p}. Set k to {p} or less."
        )


def _fit(a: Floats, settings: BiclusterSettings, seed: int) -> list[Blocks]:
    x = normalise(a)
    return [memberships(_sparsest(x, k, settings, seed), settings.threshold) for k in settings.ks]


def _sparsest(x: Floats, k: int, settings: BiclusterSettings, seed: int) -> Factorization:
    """The best of several starts.

    A start can end with two blocks mixed in two factors. That explains as much variance as keeping them
    apart does, so the fit cannot tell the two; the factors' absolute sum, at a fixed mean square, can.
    """
    rng = stream(seed, "fabia", k)
    models = (factorize(x, rng.standard_normal((len(x), k)), settings) for _ in range(settings.starts))
    return min(models, key=lambda model: (-model.loadings.any(axis=0).sum(), np.abs(model.factors).sum()))


def normalise(a: Floats) -> Floats:
    """Centre each case on its median, and divide it by the root of its interquartile range."""
    lower, median, upper = np.quantile(a, [0.25, 0.5, 0.75], axis=1, keepdims=True)
    ranges = upper - lower
    flat = ranges == 0
    ranges[flat] = 1 if flat.all() else np.median(ranges[~flat])
    return (a - median) / np.sqrt(ranges + EPSILON)


def factorize(x: Floats, start: Floats, settings: BiclusterSettings) -> Factorization:
    """Fit the model to the normalised matrix `x`, from the loadings `start`."""
    loadings = start.copy()
    k, p = start.shape[1], x.shape[1]
    factors, precisions, gram = np.zeros((k, p)), np.ones((k, p)), np.zeros((k, k))
    if not _iterate(x, loadings, factors, precisions, gram, settings.iterations, settings.spl, settings.spz):
        return Factorization(loadings[:, :0], factors[:0], 0.0)
    information = np.log1p(gram.diagonal()[:, None] / precisions).sum(axis=1)
    order = np.argsort(-information, kind="stable")
    sizes = np.sqrt((factors[order] ** 2).mean(axis=1) + TINY)
    loadings, factors = loadings[:, order] * sizes, factors[order] / sizes[:, None]
    return Factorization(loadings, factors, float(1 - np.square(x - loadings @ factors).mean() / x.var()))


def memberships(model: Factorization, threshold: float) -> Blocks:
    """Each factor's block: the variables on its heavier side, and the cases that load on it either way."""
    loadings, factors = model.loadings.T, model.factors
    above, below = (np.where(side > threshold, side, 0).sum(axis=1) for side in (factors, -factors))
    turn = np.where(below > above, -1, 1)[:, None]
    power = (loadings**2).mean(axis=1) @ (factors**2).mean(axis=1) / max(len(factors), 1)
    rows, columns = np.abs(loadings) > np.sqrt(power) / threshold, turn * factors > threshold
    kept = rows.any(axis=1) & columns.any(axis=1)
    return Blocks(rows[kept], columns[kept], (rows & (turn * loadings < 0))[kept], model.explained)


@kernel(fastmath={"reassoc"})
def _dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@kernel()
def _invert(matrix: Floats) -> None:
    """Gauss–Jordan in place. The matrix is positive definite, so it needs no pivoting."""
    k = len(matrix)
    for pivot in range(k):
        scale = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for d in range(k):
            matrix[pivot, d] *= scale
        for c in range(k):
            if c != pivot:
                multiple = matrix[c, pivot]
                matrix[c, pivot] = 0
                for d in range(k):
                    matrix[c, d] -= multiple * matrix[pivot, d]


@kernel()
def _add_case(values: Floats, loading: Floats, noise: float, gram: Floats, projections: Floats) -> None:
    """Add one case's terms to Lᵀ Ψ⁻¹ L and Lᵀ Ψ⁻¹ X."""
    for c in range(len(loading)):
        if loading[c] != 0:
            weight = loading[c] / noise
            for d in range(len(loading)):
                gram[c, d] += weight * loading[d]
            for j in range(len(values)):
                projections[c, j] += weight * values[j]


@kernel()
def _expect(gram: Floats, projections: Floats, precisions: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """The E-step. Fills `factors`; gives the sum of their second moments, and each one's diagonal."""
    k, p = factors.shape
    moments, diagonals, covariance = np.zeros((k, k)), np.zeros((k, p)), np.zeros((k, k))
    for j in range(p):
        for c in range(k):
            for d in range(k):
                covariance[c, d] = gram[c, d]
            covariance[c, c] += precisions[c, j]
        _invert(covariance)
        for c in range(k):
            mean = 0.0
            for d in range(k):
                mean += covariance[c, d] * projections[d, j]
            factors[c, j] = mean
            diagonals[c, j] = covariance[c, c] + mean * mean
        for c in range(k):
            for d in range(k):
                moments[c, d] += covariance[c, d] + factors[c, j] * factors[d, j]
    return moments, diagonals


@kernel()
def _iterate(
    x: Floats,
    loadings: Floats,
    factors: Floats,
    precisions: Floats,
    gram: Floats,
    iterations: int,
    spl: float,
    spz: float,
) -> bool:
    """Run the EM cycles and a last E-step in place. False if the loadings vanished."""
    (n, p), k = x.shape, len(factors)
    projections, products = np.zeros((k, p)), np.zeros(k)
    variances, noise = np.zeros(n), np.zeros(n)
    for i in range(n):
        variances[i], noise[i] = max(EPSILON, _dot(x[i], x[i]) / p), FIRST_NOISE
        _add_case(x[i], loadings[i], noise[i], gram, projections)
    for _ in range(iterations):
        moments, diagonals = _expect(gram, projections, precisions, factors)
        for c in range(k):
            moments[c, c] += EPSILON
            for j in range(p):
                precisions[c, j] = max(1.0, (EPSILON + diagonals[c, j]) ** -spz)
                projections[c, j] = 0
            for d in range(k):
                gram[c, d] = 0
        _invert(moments)
        largest = 0.0
        for i in range(n):
            values, loading = x[i], loadings[i]
            for c in range(k):
                products[c] = _dot(values, factors[c])
            for c in range(k):
                target = _dot(products, moments[c])
                size = abs(target) - SHRINKAGE * noise[i] * (TINY + abs(target)) ** -spl
                loading[c] = np.copysign(max(0.0, size), target)
            captured = _dot(loading, products)
            largest = max(largest, abs(captured))
            noise[i] = max(EPSILON, variances[i] - captured / p)
            _add_case(values, loading, noise[i], gram, projections)
        if largest < EPSILON:
            return False
    _expect(gram, projections, precisions, factors)
    return True


FABIA = Algorithm(
    "fabia",
    "FABIA",
    _fit,
    loosen="lower spl, or move threshold towards 1",
    cited=("Hochreiter et al. 2010",),
    check=_check,
)
