"""Squared Euclidean distances between rows of many variables, as fast as a matrix product.

A product through BLAS would cancel for close rows, and round differently with its threads. This sums the
differences themselves, for a tile of pairs that stays in registers.
"""

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.kernel import inner, kernel
from partita.stages.vectors import sized, store

ROWS, COLUMNS = 4, 16
PANELS = 4
"""Runs of `COLUMNS` objects that stay in the cache while the rows pass by."""


_load, _all = sized(COLUMNS)


@inner
def _tile(rows: Floats, panel: Floats, out: Floats) -> None:
    """out[i, k] = Σ_j (rows[i, j] − panel[j, k])², which Numba's own loops would keep in memory."""
    to_a = to_b = to_c = to_d = _all(0.0)
    for j in range(len(panel)):
        others = _load(panel, (j, 0))
        a, b = _all(rows[0, j]) - others, _all(rows[1, j]) - others
        c, d = _all(rows[2, j]) - others, _all(rows[3, j]) - others
        to_a, to_b, to_c, to_d = to_a + a * a, to_b + b * b, to_c + c * c, to_d + d * d
    store(out, (0, 0), to_a)
    store(out, (1, 0), to_b)
    store(out, (2, 0), to_c)
    store(out, (3, 0), to_d)


@kernel(_nrt=False)
def _fill(x: Floats, panels: Floats, tile: Floats, apart: Floats) -> None:
    n, p = x.shape
    for start in range(0, n, PANELS * COLUMNS):
        stop = min(start + PANELS * COLUMNS, n)
        for k in range(stop - start):
            for j in range(p):
                panels[k // COLUMNS, j, k % COLUMNS] = x[start + k, j]
        for step in range(0, stop, ROWS):
            top = min(step, n - ROWS)
            for left in range(start, stop, COLUMNS):
                _tile(x[top : top + ROWS], panels[(left - start) // COLUMNS], tile)
                for i in range(top, top + ROWS):
                    offset = i * (2 * n - i - 3) // 2 - 1
                    for k in range(max(left, i + 1), min(left + COLUMNS, n)):
                        apart[offset + k] = tile[i - top, k - left]


def squared_distances(x: Floats) -> Floats:
    """The condensed squared distances between the rows of `x`, of which there are at least `ROWS`."""
    n, p = x.shape
    apart = np.empty(n * (n - 1) // 2)
    _fill(x, np.zeros((PANELS, p, COLUMNS)), np.empty((ROWS, COLUMNS)), apart)
    return apart
