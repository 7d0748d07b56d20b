"""The table that bounds the cost of every move, and its upkeep in exact integer arithmetic.

Let an object's nearest and second-nearest medoids be at a and b, its caps, and a candidate at q. With the
candidate added, the object costs min(q, a); if its own medoid leaves as well, min(q, b) (Schubert &
Rousseeuw 2021). `table[0]` holds the first sum for every candidate, and `table[slot]` what the loss of that
slot's medoid adds to it. The codes lose their last `shift` bits: a is rounded up, and q and b down.

When a cap moves, min(q, cap) changes by q clamped between the old cap and the new, less the lower of the
two. So only the rows of objects whose caps have moved are read again, and all in the same way.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita.stages.fit.pam.screening import Bytes
from partita.stages.kernel import inline, inner

Words = NDArray[np.int32]
Sums = NDArray[np.uint16]
Caps = NDArray[np.uint16]
"""Three rows, with a column for each object: the slot of its medoid, counted from 1, then a and b as codes.
Slot 0 leaves the object out of the losses."""

SLOT, NEAR, SECOND = range(3)
# A change is an object, the two ends of its cap's move, and a kind: four times a slot, plus these flags.
OBJECT, FLOOR, CEILING, KIND = range(4)
FALLS, OF_SECOND = 1, 2
# So many bytes can be summed in 16 bits.
RUN = 256


@inner
def list_changes(old: Caps, new: Caps, order: Words, shift: int, ends: Words, work: Words) -> Any:
    """Put the changes from `old` to `new` in `work[0]`, by kind and then in `order`, and count them."""
    changes, found, count, up = work[0], work[1], np.uint64(0), (1 << shift) - 1
    for place in range(len(order)):
        j = np.uint32(order[place])  # Unsigned, so that indexing needs no test for a negative.
        was, a, b = old[SLOT, j], (old[NEAR, j] + up) >> shift, old[SECOND, j] >> shift
        now, new_a, new_b = new[SLOT, j], (new[NEAR, j] + up) >> shift, new[SECOND, j] >> shift
        # An object takes its loss out of a slot by moving b to a.
        b_between = b if was == now else a
        # Every change is written, and the empty ones overwritten: a branch here would be unpredictable.
        found[count, OBJECT], found[count, FLOOR], found[count, CEILING] = j, a, new_a
        found[count, KIND] = 4 * now
        count += np.uint64(a != new_a)
        found[count, OBJECT], found[count, FLOOR], found[count, CEILING] = j, b, b_between
        found[count, KIND] = 4 * was + OF_SECOND
        count += np.uint64((b != b_between) & (was > 0))
        found[count, OBJECT], found[count, FLOOR], found[count, CEILING] = j, b_between, new_b
        found[count, KIND] = 4 * now + OF_SECOND
        count += np.uint64((b_between != new_b) & (now > 0))
    for kind in range(len(ends)):
        ends[kind] = 0
    for c in range(count):
        found[c, KIND] += FALLS * (found[c, CEILING] < found[c, FLOOR])
        ends[found[c, KIND] + 1] += 1
    for kind in range(1, len(ends)):
        ends[kind] += ends[kind - 1]
    for c in range(count):
        kind, before, after = found[c, KIND], found[c, FLOOR], found[c, CEILING]
        at = np.uint32(ends[np.uint32(kind)])
        ends[np.uint32(kind)] += 1
        changes[at, OBJECT], changes[at, KIND] = found[c, OBJECT], kind
        changes[at, FLOOR], changes[at, CEILING] = min(before, after), max(before, after)
    return np.int64(count)


@inner
def _first_run(changes: Words, weights: Words) -> int:
    """How many of the leading changes can be summed together."""
    kind, weight = changes[0, KIND], weights[changes[0, OBJECT]]
    for c in range(1, len(changes)):
        if c == RUN or changes[c, KIND] != kind or weights[changes[c, OBJECT]] != weight:
            return c
    return len(changes)


@inner
def _post(kind: int, weight: int, sums: Sums | Words, table: Words) -> None:
    """Enter `weight` times the clamped sums of changes of one kind in the table, and clear them."""
    factor, slot = -weight if kind & FALLS else weight, kind // 4
    if not kind & OF_SECOND:
        for h in range(len(sums)):
            table[0, h] += factor * sums[h]
        factor = -factor
    if slot:
        for h in range(len(sums)):
            table[slot, h] += factor * sums[h]
    for h in range(len(sums)):
        sums[h] = 0


@inner
def _change(run: Words, c: int) -> tuple[np.uint32, np.uint8, np.uint8]:
    """The object, floor and ceiling of a change, or past the end of one that adds nothing."""
    if c < len(run):
        return np.uint32(run[c, OBJECT]), np.uint8(run[c, FLOOR]), np.uint8(run[c, CEILING])
    return np.uint32(run[len(run) - 1, OBJECT]), np.uint8(0), np.uint8(0)


@inline
def _clamped(high: Bytes, h: int, changes: Any) -> int:
    """The sum of a candidate's codes in the rows of four changes, each between its floor and ceiling."""
    (j0, a0, b0), (j1, a1, b1), (j2, a2, b2), (j3, a3, b3) = changes
    total = min(max(high[j0, h], a0), b0) + min(max(high[j1, h], a1), b1)
    return total + min(max(high[j2, h], a2), b2) + min(max(high[j3, h], a3), b3)


@inner
def apply_to_bytes(high: Bytes, changes: Words, weights: Words, small: Bytes, sums: Sums, table: Words) -> None:
    """Make the changes at a shift of 8. Reading eight rows at once hides the wait for memory."""
    while len(changes):
        run = changes[: _first_run(changes, weights)]
        for c in range(0, len(run), 8):
            some = _change(run, c), _change(run, c + 1), _change(run, c + 2), _change(run, c + 3)
            more = _change(run, c + 4), _change(run, c + 5), _change(run, c + 6), _change(run, c + 7)
            floor = ceiling = 0
            for each in range(c, min(c + 8, len(run))):
                floor, ceiling = floor + run[each, FLOOR], ceiling + run[each, CEILING]
            # Most caps move so little that the sum fits a byte, of which a register holds twice as many.
            if ceiling - floor < 256:
                for h in range(len(sums)):
                    small[h] = _clamped(high, h, some) + _clamped(high, h, more) - floor
                for h in range(len(sums)):
                    sums[h] += small[h]
            else:
                for h in range(len(sums)):
                    sums[h] += _clamped(high, h, some) + _clamped(high, h, more) - floor
        _post(run[0, KIND], weights[run[0, OBJECT]], sums, table)
        changes = changes[len(run) :]


@inner
def apply_to_codes(planes: Bytes, shift: int, changes: Words, weights: Words, sums: Words, table: Words) -> None:
    """Make the changes at any shift, and with any weights."""
    for c in range(len(changes)):
        j, kind = changes[c, OBJECT], changes[c, KIND]
        floor, ceiling, weight = np.uint16(changes[c, FLOOR]), np.uint16(changes[c, CEILING]), weights[j]
        for h in range(len(sums)):
            code = np.uint16(np.uint16(planes[0, j, h] * 256 + planes[1, j, h]) >> (shift & 15))
            sums[h] += weight * np.uint16(min(max(code, floor), ceiling) - floor)
        if c == len(changes) - 1 or changes[c + 1, KIND] != kind:
            _post(kind, np.int32(1), sums, table)  # type: ignore[arg-type]
