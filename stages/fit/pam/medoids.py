"""A set of medoids that is built up and improved one best move at a time."""

from collections.abc import Sequence
from math import frexp
from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.stages.fit.pam.exact import Judge
from partita.stages.fit.pam.moves import ENDLESS, attach, bound, shortlist
from partita.stages.fit.pam.screening import TOP, Bytes, Screen, aligned
from partita.stages.fit.pam.table import SLOT, Caps, Sums, Words, apply_to_bytes, apply_to_codes, list_changes
from partita.stages.kernel import inner, kernel, pasted

# Costing one move takes about as long as the high bytes save on so many changes of the table.
CHANGES_PER_MOVE = 4
# Fractional weights are scaled to a total of so many bits, at which the table's sums still fit its words.
WEIGHT_BITS = 21
# The high bytes are summed in runs of equal weight, which pays up to so many different weights.
FEW_WEIGHTS = 32
# What a search is asked for, once it is up to date with its medoids.
NOTHING, ADDITION, SWAP = range(3)
# BUILD's medoids are one line of search, and a copy on which swaps are made is the other.
BUILT, SWAPPED = range(2)
# The places in `progress`: the number of medoids, what is asked for next, and whether the table has its losses.
COUNT, NEXT, WITH_LOSSES = range(3)


class ScreenedObjects(NamedTuple):
    """The objects of a screen with their weights, and how far their costs can be trusted."""

    planes: Bytes
    error: float
    weights: Words
    order: Words  # The fitted objects, by weight.
    in_runs: bool
    rounding: float  # The most that the rounding of its weight changes the cost of an object.
    slack: int  # A cost that is this far below another on the screen is below it in d.
    finest: int  # The least shift at which the table's sums fit its words.
    full_patience: int  # The moves that may be costed before the high bytes have lost more time than they saved.


class Room(NamedTuple):
    """Working arrays. `slots` counts from 1, both sums are zero between calls, and `contenders` is the result."""

    caps: Caps
    ends: Words
    work: Words
    bytes: Bytes
    sums: Sums
    wide_sums: Words
    slots: Ints
    excess: Ints
    least: Words
    contenders: Ints


class MedoidSearch(NamedTuple):
    """The state of PAM. The first five arrays have an entry for each line of search."""

    medoids: Ints  # Rows of the screen.
    caps: Caps
    tables: Words
    shifts: Ints
    patience: Ints
    progress: Ints
    is_wanted: Bools  # By k.
    found: Ints  # The medoids at each k.


