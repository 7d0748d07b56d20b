"""Simulated tables for the verdict: kinds with a single peak, and mixtures of normal groups."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from partita.schemas.arrays import Floats

Rng = np.random.Generator
Maker = Callable[[Rng, int, int], Floats]


def rotation(rng: Rng, p: int) -> Floats:
    return np.linalg.qr(rng.normal(size=(p, p)))[0]


def correlation(rng: Rng, p: int) -> Floats:
    """Equal, decaying or factor correlations, of any strength."""
    rho, lags = rng.uniform(0.2, 0.85), np.abs(np.subtract.outer(range(p), range(p)))
    loadings = rng.normal(size=(p, rng.integers(1, 4)))
    loadings *= np.sqrt(rho) / np.linalg.norm(loadings, axis=1, keepdims=True)
    shared = (np.full((p, p), rho), rho**lags, loadings @ loadings.T)[rng.integers(3)]
    return np.where(lags == 0, 1.0, shared)


def normal(rng: Rng, n: int, p: int) -> Floats:
    return rng.normal(size=(n, p)) @ np.linalg.cholesky(correlation(rng, p)).T


def _grades(rng: Rng, n: int, p: int) -> Floats:
    """Uniform margins, independent in half of the tables and joined by a normal copula in the rest."""
    return rng.random((n, p)) if rng.random() < 0.5 else stats.norm.cdf(normal(rng, n, p))


def lognormal(rng: Rng, n: int, p: int) -> Floats:
    return stats.lognorm.ppf(_grades(rng, n, p), rng.uniform(0.4, 1.2))


def gamma(rng: Rng, n: int, p: int) -> Floats:
    return stats.gamma.ppf(_grades(rng, n, p), rng.choice([0.5, 1, 2, 4]))


def student(rng: Rng, n: int, p: int) -> Floats:
    df = rng.choice([2, 3, 5])
    return normal(rng, n, p) / np.sqrt(rng.chisquare(df, (n, 1)) / df)


def box(rng: Rng, n: int, p: int) -> Floats:
    return rng.random((n, p))


def ball(rng: Rng, n: int, p: int) -> Floats:
    x = rng.normal(size=(n, p))
    return x / np.linalg.norm(x, axis=1, keepdims=True) * rng.random((n, 1)) ** (1 / p)


def beta(rng: Rng, n: int, p: int) -> Floats:
    return stats.beta.ppf(_grades(rng, n, p), *rng.choice([1, 1, 2, 5], 2))


def rotated_box(rng: Rng, n: int, p: int) -> Floats:
    return box(rng, n, p) * rng.uniform(1, 4, p) @ rotation(rng, p)


def rotated_skewed(rng: Rng, n: int, p: int) -> Floats:
    x = rng.exponential(size=(n, p)) if rng.random() < 0.5 else rng.lognormal(0, 0.8, (n, p))
    return x * rng.uniform(1, 4, p) @ rotation(rng, p)


def gradient(rng: Rng, n: int, p: int) -> Floats:
    """Cases spread evenly along one line, with noise."""
    return rng.uniform(0, 12, (n, 1)) * rng.normal(size=p) + rng.normal(size=(n, p))


def counts(rng: Rng, n: int, p: int) -> Floats:
    means, grades = rng.uniform(0.5, 8, p), _grades(rng, n, p)
    if rng.random() < 0.5:
        return stats.poisson.ppf(grades, means)
    return stats.nbinom.ppf(grades, 2, 2 / (2 + means))


def likert(rng: Rng, n: int, p: int) -> Floats:
    levels, loadings = rng.choice([5, 7]), rng.uniform(0.5, 0.9, p)
    factors = rng.normal(size=(n, 3))[:, np.arange(p) % rng.integers(1, 4)]
    latent = loadings * factors + np.sqrt(1 - loadings**2) * rng.normal(size=(n, p))
    spread = levels * rng.uniform(0.18, 0.3)
    return np.clip(np.round((levels + 1) / 2 + spread * (latent + rng.uniform(-0.6, 0.6, p))), 1, levels)


def rounded(rng: Rng, n: int, p: int) -> Floats:
    return np.round(normal(rng, n, p) * rng.uniform(0.7, 4))


def binary(rng: Rng, n: int, p: int) -> Floats:
    return (normal(rng, n, p) > rng.uniform(-1, 1, p)).astype(float)


def _centres(rng: Rng, k: int, p: int, layout: str) -> Floats:
    """k centres, of which the nearest two are one apart."""
    if layout == "line":
        spanned = np.arange(k)[:, None]
    elif layout == "simplex" and k <= p:
        spanned = np.eye(k)
    else:
        spanned = rng.normal(size=(k, min(p, k - 1, rng.integers(2, 5))))
    centres = np.pad(spanned, ((0, 0), (0, p - spanned.shape[1])))
    return centres / np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min()


def mixture(
    rng: Rng,
    n: int,
    p: int,
    groups: tuple[int, ...] = (2,),
    apart: tuple[float, float] = (4, 6),
    minority: bool = False,
    along: str = "any",
) -> Floats:
    """Normal groups whose nearest centres are `apart` by the Mahalanobis distance.

    They differ `along` the first "axes", an "oblique" direction, either ("any"), or an oblique direction
    through "correlated" noise.
    """
    k = int(rng.choice(groups))
    centres = _centres(rng, k, p, rng.choice(["line", "simplex", "scatter"])) * rng.uniform(*apart)
    shares = [0.1] + [0.9 / (k - 1)] * (k - 1) if minority else None
    x = centres[rng.choice(k, n, p=shares)] + rng.normal(size=(n, p))
    if along == "axes" or (along == "any" and rng.random() < 0.5):
        return x
    x = x @ rotation(rng, p)
    return x @ np.linalg.cholesky(correlation(rng, p)).T if along == "correlated" else x


SINGLE_PEAKED: dict[str, Maker] = {
    "Correlated normal": normal,
    "Lognormal": lognormal,
    "Gamma, exponential": gamma,
    "Multivariate t": student,
    "Uniform box": box,
    "Ball": ball,
    "Beta": beta,
    "Rotated box": rotated_box,
    "Rotated skewed": rotated_skewed,
    "Even gradient": gradient,
    "Counts": counts,
    "Likert": likert,
    "Rounded": rounded,
    "Yes or no": binary,
}
GROUPED: dict[str, Maker] = {
    "2 groups 4 apart, on an axis": partial(mixture, apart=(4, 4), along="axes"),
    "2 groups 4 apart, oblique": partial(mixture, apart=(4, 4), along="oblique"),
    "2 groups 4–6 apart": mixture,
    "3–5 groups 4 apart": partial(mixture, groups=(3, 4, 5), apart=(4, 4)),
    "3–5 groups 4–6 apart": partial(mixture, groups=(3, 4, 5)),
    "10% minority 4 apart": partial(mixture, apart=(4, 4), minority=True),
    "10% minority 4–6 apart": partial(mixture, minority=True),
    "2–5 groups 4–6 apart, correlated noise": partial(mixture, groups=(2, 3, 4, 5), along="correlated"),
}
