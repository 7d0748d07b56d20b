"""The rival to a small group beside a large one: a smooth, skewed or heavy-tailed density with one peak."""

from functools import cache
from itertools import product

import numpy as np

from partita.schemas.arrays import Floats

REACH, STEP = 8, 0.1
GRID = np.linspace(-REACH, REACH, round(2 * REACH / STEP) + 1)
SKEWS = (0, 0.15, 0.3, 0.5, 0.75, 1, 1.5, 3)
TAILS = (0.6, 0.75, 0.9, 1.1, 1.35, 1.7, 2.2, 3, 5, 10)
SPREADS = (0.85, 1.0, 1.2)


@cache
def _log_ratios() -> Floats:
    """For each of Johnson's S_U densities with mean 0, its log on the grid less the standard normal's.

    The family is sinh(z / tail + skew) for a normal z, and reaches from the normal to the lognormal.

    References
    ----------
    Johnson (1949), Biometrika 36, 149–176.
    """
    skew, tail, spread = np.array(list(product(SKEWS, TAILS, SPREADS))).T[:, :, None]
    w = np.exp(tail**-2)
    unit = np.sqrt((w - 1) * (w * np.cosh(2 * skew) + 1) / 2) / spread
    x = np.sqrt(w) * np.sinh(skew) + unit * GRID
    z = tail * (np.arcsinh(x) - skew)
    logs = np.log(unit * tail / np.hypot(1, x)) + (GRID**2 - z**2) / 2
    return np.vstack([logs, logs[:, ::-1]])


def single_peak_gain(y: Floats) -> float:
    """The log likelihood of standardised `y` under the best density, less that under the normal."""
    nearest = np.rint((np.clip(y, -REACH, REACH) + REACH) / STEP).astype(np.intp)
    return float((_log_ratios() @ np.bincount(nearest, minlength=len(GRID))).max())
