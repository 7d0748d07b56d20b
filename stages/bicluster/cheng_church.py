"""Cheng & Church (2000): large blocks whose mean squared residue stays under a ceiling.

Deleting one line at a time would cost a pass over the block for each line. Here a pass serves a whole run
of deletions along one axis, and the lines deleted are the same: see `_peel`.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster.algorithm import Algorithm, Block, Blocks
from partita.stages.bicluster.residues import ROUNDING, additive
from partita.stages.kernel import kernel
from partita.stages.streams import stream

BULK_ABOVE = 100
"""An axis of at most this many lines loses them one at a time."""
RESCORINGS = 4
"""After scoring each line this many times on average, a fresh pass over the block is cheaper."""


@dataclass(frozen=True)
class Ceiling:
    """The highest mean squared residue allowed, and the difference below which two scores are equal."""

    msr: float
    slack: float

    @classmethod
    def of(cls, a: Floats, delta: float) -> "Ceiling":
        slack = ROUNDING * float(a.var())
        return cls(delta * additive(a).msr + slack, slack)


def _fit(a: Floats, settings: BiclusterSettings, seed: int) -> list[Blocks]:
    ceiling = Ceiling.of(a, settings.delta)
    rng = stream(seed, "cheng_church")
    masked, low, high = a.copy(), a.min(), a.max()
    found: list[Block] = []
    counts = []
    for _ in range(settings.ks[-1]):
        block = delete_singly(masked, delete_in_bulk(masked, ceiling, settings.alpha), ceiling)
        if block is None:
            break
        rows, columns = add_lines(masked, block, ceiling)
        masked[np.ix_(rows, columns)] = rng.uniform(low, high, (len(rows), len(columns)))
        # The block may hold masked cells, so it has to meet the ceiling on the real values too.
        block = delete_singly(a, (rows, columns), ceiling)
        if block is not None and not any(all(map(np.array_equal, block, other)) for other in found):
            found.append(block)
        counts.append(len(found))
    return [Blocks.of(found[: max(counts[:k], default=0)], a.shape) for k in settings.ks]


def delete_in_bulk(w: Floats, ceiling: Ceiling, alpha: float) -> Block:
    """From the whole matrix, drop all lines that score far above the block, for as long as there are any."""
    lines = [np.arange(size) for size in w.shape]
    fit = additive(w)
    dropped = True
    while dropped and fit.msr > ceiling.msr:
        dropped = False
        for axis in (0, 1):
            kept = (fit.row_scores, fit.column_scores)[axis] <= alpha * fit.msr + ceiling.slack
            if len(kept) > BULK_ABOVE and 2 <= np.count_nonzero(kept) < len(kept):
                lines[axis] = lines[axis][kept]
                fit, dropped = additive(w, *lines), True
    return lines[0], lines[1]


def delete_singly(w: Floats, block: Block, ceiling: Ceiling) -> Block | None:
    """Drop the worst line until the block is under the ceiling. None if it falls below 2 × 2 first."""
    rows, columns = block
    while min(len(rows), len(columns)) >= 2:
        fit = additive(w, rows, columns)
        if fit.msr <= ceiling.msr:
            return rows, columns
        if fit.row_scores.max() > fit.column_scores.max() + ceiling.slack:
            rows = rows[_survivors(fit.residues, fit.row_scores, ceiling, lead=ceiling.slack)]
        elif len(columns) > len(rows):
            flipped = np.ascontiguousarray(fit.residues.T)
            columns = columns[_survivors(flipped, fit.column_scores, ceiling, lead=-ceiling.slack)]
        else:  # Runs of columns are short in a tall block, and would not repay the transposition.
            worst = np.argmax(fit.column_scores >= fit.column_scores.max() - ceiling.slack)
            columns = np.delete(columns, worst)
    return None


def add_lines(w: Floats, block: Block, ceiling: Ceiling) -> Block:
    """Take in every column, then every row, that fits no worse than the block does, until none is left."""
    rows, columns = block
    while True:
        size = len(rows) + len(columns)
        fit = additive(w, rows, columns)
        misfits = (w[rows] - fit.row_means[:, None]).var(axis=0)
        columns = np.union1d(columns, np.flatnonzero(misfits <= fit.msr + ceiling.slack))
        fit = additive(w, rows, columns)
        misfits = (w[:, columns] - fit.column_means).var(axis=1)
        rows = np.union1d(rows, np.flatnonzero(misfits <= fit.msr + ceiling.slack))
        if len(rows) + len(columns) == size:
            return rows, columns


def _survivors(residues: Floats, scores: Floats, ceiling: Ceiling, lead: float) -> Bools:
    kept = np.ones(len(scores), dtype=np.bool_)
    _peel(residues, scores, np.argsort(-scores), kept, ceiling.msr, ceiling.slack, lead)
    return kept


@kernel(fastmath={"reassoc"})
def _mean_square_apart(x: Floats, y: Floats) -> float:
    total = 0.0
    for j in range(len(x)):
        total += (x[j] - y[j]) * (x[j] - y[j])
    return total / len(x)


@kernel()
def _peel(
    residues: Floats, scores: Floats, ranking: Ints, kept: Bools, ceiling: float, slack: float, lead: float
) -> None:
    """Delete the worst row, and go on while the next worst is more than `lead` above every column.

    Deleting rows shifts each column's mean residue from 0. The columns' scores follow from running sums.
    The root of a row's score moves by no more than the root mean square of the shifts (the triangle
    inequality), so only the rows at the top of the first `ranking` can be the worst and need scoring again.
    """
    n, p = residues.shape
    sums, squares, shifts, current = np.zeros(p), np.zeros(p), np.zeros(p), np.zeros(n)
    for i in range(n):
        for j in range(p):
            squares[j] += residues[i, j] * residues[i, j]
    top, rescored = 0, 0
    for left in range(n, 1, -1):
        drift = msr = worst_column = 0.0
        for j in range(p):
            shifts[j] = sums[j] / left
            score = squares[j] / left - shifts[j] * shifts[j]
            drift += shifts[j] * shifts[j] / p
            msr += score / p
            worst_column = max(worst_column, score)
        while not kept[ranking[top]]:
            top += 1
        end, highest = top, 0.0
        while end < n and (sqrt(scores[ranking[end]]) + sqrt(drift)) ** 2 >= highest - 2 * slack:
            if kept[ranking[end]]:
                current[end] = _mean_square_apart(residues[ranking[end]], shifts)
                highest = max(highest, current[end])
                rescored += 1
            end += 1
        if left < n and (msr <= ceiling or highest <= worst_column + lead or rescored > RESCORINGS * n):
            return
        worst = n
        for place in range(top, end):
            if kept[ranking[place]] and current[place] >= highest - slack:
                worst = min(worst, ranking[place])
        kept[worst] = False
        for j in range(p):
            sums[j] -= residues[worst, j]
            squares[j] -= residues[worst, j] * residues[worst, j]


CHENG_CHURCH = Algorithm(
    "cheng_church", "Cheng & Church", _fit, loosen="raise delta", cited=("Cheng & Church 2000",), nested=True
)
