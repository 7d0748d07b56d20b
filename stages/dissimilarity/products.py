"""Euclidean distances between rows of many variables from a matrix product, which is several times quicker.

They are good to about 1e-13, but a pair's last bits may depend on the block that it is asked for in. So they
serve passes whose blocks are fixed, and screens.
"""

from math import sqrt

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.dissimilarity.blocks import Dissimilarity, Objects, middle
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.kernel import kernel

LEAST_VARIABLES = 64
CANCELS = 2.0**-9
"""A squared distance below this share of the two squared norms is summed again from the differences."""


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def _finish(out: Floats, rows: Floats, others: Floats, norms: Floats, other_norms: Floats, squared: bool) -> None:
    for i in range(len(rows)):
        norm, doubtful = norms[i], 0
        for o in range(len(others)):
            out[i, o] = norm + other_norms[o] - 2 * out[i, o]
            doubtful += not out[i, o] > CANCELS * (norm + other_norms[o])
        for o in range(len(others) if doubtful else 0):
            if not out[i, o] > CANCELS * (norm + other_norms[o]):
                total = 0.0
                for j in range(rows.shape[1]):
                    total += (rows[i, j] - others[o, j]) ** 2
                out[i, o] = total
        for o in range(len(others)):
            out[i, o] = out[i, o] / 2 if squared else sqrt(out[i, o])


class Products:
    """Blocks of a dissimilarity that they `suit`."""

    def __init__(self, d: Dissimilarity) -> None:
        self.features, self.squared, self.origin = d.features, d.metric.squared, middle(d.features)
        self.centred = d.features - self.origin
        self.norms = np.einsum("ij,ij->i", self.centred, self.centred)

    @staticmethod
    def suit(d: Dissimilarity) -> bool:
        """Whether d is a Euclidean distance, or half its square, that takes long to measure."""
        return d.matrix is None and d.metric.block is EUCLIDEAN.block and d.features.shape[1] >= LEAST_VARIABLES

    def block(self, features: Floats, columns: Objects) -> Floats:
        """A new array of d from rows of `features`, which may be d's own, to the objects in `columns`."""
        centred = features - self.origin
        out: Floats = centred @ self.centred[columns].T
        norms = np.einsum("ij,ij->i", centred, centred)
        _finish(out, features, self.features[columns], norms, self.norms[columns], self.squared)
        return out
