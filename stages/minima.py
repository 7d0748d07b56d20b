"""Where a row has its minimum, for kernels to call. Numba's `argmin` takes one value at a time."""

from partita.schemas.arrays import Reals
from partita.stages.kernel import inner
from partita.stages.vectors import lane_min, lowest_bit, minimum, sized, to_bits

LANES = 16

_load, _all = sized(LANES)


@inner
def first_minimum(row: Reals) -> int:
    """The position of the first of the least values in a row that is not empty. With a NaN, it is any position."""
    least, whole = row[0], len(row) // LANES * LANES
    lanes = _all(least)
    for start in range(0, whole, LANES):
        lanes = minimum(_load(row, (start,)), lanes)
    least = lane_min(lanes)
    for j in range(whole, len(row)):
        least = min(least, row[j])
    for start in range(0, whole, LANES):
        higher = to_bits(_load(row, (start,)) > _all(least))
        if higher != (1 << LANES) - 1:
            return start + int(lowest_bit(~higher))
    for j in range(whole, len(row)):
        if row[j] == least:
            return j
    return 0
