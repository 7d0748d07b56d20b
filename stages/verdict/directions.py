"""The directions in which groups are looked for: principal components, variables and non-normal blends."""

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.stages.verdict.cleaning import centred

NEGLIGIBLE = 1e-10
"""A component with less than this share of the largest variance is rounding error."""
NON_NORMAL = 6.0
"""The 95th centile of χ² on two degrees of freedom."""
POWER_STEPS = 4
PURSUIT_STEPS = 12
PURSUIT_CASES = 2000
CASES_PER_COMPONENT = 8
MOST_COMPONENTS = 32
MOST_OVERLAP = 0.7


def whitened(x: Floats, cases: int) -> Floats:
    """`x` made uncorrelated and standard among its first `cases`. A row depends only on those above it."""
    x = x - x[:, :cases].mean(axis=1, keepdims=True)
    head = x[:, :cases]
    products = head @ head.T / head.shape[1]
    if len(x) == 1:
        return x / np.sqrt(products)
    # The ridge lets one variable repeat another.
    products.flat[:: len(x) + 1] *= 1 + NEGLIGIBLE
    return np.linalg.inv(np.linalg.cholesky(products)) @ x


def components(x: Floats) -> Floats:
    """The standardised principal components of centred `x`, by falling variance."""
    variances, axes = np.linalg.eigh(x @ x.T / x.shape[1])
    kept = np.flatnonzero(variances > NEGLIGIBLE * variances[-1])[::-1][:MOST_COMPONENTS]
    scores: Floats = (axes[:, kept] / np.sqrt(variances[kept])).T @ x
    return scores


def condensed(x: Floats, rng: np.random.Generator) -> Floats:
    """Wide, centred `x` in about the space of its leading components, at a cost linear in its size."""
    scores = rng.standard_normal((MOST_COMPONENTS, x.shape[1]))
    for _ in range(POWER_STEPS):
        scores = np.linalg.qr(x @ scores.T)[0].T @ x
    return scores


def _shape(x: Floats) -> tuple[Floats, Floats]:
    """Skewness and kurtosis."""
    x, n = centred(x), x.shape[1]
    squares = x * x
    variance = squares.mean(axis=1)
    return np.vecdot(squares, x) / n / variance**1.5, np.vecdot(squares, squares) / n / variance**2


def _oddness(skewness: Floats, kurtosis: Floats) -> Floats:
    """Jarque and Bera's statistic for one case, on the log of the kurtosis, which is fairer to a low one."""
    return skewness**2 / 6 + 3 / 8 * np.log(kurtosis / 3) ** 2


def non_normal(x: Floats) -> Bools:
    """Which variables are plainly not normal. The others have no valley to find."""
    return x.shape[1] * _oddness(*_shape(x)) > NON_NORMAL


def most_divided(x: Floats, count: int) -> Ints:
    """Which `count` variables have the least kurtosis for their skewness; two points have the very least."""
    skewness, kurtosis = _shape(x)
    return np.argsort(kurtosis - skewness**2, kind="stable")[:count]


def pursued(scores: Floats, count: int) -> Floats:
    """Up to `count` distinct blends of the components `scores` that are skewed or flat, the most so first.

    Each component starts a fixed-point search like FastICA's, but one that heavy tails do not attract.
    """
    # With few cases to a dimension, some blend of pure noise splits in two.
    scores = scores[: scores.shape[1] // CASES_PER_COMPONENT]
    if scores.shape[1] > PURSUIT_CASES:
        scores = whitened(scores, PURSUIT_CASES)
    head, blends = scores[:, :PURSUIT_CASES], np.eye(len(scores))
    to_mean = head.T / head.shape[1]
    for _ in range(PURSUIT_STEPS):
        values = blends @ head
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
