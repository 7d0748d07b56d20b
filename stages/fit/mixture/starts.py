"""The partitions that EM starts from: Ward's, those of k-means, and random ones."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity, first_identical
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.fit.kmeans import Packed, kmeans, pack
from partita.stages.fit.linkage.cuts import cut
from partita.stages.fit.linkage.grow import grow
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.mixture.features import Features
from partita.stages.fit.mixture.rows import MOST_CORRELATED, SINGULAR, DistinctRows

WARD_ROWS = 500
KMEANS_STARTS = 2
KMEANS_ITERATIONS = 10
SOFTENING = 0.1
"""How far a start's level probabilities move towards the table's. A level at 0 could never return."""


class Starts:
    """Draws partitions of a table, each in one of several views of it."""

    def __init__(self, table: DistinctRows) -> None:
        columns, weights = table.columns, table.weights
        numbers = np.nan_to_num(columns.numbers(table.x))
        standard = numbers / np.sqrt(table.variances)
        levels = columns.indicators(table.x).T.astype(np.float64)
        levels -= weights @ levels
        levels[np.isnan(table.x[:, columns.level_column])] = 0
        views = [standard]
        if 1 < len(columns.numeric) <= MOST_CORRELATED:
            # Groups that lie side by side along a common trend show only when that is taken out.
            spreads, axes = np.linalg.eigh(standard.T * weights @ standard)
            kept = spreads > SINGULAR
            views.append(standard @ (axes[:, kept] / np.sqrt(spreads[kept])) @ axes[:, kept].T)
        if len(columns.numeric) and table.variances.max() > 2 * table.variances.min():
            views.append(numbers / np.sqrt(table.variances.mean()))
        self.weights = weights
        self.views = [np.column_stack([view, levels]) for view in views]

    def draw(self, k: int, count: int, rng: np.random.Generator) -> Ints:
        """Up to `count` different partitions × rows. A row with -1 has no part in that start."""
        if k == 1:
            return np.zeros((1, len(self.views[0])), np.int64)
        found = [self._ward(k)]
        for number in range(count - 1):
            view = number % len(self.views)
            by_kmeans = number < max(count // 3, len(self.views)) and k <= self._packed[view].distinct
            found.append(self._kmeans(view, k, rng) if by_kmeans else self._random(view, k, rng))
        return np.array(list({labels.tobytes(): labels for labels in map(_in_order, found)}.values()))

    def vary(self, scores: Floats, count: int, rng: np.random.Generator) -> Ints:
        """Partitions near a mixture's, from its classes × rows of log densities.

        In each, one class hands its rows to their next best, and starts anew: as one side of a split of
        another class, or as the rows around a random one.
        """
        (k, n), (second, first) = scores.shape, np.argsort(scores, axis=0)[-2:]
        partitions = np.empty((count, n), np.int64)
        for number, labels in enumerate(partitions):
            moved, points, seed = rng.integers(k), self.views[rng.integers(len(self.views))], rng.integers(n)
            labels[:] = np.where(first == moved, second, first)
            if number % 2:
                size = max(int(n / k * rng.uniform(0.1, 1)), 1)
                labels[np.argpartition(np.square(points - points[seed]).sum(axis=1), size - 1)[:size]] = moved
            else:
                rows = np.flatnonzero(labels == labels[seed])
                members = points[rows] - points[rows].mean(axis=0)
                # A step of the power method turns a random member towards the class's long axes.
                axis = members @ members[rng.integers(len(rows))] @ members
                labels[rows[members @ axis > 0]] = moved
        return partitions

    @cached_property
    def _packed(self) -> list[Packed]:
        return [pack(view, first_identical(view), self.weights) for view in self.views]

    @cached_property
    def _tree(self) -> tuple[Ints, Floats]:
        n = len(self.views[0])
        rows = np.linspace(0, n - 1, min(n, WARD_ROWS)).astype(np.int64)
        d = replace(Dissimilarity.between(self.views[0][rows], EUCLIDEAN), weights=self.weights[rows])
        return rows, grow(d, LINKAGES["ward"])

    def _ward(self, k: int) -> Ints:
        (rows, merges), labels = self._tree, np.full(len(self.views[0]), -1)
        labels[rows] = cut(merges, min(k, len(rows)))
        return labels

    def _kmeans(self, view: int, k: int, rng: np.random.Generator) -> Ints:
        return kmeans(self._packed[view], k, rng, starts=KMEANS_STARTS, iterations=KMEANS_ITERATIONS).labels

    def _random(self, view: int, k: int, rng: np.random.Generator) -> Ints:
        """Each row goes to the nearest of k random ones."""
        points = self.views[view]
        centres = points[rng.choice(len(points), min(k, len(points)), replace=False)]
        labels: Ints = np.argmax(points @ centres.T - np.square(centres).sum(axis=1) / 2, axis=1)
        return labels


def _in_order(labels: Ints) -> Ints:
    """The clusters renumbered by their first rows, so that equal partitions have equal labels."""
    first = np.argmax(labels == np.arange(labels.max() + 1)[:, None], axis=1)
    return np.append(np.argsort(np.argsort(first)), -1)[labels]


def statistics_of(partitions: Ints, k: int, features: Features) -> Floats:
    """Starts × classes × features: the statistics of each partition, for a total weight of 1."""
    statistics = np.zeros((len(partitions), k, features.layout.size))
    for block in features:
        members = (partitions[:, None, block.rows] == np.arange(k)[:, None]) * block.weights
        statistics += (members.reshape(-1, members.shape[2]) @ block.features.T).reshape(statistics.shape)
    statistics /= statistics[..., :1].sum(axis=1, keepdims=True)
    levels = slice(1, features.layout.numbers)
    statistics[..., levels] += SOFTENING * (statistics[..., :1] * features.totals[levels] - statistics[..., levels])
    return statistics
