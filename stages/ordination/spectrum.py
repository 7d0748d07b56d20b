"""The eigenvalues of −½ J D² J that classical scaling needs: the extremes, and the sum of all their sizes.

SciPy's Lanczos gives the extremes alone. One block Krylov space gives the sum as well, by Gauss quadrature.
"""

from dataclasses import dataclass

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.ordination.components import NEGLIGIBLE
from partita.stages.streams import stream

EXACT_UP_TO = 2000
BAND = 256
PROBES, STEPS = 16, 16
CONVERGED = 0.02
"""A Ritz value with a residual below this share of its size stands for exactly one eigenvalue."""


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues in falling order with their vectors, and the sums over the whole spectrum."""

    values: Floats
    vectors: Floats
    trace: float
    negative: float
    estimated: bool

    @property
    def noise(self) -> float:
        """The size below which an eigenvalue is rounding error. An estimate works in single precision."""
        return (1e-6 if self.estimated else NEGLIGIBLE) * float(self.values[0])


def _squared(block: Floats, top: int, constant: float) -> Floats:
    """Turn the rows of d from `top` on into −½ (d + constant)², with zeros on the diagonal."""
    block += constant
    np.fill_diagonal(block[:, top:], 0)
    block *= block
    block *= -0.5
    return block


def _exact(d: Dissimilarity, constant: float) -> Spectrum:
    gram = _squared(d.block(), 0, constant)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(gram)
    return Spectrum(values[::-1], vectors[:, ::-1], float(values.sum()), -float(values[values < 0].sum()), False)


class _Gram:
    """The matrix as bands of its lower triangle in single precision, which is a quarter of the memory."""

    def __init__(self, d: Dissimilarity, constant: float) -> None:
        n = len(d)
        # Single precision has a narrow range, so the entries are brought near 1.
        self.unit = float(d.block(slice(0, 1)).max() + constant) ** 2 or 1.0
        self.trace, self.bands = 0.0, []
        for start in range(0, n, BAND):
            stop = min(start + BAND, n)
            self.bands.append(band := np.empty((stop - start, stop), np.float32))
            for rows, strip in d.strips(slice(start, stop), slice(0, stop)):
                squares = _squared(strip, start + rows.start, constant)
                self.trace -= (2 * squares[:, :start].sum() + squares[:, start:].sum()) / n
                np.divide(squares, self.unit, out=band[rows])

    def times(self, centred: Floats) -> Floats:
        vectors, product = centred.astype(np.float32), np.zeros_like(centred)
        for band in self.bands:
            start, stop = band.shape[1] - len(band), band.shape[1]
            product[start:stop] += band @ vectors[:stop]
            product[:start] += band[:, :start].T @ vectors[start:stop]
        return (product - product.mean(axis=0)) * self.unit


def _width(wanted: int) -> int:
    return max(PROBES, wanted + 4)


def _is_exact(n: int, wanted: int) -> bool:
    return n <= max(EXACT_UP_TO, _width(wanted) * STEPS)


def _estimated(d: Dissimilarity, constant: float, wanted: int, guess: Floats | None) -> Spectrum:
    gram, n, width = _Gram(d, constant), len(d), _width(wanted)
    basis, projected = np.empty((width * STEPS, n)), np.zeros((width * STEPS, width * STEPS))
    rng = stream(0, "spectrum")
    block = rng.standard_normal((n, width))
    if guess is not None:
        block[:, 0] = guess
    for step in range(STEPS):
        start, stop = step * width, (step + 1) * width
        # A matrix of low rank runs out of new directions, and would repeat its eigenvalues. A trace of noise
        # supplies more. The last two blocks hold all but rounding error, which the second pass removes.
        block += 1e-9 * (np.abs(block).max() or 1.0) * (rng.random(block.shape) - 0.5)
        for earlier in (basis[max(start - 2 * width, 0) : start], basis[:start]):
            block -= block.mean(axis=0) + earlier.T @ (earlier @ block)
            block = np.linalg.qr(block)[0]
        basis[start:stop] = block.T
        block = gram.times(block)
        projected[start:stop, :stop] = (basis[:stop] @ block).T
    values, ritz = np.linalg.eigh(projected)
    beyond = block - basis.T @ projected[-width:].T
    residuals = np.linalg.norm(np.linalg.qr(beyond, mode="r") @ ritz[-width:], axis=0)
    counts = np.where(residuals < CONVERGED * np.abs(values), 1.0, (ritz[:width] ** 2).sum(axis=0) * (n - 1) / width)
    kept = np.r_[-1 : -wanted - 1 : -1, 0]
    return Spectrum(values[kept], basis.T @ ritz[:, kept], gram.trace, -float(counts @ np.minimum(values, 0)), True)


def spectrum(d: Dissimilarity, wanted: int, constant: float = 0.0, guess: Floats | None = None) -> Spectrum:
    """At least the `wanted` largest eigenpairs and the least one, with `constant` added to every d.

    An estimate improves on a `guess` at the least eigenvector, which is the slowest to converge.
    """
    return _exact(d, constant) if _is_exact(len(d), wanted) else _estimated(d, constant, wanted, guess)


def spectrum_bytes(n: int, wanted: int) -> int:
    """The peak memory of `spectrum`."""
    size = _width(wanted) * STEPS
    return 40 * n * n if _is_exact(n, wanted) else 2 * n * n + 8 * n * (size + BAND // 2) + 40 * size * size
