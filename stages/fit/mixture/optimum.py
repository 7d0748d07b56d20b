"""The search for the best optimum of one k and shape: a race of starts, then races of the winner's variations."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from partita.schemas.arrays import Ints
from partita.stages.fit.mixture.em import EM, Runs
from partita.stages.fit.mixture.features import BLOCK_ROWS
from partita.stages.fit.mixture.starts import Starts, statistics_of

ROUGH = 1e-4
"""The gain in log likelihood per row and cycle at which optima are first compared."""
SAME_OPTIMUM = 1e-9
"""Starts whose objectives differ by less than this have met."""
MOST_ATTEMPTS = 6
"""How many of a race's best starts may end degenerate before it is given up."""
VARIATION_WORK = 1_000_000
"""Rows × classes × features, up to which the winner is varied. The likelihood of a small table has most peaks."""
MOST_STATISTICS = 1 << 21
POSTERIOR_FEATURES = 30
"""Turning densities into probabilities takes as long as this many features do."""


@dataclass(frozen=True)
class Effort:
    """How hard to look."""

    starts: int
    rows: int
    """The least size of the sample on which the starts are compared."""
    patience: int
    """How many races of variations in a row may bring no gain."""
    tolerance: float
    """The gain in log likelihood per row and cycle that counts as convergence."""
    most_cycles: int

    def sample_size(self, rows: int) -> int:
        """How many of a table's rows the starts are compared on. More of a long one, to catch rare classes."""
        return min(max(self.rows, rows // 50), 10 * self.rows, rows)

    def starts_at_once(self, k: int, features: int) -> int:
        """Fewer starts are tried where each holds very many statistics."""
        return min(max(MOST_STATISTICS // (k * (features + BLOCK_ROWS)), 3), self.starts)


THOROUGH = Effort(starts=24, rows=2000, patience=3, tolerance=1e-6, most_cycles=300)
QUICK = Effort(starts=6, rows=1000, patience=0, tolerance=ROUGH, most_cycles=30)


def optimum(
    em: EM, starts: Starts, partitions: Ints, k: int, effort: Effort, rows: int, rng: np.random.Generator
) -> Runs | None:
    """The best sound run from `partitions` and their variations, roughly converged. The table has `rows` in all."""
    size = em.features.layout.size
    count = effort.starts_at_once(k, size)
    patience = min(effort.patience, VARIATION_WORK // (rows * k * (size + POSTERIOR_FEATURES)))

    def winner(partitions: Ints) -> Runs | None:
        runs = Runs.starting_at(statistics_of(partitions, k, em.features))
        for run in islice(_race(em, runs, cycles=2 if patience > 1 else 1), MOST_ATTEMPTS):
            run = em.converge(run, ROUGH, effort.most_cycles)
            if np.isfinite(run.objective[0]) and em.fills(em.scores(run).argmax(axis=0), k):
                return run
        return None

    best, failures = winner(partitions[:count]), 0
    while best and k > 1 and failures < patience:
        rival = winner(starts.vary(em.scores(best), count, rng))
        gain = rival.objective[0] - best.objective[0] if rival else 0
        best, failures = rival if gain > 0 else best, 0 if gain > 10 * ROUGH else failures + 1
    return best


def _race(em: EM, runs: Runs, cycles: int) -> Iterator[Runs]:
    """Single starts from the most promising down. Two thirds of them drop out after every `cycles`."""
    least_share = (em.least_rows - 0.5) * em.features.weights.min()
    dropped: list[Runs] = []
    while len(runs) > 1:
        for _ in range(cycles):
            runs = em.cycle(runs)
        sound = np.flatnonzero(np.isfinite(runs.objective) & (runs.statistics[..., 0].min(axis=1) >= least_share))
        order = sound[np.argsort(-runs.objective[sound], kind="stable")]
        order = order[np.diff(runs.objective[order], prepend=np.inf) < -SAME_OPTIMUM]
        kept = -(-len(runs) // 3)
        dropped.insert(0, runs.take(order[kept:]))
        runs = runs.take(order[:kept])
    for group in (runs, *dropped):
        yield from (group.take(slice(start, start + 1)) for start in range(len(group)))
