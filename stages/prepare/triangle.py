"""Looks for the worst breach of the triangle inequality in a given matrix."""

from collections.abc import Sequence

import numpy as np

from partita.schemas.arrays import Floats
from partita.schemas.notices import Notice
from partita.stages.kernel import kernel
from partita.stages.minima import first_minimum
from partita.stages.vectors import opaque

_ALL_TRIPLES_UP_TO = 1000
_SPREAD_STOPS = 16
"""Past that many objects, the stops tried are this many evenly spread objects, and each object's nearest."""
_BLOCK = 16


@kernel()
def _nearest(row: Floats, own: int) -> int:
    before = first_minimum(row[:own]) if own else min(1, len(row) - 1)
    after = own + 1 + first_minimum(row[own + 1 :]) if own + 1 < len(row) else before
    return before if row[before] <= row[after] else after


@kernel()
def _worst_shortcut(d: Floats, stride: int) -> tuple[float, int, int]:
    """The largest d[i, j] - d[i, via] - d[via, j] with its pair, over every `stride`-th via and the nearest to i."""
    n = len(d)
    worst, worst_i, worst_j = 0.0, 0, 0
    shortest = np.empty((_BLOCK, n))
    # A block of rows shares each pass over the matrix, which would otherwise wait on memory.
    for start in range(0, n, _BLOCK):
        stop = min(start + _BLOCK, n)
        shortest.fill(np.inf)
        for via in range(0, n, stride):
            onward = d[via]
            for i in range(start, stop):
                first_leg, best = onward[i], shortest[i - start]
                for j in range(i):
                    best[j] = min(opaque(best[j]), first_leg + onward[j])
        for i in range(start, stop):
            # A cell that is too small makes a shortcut only by way of its own ends, which it makes neighbours.
            row, best, nearest = d[i], shortest[i - start], _nearest(d[i], i)
            least, onward, worse = row[nearest], d[nearest], 0
            # Counting vectorises, and most rows hold nothing worse.
            for j in range(n):
                best[j] = min(opaque(best[j]), least + onward[j])
                worse += row[j] - best[j] > worst
            for j in range(n if worse else 0):
                if row[j] - best[j] > worst:
                    worst, worst_i, worst_j = row[j] - best[j], max(i, j), min(i, j)
    return worst, worst_i, worst_j


def triangle_notice(d: Floats, names: Sequence[str], slack: float) -> Notice | None:
    """The warning about the worst breach, unless that is within `slack`."""
    stride = 1 if len(d) <= _ALL_TRIPLES_UP_TO else max(len(d) // _SPREAD_STOPS, 2)
    excess, i, j = _worst_shortcut(d, stride)
    if excess <= slack:
        return None
    via = int(np.argmin(d[i] + d[j]))
    a, b, c = names[j], names[via], names[i]
    worst = "worst of the triples tried" if stride > 1 else "worst"
    return Notice(
        "not_metric",
        f"The matrix breaks the triangle inequality, {worst} for {a}, {b} and {c}: "
        f"{a} to {c} is {d[i, j]:g}, but by way of {b} it is {d[j, via]:g} + {d[via, i]:g}. "
        "It is used as it is; Ward, centroid and median linkage and the map may mislead.",
    )
