"""Euclidean distances between rows of many variables from a matrix product, which is several times quicker.

They are good to about 1e-13, or 1e-6 in float32, but a pair's last bits may depend on the block that it is asked
for in. So they serve only passes whose blocks are fixed.
"""

from math import sqrt
from typing import Any

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.dissimilarity.blocks import Dissimilarity, Objects, middle
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.kernel import kernel

LEAST_VARIABLES = 64
CANCELS = {np.float64: 2.0**-9, np.float32: 2.0**-4}
"""A squared distance below this share of the two squared norms is summed again from the differences."""
UNDERFLOWS = 1e-30


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def _finish(
    products: Floats,
    norms: tuple[Floats, Floats],
    features: tuple[Floats, Floats],
    cancels: float,
    squared: bool,
    out: Floats,
) -> None:
    (rows, others), (row_norms, other_norms) = features, norms
    for i in range(len(rows)):
        norm, doubtful = np.float64(row_norms[i]), 0
        for o in range(len(others)):
            square = norm + other_norms[o] - 2.0 * products[i, o]
            is_sound = (cancels * (norm + other_norms[o]) + UNDERFLOWS < square) & (square < np.inf)
            out[i, o], doubtful = square if is_sound else -1.0, doubtful + (not is_sound)
        for o in range(len(others) if doubtful else 0):
            if out[i, o] < 0:
                total = 0.0
                for j in range(rows.shape[1]):
                    total += (rows[i, j] - others[o, j]) ** 2
                out[i, o] = total
        for o in range(len(others)):
            out[i, o] = out[i, o] / 2 if squared else sqrt(out[i, o])


def products_bytes(n: int, p: int, rows: int, columns: int) -> int:
    """The memory that blocks of so many `rows` and `columns` take, among n objects of p variables."""
    # One block is still alive while the next is made.
    return 8 * p * (n + rows + 2 * columns) + 24 * rows * columns if p >= LEAST_VARIABLES else 0


class Products:
    """Blocks of a dissimilarity that they `suit`, from products in the given `precision`."""

    def __init__(self, d: Dissimilarity, precision: type[np.floating[Any]] = np.float64) -> None:
        self.features, self.squared, self.precision = d.features, d.metric.squared, precision
        self.origin = middle(d.features)
        self.centred, self.norms = self._centred(d.features)

    @staticmethod
    def suit(d: Dissimilarity) -> bool:
        """Whether d is a Euclidean distance, or half its square, that takes long to measure."""
        return d.matrix is None and d.metric.block is EUCLIDEAN.block and d.features.shape[1] >= LEAST_VARIABLES

    # What overflows is summed again.
    @np.errstate(over="ignore", invalid="ignore")
    def block(self, features: Floats, columns: Objects) -> Floats:
        """A new array of d from rows of `features`, which may be d's own, to the objects in `columns`."""
        centred, norms = self._centred(features)
        products = centred @ self.centred[columns].T
        out, both = np.empty(products.shape), (features, self.features[columns])
        _finish(products, (norms, self.norms[columns]), both, CANCELS[self.precision], self.squared, out)
        return out

    @np.errstate(over="ignore")
    def _centred(self, features: Floats) -> tuple[Floats, Floats]:
        centred = np.subtract(features, self.origin, out=np.empty(features.shape, self.precision))
        return centred, np.einsum("ij,ij->i", centred, centred)
