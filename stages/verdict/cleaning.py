"""Takes out of a table what would pass for valleys or hide them: wild values, units and lattices."""

import numpy as np

from partita.schemas.arrays import Floats

TAIL = 0.02
"""The share of cases at either end of a variable that may count as wild."""


def tamed(x: Floats) -> Floats:
    """The variables whose bulk varies, in units of its width.

    Values more than a width outside the bulk become the median. Clipped, they would heap into a peak.
    """
    n = x.shape[1]
    tail = int(np.ceil(TAIL * n))
    low, median, high = np.sort(x)[:, [tail, n // 2, -1 - tail]].T[:, :, None]
    width = high - low
    varies = width[:, 0] > 0
    tame: Floats = np.where((x < low - width) | (x > high + width), 0, x - median)[varies]
    return tame / width[varies]


def resolutions(values: Floats) -> Floats:
    """For each value that is tied, its distance to the nearest different one; 0 for the others."""
    levels, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    gaps = np.diff(levels, prepend=-np.inf, append=np.inf)
    return np.where(counts > 1, np.minimum(gaps[:-1], gaps[1:]), 0)[level]


def jittered(x: Floats, widths: Floats, rng: np.random.Generator) -> Floats:
    """Each value spread evenly over its resolution, which fills a lattice and leaves wider gaps open."""
    return x + widths * (rng.random(x.shape) - 0.5)


def centred(x: Floats) -> Floats:
    deviations: Floats = x - x.mean(axis=1, keepdims=True)
    return deviations
