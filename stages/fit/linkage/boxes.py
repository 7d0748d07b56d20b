"""Points packed into boxes, in the layout that `neighbours` searches sixteen at a time.

A *slot* holds a point, a *leaf* is 16 slots and a *group* is 16 leaves, all cut by the splits of a k-d tree.
SciPy's and scikit-learn's trees can neither move a point nor weigh a distance by the sizes of two clusters.
"""

from math import frexp, prod
from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints, Singles
from partita.schemas.errors import Refusal
from partita.stages.kernel import kernel

LANES = 16
SAMPLE = 16
"""Points from which the widest variable of a cell is judged."""


class Boxes(NamedTuple):
    """Single-precision copies of some points. A point's *lightness* is half the inverse of its mass."""

    points: Singles
    """Leaf × (the variables, then lightness) × slot. NaN where a slot is empty."""
    lows: Singles
    """The lower corners: first of each group's 16 leaves, then of the groups themselves, 16 at a time."""
    highs: Singles
    """The upper corners, likewise."""
    owners: Ints
    """The point in each slot."""
    slots: Ints
    """The slot of each point."""
    query: Singles
    """Room for the point whose neighbour is sought."""
    costs: Singles
    """Room for the costs that a search finds in each leaf that it opens."""
    leaves: Ints
    """Room for the numbers of those leaves."""


@kernel(_nrt=False)
def _select(keys: Floats, order: Ints, start: int, nth: int, stop: int) -> None:
    """Rearrange a run of both arrays so that no key before `nth` exceeds one from there on."""
    while start < nth < stop:
        a, b, c = keys[start], keys[(start + stop) // 2], keys[stop - 1]
        pivot, split = max(min(a, b), min(max(a, b), c)), start
        for sweep in range(2):
            # Swapping every time spares a branch that cannot be predicted.
            for i in range(split, stop):
                key = keys[i]
                keys[i], keys[split] = keys[split], key
                order[i], order[split] = order[split], order[i]
                split += (key < pivot) | ((key == pivot) & (sweep == 1))
            if split > start:
                break
        start, stop = (start, split) if nth < split and sweep == 0 else (split, stop)


@kernel(_nrt=False)
def _arrange(x: Floats, order: Ints, keys: Floats, stops: Ints) -> None:
    """Halve the run that begins at `start` until it is a leaf. `stops[start]` is where that run ends."""
    stops[0] = len(order)
    for start in range(0, len(order), LANES):
        stop = stops[start]
        while stop - start > LANES:
            widest, width = 0, 0.0
            for j in range(x.shape[1]):
                low = high = x[order[stop - 1], j]
                for i in range(start, stop, (stop - start) // SAMPLE):
                    low, high = min(low, x[order[i], j]), max(high, x[order[i], j])
                if high - low > width:
                    widest, width = j, high - low
            for i in range(start, stop):
                keys[i] = x[order[i], widest]
            unit = LANES * LANES if stop - start > LANES * LANES else LANES
            middle = start + (stop - start + 2 * unit - 1) // (2 * unit) * unit
            _select(keys, order, start, middle, stop)
            stops[middle], stop = stop, middle


def normalised(x: Floats) -> tuple[Floats, int]:
    """`x` moved and scaled, without rounding, to suit single precision, and the power of 2 to undo it."""
    columns = np.asfortranarray(x)
    low, high = columns.min(axis=0), columns.max(axis=0)
    if not np.isfinite([low, high]).all():
        raise Refusal("A tree needs finite values, and some are blank or infinite. Drop or fill in those rows.")
    # Subtracting a number within a factor of 2 is exact, and a column that spreads wider needs no moving.
    origin = np.where((high / 2 <= low) | (high <= low / 2), low, 0.0)
    power = frexp(np.maximum(high - origin, origin - low).max())[1] - 36
    return np.ldexp(x - origin, -power), power


def pack(x: Floats, members: Ints) -> Boxes:
    """Empty boxes, with a slot set aside for each of the rows `members` of `x`."""
    owners, slots = members.copy(), np.zeros(len(x), dtype=np.int64)
    _arrange(x, owners, np.empty(len(owners)), np.empty_like(owners))
    slots[owners] = np.arange(len(owners))
    groups, rows = -(-len(owners) // LANES**2), x.shape[1] + 1
    # A search may list a few leaves twice for every 16 groups, and writes up to 24 numbers at a time.
    listed = (groups + groups // LANES + 3) * LANES
    corners = (groups + -(-groups // LANES), rows, LANES)
    return Boxes(
        points=_aligned((groups * LANES, rows, LANES), np.nan),
        lows=_aligned(corners, np.inf),
        highs=_aligned(corners, -np.inf),
        owners=owners,
        slots=slots,
        query=np.empty(rows, dtype=np.float32),
        costs=_aligned((listed, 1, LANES), np.nan),
        leaves=np.zeros(listed, dtype=np.uint32),
    )


def _aligned(shape: tuple[int, ...], value: float) -> Singles:
    """An array in which no run of 16 straddles two cache lines."""
    spare = np.full(prod(shape) + LANES, value, dtype=np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: prod(shape)].reshape(shape)
