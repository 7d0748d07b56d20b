"""The search for the partition with the least W: k-means++ starts, then random swaps."""

from math import log

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal, unknown
from partita.schemas.recipe import Purpose
from partita.stages.fit.kmeans import gram
from partita.stages.fit.kmeans.cases import Labels
from partita.stages.fit.kmeans.descent import KEEP, Best, MoveRule, Work, descend
from partita.stages.fit.kmeans.gaps import resolved
from partita.stages.fit.kmeans.memory import aligned, chunks, is_wide, projected_axes
from partita.stages.fit.kmeans.packing import KMeansFit, Packed, pack_weighted
from partita.stages.fit.kmeans.seeding import seed

_LLOYD = MoveRule(counts_shift=False, online=False, warm_up=0)
RULES = {
    "hartigan": MoveRule(counts_shift=True, online=True, warm_up=1),
    "lloyd": _LLOYD,
    "forgy": _LLOYD,
    "macqueen": MoveRule(counts_shift=False, online=True, warm_up=0),
}
SWAPS_PER_ROUND = 25
# A swap in a projection is judged after ten batch steps and two passes, by when a gain that will last has shown.
TRIAL, TRIAL_PASSES = MoveRule(counts_shift=True, online=True, warm_up=5), 2
# The least W, as a share of the squared norms, that each short cut can tell from its rounding errors.
PRODUCTS_RESOLVE = 0.01
PROJECTION_RESOLVES = 2.0**-16
# While the clusters explain less than this share of them, the inner products give W to about six digits.
PRODUCTS_SUFFICE = 0.75


