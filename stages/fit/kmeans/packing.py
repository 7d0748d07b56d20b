"""Lay a table out for the kernels, once for all k."""

from dataclasses import dataclass, field
from math import frexp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import middle
from partita.stages.dissimilarity.weights import exact_weights, totals_by
from partita.stages.fit.kmeans.cases import BITS, LANES, STRIDE, Cases
from partita.stages.fit.kmeans.gram import Gram, gram_of
from partita.stages.fit.kmeans.memory import aligned, chunks
from partita.stages.fit.kmeans.projection import leading_scores


@dataclass(frozen=True)
class Packed:
    """The distinct rows `x[chosen]` as weighted cases, less `origin` and times 2 ** `exponent`."""

    x: Floats
    chosen: Ints
    cases: Cases
    origin: Floats
    exponent: int
    mean_weight: float  # Of the table's rows. W is given as if it were 1.
    squares: float  # The weighted sum of the squared norms, to which rounding errors are relative.
    case_of_row: Ints | None  # None if each row is a case.
    _derived: dict[int | str, Any] = field(default_factory=dict)

    @property
    def distinct(self) -> int:
        return len(self.chosen)

    def gram(self) -> Gram:
        """The cases' inner products, made on first use."""
        if "gram" not in self._derived:
            self._derived["gram"] = gram_of(self.cases.rows[: self.distinct], self.cases.block_weights[: self.distinct])
        return self._derived["gram"]

    def projected(self, axes: int) -> "Packed":
        """The same cases on their leading principal `axes`, made on first use."""
        if axes not in self._derived:
            weights = self.cases.weights[: self.distinct]
            scores = leading_scores(self.cases.rows[: self.distinct], weights, axes)
            self._derived[axes] = pack_weighted(scores, np.arange(self.distinct), weights, self.mean_weight)
        return self._derived[axes]

    def unpacked(self, squares: float) -> float:
        """A weighted sum of squares in the table's own units."""
        return float(np.ldexp(squares / self.mean_weight, -2 * self.exponent))


@dataclass(frozen=True)
class KMeansFit:
    """A partition into k clusters. `unswapped_wss` is the W of the best start, before any swap."""

    labels: NDArray[np.int32]
    means: Floats
    wss: float
    unswapped_wss: float
    converged: bool


def pack(x: Floats, duplicate_of: Ints | None = None, weights: Floats | None = None) -> Packed:
    """Prepare `x` for any number of fits, which may run at once.

    `duplicate_of[i]` is the position of the first row identical to row i; None says that all are distinct.
    A row with one of `weights` counts as that many identical ones.
    """
    chosen, weights = first_rows(len(x), duplicate_of), exact_weights(weights, len(x))
    if duplicate_of is None or len(chosen) == len(x):
        return pack_weighted(x, chosen, weights, weights.mean())
    case_of_row = (np.cumsum(duplicate_of == np.arange(len(x))) - 1)[duplicate_of]
    return pack_weighted(x, chosen, totals_by(case_of_row, weights), weights.mean(), case_of_row)


def first_rows(n: int, duplicate_of: Ints | None) -> Ints:
    """The row that each case of a packed table was taken from."""
    return np.arange(n) if duplicate_of is None else np.flatnonzero(duplicate_of == np.arange(n))


def pack_weighted(
    x: Floats, chosen: Ints, case_weights: Floats, mean_weight: float, case_of_row: Ints | None = None
) -> Packed:
    """Prepare the distinct rows `x[chosen]`, whose weights are sums of `exact_weights`."""
    n, p = len(chosen), x.shape[1]
    padded = n + -n % LANES
    origin = middle(x[chosen[:: max(1, n // 64)]])
    rows = aligned((padded, p + -p % STRIDE), np.float64)
    largest = 0.0
    for part in chunks(n, p):
        np.subtract(x[chosen[part]], origin, out=rows[part, :p])
        largest = max(largest, rows[part].max(), -rows[part].min())
    # A power of two scales exactly.
    exponent = min(BITS - frexp(largest)[1], 1000)

    blocks, by_block = aligned((padded // LANES, p, LANES), np.float32), np.empty((padded // LANES, LANES))
    for part in chunks(len(blocks), LANES * p):
        some = rows.reshape(len(blocks), LANES, -1)[part]
        some *= 2.0**exponent
        blocks[part], by_block[part] = some[:, :, :p].transpose(0, 2, 1), np.einsum("bij,bij->bi", some, some)
    norms = by_block.ravel()
    weights = np.zeros(padded)
    weights[:n] = case_weights
    block_weights, slack = aligned((2, padded), np.float32)
    block_weights[:] = weights
    # Rounding a case x and a centre to float32 shifts their distance by up to e = 2⁻²³|x| beyond its
    # relative error, and so its square by 2⁻¹⁶ of itself plus 2¹⁶e². The screen compares two such
    # squares; this is twice their bound. The constant covers underflow.
    slack[:] = 2.0**-28 * norms + 2.0**-100
    cases = Cases(rows, weights, blocks, block_weights, slack)
    for array in cases:
        array.flags.writeable = False
    return Packed(x, chosen, cases, origin, exponent, mean_weight, float((weights * norms).sum()), case_of_row)
