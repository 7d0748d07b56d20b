"""The cases as the k-means kernels read them, and their distances to centres.

Distances are taken in float32, from a block of cases to two centres at a time. They draw the seeds, steer
the warm-up and screen out the cases that cannot move; float64 decides every move after the warm-up.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Singles
from partita.stages.kernel import inline, kernel
from partita.stages.vectors import WIDE_REGISTERS, sized, store

Labels = NDArray[np.uint32]  # Unsigned, so that indexing by one needs no test for a negative.
Index = int | np.int64  # Callers convert, or Numba compiles a kernel again for each kind of integer.

LANES = 32  # Cases in a block, and 32-bit values in a vector.
STRIDE = 8  # Float64 values in a vector. Rows are padded with zeros to a multiple of it.
BITS = 32  # Values are scaled to below 2³², where weighted sums of squares are far from both ends of float32.


class Cases(NamedTuple):
    """Weighted cases, padded with weightless ones to whole blocks."""

    rows: Floats  # case × variable
    weights: Floats  # Their sums are exact, so that an empty cluster has a mass of 0.
    blocks: Singles  # block × variable × lane
    block_weights: Singles
    slack: Singles  # Bounds the part of a float32 distance's error that is not relative.


load, broadcast = sized(LANES, STRIDE)

# Kernels allocate nothing, so they do without reference counts, which would cost more than a move does.
entry = kernel(_nrt=False)


@inline
def _plus_square(total: Any, blocks: Singles, block: int, centres: Singles, c: Index, j: int) -> Any:
    off = broadcast(centres[np.uint64(c), j]) - load(blocks, (block, j, 0))
    return total + off * off


@inline
def block_distances(blocks: Singles, block: int, centres: Singles, c: Index, e: Index) -> tuple[Any, Any]:
    """Squared distances from the cases of a block to centres c and e."""
    to_c = to_e = broadcast(np.float32(0))
    # Wide registers need both sums at once to be kept busy. Narrow ones cannot hold both.
    for j in range(blocks.shape[1]):
        to_c = _plus_square(to_c, blocks, block, centres, c, j)
        if WIDE_REGISTERS:
            to_e = _plus_square(to_e, blocks, block, centres, e, j)
    if c == e:
        return to_c, to_c
    for j in range(0 if WIDE_REGISTERS else blocks.shape[1]):
        to_e = _plus_square(to_e, blocks, block, centres, e, j)
    return to_c, to_e


@inline
def squared_offsets(rows: Floats, i: Index, means: Floats, c: Index) -> Any:
    """A vector whose total is the squared distance from case i to mean c."""
    # Most rows are one vector long, and then skip the loop.
    off = load(rows, (i, 0)) - load(means, (c, 0))
    squares = off * off
    for part in range(1, rows.shape[1] // STRIDE):
        off = load(rows, (i, part * STRIDE)) - load(means, (c, part * STRIDE))
        squares = squares + off * off
    return squares


@inline
def place(centres: Singles, c: Index, rows: Floats, i: Index) -> None:
    for part in range(rows.shape[1] // STRIDE):
        store(centres, (c, part * STRIDE), load(rows, (i, part * STRIDE)))