class KMeansSearch:
    """The best partition of `packed` found so far, and the ways to look for a better one."""

    def __init__(self, packed: Packed, k: int, rule: MoveRule, iterations: int, purpose: Purpose = "fit") -> None:
        if not 1 <= k <= packed.distinct:
            raise Refusal(f"k = {k} must be from 1 to the number of distinct cases, {packed.distinct}.")
        self.packed, self.k, self.rule, self.iterations, self.purpose = packed, k, rule, iterations, purpose
        n, width = packed.cases.rows.shape
        if n < 20 * len(packed.origin):
            # Each case then holds its own mean so near that batch steps only go to and fro.
            self.rule = rule._replace(warm_up=0)
        shape = packed.distinct, len(packed.origin)
        self.axes = projected_axes(*shape, k) if k > 1 else 0
        # The inner products take longer to make than one projected start takes to converge without them.
        self.by_products = k > 1 and rule.counts_shift and is_wide(*shape) and not (purpose == "refit" and self.axes)
        labels, nearest, best_labels = aligned((3, n), np.uint32)
        sums, means, velocity, best_means = aligned((4, k, width), np.float64)
        centres, movers = aligned((k, width), np.float32), np.zeros(n + 1, np.uint32)
        self.work = Work(labels, np.zeros(k), sums, means, centres, velocity, nearest, movers)
        self.best = Best(best_labels, best_means, np.full(1, np.inf), np.zeros(1, np.bool_))

    @property
    def wss(self) -> float:
        return self.packed.unpacked(self.best.wss[0])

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
        """Converge from greedy k-means++ seeds.

        If W turns out too small for a short cut to have seen it, the starts run again without that.
        """
        if self.axes:
            projected = KMeansSearch(self.packed.projected(self.axes), self.k, RULES["hartigan"], self.iterations)
            projected.start(starts, rng)
            self._adopt(projected.best.labels)
            if self._resolves(PROJECTION_RESOLVES):
                return
            self.axes = 0
        uniforms = rng.random((starts if self.k > 1 else 1, self.k, 2 + 2 * int(log(self.k) / 2)))
        if self.by_products:
            products = self.packed.gram()
            self._confirm(gram.improve(products, gram.seed(products, uniforms), None, self.iterations))
            if self._resolves(PRODUCTS_RESOLVE):
                return
            self.by_products = False
        self._descend(self._seed(uniforms))

    def start_at(self, means: Floats) -> None:
        """Converge from given means, in place of any other start."""
        self.best.means[:, : means.shape[1]] = np.ldexp(means - self.packed.origin, self.packed.exponent)
        self._descend(np.full((1, self.k), KEEP, np.int64))

    def swap(self, swaps: int, rng: np.random.Generator) -> None:
        """Move one centre to a case, converge, and keep the result if W fell (Fränti 2018)."""
        if not swaps or not 1 < self.k < self.packed.distinct:
            return
        if self.axes and not self.by_products:
            projected = KMeansSearch(self.packed.projected(self.axes), self.k, TRIAL, TRIAL_PASSES)
            projected._adopt(self.best.labels)
            projected.swap(swaps, rng)
            self._adopt(projected.best.labels)
            return
        measured_at = None
        for done in range(0, swaps, SWAPS_PER_ROUND):
            if measured_at != self.best.wss[0]:
                measured_at, distances = self.best.wss[0], self.distances()
            picks = self._propose(min(SWAPS_PER_ROUND, swaps - done), distances, rng)
            if self.by_products:
                self._confirm(gram.improve(self.packed.gram(), picks, self.best.labels, self.iterations))
            else:
                self._descend(picks)

    def distances(self) -> Floats:
        """The squared distance from each case to its mean, in the packed units."""
        rows = self.packed.cases.rows
        squares = np.empty(self.packed.distinct)
        for part in chunks(len(squares), rows.shape[1]):
            offsets = rows[part] - self.best.means.take(self.best.labels[part], axis=0)
            squares[part] = np.einsum("ij,ij->i", offsets, offsets)
        return squares

    def _seed(self, uniforms: Floats) -> Ints:
        cases = self.packed.cases
        picks, shares = np.zeros(uniforms.shape[:2], np.int64), np.zeros(len(cases.blocks) + 1)
        pair = np.zeros((2, cases.rows.shape[1]), np.float32)
        seed(cases, uniforms, picks, pair, aligned((4, len(cases.rows)), np.float32), shares)
        return picks

    def _resolves(self, share: float) -> bool:
        return bool(self.best.wss[0] >= share * self.packed.squares)

    def _descend(self, picks: Ints) -> None:
        descend(self.packed.cases, self.work, self.best, picks, self.rule, self.iterations)

    def _descend_from(self, labels: Labels, rule: MoveRule, iterations: int) -> None:
        self.work.labels[: len(labels)] = labels
        descend(self.packed.cases, self.work, self.best, np.zeros((1, 0), np.int64), rule, iterations)

    def _confirm(self, found: gram.Proposal | None) -> None:
        """Converge in float64 from what the inner products found, unless their W is good enough."""
        if found is None:
            return
        if self.purpose == "reference fit" and found.between < PRODUCTS_SUFFICE * self.packed.squares:
            self.best.labels[: len(found.labels)], self.best.means[:] = found.labels, np.nan
            self.best.wss[0], self.best.converged[0] = self.packed.squares - found.between, found.converged
        else:
            self._descend_from(found.labels, self.rule._replace(warm_up=0), self.iterations * found.converged)

    def _adopt(self, labels: Labels) -> None:
        """Converge from a partition that was found on other variables."""
        if self.by_products:
            self._confirm(gram.settled(self.packed.gram(), labels, self.k, self.iterations))
            self.by_products = self._resolves(PRODUCTS_RESOLVE)
        else:
            self._descend_from(labels, self.rule, self.iterations)

    def _propose(self, count: int, distances: Floats, rng: np.random.Generator) -> Ints:
        """Swaps of a centre for a case, drawn with odds of its part in W.

        Blind draws seldom pair the one spare centre of many with a small group that has none. So every
        fourth swap takes a centre that is cheap to lose, and every other of those a remote case.
        """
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


def rule_of(algorithm: str) -> MoveRule:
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
    purpose: Purpose = "fit",
) -> KMeansFit:
    """The best of `starts` k-means++ starts, improved by `swaps` trials of random swap.

    Each runs until no case moves, or for `iterations` passes over the cases. Under `hartigan`, up to as
    many cheap batch steps come first. Identical cases move as one. The `purpose` allows short cuts: a resample has
    its table to itself, and a reference has no swaps and needs no means.
    """
    if starts < 1:
        raise Refusal(f"starts = {starts} must be at least 1.")
    search = KMeansSearch(packed, k, rule_of(algorithm), iterations, purpose)
    search.start(starts, rng)
    unswapped_wss = search.wss
    search.swap(swaps, rng)

    def refit(x: Floats) -> KMeansFit:
        weights = packed.cases.weights[: len(x)]
        moved = pack_weighted(x, np.arange(len(x)), weights, packed.mean_weight, packed.case_of_row)
        return kmeans(moved, k, rng, algorithm=algorithm, starts=starts, iterations=iterations, swaps=swaps)

    return resolved(packed, search.result(unswapped_wss), refit)
