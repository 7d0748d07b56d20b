"""Rows as sufficient statistics, in which a class's log density is linear.

The features of a row are 1, an indicator of each level, its centred numbers, and their squares or all their
products. Both steps of EM are then one matrix product, for any number of classes and starts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints

BLOCK_ROWS = 2048
BLOCK_BYTES = 1 << 24
HELD_BYTES = 1 << 26


@dataclass(frozen=True)
class Columns:
    """Which columns of a table are modelled, and as what."""

    numeric: Ints
    """The positions of the normal columns."""
    centre: Floats
    """What is taken from each of them, so that squares keep their digits."""
    level_column: Ints
    """For each level of each category, the position of its column. A column's levels stand together."""
    level_value: Floats

    def numbers(self, x: Floats) -> Floats:
        return x[:, self.numeric] - self.centre

    def indicators(self, x: Floats) -> Bools:
        """Levels × rows. A blank, or a level that was never seen, has none."""
        indicators: Bools = x.T[self.level_column] == self.level_value[:, None]
        return indicators


class Layout(NamedTuple):
    """Where each kind of feature stands. The first feature is 1, and the levels follow it."""

    category_ends: Ints
    """The end of each category's levels."""
    numbers: int
    products: int
    left: Ints
    right: Ints
    """The two columns of each product. All pairs come as the rows of a lower triangle."""
    present: Ints
    """For each number, the feature that counts the rows that have it. That is 0 unless it has its own."""
    size: int


class Blanks(NamedTuple):
    """The rows of a block that lack a number, grouped by which numbers they lack."""

    rows: Ints
    values: Floats
    """Their centred numbers, with 0 for a blank."""
    ends: Ints
    """The end of each pattern in `rows`."""
    patterns: Ints
    """For each pattern the number of its blanks, and then their columns."""


class Block(NamedTuple):
    rows: slice
    features: Floats
    """Features × rows."""
    weights: Floats
    blanks: Blanks | None
    """Only for correlated columns. A blank among independent ones just has no features."""


@dataclass(frozen=True)
class Features:
    """The features of weighted rows, block by block. They are kept if they are small, and else made anew."""

    x: Floats
    weights: Floats
    columns: Columns
    correlated: bool
    rounding: Floats | None = None
    """Rows × numbers: a variance that is added to each square."""

    @cached_property
    def layout(self) -> Layout:
        columns, p = self.columns, len(self.columns.numeric)
        left, right = np.tril_indices(p) if self.correlated else np.diag_indices(p)
        numbers = 1 + len(columns.level_column)
        end = numbers + p + len(left)
        own = np.zeros(p, bool)
        if not self.correlated and np.isnan(self.x.min(initial=0)):
            own = np.isnan(self.x.min(axis=0)[columns.numeric])
        ends = 1 + np.cumsum(np.unique(columns.level_column, return_counts=True)[1])
        present = own * (end + np.cumsum(own) - 1)
        return Layout(ends, numbers, numbers + p, left.copy(), right.copy(), present, end + int(own.sum()))

    @cached_property
    def totals(self) -> Floats:
        """The weighted sum of each feature."""
        return np.sum([block.features @ block.weights for block in self], axis=0)

    def __iter__(self) -> Iterator[Block]:
        return iter(self._held) if 8 * self.layout.size * len(self.x) <= HELD_BYTES else self._blocks()

    @cached_property
    def _held(self) -> list[Block]:
        return list(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        height = min(max(BLOCK_BYTES // (8 * self.layout.size), 16), BLOCK_ROWS)
        return (self._block(slice(start, start + height)) for start in range(0, len(self.x), height))

    def _block(self, rows: slice) -> Block:
        x, layout = self.x[rows], self.layout
        features = np.empty((layout.size, len(x)))
        features[0] = 1
        features[1 : layout.numbers] = self.columns.indicators(x)
        numbers = features[layout.numbers : layout.products]
        numbers[:] = self.columns.numbers(x).T
        blank = np.isnan(numbers)
        numbers[blank] = 0
        products = features[layout.products : layout.products + len(layout.left)]
        if self.correlated:
            for j in range(len(numbers)):
                np.multiply(numbers[: j + 1], numbers[j], out=products[j * (j + 1) // 2 :][: j + 1])
        else:
            np.square(numbers, out=products)
        if self.rounding is not None:
            products[layout.left == layout.right] += self.rounding[rows].T
        features[layout.products + len(products) :] = ~blank[layout.present > 0]
        blanks = _by_pattern(numbers.T, blank.T) if self.correlated and blank.any() else None
        return Block(rows, features, self.weights[rows], blanks)


def _by_pattern(numbers: Floats, blank: Bools) -> Blanks:
    rows = np.flatnonzero(blank.any(axis=1))
    rows = rows[np.lexsort(blank[rows].T)]
    ends = np.flatnonzero(np.append((blank[rows[1:]] != blank[rows[:-1]]).any(axis=1), True)) + 1
    lacking = blank[rows[ends - 1]]
    patterns = np.column_stack([lacking.sum(axis=1), np.argsort(~lacking, axis=1, kind="stable")])
    return Blanks(rows, np.ascontiguousarray(numbers[rows]), ends, np.ascontiguousarray(patterns))
