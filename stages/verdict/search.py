"""The search that the data and every null table undergo: valleys in a fixed list of views.

A view is a family of directions, a number of them and a number of groups.
"""

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.verdict.directions import components, pursued, whitened
from partita.stages.verdict.mixtures import Mixture, fit_mixture
from partita.stages.verdict.single_peaks import single_peak_gain
from partita.stages.verdict.valleys import valley_depth

FIT_CASES = 800
"""Mixtures are fitted to this many cases. Their valleys are measured on all."""
LINES = (2, 3, 4, 5)
"""The numbers of groups along a single direction."""
SPACES = ((2, 3), (2, 5), (3, 4), (4, 5))
"""Numbers of directions, each with a number of groups."""
MOST_DIRECTIONS = max(directions for directions, _ in SPACES)
MINORITY = (0.04, 0.22)
CREDIT_PER_NAT, MOST_CREDIT = 0.5, 2.0

HANDICAPS = np.add.outer([0, 0, 0.5], [0.7 * (k > 2) for k in (*LINES, *(k for _, k in SPACES))]).ravel()
"""Taken off each view's depth, so that the many elaborate views do not drown the few plain ones: blends, the
third family, pay 0.5, and more than two groups 0.7."""


def _minority_credit(y: Floats, mixture: Mixture) -> float:
    """What a small group earns by fitting better than any skewed peak, since its valley is shallow."""
    if len(y) > 1 or len(mixture.shares) > 2 or not MINORITY[0] < min(mixture.shares) < MINORITY[1]:
        return 0.0
    return min(max(CREDIT_PER_NAT * (mixture.gain - single_peak_gain(y[0])), 0.0), MOST_CREDIT)


def _depth(y: Floats, k: int, rng: np.random.Generator) -> float:
    head = np.ascontiguousarray(y[:, :FIT_CASES])
    mixture = fit_mixture(head, k, rng)
    # A ridge is no evidence, however much lower it is than those of the null tables.
    return max(valley_depth(y, mixture) + _minority_credit(head, mixture), 0.0)


def _along_each(directions: Floats, rng: np.random.Generator) -> Floats:
    lines = (whitened(direction[None], FIT_CASES) for direction in directions)
    return np.array([[_depth(line, k, rng) for k in LINES] for line in lines])


def _across(directions: Floats, rng: np.random.Generator) -> list[float]:
    if len(directions) < 2:
        return [0.0] * len(SPACES)
    space = whitened(directions[:MOST_DIRECTIONS], FIT_CASES)
    return [_depth(space[:d], k, rng) for d, k in SPACES]


def _in_order(directions: Floats, singly: int, rng: np.random.Generator) -> list[float]:
    """The depths along the best of the first `singly` directions, and across the first few."""
    return [*_along_each(directions[:singly], rng).max(axis=0), *_across(directions, rng)]


def _best_first(directions: Floats, rng: np.random.Generator) -> list[float]:
    """The depths along the best direction, and across the best few."""
    if not len(directions):
        return [0.0] * (len(LINES) + len(SPACES))
    along = _along_each(directions, rng)
    return [*along.max(axis=0), *_across(directions[np.argsort(-along.max(axis=1), kind="stable")], rng)]


def search(table: Floats, variables: Floats, rng: np.random.Generator) -> list[float]:
    """The depth in each view: of the centred `table`'s components, of `variables`, and of its blends."""
    scores = components(table)
    blends = pursued(scores, MOST_DIRECTIONS)
    return [*_in_order(scores, 1, rng), *_best_first(variables, rng), *_in_order(blends, 2, rng)]
