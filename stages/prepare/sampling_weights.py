"""Sampling weights: checking a column of them, and the median under them."""

import numpy as np
from numpy.typing import ArrayLike

from partita.schemas.arrays import Floats
from partita.schemas.errors import Refusal
from partita.stages.prepare.variables import Variable

_TIE = 1e-12


def checked_weights(variable: Variable) -> Floats:
    """Each row's weight. None may be blank or negative."""
    name, weights = variable.column.name, variable.coded()[1]
    if (faulty := ~(weights >= 0)).any():
        row, count = int(faulty.argmax()), int(faulty.sum())
        value = "blank" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise Refusal(
            f"Row {row + 1} of the weight column {name!r} is {value}"
            f"{f' (one of {count} such rows)' if count > 1 else ''}. Every row needs a weight of at least 0, and "
            "a weight of 0 keeps it out of the fit."
        )
    if not weights.any():
        raise Refusal(f"Every weight in {name!r} is 0. At least 2 rows need a weight above 0.")
    return weights


def as_weights(given: ArrayLike, rows: int) -> Floats:
    """Weights that were handed to a stage, as floats."""
    weights = np.asarray(given, dtype=np.float64)
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights > 0)).all():
        raise Refusal(f"`weights` needs a finite number above 0 for each of the {rows} cases.")
    return weights


def middle_values(values: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Each column's lower and upper median, leaving out blanks, as if each row were repeated by its weight."""
    if weights is None:
        known = np.count_nonzero(~np.isnan(values), axis=0)
        ordered, places = np.sort(values, axis=0), [(known - 1) // 2, known // 2]
    else:
        order = np.argsort(values, axis=0, kind="stable")
        ordered = np.take_along_axis(values, order, axis=0)
        below = np.cumsum(weights[order] * ~np.isnan(ordered), axis=0)
        places = [(below < below[-1] / 2 * share).sum(axis=0) for share in (1 - _TIE, 1 + _TIE)]
    lower, upper = np.take_along_axis(ordered, np.array(places), axis=0)
    return lower, upper


def medians(values: Floats, weights: Floats | None = None) -> Floats:
    """The mean of each column's `middle_values`."""
    lower, upper = middle_values(values, weights)
    return (lower + upper) / 2
