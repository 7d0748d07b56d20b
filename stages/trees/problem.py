"""What a tree is grown from: the predictors, the target, and what a mistake costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.prepared import Column
from partita.schemas.trees import TreeNode
from partita.stages.trees.route import LEFT, RIGHT, divided

_SORTED_AT_ONCE = 1 << 16
TOLERANCE = 1e-10
"""Scores that differ by less than this share are tied: rounding must not decide between them."""


@dataclass(frozen=True)
class Regression:
    """A numeric target under squared error."""

    values: Floats
    classes = 1
    deviance = False

    @cached_property
    def marks(self) -> Floats:
        """What the searches add up for each row: its class, its amount and its weight."""
        return np.column_stack([np.zeros_like(self.values), self.values, np.ones_like(self.values)])

    def leaf(self, rows: Ints) -> TreeNode:
        values = self.values[rows]
        # Taken from the first value, so that equal values have exactly that mean and no risk.
        mean = values[0] + (values - values[0]).mean()
        return TreeNode(len(rows), float(np.square(values - mean).sum()), float(mean))

    def errors(self, rows: Ints, prediction: float) -> Floats:
        return np.square(self.values[rows] - prediction)

    def centre_and_scale(self, node: TreeNode) -> tuple[float, float]:
        """What the searches take off each amount, and the size of a large gain."""
        return node.prediction, node.risk


@dataclass(frozen=True)
class Classification:
    """A target of classes, counted from 0."""

    values: Ints
    weights: Floats
    """What a row of each class counts for: its prior over its share of the table."""
    loss: Floats | None = None
    """By true and predicted class. None if every mistake costs 1."""
    deviance: bool = False
    row_weights: Floats | None = None
    """Sampling weights with a mean of 1. The least sizes of nodes still count rows."""

    @property
    def classes(self) -> int:
        return len(self.weights)

    @cached_property
    def _altered_weights(self) -> Floats:
        """Losses act on the splits as altered priors (Breiman et al. 1984, section 4.4)."""
        return self.weights if self.loss is None else self.weights * self.loss.sum(axis=1)

    @cached_property
    def marks(self) -> Floats:
        weights = self._altered_weights[self.values] * (1 if self.row_weights is None else self.row_weights)
        return np.column_stack([self.values, weights, weights])

    def leaf(self, rows: Ints) -> TreeNode:
        counts = np.bincount(self.values[rows], minlength=self.classes)
        mass = self.weights * (
            counts if self.row_weights is None else np.bincount(self.values[rows], self.row_weights[rows], self.classes)
        )
        risks = mass.sum() - mass if self.loss is None else (mass[:, None] * self.loss).sum(axis=0)
        best = (risks <= risks.min() * (1 + TOLERANCE)).argmax()
        return TreeNode(len(rows), float(risks[best]), float(best), tuple(counts.tolist()))

    def errors(self, rows: Ints, prediction: float) -> Floats:
        true = self.values[rows]
        weights = self.weights[true] * (1 if self.row_weights is None else self.row_weights[rows])
        return weights * (true != prediction if self.loss is None else self.loss[true, int(prediction)])

    def centre_and_scale(self, node: TreeNode) -> tuple[float, float]:
        return 0.0, float((self._altered_weights * node.counts).sum())


Target = Regression | Classification


@dataclass(frozen=True)
class Problem:
    """The predictors and the target of the same rows."""

    values: Floats
    """On (variable, row), with NaN for a blank."""
    nominal: Bools
    target: Target
    order: Ints | None = None
    """All rows as `sorted_rows` gives them, where many trees are to be grown."""

    def presorted(self) -> "Problem":
        return replace(self, order=self.sorted_rows(np.arange(self.values.shape[1])))

    def sorted_rows(self, rows: Ints) -> Ints:
        """For each variable, `rows` in the order of its values, blanks last."""
        if self.order is not None:
            side = np.full(self.values.shape[1], RIGHT, np.int8)
            side[rows] = LEFT
            return divided(self.order, side, len(rows), 0)[0]
        order = np.empty((len(self.values), len(rows)), np.int32)
        step = max(_SORTED_AT_ONCE // len(rows), 1)
        for first in range(0, len(order), step):
            order[first : first + step] = rows[self.values[first : first + step].take(rows, axis=1).argsort()]
        return order


def is_categorical(column: Column) -> bool:
    """Whether its values are levels and not numbers."""
    return column.type in ("nominal", "ordinal") or column.worded


def by_variable(cases: pd.DataFrame, columns: Sequence[Column]) -> Floats:
    """A copy of the values of `columns` on (variable, row)."""
    return np.array(cases[[column.name for column in columns]].to_numpy(np.float64).T, order="C")


def pose(cases: pd.DataFrame, predictors: Sequence[Column], target: Target) -> Problem:
    nominal = np.array([is_categorical(column) and column.type != "ordinal" for column in predictors])
    return Problem(by_variable(cases, predictors), nominal, target)
