"""All of d in two bytes a pair, with a known error."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.kernel import kernel

Bytes = NDArray[np.uint8]

# The largest code, which still fits one byte when it is rounded up to a multiple of 256.
TOP = 255 * 256
# Rows are padded to whole cache lines, so that the loops over them have no remainder.
LINE = 64


@dataclass(frozen=True, eq=False)
class Screen:
    """d between distinct objects as 16-bit codes. Nothing writes to it, so threads may share it.

    Attributes
    ----------
    objects
        The sorted positions in d of the objects that the rows and columns stand for.
    planes
        The high bytes of the codes, then the low bytes: most of the work reads only the first.
    error
        The width, in steps of the code, of an interval that holds every code's error.
    """

    objects: Ints
    planes: Bytes
    error: float


def screen(d: Dissimilarity) -> Screen:
    """What all fits and resamples on `d` can share."""
    return screen_of(d, np.flatnonzero(d.twins == np.arange(len(d))))


def screen_of(d: Dissimilarity, objects: Ints) -> Screen:
    """The screen of some distinct objects."""
    planes = _aligned((2, len(objects), padded(len(objects))))
    reach = _likely_reach(d, objects)
    while (largest := _encode_all(d, objects, reach, planes)) > reach:
        reach = largest
    return Screen(objects, planes, 1.001)


def screen_bytes(n: int) -> int:
    """The memory that the screen of `n` distinct objects takes."""
    return 2 * n * padded(n) + 8 * n


def padded(n: int) -> int:
    """The length of a row for `n` objects."""
    return -(-n // LINE) * LINE


def _aligned(shape: tuple[int, int, int]) -> Bytes:
    size = shape[0] * shape[1] * shape[2]
    spare = np.empty(size + LINE, dtype=np.uint8)
    start = -spare.ctypes.data % LINE
    return spare[start : start + size].reshape(shape)


def _likely_reach(d: Dissimilarity, objects: Ints) -> float:
    """A little more than the largest d that a few hops between far-apart objects find."""
    ends = np.linspace(0, len(objects) - 1, 8).astype(np.int64)
    for _ in range(2):
        rows = d.block(objects[ends], objects)
        ends = rows.argmax(axis=1)
    return 1.15 * float(rows.max()) or 1.0


def _encode_all(d: Dissimilarity, objects: Ints, reach: float, planes: Bytes) -> float:
    largest = 0.0
    for part, strip in d.strips(objects, objects):
        largest = max(largest, strip.max())
        _encode(strip, TOP / reach, planes[0, part], planes[1, part])
    return largest


@kernel()
def _encode(strip: Floats, scale: float, high: Bytes, low: Bytes) -> None:
    for i in range(len(strip)):
        for j in range(strip.shape[1]):
            code = np.int32(min(strip[i, j] * scale, TOP))
            high[i, j] = code >> 8
            low[i, j] = code & 255
