"""All of d in two bytes a pair, with a known error."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod, sqrt
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints, Singles
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.kernel import kernel
from partita.stages.vectors import SQUARE, mirror_square

Bytes = NDArray[np.uint8]
Number = TypeVar("Number", bound=np.generic)

# The largest code: rounded up to a multiple of 256, it still has a high byte.
TOP = 255 * 256
# Bytes in a cache line.
LINE = 64
# Columns and rows that are worked on together, to stay in a core's first cache.
PANEL, BAND = 512, 16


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
        The width, in steps of the code, of an interval that holds the error of every code.
    step
        The d that one step of the code stands for.
    """

    objects: Ints
    planes: Bytes
    error: float
    step: float

    def upper_strips(self) -> Iterator[tuple[int, Floats]]:
        """d to within half a step, as `linkage.triangle.upper_strips` gives it. The errors cancel in a long sum."""
        n = len(self.objects)
        for top in range(0, n, BAND):
            strip = np.empty((min(BAND, n - top), n - top))
            _decode(self.planes, top, self.step, strip)
            yield top, strip


def screen(d: Dissimilarity) -> Screen:
    """What all fits and resamples on `d` can share."""
    return screen_of(d, np.flatnonzero(d.duplicate_of == np.arange(len(d))))


def screen_of(d: Dissimilarity, objects: Ints) -> Screen:
    """The screen of some distinct objects, given by their sorted positions."""
    side = padded(len(objects))
    planes = aligned((2, side, side), np.uint8)
    reach, error = (_encode_points if d.metric.has_points else _encode_blocks)(d, objects, planes)
    for plane in planes:
        _mirror(plane)
    # Dropping the fraction errs by up to a step. A thousandth more covers float64 and the margin of ties.
    return Screen(objects, planes, 1.001 + 2 * error, reach / TOP)


def screen_bytes(n: int) -> int:
    """The memory that the screen of `n` distinct objects takes."""
    return 2 * padded(n) ** 2 + 8 * n


def padded(n: int) -> int:
    """Room for `n` bytes in whole cache lines. With an odd number of them, rows do not evict each other."""
    return (-(-n // LINE) | 1) * LINE


def aligned(shape: tuple[int, ...], dtype: type[Number]) -> NDArray[Number]:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    spare = np.empty(size + LINE, dtype=np.uint8)
    start = -spare.ctypes.data % LINE
    return spare[start : start + size].view(dtype).reshape(shape)


def _encode_blocks(d: Dissimilarity, objects: Ints, planes: Bytes) -> tuple[float, float]:
    """Fill the lower triangle from d itself; twice, if some d is beyond the scale. Returns the top code's d, and 0."""
    reach, largest = 0.0, _likely_reach(d, objects)
    while largest > reach:
        reach = largest
        for left in range(0, len(objects), PANEL):
            for part, strip in d.strips(objects[left:], objects[left : left + PANEL]):
                if _encode(strip, reach, planes, left + part.start, left):
                    largest = max(largest, float(strip.max()))
    return reach, 0.0


def _likely_reach(d: Dissimilarity, objects: Ints) -> float:
    """A little more than the largest d that a few hops between far-apart objects find."""
    ends = np.linspace(0, len(objects) - 1, 8).astype(np.int64)
    for _ in range(2):
        rows = d.block(objects[ends], objects)
        ends = rows.argmax(axis=1)
    return 1.15 * float(rows.max()) or 1.0


@kernel()
def _encode(strip: Floats, reach: float, planes: Bytes, top: int, left: int) -> bool:
    """Write the codes of a strip, and say whether any of its values is beyond `reach`."""
    scale, beyond = TOP / reach, False
    for i in range(len(strip)):
        high, low = planes[0, top + i, left:], planes[1, top + i, left:]
        for j in range(strip.shape[1]):
            beyond |= strip[i, j] > reach
            code = np.int32(min(strip[i, j] * scale, TOP))
            high[j], low[j] = code >> 8, code & 255
    return beyond


@kernel(_nrt=False)
def _decode(planes: Bytes, top: int, step: float, strip: Floats) -> None:
    for i in range(len(strip)):
        high, low = planes[0, top + i, top:], planes[1, top + i, top:]
        for j in range(strip.shape[1]):
            strip[i, j] = (np.int32(high[j] * 256 + low[j]) + 0.5) * step


def _encode_points(d: Dissimilarity, objects: Ints, planes: Bytes) -> tuple[float, float]:
    """Fill the lower triangle from the points in float32. Returns the top code's d, and the error's bound in steps."""
    points = d.features[objects]
    points -= points.mean(axis=0)
    # No two points are further apart than the two largest radii together.
    reach = np.sort(np.sqrt(np.einsum("ij,ij->i", points, points)))[-2:].sum()
    points *= (sqrt(TOP) if d.metric.squared else TOP) / (reach or 1.0)
    n, p = points.shape
    groups, width = -(-p // 8), min(PANEL, planes.shape[2])
    panels = aligned((-(-n // width), 8 * groups, width), np.float32)
    panels[:, p:] = panels[-1] = 0
    for panel, left in zip(panels, range(0, n, width), strict=True):
        panel[:p, : n - left] = points[left : left + width].T
    _encode_panels(panels, n, d.metric.squared, aligned((BAND, width), np.float32), planes)
    # A square is rounded at most `groups` + 10 times on its way into the sum, which the root halves.
    error = TOP * 2.0**-24 * (groups / 2 + 10)
    return (reach**2 / 2, 2 * error) if d.metric.squared else (reach, error)


@kernel(fastmath={"contract"})
def _encode_panels(panels: Singles, n: int, squared: bool, sums: Singles, planes: Bytes) -> None:
    """Each panel is a run of points, stored by variable and scaled so that a distance, or its square, is its code."""
    size = panels.shape[2]
    for number in range(len(panels)):
        left = number * size
        for top in range(left, n, BAND):
            width = min(size, (top - left) // LINE * LINE + LINE)
            for i in range(BAND):
                for o in range(width):
                    sums[i, o] = 0
            for j in range(0, panels.shape[1], 8):
                x, y = panels[top // size, j:], panels[number, j:]
                for i in range(BAND):
                    r = top % size + i
                    x0, x1, x2, x3 = x[0, r], x[1, r], x[2, r], x[3, r]
                    x4, x5, x6, x7 = x[4, r], x[5, r], x[6, r], x[7, r]
                    for o in range(width):
                        a, b, c, d = x0 - y[0, o], x1 - y[1, o], x2 - y[2, o], x3 - y[3, o]
                        e, f, g, h = x4 - y[4, o], x5 - y[5, o], x6 - y[6, o], x7 - y[7, o]
                        sums[i, o] += a * a + b * b + c * c + d * d + e * e + f * f + g * g + h * h
            for i in range(BAND):
                high, low = planes[0, top + i, left:], planes[1, top + i, left:]
                for o in range(width):
                    code = min(np.int32(sums[i, o] if squared else sqrt(sums[i, o])), np.int32(TOP))
                    high[o], low[o] = code >> 8, code & 255


@kernel(_nrt=False)
def _mirror(plane: Bytes) -> None:
    """Copy the lower triangle to the upper, in blocks of whole cache lines. Those on the diagonal are full already."""
    for left in range(0, len(plane), LINE):
        for top in range(left + LINE, len(plane), LINE):
            for j in range(left, left + LINE, SQUARE):
                for i in range(top, top + LINE, SQUARE):
                    mirror_square(plane, i, j)
