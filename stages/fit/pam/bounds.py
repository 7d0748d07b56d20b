"""The search for the best move on a screen, in exact integer arithmetic.

Let an object's nearest and second-nearest medoids be at a and b, and a candidate at q. With the candidate added, the
object costs min(q, a); if its own medoid leaves as well, min(q, b) (Schubert & Rousseeuw 2021). `table[0]` holds
the first sum for every candidate, and `table[1 + slot]` what the loss of that slot's medoid adds to it. Both are
taken on the high bytes, rounded so that they bound the cost from below, and after a move only the objects whose a or b
changed are read again. The few moves whose bound is low enough are then costed on all 16 bits.
"""

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Bools, Ints
from partita.stages.fit.pam.screening import TOP, Bytes
from partita.stages.kernel import kernel

Words = NDArray[np.int32]

# The rows of `ties`: each object's nearest medoid as a slot, and the codes of its nearest and second-nearest.
SLOT, NEAR, SECOND = range(3)
# The rows of `changes`.
OBJECT, FLOOR, CEILING = range(3)
# So many high bytes can be summed in 16 bits.
RUN = 256
NEVER = 1 << 30


@kernel()
def _attach(planes: Bytes, medoids: Ints, ties: Words) -> None:
    slot, near, second = ties[SLOT], ties[NEAR], ties[SECOND]
    for j in range(len(slot)):
        slot[j], near[j], second[j] = 0, TOP, TOP
    for i in range(len(medoids)):
        high, low = planes[0, medoids[i]], planes[1, medoids[i]]
        for j in range(len(slot)):
            code, a = np.int32(high[j] * 256 + low[j]), near[j]
            slot[j] = i if code < a else slot[j]
            second[j] = min(second[j], max(code, a))
            near[j] = min(code, a)


@kernel()
def _sum_clamped(high: Bytes, changes: Words, start: int, stop: int, sums: NDArray[np.uint16]) -> None:
    """Sum some objects' rows, each held between its floor and its ceiling."""
    rows, floors, ceilings = changes[OBJECT], changes[FLOOR], changes[CEILING]
    for h in range(len(sums)):
        sums[h] = 0
    whole = stop - (stop - start) % 4
    for c in range(start, whole, 4):
        q0, q1, q2, q3 = high[rows[c]], high[rows[c + 1]], high[rows[c + 2]], high[rows[c + 3]]
        a0, b0 = np.uint8(floors[c]), np.uint8(ceilings[c])
        a1, b1 = np.uint8(floors[c + 1]), np.uint8(ceilings[c + 1])
        a2, b2 = np.uint8(floors[c + 2]), np.uint8(ceilings[c + 2])
        a3, b3 = np.uint8(floors[c + 3]), np.uint8(ceilings[c + 3])
        for h in range(len(sums)):
            sums[h] += (
                min(max(q0[h], a0), b0)
                + min(max(q1[h], a1), b1)
                + min(max(q2[h], a2), b2)
                + min(max(q3[h], a3), b3)
            )
    for c in range(whole, stop):
        q0, a0, b0 = high[rows[c]], np.uint8(floors[c]), np.uint8(ceilings[c])
        for h in range(len(sums)):
            sums[h] += min(max(q0[h], a0), b0)


