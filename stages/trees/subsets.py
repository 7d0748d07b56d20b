"""The best division of a nominal variable's levels in two, scored as thresholds are.

Only the levels and classes in the node count. For regression and two classes the best division lies along one
ordering of the levels. Otherwise all divisions are tried where that is cheap. Beyond that, several orderings
are tried, and single levels then change sides for as long as that helps.
"""

from math import isnan, log

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.stages.kernel import inner, kernel

FULL_SEARCH = 2**18
"""The most divisions × classes to try in full: 17 levels for 3 classes, 12 levels for 100."""
CLASS_ORDERINGS = 10
"""The levels are ordered by their share of each of up to this many classes."""
POLISHING_ROUNDS = 10

_allocating = kernel(no_cpython_wrapper=True)


@_allocating
def _tabulate(x: Floats, rows: Ints, marks: Floats, classes: int, centre: float) -> Floats:
    """A line for each level among `rows`: its amount in each class there, then its weight and its rows."""
    column = np.zeros(classes, np.int64)
    present = levels = 0
    while present < len(rows) and not isnan(x[rows[present]]):
        column[int(marks[rows[present], 0])] = 1
        levels += present == 0 or x[rows[present]] != x[rows[present - 1]]
        present += 1
    width = 0
    for c in range(classes):
        column[c], width = width, width + column[c]
    table = np.zeros((levels, width + 2))
    level = -1
    for i in range(present):
        row = rows[i]
        level += i == 0 or x[row] != x[rows[i - 1]]
        table[level, column[int(marks[row, 0])]] += marks[row, 1] - centre
        table[level, width] += marks[row, 2]
        table[level, width + 1] += 1
    return table


@inner
def _score(line: Floats, deviance: bool) -> float:
    total, weight = 0.0, line[-2]
    for c in range(len(line) - 2):
        if not deviance:
            total += line[c] * line[c] / weight
        elif line[c] > 0:
            total += line[c] * log(line[c] / weight)
    return total


@_allocating
def _walk(
    table: Floats,
    moves: Ints,
    polish: bool,
    deviance: bool,
    min_leaf: int,
    tie: float,
    best: float,
    best_sides: Ints,
) -> float:
    """Move the levels in `moves` across in turn, and keep in `best_sides` any division that beats `best`.

    The walk starts with all levels on one side. To polish, it starts from the best division so far and takes
    back every move that does not improve on it.
    """
    levels, width = table.shape
    sides = np.zeros(levels, np.int64)
    sums = np.zeros((3, width))
    for level in range(levels):
        sides[level] = best_sides[level] if polish else 0
        for c in range(width):
            sums[sides[level], c] += table[level, c]
            sums[2, c] += table[level, c]
    undivided = _score(sums[2], deviance)
    for level in moves:
        for taking_back in range(2):
            side = sides[level]
            sides[level] = 1 - side
            for c in range(width):
                sums[side, c] -= table[level, c]
                sums[1 - side, c] += table[level, c]
            if not taking_back and sums[0, -1] >= min_leaf and sums[1, -1] >= min_leaf:
                gain = _score(sums[0], deviance) + _score(sums[1], deviance) - undivided
                if gain > best + tie:
                    best = gain
                    for other in range(levels):
                        best_sides[other] = sides[other]
                    break
            if not polish:
                break
    return best


@_allocating
def _gray_code(levels: int) -> Ints:
    """The moves that pass through every division once. The last level stays put."""
    moves = np.zeros((1 << (levels - 1)) - 1, np.int64)
    for step in range(len(moves)):
        while (step + 1) & (1 << moves[step]) == 0:
            moves[step] += 1
    return moves


@_allocating
def _ordering(table: Floats, by: int) -> Ints:
    """The levels by their mean amount in class `by`, or by their mean class if there is no such class."""
    levels, classes = len(table), table.shape[1] - 2
    keys = np.zeros(levels)
    for level in range(levels):
        for c in range(classes):
            keys[level] += table[level, c] * (c == by if by < classes else c)
        keys[level] /= table[level, classes]
    # Shell sort, as NumPy's sorts take longer to compile than all of this file.
    order = np.zeros(levels, np.int64)
    for level in range(levels):
        order[level] = level
    gap = levels
    while gap > 1:
        gap = gap // 3 + 1
        for i in range(gap, levels):
            level, j = order[i], i
            while j >= gap and keys[order[j - gap]] > keys[level]:
                order[j] = order[j - gap]
                j -= gap
            order[j] = level
    return order


@kernel()
def best_subset(
    values: Floats,
    order: Ints,
    nominal: Bools,
    marks: Floats,
    classes: int,
    deviance: bool,
    centre: float,
    min_leaf: int,
    tie: float,
) -> tuple[float, int, Ints]:
    """The gain, the variable, and a side for each of its levels in the node, or variable -1."""
    best, best_variable, best_sides = -np.inf, -1, np.zeros(0, np.int64)
    for variable in range(len(values)):
        if not nominal[variable]:
            continue
        table = _tabulate(values[variable], order[variable], marks, classes, centre)
        levels, present = len(table), table.shape[1] - 2
        if levels < 2:
            continue
        in_full = classes > 2 and levels < 20 and present << (levels - 1) <= FULL_SEARCH
        orderings = 1 if in_full or present <= 2 else min(present, CLASS_ORDERINGS) + 1
        gain, sides = -np.inf, np.zeros(levels, np.int64)
        for walk in range(orderings + (POLISHING_ROUNDS if orderings > 1 else 0)):
            polish, before = walk >= orderings, gain
            by = walk * present // max(orderings - 1, 1)
            moves = _gray_code(levels) if in_full else _ordering(table, by)
            gain = _walk(table, moves, polish, deviance, min_leaf, tie, gain, sides)
            if polish and gain == before:
                break
        if gain > best + tie:
            best, best_variable, best_sides = gain, variable, sides
    return best, best_variable, best_sides
