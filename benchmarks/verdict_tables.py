"""Simulated tables for the verdict: kinds without groups, and kinds with them.

Each maker takes a generator and the numbers of rows and variables. In a frame, whole-number columns are nominal.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from partita.schemas.arrays import Floats

Rng = np.random.Generator
Maker = Callable[[Rng, int, int], Floats | pd.DataFrame]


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


def floored(rng: Rng, n: int, p: int) -> Floats:
    return np.maximum(normal(rng, n, p), rng.uniform(-1.5, 0.5, p))


def binary(rng: Rng, n: int, p: int) -> Floats:
    return (normal(rng, n, p) > rng.uniform(-1, 1, p)).astype(float)


def coins(rng: Rng, n: int, p: int) -> Floats:
    return (rng.random((n, p)) < rng.uniform(0.1, 0.9, p)).astype(float)


def _traits(rng: Rng, n: int, p: int) -> Floats:
    """One or two normal traits, of any strength, in each of p items."""
    traits = rng.integers(1, 3)
    return rng.normal(size=(n, traits))[:, np.arange(p) % traits] * rng.uniform(0.7, 2.5) * rng.uniform(0.7, 1.3, p)


def binary_traits(rng: Rng, n: int, p: int) -> Floats:
    return (_traits(rng, n, p) + rng.logistic(size=(n, p)) > rng.normal(size=p)).astype(float)


def graded_traits(rng: Rng, n: int, p: int) -> Floats:
    """Ratings whose levels are of uneven widths."""
    latent = _traits(rng, n, p) + rng.logistic(size=(n, p))
    return (latent[:, :, None] > rng.uniform(-3, 3, (p, 4))).sum(axis=2).astype(float)


def nominal_traits(rng: Rng, n: int, p: int) -> pd.DataFrame:
    utilities = _traits(rng, n, p)[:, :, None] * rng.normal(0, rng.choice([0, 0.5]), (p, 4))
    return pd.DataFrame((utilities + rng.gumbel(size=(n, p, 4))).argmax(axis=2))


def dummies(rng: Rng, n: int, p: int) -> Floats:
    """One or two categories as columns of 0 and 1, beside a cloud or alone."""
    sets = [np.eye(k)[rng.choice(k, n)][:, rng.integers(2) :] for k in rng.integers(3, 7, rng.integers(1, 3))]
    return np.hstack([normal(rng, n, p), *sets] if rng.random() < 0.7 else [*sets, coins(rng, n, 2)])


def mixed_cloud(rng: Rng, n: int, p: int) -> pd.DataFrame:
    """A normal copula, cut into ratings, flags and categories in some columns and skewed in others."""
    cuts = (np.exp, lambda z: 1.0 * (z > 0.3), lambda z: z, lambda z: np.digitize(z, [-0.6, 0.5]), np.round)
    return pd.DataFrame({j: cuts[j % len(cuts)](z) for j, z in enumerate(normal(rng, n, p).T)})


def with_category(rng: Rng, n: int, p: int) -> pd.DataFrame:
    """A cloud that is not normal, and a category that has nothing to do with it."""
    cloud = (student, rotated_box, rotated_skewed, gradient, ball)[rng.integers(5)]
    return pd.DataFrame(cloud(rng, n, p)).assign(category=rng.choice(rng.integers(2, 5), n))


def _embedded(rng: Rng, plane: Floats, p: int, noise: float) -> Floats:
    x = np.pad(plane, ((0, 0), (0, p - 2))) + noise * rng.normal(size=(len(plane), p))
    return x @ rotation(rng, p) if rng.random() < 0.5 else x


def arc(rng: Rng, n: int, p: int) -> Floats:
    """Cases spread evenly along a part of a circle, or a parabola."""
    t = rng.uniform(-1, 1, n)
    angles = t * np.pi * rng.uniform(0.3, 0.8)
    plane = np.c_[np.sin(angles), np.cos(angles)] if rng.random() < 0.75 else np.c_[t, t**2]
    return _embedded(rng, plane, p, rng.uniform(0.03, 0.15))


def blanked(rng: Rng, n: int, p: int, makers: tuple[Maker, ...]) -> pd.DataFrame:
    """A table of one of the `makers`, in which up to a fifth of all but the first column is blank."""
    table = pd.DataFrame(makers[rng.integers(len(makers))](rng, n, p))
    return table.mask(rng.random(table.shape) < rng.uniform(0.05, 0.2) * (np.arange(table.shape[1]) > 0))


def shapes(rng: Rng, n: int, p: int) -> Floats:
    """Two rings, two moons or two spiral arms."""
    t, side = rng.random(n), rng.choice([-1, 1], n)
    rings = (0.7 + 0.3 * side) * np.exp(2j * np.pi * t)
    moons = side * (np.exp(1j * np.pi * t) - 0.5 - 0.25j)
    spirals = side * (0.3 + t) * np.exp(2j * np.pi * t)
    z = (rings, moons, spirals)[rng.integers(3)]
    return np.c_[z.real, z.imag] + 0.04 * rng.normal(size=(n, 2))


def classes(rng: Rng, n: int, p: int, groups: tuple[int, ...] = (3, 4), levels: int = 2) -> pd.DataFrame:
    """Latent classes, each with its own usual answer to each of 8 + p items, which it gives 75–85% of the time."""
    k, p = rng.choice(groups), 8 + p
    usual = rng.choice(levels, (k, p))[rng.choice(k, n)]
    strays = rng.random((n, p)) > rng.uniform(0.75, 0.85) - 0.05 * (levels - 2)
    return pd.DataFrame((usual + strays * rng.integers(1, levels, (n, p))) % levels)


def rated_classes(rng: Rng, n: int, p: int) -> Floats:
    k, p = rng.choice([3, 4]), 4 + p
    return np.clip(np.round(rng.uniform(1, 5, (k, p))[rng.choice(k, n)] + 0.8 * rng.normal(size=(n, p))), 1, 5)


def mixed_classes(rng: Rng, n: int, p: int) -> pd.DataFrame:
    """Three classes that differ in six categories, and by about two standard deviations in the measurements."""
    group = rng.choice(3, n)
    usual = np.array([rng.permutation(3) for _ in range(6)]).T[group]
    answers = np.where(rng.random((n, 6)) < 0.6, usual, rng.choice(3, (n, 6)))
    measured = rng.normal(0, np.sqrt(2 / p), (3, p))[group] + rng.normal(size=(n, p))
    return pd.concat([pd.DataFrame(measured), pd.DataFrame(answers)], axis=1, ignore_index=True)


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


WITHOUT_GROUPS: dict[str, Maker] = {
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
    "Floors": floored,
    "Arc": arc,
    "Yes or no": binary,
    "Coins": coins,
    "Traits, yes or no": binary_traits,
    "Traits, uneven ratings": graded_traits,
    "Traits, nominal": nominal_traits,
    "Dummy columns": dummies,
    "Mixed columns": mixed_cloud,
    "Cloud and category": with_category,
    "With blanks": partial(blanked, makers=(normal, lognormal, box, gradient, likert, binary_traits)),
}
MIXTURES: dict[str, Maker] = {
    "2 groups 4 apart, on an axis": partial(mixture, apart=(4, 4), along="axes"),
    "2 groups 4 apart, oblique": partial(mixture, apart=(4, 4), along="oblique"),
    "2 groups 4–6 apart": mixture,
    "3–5 groups 4 apart": partial(mixture, groups=(3, 4, 5), apart=(4, 4)),
    "3–5 groups 4–6 apart": partial(mixture, groups=(3, 4, 5)),
    "10% minority 4 apart": partial(mixture, apart=(4, 4), minority=True),
    "10% minority 4–6 apart": partial(mixture, minority=True),
    "2–5 groups 4–6 apart, correlated noise": partial(mixture, groups=(2, 3, 4, 5), along="correlated"),
}
OTHER_GROUPS: dict[str, Maker] = {
    "Rings, moons, spirals": shapes,
    "3–4 classes, yes or no": classes,
    "3–4 classes, nominal": partial(classes, levels=4),
    "3–4 classes, ratings": rated_classes,
    "3 classes, mixed columns": mixed_classes,
    "2 classes, yes or no": partial(classes, groups=(2,)),
    "Groups or classes with blanks": partial(blanked, makers=(partial(mixture, groups=(2, 3, 4)), rated_classes)),
}
