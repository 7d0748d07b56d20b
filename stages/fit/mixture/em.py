"""EM for several starts at once, accelerated by Nesterov's momentum, which restarts when a step loses.

The state of a start is its expected statistics. Extrapolating those, and not the parameters, keeps every
step within the constraints of the covariance shape.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.mixture import kernels
from partita.stages.fit.mixture.features import Block, Features, Layout
from partita.stages.fit.mixture.shapes import CovarianceShape

LEAST_KEPT = 0.1
"""The share of a count that an extrapolation leaves. A count of 0 could never grow again."""


@dataclass(frozen=True)
class Prior:
    """What keeps a class from collapsing."""

    statistics: Floats
    """Those of the rows that each class is lent, about its own mean."""
    least_variances: Floats
    """For each number, the variance given the others at which a covariance counts as singular."""


def coefficients(classes: Floats, starts: int, features: Features, prior: Prior) -> tuple[Floats, Floats]:
    """The coefficients of each class's log density, and each start's log prior. Both are NaN where singular."""
    layout, linear, log_priors = features.layout, np.empty_like(classes), np.zeros(starts)
    work = np.empty((len(layout.present) if features.correlated else 0,) * 2)
    where = layout.numbers, layout.left, layout.right, layout.present, features.correlated
    kernels.coefficients(classes, prior.statistics, *where, prior.least_variances, work, linear, log_priors)
    return linear, log_priors


def log_densities(linear: Floats, block: Block, layout: Layout, used: int | None = None) -> Floats:
    """Classes × rows: the log of each class's share times its density. Only the first `used` features are read."""
    scores = linear[:, :used] @ block.features[:used]
    _integrate_blanks(linear, block, layout, scores, linear[:0])
    return scores


def posterior(scores: Floats, weights: Floats, likelihoods: Floats) -> Floats:
    """`log_densities` turned in place into probabilities times `weights`. Adds to each start's log likelihood."""
    kernels.posterior(scores, weights, likelihoods, np.empty((2, len(weights))))
    return scores


def _integrate_blanks(linear: Floats, block: Block, layout: Layout, scores: Floats, statistics: Floats) -> None:
    if block.blanks is not None:
        p = len(layout.present)
        kernels.integrate_blanks(linear, layout.numbers, *block.blanks, scores, statistics, np.zeros((4, p + 2, p)))


@dataclass(frozen=True)
class Runs:
    """Starts that are under way."""

    statistics: Floats
    """Starts × classes × features."""
    previous: Floats
    streak: Floats
    """The number of steps since the momentum last restarted."""
    objective: Floats
    """The log likelihood and log prior, for a total weight of 1. It is -inf once a start is degenerate."""
    gain: Floats
    """Its mean rise over the latest steps."""

    @classmethod
    def starting_at(cls, statistics: Floats) -> Self:
        starts = len(statistics)
        return cls(statistics, statistics, np.zeros(starts), np.full(starts, -np.inf), np.full(starts, np.inf))

    def __len__(self) -> int:
        return len(self.objective)

    def take(self, chosen: Ints | slice) -> "Runs":
        return Runs(*(array[chosen] for array in vars(self).values()))


@dataclass(frozen=True)
class EM:
    """The steps of EM for one covariance shape."""

    features: Features
    shape: CovarianceShape
    prior: Prior

    @property
    def least_rows(self) -> int:
        return self.shape.least_rows(len(self.features.columns.numeric))

    def fills(self, labels: Ints, k: int) -> bool:
        """Whether each of k classes is the likeliest for enough distinct rows."""
        return bool(np.bincount(labels, minlength=k).min() >= self.least_rows)

    def maximise(self, statistics: Floats) -> Floats:
        """The M step: the parameters of every class of every start."""
        layout, prior, k = self.features.layout, self.prior, statistics.shape[1]
        sums = statistics.reshape(-1, layout.size)
        classes, p, lent = np.zeros(sums.shape), len(layout.present), prior.statistics[0]
        pairs = layout.left, layout.right
        kernels.moments(sums, prior.statistics, layout.category_ends, layout.numbers, *pairs, layout.present, classes)
        if self.shape.pooled:
            work = np.empty((p + 2, max(k, len(layout.left))))
            kernels.pool(classes, k, lent, layout.products, *pairs, self.shape.own_volume, prior.least_variances, work)
        elif self.shape.round:
            variances, counts = classes[:, layout.products : layout.products + p], sums[:, layout.present] + lent
            variances[:] = (np.vecdot(variances, counts) / counts.sum(axis=1))[:, None]
        return classes

    def step(self, statistics: Floats) -> tuple[Floats, Floats]:
        """An M step and an E step: the next statistics, and the objective between the two."""
        features, layout, (starts, k, _) = self.features, self.features.layout, statistics.shape
        linear, objective = coefficients(self.maximise(statistics), starts, features, self.prior)
        expected, used = np.zeros(linear.shape), layout.size
        if not self.shape.own_volume:
            # Equal covariances weigh the products alike in every class, and need only their total.
            used = layout.products
            expected[:, used:] = features.totals[used:] / k
            objective += linear[::k, used:] @ features.totals[used:]
        for block in features:
            weighted = posterior(log_densities(linear, block, layout, used), block.weights, objective)
            expected[:, :used] += weighted @ block.features[:used].T
            _integrate_blanks(linear, block, layout, weighted, expected)
        return expected.reshape(statistics.shape), objective

    def scores(self, run: Runs) -> Floats:
        """The `log_densities` of all rows under one start."""
        linear, _ = coefficients(self.maximise(run.statistics), 1, self.features, self.prior)
        return np.hstack([log_densities(linear, block, self.features.layout) for block in self.features])

    def advance(self, runs: Runs, steps: int) -> Runs:
        """Take two or more steps. One that would lower the objective is not kept."""
        statistics, previous, streak, objective = runs.statistics, runs.previous, runs.streak, runs.objective
        counts, objectives = slice(self.features.layout.numbers), []
        for _ in range(steps):
            ahead = statistics + (streak / (streak + 3))[:, None, None] * (statistics - previous)
            np.maximum(ahead[..., counts], LEAST_KEPT * statistics[..., counts], out=ahead[..., counts])
            reached, value = self.step(ahead)
            kept = (value >= objective) | (streak == 0)
            previous, statistics = statistics, np.where(kept[:, None, None], reached, statistics)
            streak, objective = (streak + 1) * kept, np.where(kept, np.fmax(value, -np.inf), objective)
            objectives.append(objective)
        return Runs(statistics, previous, streak, objective, (objective - objectives[0]) / (steps - 1))

    def converge(self, run: Runs, tolerance: float, most_steps: int, window: int = 3) -> Runs:
        """Advance one start until it is degenerate, or gains less than `tolerance` a step over a `window`."""
        for _ in range(0, most_steps, window):
            if not run.gain[0] >= tolerance:
                break
            run = self.advance(run, window)
        return run
