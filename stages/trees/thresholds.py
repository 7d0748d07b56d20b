"""The best threshold on a numeric or ordinal variable.

Every criterion scores a set of rows from its total amount `a` in each class and its total weight `w`: Gini
by Σa²/w, deviance by Σ a log a − w log w. Squared error is Gini with one class, whose amounts are the
target's values. A split gains its two sides' scores less the score of their union.
"""

from decimal import Context, Decimal
from math import isnan, log

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.stages.kernel import kernel, pasted

_WHOLE = np.arange(2.0**14)
X_LOG_X = _WHOLE * np.log(np.maximum(_WHOLE, 1))
"""Amounts are counts unless there are priors or losses, and a look-up is far quicker than a logarithm."""

_DECIMAL = Context(prec=40)


def midway(low: float, high: float) -> float:
    """The threshold between two values, worked out in decimal so that 0.1 and 0.2 give just 0.15."""
    middle = float(_DECIMAL.divide(_DECIMAL.add(Decimal(str(low)), Decimal(str(high))), 2))
    return middle if middle > low else float(high)


@pasted
def _x_log_x(x: float, known: Floats) -> float:
    return known[np.uint64(int(x))] if x < len(known) and x == int(x) else x * log(x)


@kernel()
def best_threshold(
    values: Floats,
    order: Ints,
    nominal: Bools,
    marks: Floats,
    classes: int,
    deviance: bool,
    centre: float,
    min_leaf: int,
    tie: float,
    x_log_x: Floats,
) -> tuple[float, int, int]:
    """The gain, the variable and the number of rows below, or variable -1. The first of tied splits wins."""
    best, best_variable, best_below = -np.inf, -1, 0
    amounts = np.empty(classes)
    terms = np.empty(classes)
    above = np.empty(order.shape[1])
    for variable in range(len(values)):
        x, rows = values[variable], order[variable]
        present = len(rows)
        while present > 0 and isnan(x[rows[present - 1]]):
            present -= 1
        if nominal[variable] or present < 2 * min_leaf or x[rows[0]] == x[rows[present - 1]]:
            continue
        # Each side is summed from its own end, as subtracting from the total would lose digits.
        for upwards in range(2):
            for c in range(classes):
                amounts[c] = terms[c] = 0.0
            total = weight = 0.0
            for step in range(present - min_leaf if upwards else present):
                i = step if upwards else present - 1 - step
                # Unsigned, so that indexing needs no test for a negative.
                row = np.uint64(rows[np.uint64(i)])
                own = np.uint64(int(marks[row, 0]))
                amount = amounts[own] + (marks[row, 1] - centre)
                term = _x_log_x(amount, x_log_x) if deviance else amount * amount
                total += term - terms[own]
                amounts[own], terms[own] = amount, term
                weight += marks[row, 2]
                score = total - _x_log_x(weight, x_log_x) if deviance else total / weight
                if upwards:
                    gain = score + above[i + 1] - above[0]
                    if gain > best + tie and i + 1 >= min_leaf and x[row] < x[rows[i + 1]]:
                        best, best_variable, best_below = gain, variable, i + 1
                else:
                    above[i] = score
    return best, best_variable, best_below
