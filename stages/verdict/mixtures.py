"""Normal mixtures with one shared covariance, many at a time, in a few whitened dimensions.

A verdict needs hundreds, where the mixture method takes milliseconds for each, so they are fitted side by side as
arrays, in single precision. They only propose where to look, so a fixed number of steps is enough.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats

STARTS = 3
HARD_STEPS, TRIAL_STEPS, STEPS = 2, 3, 8
LEAST_VARIANCE = 2e-3
ABSENT = 1e-20
"""The share of a group that only pads a mixture to the size of the largest."""


class Mixtures(NamedTuple):
    """Arrays whose first axis is the mixture, and whose second is the group."""

    shares: Floats
    centres: Floats
    slopes: Floats
    """The centres times the inverse of the covariance within groups."""
    within: Floats

    def scores(self, spaces: Floats) -> Floats:
        """Each case's log posterior for each group, but for a constant."""
        levels = np.log(self.shares) - np.vecdot(self.slopes, self.centres) / 2
        scores: Floats = self.slopes @ spaces + levels[..., None]
        return scores

    def memberships(self, spaces: Floats) -> Floats:
        """The E step."""
        scores = self.scores(spaces)
        scores -= scores.max(axis=-2, keepdims=True)
        # Subnormal numbers would slow every later step.
        weights = np.exp(np.maximum(scores, -40, out=scores), out=scores)
        weights /= weights.sum(axis=-2, keepdims=True)
        return weights

    def gain(self, spaces: Floats) -> Floats:
        """The log likelihood of the cases, less that under a single normal."""
        n, scores = spaces.shape[-1], self.scores(spaces)
        top = scores.max(axis=-2, keepdims=True)
        logs = top[..., 0, :] + np.log(np.exp(np.maximum(scores - top, -40)).sum(axis=-2))
        # A row of zeros has no spread to pay for, so the trace is weighed by each row's variance.
        variances, precisions = np.vecdot(spaces, spaces) / n, np.linalg.inv(self.within).diagonal(0, -2, -1)
        spread = np.vecdot(variances, precisions - 1) + np.linalg.slogdet(self.within)[1]
        gains: Floats = logs.sum(axis=-1) - n * spread / 2
        return gains


def _of_memberships(spaces: Floats, weights: Floats, basis: Floats | None = None) -> Mixtures:
    """The M step. The total covariance is the identity, so that within groups follows from the centres.

    With a `basis`, which has a row for each group, the groups have equal shares and centres in its span.
    """
    d, n = spaces.shape[-2:]
    shares = weights.sum(axis=-1) / n + ABSENT
    moments = weights @ spaces.mT / n
    if basis is None:
        centres = moments / (shares[..., None] + 1e-6)
    else:
        centres = basis @ np.linalg.solve(basis.mT @ ((shares[..., None] + 1e-6) * basis), basis.mT @ moments)
        shares = np.full_like(shares, 1 / shares.shape[-1])
    within = (1 + LEAST_VARIANCE) * np.eye(d, dtype=spaces.dtype) - moments.mT @ centres
    return Mixtures(shares, centres, np.linalg.solve(within, centres.mT).mT, within)


def refined(spaces: Floats, weights: Floats, steps: int, basis: Floats | None = None) -> Mixtures:
    """The mixtures after some steps of EM from these memberships."""
    for _ in range(steps):
        weights = _of_memberships(spaces, weights, basis).memberships(spaces)
    return _of_memberships(spaces, weights, basis)


def k_means(spaces: Floats, groups: Sequence[int], steps: int, rng: np.random.Generator) -> Floats:
    """Memberships after some `steps` from k-means++, on the axes start, space, group and case."""
    norms = (spaces * spaces).sum(axis=1)
    nearest = np.full((STARTS, *norms.shape), 1e3, dtype=spaces.dtype)
    seeds = []
    for luck in rng.random((max(groups), STARTS, len(spaces), 1)):
        running = nearest.cumsum(axis=-1)
        seed = spaces.mT[np.arange(len(spaces)), (running < luck * running[..., -1:]).argmin(axis=-1)]
        squares = norms + np.vecdot(seed, seed)[..., None] - 2 * (seed[..., None, :] @ spaces)[..., 0, :]
        nearest = np.minimum(nearest, squares)
        seeds.append(seed)
    centres, absent = np.stack(seeds, axis=2), np.arange(max(groups)) >= np.vstack(groups)
    for _ in range(steps):
        scores = centres @ spaces - np.where(absent, np.inf, np.vecdot(centres, centres) / 2)[..., None]
        weights: Floats = (scores == scores.max(axis=2, keepdims=True)).astype(spaces.dtype)
        centres = weights @ spaces.mT / np.maximum(weights.sum(axis=-1, keepdims=True), 1)
    weights /= weights.sum(axis=2, keepdims=True)
    return weights


def fit_mixtures(spaces: Floats, groups: Sequence[int], rng: np.random.Generator) -> Mixtures:
    """A mixture of so many `groups` in each of the `spaces`, whose rows are whitened or else all zero."""
    trials = refined(spaces, k_means(spaces, groups, HARD_STEPS, rng), TRIAL_STEPS)
    best = trials.gain(spaces).argmax(axis=0), np.arange(len(spaces))
    return refined(spaces, Mixtures(*(array[best] for array in trials)).memberships(spaces), STEPS)
