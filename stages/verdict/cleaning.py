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
VALUES_AT_ONCE = 1 << 15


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


def _heap_widths(ordered: Floats, heaps: Ints) -> Floats:
    """For each variable, the room in which the `heaps` of first cases lie more thinly than as many of the next."""
    rows, n = np.arange(len(ordered)), ordered.shape[1]
    widths = np.abs(ordered[rows, np.minimum(2 * heaps - 1, n - 1)] - ordered[rows, np.minimum(heaps, n - 1)])
    return np.where(heaps > LARGEST_HEAP * n, 0, HEAP_SPREAD * widths)


def _jitter(x: Floats, shares: Floats) -> Floats:
    """The points that lie these `shares` of the way along the stretch that each value stands for.

    A tied value reaches halfway to its neighbours, but no further than the nearer one is, which fills a
    lattice and leaves wider gaps open. A heap at either end counts as censored, and reaches further outwards.
    """
    order = x.argsort() + np.arange(0, x.size, x.shape[1])[:, None]
    ordered = x.take(order)
    # The levels of all variables are laid end to end.
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    levels, counts, is_first = ordered.take(starts), np.diff(starts, append=x.size), starts % x.shape[1] == 0
    is_last, after = np.roll(is_first, -1), np.diff(levels, append=0)
    before = np.roll(after, 1)
    after[is_first & is_last] = before[is_first & is_last] = 0
    below, above = np.where(is_first, after, before), np.where(is_last, before, after)
    below, above = np.minimum(below / 2, above), np.minimum(above / 2, below)
    below[is_first] = np.maximum(below[is_first], _heap_widths(ordered, counts[is_first]))
    above[is_last] = np.maximum(above[is_last], _heap_widths(ordered[:, ::-1], counts[is_last]))
    level = np.empty(x.size, np.intp)
    level[order.ravel()] = np.repeat(np.arange(len(levels)), counts)
    low, high = (ends[level].reshape(x.shape) for ends in levels + (counts > 1) * np.array([-below, above]))
    points: Floats = low + (high - low) * shares
    return points


def jittered(x: Floats, rng: np.random.Generator) -> Floats:
    """`x` with a uniform draw from the stretch that each value stands for."""
    draws, step = rng.random(x.shape), max(VALUES_AT_ONCE // x.shape[1], 1)
    for first in range(0, len(x), step):
        block = slice(first, first + step)
        draws[block] = _jitter(np.ascontiguousarray(x[block]), draws[block])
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
