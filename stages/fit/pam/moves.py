"""The moves that may be the best, found by costing on all 16 bits those that the table cannot rule out.

A move puts a candidate in a slot. An addition is a move into the next slot, which is empty.
"""

import numpy as np

from partita.schemas.arrays import Ints
from partita.stages.fit.pam.screening import TOP, Bytes
from partita.stages.fit.pam.table import NEAR, SECOND, SLOT, Caps, Words
from partita.stages.kernel import inner
from partita.stages.vectors import opaque

# Above any sum in the table, and above any cost.
BARRED, ENDLESS = 2**31 - 1, 2**60


@inner
def attach(planes: Bytes, medoids: Ints, caps: Caps) -> None:
    """Find every object's nearest two medoids."""
    for j in range(caps.shape[1]):
        caps[SLOT, j], caps[NEAR, j], caps[SECOND, j] = 1, TOP, TOP
    slot, near, second = caps[SLOT], caps[NEAR], caps[SECOND]
    for i in range(len(medoids)):
        high, low = planes[0, medoids[i]], planes[1, medoids[i]]
        for j in range(len(slot)):
            code, a, was = np.uint16(high[j] * 256 + low[j]), near[j], opaque(slot[j])
            slot[j] = np.uint16(i + 1) if code < a else was
            near[j], second[j] = min(code, a), min(second[j], max(code, a))


@inner
def bound(
    table: Words,
    caps: Caps,
    weights: Words,
    medoids: Ints,
    slots: Ints,
    shift: int,
    excess: Ints,
    least: Words,
) -> tuple[int, int]:
    """Set `least` to a lower bound, in the table's units, on each candidate's best move into `slots`.

    `excess[slot]` becomes what the rounding up of the other slots' caps has added to the table. Returns the
    present cost, and the candidate with the lowest bound.
    """
    for slot in range(len(excess)):
        excess[slot] = 0
    present, total, dropped = 0, 0, (1 << shift) - 1
    for j in range(len(weights)):
        rounding = weights[j] * (-np.int64(caps[NEAR, j]) & dropped)
        excess[caps[SLOT, j]] -= rounding
        total += rounding
        present += weights[j] * np.int64(caps[NEAR, j])
    for h in range(len(least)):
        least[h] = BARRED
    for i in range(len(slots)):
        slot = slots[i]
        excess[slot] += total
        lowered = -excess[slot] >> shift
        for h in range(len(least)):
            least[h] = min(least[h], np.int32(table[0, h] + table[slot, h] + lowered))
    for i in range(len(medoids)):
        least[medoids[i]] = BARRED
    # With the candidate in its low half, the least bound is found by a loop that vectorises.
    lowest = 2**63 - 1
    for h in range(len(least)):
        value = opaque(least[h])
        least[h] = value = value if weights[h] else np.int32(BARRED)
        lowest = min(lowest, (int(value) << 32) + h)
    return present, lowest & 0xFFFFFFFF


@inner
def _cost(planes: Bytes, caps: Caps, weights: Words, h: int, slot: int) -> int:
    cost = 0
    for j in range(len(weights)):
        code, a, b = np.uint16(planes[0, h, j] * 256 + planes[1, h, j]), caps[NEAR, j], caps[SECOND, j]
        cost += np.int64(min(code, b if caps[SLOT, j] == np.uint16(slot) else a)) * weights[j]
    return cost


@inner
def _doubt(planes: Bytes, caps: Caps, weights: Words, h: int, slot: int, error: float, rounding: float) -> int:
    """How far off the change in cost may be. Only the objects that the move may touch add to that."""
    weight, count, margin = np.int32(0), np.int32(0), np.int32(error)
    for j in range(len(weights)):
        rival = min(np.uint16(planes[0, h, j] * 256 + planes[1, h, j]), caps[SECOND, j])
        may_change = (caps[SLOT, j] == np.uint16(slot)) | (np.int32(rival - caps[NEAR, j]) <= margin)
        weight, count = np.int32(weight + weights[j] * may_change), np.int32(count + may_change)
    return int(error * weight + rounding * count) + 1


@inner
def shortlist(
    planes: Bytes,
    error: float,
    rounding: float,
    table: Words,
    caps: Caps,
    weights: Words,
    slots: Ints,
    shift: int,
    excess: Ints,
    least: Words,
    likeliest: int,
    to_beat: int,
    slack: int,
    patience: int,
    contenders: Ints,
) -> tuple[int, int, int]:
    """List in `contenders[0]` the candidates with a move that may be the best, and may match `to_beat`.

    Returns their number; the slot of the best move if it is beyond doubt, and else 0; and what is left of
    the `patience` for costing moves. If that is negative, the list was given up.
    """
    # No cost above `limit` can be the best, nor one that is above `ceiling` by more than its doubt.
    limit, ceiling = to_beat + slack, to_beat
    lowest, runner_up, winning_slot, count = to_beat, ENDLESS, 0, 0
    # Starting at the likeliest candidate brings the limit down at once.
    for step in range(len(least)):
        h = step + likeliest if step + likeliest < len(least) else step + likeliest - len(least)
        if least[h] > min(limit >> shift, BARRED - 1):
            continue
        own = ENDLESS
        for i in range(len(slots)):
            slot = slots[i]
            if ((table[0, h] + table[slot, h]) << shift) - excess[slot] > limit:
                continue
            patience -= 1
            cost = _cost(planes, caps, weights, h, slot)
            if cost <= limit:
                doubt = _doubt(planes, caps, weights, h, slot, error, rounding)
                limit, ceiling, low = min(limit, cost + slack), min(ceiling, cost + doubt), cost - doubt
                winning_slot = slot if low < lowest else winning_slot
                own, lowest, runner_up = min(own, low), min(lowest, low), min(runner_up, max(lowest, low))
        if patience < 0:
            break
        contenders[0, count], contenders[1, count] = h, own
        count += 1
    left = 0
    for c in range(count):
        contenders[0, left] = contenders[0, c]
        left += contenders[1, c] <= ceiling
    return left, winning_slot if runner_up > ceiling else 0, patience
