"""The rows of a prepared sample as points, among which the qualities of any partition can be measured."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.geometry import Matrix
from partita.schemas.prepared import CATEGORY_TYPES
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.neighbours.nearest import Neighbours, nearest_neighbours
from partita.stages.streams import stream

MOST_AXES = 30
NEIGHBOURS = 10
MOST_LEVELS = 20
"""The commonest levels of a category stand for it."""
LEVEL_WEIGHT = 1.2
"""Two rows of different levels are then about as far apart as a z-score sets two of different groups."""


def principal_scores(x: Floats, most: int) -> Floats:
    """The scores on the leading principal axes, scaled to a mean square length of 1."""
    centred = x - x.mean(axis=0)
    is_wide = x.shape[1] > len(x)
    variances, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    kept = np.flatnonzero(variances > 1e-10 * variances[-1])[::-1][:most]
    scores: Floats = vectors[:, kept] * np.sqrt(variances[kept]) if is_wide else centred @ vectors[:, kept]
    return scores / np.sqrt(variances[kept].sum() / len(x))


def _fill_from_neighbours(x: Floats) -> None:
    """Give each blank the value of the nearest row that has one. A median would put it between the groups."""
    known = ~np.isnan(x)
    if len(rows := np.flatnonzero(~known.all(axis=1))):
        z, counted = np.nan_to_num(x - np.nanmean(x, axis=0)), known.astype(np.float64)
        squares = z[rows] ** 2 @ counted.T + counted[rows] @ (z**2).T - 2 * z[rows] @ z.T
        # Few shared columns are weak evidence that two rows are alike.
        distances = (squares + 2 * z.var(axis=0).mean()) / (counted[rows] @ counted.T + 1)
        for j in np.flatnonzero(~known.all(axis=0)):
            blank = ~known[rows, j]
            x[rows[blank], j] = x[np.where(known[:, j], distances[blank], np.inf).argmin(axis=1), j]


def _unrounded(x: Floats, rng: np.random.Generator) -> Floats:
    """Each value anywhere within its column's median step, lest rounding pass for gaps."""
    steps = np.sort(np.diff(np.sort(np.ascontiguousarray(x.T))))
    first, last, columns = (steps == 0).sum(axis=1), len(x) - 2, np.arange(len(steps))
    middle = [steps[columns, np.minimum((first + last + up) // 2, last)] for up in (0, 1)]
    unrounded: Floats = x + (rng.random(x.T.shape).T - 0.5) * np.where(first > last, 1e-9, np.mean(middle, axis=0))
    return unrounded


def _indicators(codes: Floats) -> Floats:
    levels, counts = np.unique_counts(codes[~np.isnan(codes)])
    return (codes[:, None] == levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]).astype(np.float64)


@dataclass(frozen=True)
class Points:
    """A sample under one preparation."""

    numbers: Floats
    """Its numeric and ordinal columns."""
    levels: Floats
    """A column of 0 and 1 for each level of each category."""
    category_of: Ints
    """The category of each level, from 0."""
    scores: Floats
    """The leading principal components of both together."""

    @property
    def modelled(self) -> int:
        """How many leading components the rows can support a covariance matrix of."""
        return max(2, min(12, len(self.scores) // 12))

    @cached_property
    def near(self) -> Neighbours:
        """The nearest others of every row, whether or not it has copies."""
        d = Dissimilarity.between(self.scores, EUCLIDEAN)
        return nearest_neighbours(replace(d, duplicate_of=np.arange(len(d))), NEIGHBOURS)

    def squared_distances(self, rows: Ints) -> Floats:
        """From `rows` to all."""
        lengths = np.square(self.scores).sum(axis=1)
        return np.maximum(lengths[rows, None] + lengths - 2 * self.scores[rows] @ self.scores.T, 0)


def points_of(matrix: Matrix, rows: Ints, seed: int) -> Points:
    """Some rows of an X that may hold categories and blanks."""
    x, types, rng = matrix.values[rows], matrix["type"].values, stream(seed, "judge")
    is_category = np.isin(types, CATEGORY_TYPES)
    numbers = x[:, ~is_category]
    _fill_from_neighbours(numbers)
    numbers = _unrounded(numbers, rng)
    if len(set(types)) > 1:
        numbers /= numbers.std(axis=0)
    blocks = [_indicators(codes) for codes in x[:, is_category].T]
    # A blank lies at the mean. A little noise keeps equal rows from being each other's only neighbours.
    placed = [np.where(each.any(axis=1, keepdims=True), each, each.mean(axis=0)) for each in blocks]
    both = np.hstack([numbers, *(LEVEL_WEIGHT * each + rng.normal(0, 0.05, each.shape) for each in placed)])
    category_of = np.repeat(np.arange(len(blocks)), [each.shape[1] for each in blocks])
    return Points(numbers, np.hstack([x[:, :0], *blocks]), category_of, principal_scores(both, MOST_AXES))
