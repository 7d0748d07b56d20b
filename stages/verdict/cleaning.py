"""Takes out of a table what would pass for valleys or hide them: wild cases, units, lattices and ceilings."""

import numpy as np

from partita.schemas.arrays import Floats, Ints

TAIL = 0.02
"""The share of cases at either end of a variable that lies outside its bulk."""
MOST_WILD = 0.1
ORDINAL_UP_TO = 7
"""A variable with so few values is no evidence on its own: its peaks may come from how levels were worded."""
LARGEST_HEAP = 0.25
HEAP_SPREAD = 1.5


def trimmed(x: Floats) -> Floats:
    """The variables whose bulk varies, in units of its width, less the cases over a width outside it."""
    n = x.shape[1]
    tail = int(np.ceil(TAIL * n))
    low, high = np.sort(x)[:, [tail, -1 - tail]].T[:, :, None]
    varies = (high > low)[:, 0]
    x = (x[varies] - low[varies]) / (high - low)[varies] - 0.5
    reach = np.abs(x).max(axis=0, initial=0)
    x = x.compress(reach <= max(1.5, np.quantile(reach, 1 - MOST_WILD)), axis=1)
    return x[np.ptp(x, axis=1) > 0]


def is_ordinal(values: Floats) -> bool:
    return len(np.unique(values)) <= ORDINAL_UP_TO


def _heap_width(levels: Floats, counts: Ints) -> float:
    """The room in which the cases at the first level lie more thinly than as many of their neighbours."""
    if len(levels) <= ORDINAL_UP_TO or counts[0] > LARGEST_HEAP * counts.sum():
        return 0.0
    return HEAP_SPREAD * float(abs(levels[1 + np.searchsorted(counts[1:].cumsum(), counts[0])] - levels[1]))


def cells(values: Floats) -> Floats:
    """The lower and the upper end of the stretch that each value stands for.

    A tied value reaches halfway to its neighbours, but no further than the nearer one is, which fills a
    lattice and leaves wider gaps open. A heap at either end counts as censored, and reaches further outwards.
    """
    levels, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    gaps = np.diff(levels)
    below, above = np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]
    below, above = np.minimum(below / 2, above), np.minimum(above / 2, below)
    below[0] = max(below[0], _heap_width(levels, counts))
    above[-1] = max(above[-1], _heap_width(levels[::-1], counts[::-1]))
    ends: Floats = levels + (counts > 1) * np.array([-below, above])
    return ends[:, level]


def jittered(ends: Floats, rng: np.random.Generator) -> Floats:
    """A table with a uniform draw from each cell, given the `ends` of each variable's cells."""
    low, high = ends[:, 0], ends[:, 1]
    return low + (high - low) * rng.random(low.shape)


def centred(x: Floats) -> Floats:
    deviations: Floats = x - x.mean(axis=1, keepdims=True)
    return deviations
