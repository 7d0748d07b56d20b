"""The directions in which groups are looked for: principal components, variables and non-normal blends."""

from collections.abc import Sequence

import numpy as np

from partita.schemas.arrays import Bools, Floats
from partita.stages.verdict.cleaning import centred, standardised

NEGLIGIBLE = 1e-6
"""A component with less than this share of the largest variance is rounding error."""
SKEWED = 0.5
FLAT = 2.3
MOST_DIRECTIONS = 4
SHIFTS = (3, 1.5, 0.8, 0.4, 0.2, 0.1, 0.05)
POWER_STEPS = 4
PURSUIT_STEPS = 12
CASES_PER_COMPONENT = 8
MOST_COMPONENTS = 32
MOST_OVERLAP = 0.7


def whitened(x: Floats) -> Floats:
    """`x` made uncorrelated and standard. A row depends only on those above it."""
    x = centred(x)
    products = x @ x.T / x.shape[1]
    # The ridge lets one variable repeat another.
    return np.linalg.inv(np.linalg.cholesky(products + NEGLIGIBLE * np.eye(len(x)))) @ x


def stacked(spaces: Sequence[Floats]) -> Floats:
    """The `spaces`, each whitened, as one array of single precision. The smaller ones end in rows of zeros."""
    stack: Floats = np.zeros((len(spaces), max(map(len, spaces)), spaces[0].shape[1]), dtype="float32")
    for layer, space in zip(stack, spaces, strict=True):
        layer[: len(space)] = whitened(space)
    return stack


def principal_axes(x: Floats) -> Floats:
    """The leading principal axes of centred `x`, as rows. For a wide table, nearly so, at a cost linear in its size."""
    if len(x) > 2 * MOST_COMPONENTS:
        basis = np.linalg.qr(x[:, :MOST_COMPONENTS])[0]
        for _ in range(POWER_STEPS):
            basis = np.linalg.qr(x @ (x.T @ basis))[0]
        return principal_axes(basis.T @ x) @ basis.T
    variances, axes = np.linalg.eigh(x @ x.T)
    leading: Floats = axes.T[variances > NEGLIGIBLE * variances[-1]][::-1][:MOST_COMPONENTS]
    return leading


def components(x: Floats) -> Floats:
    """The standardised principal components of centred `x`, by falling variance."""
    return standardised(principal_axes(x) @ x)


def _shape(x: Floats) -> tuple[Floats, Floats]:
    """Skewness and kurtosis."""
    x, n = centred(x), x.shape[1]
    squares = x * x
    variance = squares.mean(axis=1) + NEGLIGIBLE
    return np.vecdot(squares, x) / n / variance**1.5, np.vecdot(squares, squares) / n / variance**2


def _oddness(skewness: Floats, kurtosis: Floats) -> Floats:
    """Jarque and Bera's statistic for one case, on the log of the kurtosis, which is fairer to a low one."""
    return skewness**2 / 6 + 3 / 8 * np.log(kurtosis / 3) ** 2


def symmetrised(x: Floats) -> Floats:
    """Standardised `x` with each skewed variable as its most symmetric shifted logarithm; `x` itself if none is."""
    skewness = _shape(x)[0]
    if not len(skewed := np.flatnonzero(np.abs(skewness) > SKEWED)):
        return x
    x = x.copy()
    for j in skewed:
        rising = np.sign(skewness[j]) * x[j]
        logs = np.log(rising - rising.min() + np.vstack(SHIFTS))
        x[j] = logs[np.abs(_shape(logs)[0]).argmin()]
    return standardised(x)


def _peakedness(x: Floats) -> Floats:
    """Kurtosis less squared skewness: 3 for the normal, 1.8 for the uniform, and least, 1, for two points."""
    skewness, kurtosis = _shape(x)
    return kurtosis - skewness**2


def is_flat(x: Floats) -> Bools:
    """Which variables are nearer to the uniform than to the normal."""
    return _peakedness(x) < FLAT


def _pursued(scores: Floats, count: int) -> Floats:
    """Up to `count` distinct blends of the components `scores` that are skewed or flat, the most so first.

    Each component starts a fixed-point search like FastICA's, but one that heavy tails do not attract.
    """
    # With few cases to a dimension, some blend of pure noise splits in two.
    scores = scores[: scores.shape[1] // CASES_PER_COMPONENT]
    blends, to_mean = np.eye(len(scores)), scores.T / scores.shape[1]
    for _ in range(PURSUIT_STEPS):
        values = blends @ scores
        squares = values * values
        third, fourth = squares @ to_mean, (squares * values) @ to_mean - 3 * blends
        skewness, flatness = np.vecdot(third, blends), np.minimum(np.vecdot(fourth, blends), 0)
        blends = skewness[:, None] * third + 0.6 * flatness[:, None] * fourth + NEGLIGIBLE * blends
        blends /= np.sqrt(np.vecdot(blends, blends))[:, None]
    chosen: list[int] = []
    overlaps = (blends @ blends.T) ** 2
    for i in np.argsort(-_oddness(skewness, 3 + flatness), kind="stable"):
        if len(chosen) < count and overlaps[i, chosen].sum() < MOST_OVERLAP**2:
            chosen.append(i)
    return blends[chosen] @ scores


def families(table: Floats) -> tuple[Floats, Floats, Floats]:
    """Three families of directions, each with its best first: components, the most divided variables, and blends."""
    scores = components(table)
    divided = table[np.argsort(_peakedness(table), kind="stable")[:MOST_DIRECTIONS]]
    return scores, divided, _pursued(scores, MOST_DIRECTIONS)
