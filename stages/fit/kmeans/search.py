"""The search for the partition with the least W: k-means++ starts, then random swaps."""

from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal, unknown
from partita.stages.fit.kmeans import kernels
from partita.stages.fit.kmeans.kernels import KEEP, Best, Rule, Work
from partita.stages.fit.kmeans.packing import Packed, aligned

_LLOYD = Rule(counts_shift=False, online=False, warm_up=False)
RULES = {
    "hartigan": Rule(counts_shift=True, online=True, warm_up=True),
    "lloyd": _LLOYD,
    "forgy": _LLOYD,
    "macqueen": Rule(counts_shift=False, online=True, warm_up=False),
}
SWAPS_PER_ROUND = 25
CHUNK_VALUES = 2**18


@dataclass(frozen=True)
class KMeansFit:
    """A partition into k clusters. `unswapped_wss` is the W of the best start, before any swap."""

    labels: NDArray[np.int32]
    means: Floats
    wss: float
    unswapped_wss: float
    converged: bool


class Search:
    """The best partition of `packed` found so far, and the ways to look for a better one."""

    def __init__(self, packed: Packed, k: int, rule: Rule, iterations: int) -> None:
        if not 1 <= k <= packed.distinct:
            raise Refusal(f"k = {k} must be from 1 to the number of distinct cases, {packed.distinct}.")
        self.packed, self.k, self.rule, self.iterations = packed, k, rule, iterations
        n, width = packed.cases.rows.shape
        labels, nearest, movers, best_labels = aligned((4, n), np.uint32)
        sums, means, best_means = aligned((3, k, width), np.float64)
        self.work = Work(labels, np.zeros(k), sums, means, aligned((k, width), np.float32), nearest, movers)
        self.best = Best(best_labels, best_means, np.full(1, np.inf), np.zeros(1, np.bool_))

    @property
    def wss(self) -> float:
        return float(np.ldexp(self.best.wss[0], -2 * self.packed.exponent))

    @property
    def means(self) -> Floats:
        origin = self.packed.origin
        return np.ldexp(self.best.means[:, : len(origin)], -self.packed.exponent) + origin

    def result(self, unswapped_wss: float) -> KMeansFit:
        labels = self.best.labels[: self.packed.distinct].astype(np.int32)
        if self.packed.case_of_row is not None:
            labels = labels[self.packed.case_of_row]
        return KMeansFit(labels, self.means, self.wss, unswapped_wss, bool(self.best.converged[0]))

    def start(self, starts: int, rng: np.random.Generator) -> None:
        """Converge from greedy k-means++ seeds (Arthur & Vassilvitskii 2007)."""
        cases = self.packed.cases
        n, width = cases.rows.shape
        uniforms = rng.random((starts if self.k > 1 else 1, self.k, 2 + 2 * int(log(self.k) / 2)))
        picks = np.zeros(uniforms.shape[:2], np.int64)
        pair, distances = np.zeros((2, width), np.float32), aligned((4, n), np.float32)
        kernels.seed(cases, uniforms, picks, pair, distances, np.zeros(len(cases.blocks) + 1))
        self._descend(picks)

    def start_at(self, means: Floats) -> None:
        """Converge from given means, in place of any other start."""
        self.best.means[:, : means.shape[1]] = np.ldexp(means - self.packed.origin, self.packed.exponent)
        self._descend(np.full((1, self.k), KEEP, np.int64))

    def swap(self, swaps: int, rng: np.random.Generator) -> None:
        """Move one centre to a case, converge, and keep the result if W fell (Fränti 2018)."""
        if 1 < self.k < self.packed.distinct:
            for done in range(0, swaps, SWAPS_PER_ROUND):
                self._descend(self._propose(min(SWAPS_PER_ROUND, swaps - done), rng))

    def distances(self) -> Floats:
        """The squared distance from each case to its mean, in the packed units."""
        rows = self.packed.cases.rows
        squares = np.empty(len(rows))
        step = max(1, CHUNK_VALUES // rows.shape[1])
        for first in range(0, len(rows), step):
            part = slice(first, first + step)
            offsets = rows[part] - self.best.means.take(self.best.labels[part], axis=0)
            squares[part] = np.einsum("ij,ij->i", offsets, offsets)
        return squares[: self.packed.distinct]

    def _descend(self, picks: Ints) -> None:
        kernels.descend(self.packed.cases, self.work, self.best, picks, self.rule, self.iterations)

    def _propose(self, count: int, rng: np.random.Generator) -> Ints:
        """Swaps of a centre for a case, drawn with odds of its part in W.

        Blind draws seldom pair the one spare centre of many with a small group that has none. So every
        fourth swap takes a centre that is cheap to lose, and every other of those a remote case.
        """
        distances = self.distances()
        weights = self.packed.cases.weights[: len(distances)]
        centres, targets = rng.integers(self.k, size=count), _draw(weights * distances, count, rng)
        cheapest = np.argsort(self._merge_costs(), kind="stable")
        centres[::4] = cheapest[(rng.geometric(0.4, len(centres[::4])) - 1) % self.k]
        remoteness = np.square(np.square(distances))
        targets[::8] = _draw(weights * remoteness, len(targets[::8]), rng)
        picks = np.full((count, self.k), KEEP, np.int64)
        picks[np.arange(count), centres] = targets
        return picks

    def _merge_costs(self) -> Floats:
        """The least that W rises by if a cluster joins another."""
        means = self.best.means
        mass = np.bincount(self.best.labels, self.packed.cases.weights, self.k)
        costs = np.empty(self.k)
        for c in range(self.k):
            rises = np.square(means - means[c]).sum(axis=1) * mass * mass[c] / (mass + mass[c])
            rises[c] = np.inf
            costs[c] = rises.min()
        return costs


def _draw(odds: Floats, count: int, rng: np.random.Generator) -> Ints:
    running = np.cumsum(odds)
    return np.searchsorted(running, rng.random(count) * running[-1])


def rule_of(algorithm: str) -> Rule:
    if algorithm not in RULES:
        raise unknown("algorithm", algorithm, RULES)
    return RULES[algorithm]


def kmeans(
    packed: Packed,
    k: int,
    rng: np.random.Generator,
    *,
    algorithm: str = "hartigan",
    starts: int = 25,
    iterations: int = 100,
    swaps: int = 0,
) -> KMeansFit:
    """The best of `starts` k-means++ starts, improved by `swaps` trials of random swap.

    Each runs until no case moves, or for `iterations` passes over the cases.
    """
    if starts < 1:
        raise Refusal(f"starts = {starts} must be at least 1.")
    search = Search(packed, k, rule_of(algorithm), iterations)
    search.start(starts, rng)
    unswapped_wss = search.wss
    search.swap(swaps, rng)
    return search.result(unswapped_wss)
