"""The search for the best optimum of one k and shape: a race of starts, then races of the winner's variations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from partita.schemas.arrays import Ints
from partita.stages.fit.mixture.em import EM, Runs
from partita.stages.fit.mixture.features import BLOCK_ROWS
from partita.stages.fit.mixture.starts import Starts, statistics_of

ROUGH = 5e-5
"""The gain in log likelihood per row and step at which optima are first compared."""
SAME_OPTIMUM, NEW_OPTIMUM = 1e-9, 1e-3
"""Objectives closer than the first are of one optimum, and those further apart than the second are of two."""
MOST_ATTEMPTS = 6
"""How many of a race's best starts may end degenerate before it is given up."""
VARIATION_WORK = 1_000_000
"""Rows × classes × features, up to which the winner is varied. The likelihood of a small table has most peaks."""
SMALL_TABLE_STEPS = 6
MOST_STATISTICS = 1 << 21
POSTERIOR_FEATURES = 30
"""Turning densities into probabilities takes as long as this many features do."""


@dataclass(frozen=True)
class Effort:
    """How hard to look."""

    starts: int
    rows: int
    """The least size of the sample on which the starts are compared."""
    steps: int
    """How far they run before two thirds of them are dropped."""
    patience: int
    """How many races of variations in a row may bring no gain."""
    tolerance: float
    """The gain in log likelihood per row and step that counts as convergence."""
    most_steps: int

    def for_latent_classes(self) -> "Effort":
        """Categories alone have one shape to try, and their starts show their worth late."""
        return replace(self, rows=3 * self.rows, steps=7 * self.steps)

    def sample_size(self, rows: int) -> int:
        """How many of a table's rows the starts are compared on. More of a long one, to catch rare classes."""
        return min(max(self.rows, rows // 50), 10 * self.rows, rows)

    def starts_at_once(self, k: int, features: int) -> int:
        """Fewer starts are tried where each holds very many statistics."""
        return min(max(MOST_STATISTICS // (k * (features + BLOCK_ROWS)), 3), self.starts)


THOROUGH = Effort(starts=24, rows=2000, steps=3, patience=3, tolerance=1e-7, most_steps=1000)
RESAMPLE = Effort(starts=12, rows=1000, steps=5, patience=0, tolerance=ROUGH, most_steps=150)
QUICK = Effort(starts=6, rows=1000, steps=3, patience=0, tolerance=ROUGH, most_steps=90)


@dataclass(frozen=True)
class Race:
    """Finds optima of k classes on the sample of a table that has `rows` in all."""

    em: EM
    k: int
    effort: Effort
    rows: int

    @property
    def patience(self) -> int:
        """How many races of variations in a row may bring no gain. A large table gets none."""
        work = self.rows * self.k * (self.em.features.layout.size + POSTERIOR_FEATURES)
        return min(self.effort.patience, VARIATION_WORK // work) if self.k > 1 else 0

    def winner(self, partitions: Ints) -> Runs | None:
        """The best sound run from these starts, roughly converged."""
        em, count = self.em, self.effort.starts_at_once(self.k, self.em.features.layout.size)
        runs = Runs.starting_at(statistics_of(partitions[:count], self.k, em.features))
        for run in islice(self._ranked(runs), MOST_ATTEMPTS):
            run = em.converge(run, ROUGH, self.effort.most_steps)
            if np.isfinite(run.objective[0]) and em.fills(em.scores(run).argmax(axis=0), self.k):
                return run
        return None

    def improved(self, best: Runs, starts: Starts, rng: np.random.Generator) -> Runs:
        """The best of `best`, its variations, theirs and so on."""
        failures = 0
        while failures < self.patience:
            rival = self.winner(starts.vary(self.em.scores(best), self.effort.starts, rng)) or best
            gain = rival.objective[0] - best.objective[0]
            best, failures = rival if gain > 0 else best, 0 if gain > NEW_OPTIMUM else failures + 1
        return best

    def _ranked(self, runs: Runs) -> Iterator[Runs]:
        """Single starts from the most promising down. Two thirds of them drop out after every few steps."""
        least_share = (self.em.least_rows - 0.5) * self.em.features.weights.min()
        steps = max(self.effort.steps, SMALL_TABLE_STEPS * (self.patience > 1))
        dropped: list[Runs] = []
        while len(runs) > 1:
            runs = self.em.advance(runs, steps)
            sound = np.flatnonzero(np.isfinite(runs.objective) & (runs.statistics[..., 0].min(axis=1) >= least_share))
            order = sound[np.argsort(-runs.objective[sound], kind="stable")]
            order = order[np.diff(runs.objective[order], prepend=np.inf) < -SAME_OPTIMUM]
            kept = -(-len(runs) // 3)
            dropped.insert(0, runs.take(order[kept:]))
            runs = runs.take(order[:kept])
        for group in (runs, *dropped):
            yield from (group.take(slice(start, start + 1)) for start in range(len(group)))