@kernel()
def _update(high: Bytes, weights: Words, order: Ints, old: Words, new: Words, table: Words) -> None:
    """Change the table from what it is under the `old` ties to what it is under the `new`."""
    kinds = 4 * (len(table) - 1)
    found = np.empty((3 * len(order) + 1, 4), np.int32)
    count = 0
    for j in order:
        a, b = (old[NEAR, j] + 255) >> 8, old[SECOND, j] >> 8
        new_a, new_b = (new[NEAR, j] + 255) >> 8, new[SECOND, j] >> 8
        was, now = 4 * old[SLOT, j], 4 * new[SLOT, j]
        between = b if was == now else a
        for kind, before, after in ((now, a, new_a), (was + 2, b, between), (now + 2, between, new_b)):
            found[count, 0], found[count, 1] = kind + (after < before), j
            found[count, 2], found[count, 3] = min(before, after), max(before, after)
            count += before != after
    ends = np.zeros(kinds + 1, np.int32)
    for c in range(count):
        ends[found[c, 0] + 1] += 1
    for kind in range(kinds):
        ends[kind + 1] += ends[kind]
    changes = np.empty((3, count), np.int32)
    for c in range(count):
        place = ends[found[c, 0]]
        ends[found[c, 0]] += 1
        changes[0, place], changes[1, place], changes[2, place] = found[c, 1], found[c, 2], found[c, 3]
    sums = np.empty(table.shape[1], np.uint16)
    start = 0
    for kind in range(kinds):
        while start < ends[kind]:
            weight, stop, floor = weights[changes[OBJECT, start]], start, 0
            while stop < min(ends[kind], start + RUN) and weights[changes[OBJECT, stop]] == weight:
                floor += changes[FLOOR, stop]
                stop += 1
            _sum_clamped(high, changes, start, stop, sums)
            factor = -weight if kind & 1 else weight
            shared, loss = table[0], table[1 + (kind >> 2)]
            if kind & 2:
                for h in range(len(sums)):
                    loss[h] += factor * (sums[h] - floor)
            else:
                for h in range(len(sums)):
                    change = factor * (sums[h] - floor)
                    shared[h] += change
                    loss[h] -= change
            start = stop


@kernel()
def _cost(planes: Bytes, weights: Words, ties: Words, candidate: int, leaving: int) -> int:
    high, low = planes[0, candidate], planes[1, candidate]
    slot, near, second = ties[SLOT], ties[NEAR], ties[SECOND]
    total = 0
    for j in range(len(slot)):
        a, b = near[j], second[j]
        code = min(np.int32(high[j] * 256 + low[j]), b if slot[j] == np.int32(leaving) else a)
        total += np.int64(code) * weights[j]
    return total


@kernel()
def advance(
    planes: Bytes,
    weights: Words,
    order: Ints,
    slack: int,
    medoids: Ints,
    swapping: bool,
    ties: Words,
    table: Words,
    contenders: Ints,
) -> int:
    n, k = len(weights), len(medoids)
    new = np.empty_like(ties)
    rounding = np.empty(k + 1, np.int64)
    least = np.empty(n, np.int32)
    costs = np.empty(n, np.int64)
    while True:
        _attach(planes, medoids, new)
        _update(planes[0], weights, order, ties, new, table)
        for r in range(3):
            for j in range(n):
                ties[r, j] = new[r, j]
        for i in range(k + 1):
            rounding[i] = 0
        now = excess = 0
        for j in order:
            now += weights[j] * ties[NEAR, j]
            up = weights[j] * (-ties[NEAR, j] & 255)
            rounding[ties[SLOT, j]] += up
            excess += up
        for h in range(n):
            least[h] = NEVER if swapping else 0
        for i in range(k if swapping else 0):
            loss, back = table[1 + i], np.int32(rounding[i] >> 8)
            for h in range(n):
                least[h] = min(least[h], np.int32(loss[h] + back))
        for h in range(n):
            least[h] = least[h] + table[0, h] if weights[h] else NEVER
        for i in range(k):
            least[medoids[i]] = NEVER
        lowest = np.int32(NEVER)
        for h in range(n):
            lowest = min(lowest, least[h])
        best = now if swapping else 1 << 60
        runner_up, best_h, best_i, count = 1 << 60, -1, -1, 0
        for first in (True, False):
            for h in range(n):
                if (
                    (least[h] == lowest) != first
                    or least[h] == NEVER
                    or 256 * least[h] - excess > best + slack
                ):
                    continue
                own = 1 << 60
                for i in range(0 if swapping else -1, k if swapping else 0):
                    if (
                        swapping
                        and 256 * (table[0, h] + table[1 + i, h]) + rounding[i] - excess > best + slack
                    ):
                        continue
                    cost = _cost(planes, weights, ties, h, i)
                    own = min(own, cost)
                    runner_up = min(runner_up, max(cost, best))
                    if cost < best:
                        best, best_h, best_i = cost, h, i
                contenders[count], costs[count] = h, own
                count += 1
        if swapping and best_h >= 0 and runner_up > best + slack:
            medoids[best_i] = best_h
            continue
        kept = 0
        for c in range(count):
            contenders[kept] = contenders[c]
            kept += costs[c] <= best + slack
        return kept