@pasted
def _advance(
    screened: ScreenedObjects,
    room: Room,
    table: Words,
    caps: Caps,
    medoids: Ints,
    shift: int,
    patience: int,
    with_losses: bool,
    wanted: int,
) -> tuple[int, int]:
    """Update the caps and the table, and list the candidates for the `wanted` move. Swaps beyond doubt are made.

    Returns the number of candidates and the patience that is left. If that is negative, the list was given up.
    """
    planes, error, weights, order, in_runs, rounding, slack, finest, full_patience = screened
    k = len(medoids)
    slots = room.slots[:k] if wanted == SWAP else room.slots[k : k + 1]
    while True:
        attach(planes, medoids, room.caps)
        for j in range(0 if with_losses else len(weights)):
            room.caps[SLOT, j] = 0
        count = list_changes(caps, room.caps, order, shift, room.ends, room.work)
        _copy(room.caps, caps)
        if shift == 8 and in_runs:
            apply_to_bytes(planes[0], room.work[0, :count], weights, room.bytes, room.sums, table)
        else:
            apply_to_codes(planes, shift, room.work[0, :count], weights, room.wide_sums, table)
        patience = min(patience + count // CHANGES_PER_MOVE, full_patience) if shift > finest else ENDLESS
        if wanted == NOTHING:
            return 0, patience
        present, likeliest = bound(table, caps, weights, medoids, slots, shift, room.excess, room.least)
        to_beat = present if wanted == SWAP else ENDLESS
        count, slot, patience = shortlist(
            planes,
            error,
            rounding,
            table,
            caps,
            weights,
            slots,
            shift,
            room.excess,
            room.least,
            likeliest,
            to_beat,
            slack,
            patience,
            room.contenders,
        )
        if wanted != SWAP or patience < 0 or not count or not slot:
            return count, patience
        medoids[slot - 1] = room.contenders[0, 0]


@pasted
def _candidates(screened: ScreenedObjects, room: Room, search: MedoidSearch, line: int, wanted: int) -> int:
    """The number of candidates that may make the best move.

    A table starts on the high bytes, and goes over to the full codes if those rule out too little, as when a far
    outlier sets the scale. That changes only the speed.
    """
    table, caps, medoids = search.tables[line], search.caps[line], search.medoids[line, : search.progress[COUNT]]
    while True:
        shift, patience, with_losses = search.shifts[line], search.patience[line], search.progress[WITH_LOSSES] > 0
        count, search.patience[line] = _advance(
            screened, room, table, caps, medoids, shift, patience, with_losses, wanted
        )
        if search.patience[line] >= 0:
            return count
        search.shifts[line] = screened.finest
        _clear(caps)
        _clear(table)


@inner
def _clear(rows: Ints) -> None:
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            rows[i, j] = 0


@inner
def _copy(rows: Ints, out: Ints) -> None:
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            out[i, j] = rows[i, j]


@pasted
def _branch(search: MedoidSearch) -> None:
    """Start to swap on a copy of BUILD's state."""
    k = search.progress[COUNT]
    for slot in range(k):
        search.medoids[SWAPPED, slot] = search.medoids[BUILT, slot]
    _copy(search.caps[BUILT], search.caps[SWAPPED])
    _copy(search.tables[BUILT, : k + 1], search.tables[SWAPPED])
    search.shifts[SWAPPED], search.patience[SWAPPED] = search.shifts[BUILT], search.patience[BUILT]
    search.progress[NEXT] = SWAP


def _add(search: MedoidSearch, newcomer: int) -> None:
    k = search.progress[COUNT]
    search.medoids[BUILT, k], search.progress[COUNT], search.progress[NEXT] = newcomer, k + 1, NOTHING


def _settle(search: MedoidSearch, line: int) -> None:
    """Take a line's medoids as the answer at the present k, and go on with BUILD."""
    k = search.progress[COUNT]
    for slot in range(k):
        search.found[k, slot] = search.medoids[line, slot]
    search.progress[NEXT] = ADDITION


# Kernels take these steps, and so does Python after a close call.
_compiled_add, _compiled_settle = pasted(_add), pasted(_settle)


@kernel(_nrt=False)
def _proceed(screened: ScreenedObjects, room: Room, search: MedoidSearch) -> int:
    """Go on until a move is too close to call, and return its number of candidates. At the end, that is 0."""
    progress = search.progress
    while True:
        k, wanted = progress[COUNT], progress[NEXT]
        if wanted == ADDITION and k == search.medoids.shape[1]:
            return 0
        if wanted == NOTHING and k == 1:
            # BUILD's first medoid is the best single one.
            _compiled_settle(search, BUILT)
        elif wanted == NOTHING and not search.is_wanted[k]:
            progress[NEXT] = ADDITION
        else:
            # Only swaps need the table's losses, so they are left out until then.
            progress[WITH_LOSSES] |= wanted == NOTHING
            count = _candidates(screened, room, search, SWAPPED if wanted == SWAP else BUILT, wanted)
            if wanted == NOTHING:
                _branch(search)
            elif wanted == SWAP and count == 0:
                _compiled_settle(search, SWAPPED)
            elif wanted == ADDITION and count == 1:
                _compiled_add(search, room.contenders[0, 0])
            else:
                return count


def _screened(screen: Screen, weights: Floats) -> ScreenedObjects:
    if (weights % 1).any():
        weights = np.ldexp(weights, WEIGHT_BITS - frexp(weights.sum())[1])
    whole = np.ceil(weights).astype(np.int32)
    total, fitted = int(whole.sum()), int(np.count_nonzero(weights))
    rounding = float((whole - weights).max()) * (TOP + screen.error)
    order = np.argsort(weights, kind="stable")[len(weights) - fitted :].astype(np.int32)
    in_runs = bool(np.count_nonzero(np.diff(whole[order])) < FEW_WEIGHTS)
    slack, finest = int(screen.error * total + rounding * fitted) + 1, (total * TOP >> 30).bit_length()
    return ScreenedObjects(screen.planes, screen.error, whole, order, in_runs, rounding, slack, finest, fitted + 1000)


def _room(n: int, side: int, most: int) -> Room:
    sums = aligned((side,), np.uint16)
    sums[:] = 0
    return Room(
        caps=np.empty((3, n), dtype=np.uint16),
        ends=np.empty(4 * most + 5, dtype=np.int32),
        work=np.empty((2, 3 * n + 1, 4), dtype=np.int32),
        bytes=aligned((side,), np.uint8),
        sums=sums,
        wide_sums=np.zeros(side, dtype=np.int32),
        slots=np.arange(1, most + 1),
        excess=np.empty(most + 1, dtype=np.int64),
        least=np.empty(n, dtype=np.int32),
        contenders=np.empty((2, n), dtype=np.int64),
    )


def find_medoids(screen: Screen, weights: Floats, judge: Judge, ks: Sequence[int]) -> list[Ints]:
    """For each of `ks`, the medoids among the objects of a screen, each counted `weights` times, as its rows.

    BUILD is nested in k, so one run serves them all.
    """
    n, side, most = len(weights), screen.planes.shape[2], max(ks)
    screened, room = _screened(screen, weights), _room(n, side, most)
    search = MedoidSearch(
        medoids=np.zeros((2, most), dtype=np.int64),
        caps=np.zeros((2, 3, n), dtype=np.uint16),
        tables=np.zeros((2, most + 1, side), dtype=np.int32),
        shifts=np.full(2, max(8, screened.finest)),
        patience=np.full(2, screened.full_patience),
        progress=np.array([0, ADDITION, False]),
        is_wanted=np.bincount(ks) > 0,
        found=np.empty((most + 1, most), dtype=np.int64),
    )
    (built, swapped), progress = search.medoids, search.progress
    while count := _proceed(screened, room, search):
        k, candidates = progress[COUNT], room.contenders[0, :count]
        if progress[NEXT] == ADDITION:
            _add(search, judge.addition(built[:k], candidates))
        elif swap := judge.swap(swapped[:k], np.sort(candidates)):
            swapped[swap[0]] = swap[1]
        else:
            _settle(search, SWAPPED)
    return [search.found[k, :k] for k in ks]
