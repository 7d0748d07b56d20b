"""What a mixture learns of a table before any class is fitted: its columns, their spread and their rounding."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.stages.fit.mixture.em import Prior
from partita.stages.fit.mixture.features import Columns, Features

MOST_CORRELATED = 100
"""The number of columns up to which classes may have covariances. Time grows with its square."""
SINGULAR = 1e-10
"""The share of a column's variance that counts as none."""
FINE_ROUNDING = 1e-6
"""Rounding whose variance is below this share of the column's is ignored."""
LEAST_ROWS = 100
"""The prior counts rows as if the table had at least this many distinct ones."""


@dataclass(frozen=True)
class DistinctRows:
    """Distinct rows, with weights that sum to 1."""

    x: Floats
    weights: Floats
    columns: Columns
    variances: Floats
    """Of each normal column, over the whole table."""
    lent: float
    """The weight of the rows that the prior lends to each class."""
    rounding: Floats | None
    _features: dict[tuple[bool, bool], Features] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, x: Floats, weights: Floats, categorical: Bools, prior: float) -> Self:
        """Columns that are constant, or that follow exactly from others, say nothing and are left out."""
        varies = np.fmax.reduce(x) > np.fmin.reduce(x)
        categories, numeric = np.flatnonzero(varies & categorical), np.flatnonzero(varies & ~categorical)
        levels = [np.unique(x[~np.isnan(x[:, j]), j]) for j in categories]
        numeric = numeric[_independent(x[:, numeric])]
        numbers = x[:, numeric]
        centre = _mean(numbers, weights)
        variances = _mean(np.square(numbers - centre), weights)
        level_column = np.repeat(categories, np.array([len(values) for values in levels], np.int64))
        columns = Columns(numeric, centre, level_column, np.concatenate([[], *levels]))
        rounding = _rounding(numbers, variances, alone=varies.sum() == 1) if prior else None
        return cls(x, weights, columns, variances, prior / max(len(x), LEAST_ROWS), rounding)

    def sample(self, size: int, rng: np.random.Generator) -> "DistinctRows":
        """About `size` rows, drawn systematically by weight. The table itself if it has no more."""
        if len(self.x) <= size:
            return self
        # A draw in each of equal slices of the sorted rows. Equal steps could fall in with a period of theirs.
        points = (np.arange(size) + rng.random(size)) / size
        rows, counts = np.unique(np.searchsorted(np.cumsum(self.weights)[:-1], points), return_counts=True)
        rounding = None if self.rounding is None else self.rounding[rows]
        return DistinctRows(self.x[rows], counts / size, self.columns, self.variances, self.lent, rounding)

    def features(self, correlated: bool, exact: bool = False) -> Features:
        """The features to fit, or the `exact` ones, which allow nothing for rounding."""
        key = correlated, exact or self.rounding is None
        if key not in self._features:
            rounding = None if exact else self.rounding
            self._features[key] = Features(self.x, self.weights, self.columns, correlated, rounding)
        return self._features[key]

    def prior(self, correlated: bool, k: int) -> Prior:
        """Rows with the table's levels, and a k-th of its volume (Fraley & Raftery 2007)."""
        features = self.features(correlated)
        layout, statistics = features.layout, features.totals * self.lent
        statistics[layout.numbers : layout.products] = statistics[layout.products + len(layout.left) :] = 0
        statistics[layout.products :] /= k ** (2 / max(len(self.variances), 1))
        return Prior(statistics, SINGULAR * self.variances)

    @cached_property
    def level_parameters(self) -> int:
        """The number of free probabilities in one class."""
        return len(self.columns.level_column) - len(np.unique(self.columns.level_column))


def _mean(numbers: Floats, weights: Floats) -> Floats:
    present = ~np.isnan(numbers)
    means: Floats = weights @ np.where(present, numbers, 0) / (weights @ present)
    return means


def _independent(numbers: Floats) -> Ints:
    """The columns that are no linear function of earlier ones. All, if there are too few complete rows to tell."""
    p, complete = numbers.shape[1], numbers[~np.isnan(numbers).any(axis=1)]
    if p > MOST_CORRELATED or len(complete) <= p + 1:
        return np.arange(p)
    complete -= complete.mean(axis=0)
    scatter = complete.T @ complete
    whole, kept = scatter.diagonal().copy(), np.ones(p, bool)
    for j in np.flatnonzero(whole):
        kept[j] = scatter[j, j] > SINGULAR * whole[j]
        if kept[j]:
            scatter -= np.outer(scatter[j], scatter[j] / scatter[j, j])
    return np.flatnonzero(kept)


def _rounding(numbers: Floats, variances: Floats, alone: bool) -> Floats | None:
    """For each value that distinct rows share, the variance of its rounding. None if there is none to speak of.

    A value that lies h from the next stands for an interval of width h. No normal density with a variance
    of h² / 2π gives that interval a probability above 1, so a class gains nothing by shrinking on to it.
    A column that is `alone` has no distinct rows that could share a value, and all its values count.
    """
    ordered = np.sort(numbers, axis=0)
    rounding = None
    for j in np.flatnonzero((ordered[1:] == ordered[:-1]).any(axis=0) | alone):
        present = ~np.isnan(numbers[:, j])
        values, counts = np.unique(numbers[present, j], return_counts=True)
        gaps = np.diff(values, prepend=-np.inf, append=np.inf)
        # A value far from all others is not that coarse.
        widest = max(np.median(gaps[1:-1]), np.sqrt(variances[j]))
        squares = np.square(np.minimum(np.minimum(gaps[:-1], gaps[1:]), widest)) * ((counts > 1) | alone)
        if squares.max() > FINE_ROUNDING * variances[j]:
            rounding = np.zeros(numbers.shape) if rounding is None else rounding
            rounding[present, j] = squares[np.searchsorted(values, numbers[present, j])] / (2 * np.pi)
    return rounding
