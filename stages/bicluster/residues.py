"""The additive model of a block: row mean + column mean − overall mean, and what it leaves over."""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.kernel import kernel

ROUNDING = 1e-12
"""A mean square under this share of the matrix's variance is rounding error."""


class Additive(NamedTuple):
    """The additive fit of one block. A line's score is the mean of its squared residues."""

    residues: Floats
    row_means: Floats
    column_means: Floats
    row_scores: Floats
    column_scores: Floats

    @property
    def mean(self) -> float:
        return float(self.column_means.mean())

    @property
    def msr(self) -> float:
        """The mean squared residue."""
        return float(self.column_scores.mean())

    @property
    def fitted(self) -> Floats:
        return self.row_means[:, None] + (self.column_means - self.mean)


def additive(a: Floats, rows: Ints | None = None, columns: Ints | None = None) -> Additive:
    """Fit the block of `a` at these positions; by default, all of it."""
    rows = np.arange(a.shape[0]) if rows is None else rows
    columns = np.arange(a.shape[1]) if columns is None else columns
    n, p = len(rows), len(columns)
    fit = Additive(np.empty((n, p)), np.empty(n), np.zeros(p), np.empty(n), np.zeros(p))
    _decompose(a, rows, columns, *fit)
    return fit


@kernel()
def _decompose(
    a: Floats,
    rows: Ints,
    columns: Ints,
    residues: Floats,
    row_means: Floats,
    column_means: Floats,
    row_scores: Floats,
    column_scores: Floats,
) -> None:
    n, p = residues.shape
    for i in range(n):
        line = a[rows[i]]
        for j in range(p):
            residues[i, j] = line[columns[j]]
            column_means[j] += residues[i, j]
        row_means[i] = _sum(residues[i]) / p
    for j in range(p):
        column_means[j] /= n
    mean = _sum(column_means) / p
    for i in range(n):
        effect = row_means[i] - mean
        for j in range(p):
            residue = residues[i, j] - column_means[j] - effect
            residues[i, j] = residue
            column_scores[j] += residue * residue
        row_scores[i] = _sum_of_squares(residues[i]) / p
    for j in range(p):
        column_scores[j] /= n


# Sums have loops of their own that store nothing. A loop that also stores is vectorised only if its
# arrays lie far enough apart, and the order of addition would then depend on where they were allocated.
@kernel(fastmath={"reassoc"})
def _sum(values: Floats) -> float:
    total = 0.0
    for j in range(len(values)):
        total += values[j]
    return total


@kernel(fastmath={"reassoc"})
def _sum_of_squares(values: Floats) -> float:
    total = 0.0
    for j in range(len(values)):
        total += values[j] * values[j]
    return total
