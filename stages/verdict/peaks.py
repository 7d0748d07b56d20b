"""One group or several along a line: the likelihood ratio of normal groups against the best single peak.

Both sides are fixed lists of standardised densities on a grid, so that fitting all of them to many lines is one
product with the lines' histograms. The single peaks may be flat, skewed or heavy-tailed, which keeps the ratio near
or below zero for one cloud of any shape, while for groups it grows with the cases.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
from scipy.special import betainc

from partita.schemas.arrays import Bools, Floats

REACH, STEP = 6, 0.125
GRID = np.linspace(-REACH, REACH, round(2 * REACH / STEP) + 1)
STRAY = 2e-5
"""The chance that every density gives to every cell, so that one stray case decides nothing."""
FULL_WEIGHT = 800
"""More cases count as this many, lest a slight misfit of every single peak pass for a second group."""
SHARES = (0.05, 0.08, 0.12, 0.17, 0.23, 0.3, 0.37, 0.44, 0.5)
APART = (2.7, 3.1, 3.6, 4.2, 5, 7)
"""The distances between two groups, in their mean standard deviation."""


def _combinations(*values: tuple[float, ...]) -> Floats:
    return np.array(list(product(*values))).T[:, :, None]


def _tailed() -> Floats:
    """Johnson's (1949) S_U densities: sinh(z / tail + skew) for a normal z, from the normal to the lognormal."""
    skew, tail, spread = _combinations(
        (0, 0.15, 0.3, 0.5, 0.75, 1, 1.5, 3), (0.6, 0.75, 0.9, 1.1, 1.35, 1.7, 2.2, 3, 5, 10), (0.85, 1, 1.2)
    )
    w = np.exp(tail**-2)
    unit = np.sqrt((w - 1) * (w * np.cosh(2 * skew) + 1) / 2) / spread
    x = np.sqrt(w) * np.sinh(skew) + unit * GRID
    densities: Floats = np.exp(-((tail * (np.arcsinh(x) - skew)) ** 2) / 2) / np.hypot(1, x)
    return densities


def _bounded() -> Iterator[Floats]:
    """Beta densities, from the uniform to the exponential, blurred by normal noise."""
    a, b = _combinations((1, 1.4, 2.5, 6), (1, 1.4, 2.5, 6, 30))
    edges = np.r_[GRID - STEP / 2, REACH + STEP / 2]
    # A sample's mean and spread misplace a sharp edge, so those densities come shifted and stretched too.
    sharp = product((0.04, 0.15), (-0.08, 0, 0.08), (0.94, 1, 1.06))
    for noise, shift, stretch in (*sharp, (0.3, 0, 1), (0.45, 0, 1), (0.7, 0, 1)):
        x = (edges - shift) / stretch / np.sqrt(1 - noise**2)
        grades = betainc(a, b, np.clip((a + x * np.sqrt(a * b / (a + b + 1))) / (a + b), 0, 1))
        yield np.diff(grades) @ np.exp(-(((GRID[:, None] - GRID) / noise) ** 2) / 2)


def _normal_groups(shares: Floats, centres: Floats, spreads: Floats) -> Floats:
    """The standardised density of one normal mixture."""
    centres = centres - shares @ centres
    x = GRID[:, None] * np.sqrt(shares @ (spreads**2 + centres**2))
    return np.exp(-(((x - centres) / spreads) ** 2) / 2) @ (shares / spreads)


def _grouped() -> Iterator[tuple[Floats, float]]:
    """Mixtures whose groups leave a valley or a shoulder between them, each with the nats that its freedom costs."""
    for share, apart, ratio in product(SHARES, APART, (0.6, 1, 1.4, 2, 3, 4.5)):
        centres, spreads = np.array([0, apart * (1 + ratio) / 2]), np.array([1, ratio])
        yield _normal_groups(np.array([1 - share, share]), centres, spreads), (ratio != 1) + 0.5 * (share < 0.1)
    for k in (3, 4, 5):
        for sizes, apart in product(product((2, 3), repeat=k), (3.4, 4.2, 5.5)):
            yield _normal_groups(np.divide(sizes, sum(sizes)), apart * np.arange(k, dtype=float), np.ones(k)), 0.5


def _logs(densities: Floats) -> Floats:
    chances = np.vstack([densities, densities[:, ::-1]]).T
    return np.log(chances / chances.sum(axis=0) + STRAY).astype(np.float32)


@cache
def _log_chances() -> tuple[Floats, Floats, Floats]:
    """A column of log chances by cell for every density and its mirror image: single peaks, groups, and their costs."""
    densities, costs = zip(*_grouped(), strict=True)
    return _logs(np.vstack([_tailed(), *_bounded()])), _logs(np.array(densities)), np.tile(costs, 2).astype(np.float32)


def group_gain(lines: Floats, kept: Bools | None = None) -> Floats:
    """For each row of `lines`, the log likelihood ratio of groups to a single peak, among the `kept` cases."""
    weights = np.ones_like(lines) if kept is None else kept.astype(lines.dtype)
    cases = np.maximum(weights.sum(axis=1), 1)
    lines = lines - (np.vecdot(lines, weights) / cases)[:, None]
    spread = np.sqrt(np.vecdot(lines * lines, weights) / cases) + 1e-9
    cells = np.clip(lines / (STEP * spread[:, None]) + len(GRID) / 2, 0, len(GRID) - 1).astype(np.intp)
    cells += len(GRID) * np.arange(len(lines))[:, None]
    counts = np.bincount(cells.ravel(), weights.ravel(), len(lines) * len(GRID)).reshape(-1, len(GRID))
    counts = (counts * np.minimum(FULL_WEIGHT / cases, 1)[:, None]).astype(np.float32)
    single, grouped, costs = _log_chances()
    gains: Floats = (counts @ grouped - costs).max(axis=1) - (counts @ single).max(axis=1)
    return gains
