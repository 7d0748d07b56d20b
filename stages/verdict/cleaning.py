"""Takes out what would pass for valleys or hide them: blanks, wild cases, units, lattices and ceilings."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from partita.schemas.arrays import Floats, Ints

TAIL = 0.02
"""The share of cases at either end of a variable that lies outside its bulk."""
MOST_WILD = 0.1
LARGEST_HEAP = 0.25
HEAP_SPREAD = 1.5
GIBBS_SWEEPS = 6
MOST_PREDICTORS = 64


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


def _heap_width(levels: Floats, counts: Ints) -> float:
    """The room in which the cases at the first level lie more thinly than as many of their neighbours."""
    if len(levels) < 3 or counts[0] > LARGEST_HEAP * counts.sum():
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


def jittered(x: Floats, rng: np.random.Generator) -> Floats:
    """`x` with a uniform draw from each value's cell."""
    low, high = np.reshape([cells(values) for values in x], (len(x), 2, x.shape[1])).swapaxes(0, 1)
    draws: Floats = low + (high - low) * rng.random(x.shape)
    return draws


def centred(x: Floats) -> Floats:
    deviations: Floats = x - x.mean(axis=1, keepdims=True)
    return deviations


def standardised(x: Floats) -> Floats:
    x = centred(x)
    scores: Floats = x / np.maximum(x.std(axis=1, keepdims=True), 1e-12)
    return scores


def normal_scores(x: Floats) -> Floats:
    """Each value as the normal quantile of its rank in its variable. Blanks stay blank."""
    ranks = pd.DataFrame(x.T).rank().to_numpy().T
    scores: Floats = ndtri((ranks - 0.5) / np.isfinite(x).sum(axis=1, keepdims=True))
    return scores


def completed(x: Floats, rng: np.random.Generator) -> Floats:
    """`x` with each blank drawn from its variable's values, given the case's others, under a normal copula.

    A mean in place of the blanks would make a peak of its own. Draws from one cloud can only fill valleys.
    """
    blank = np.isnan(x)
    if not blank.any():
        return x
    x, scores = x.copy(), np.where(blank, rng.standard_normal(x.shape), normal_scores(x))
    for part in np.array_split(np.arange(len(x)), -(-len(x) // MOST_PREDICTORS)):
        z = scores[part]
        for _ in range(GIBBS_SWEEPS):
            precision = np.linalg.inv((z @ z.T + len(z) * np.eye(len(z))) / z.shape[1])
            for j, holes in enumerate(blank[part]):
                noise = rng.standard_normal(holes.sum()) * np.sqrt(precision[j, j])
                z[j, holes] += (noise - precision[j] @ z[:, holes]) / precision[j, j]
        for j, drawn in zip(part, z, strict=True):
            x[j, blank[j]] = np.nanquantile(x[j], ndtr(drawn[blank[j]]), method="inverted_cdf")
    return x
