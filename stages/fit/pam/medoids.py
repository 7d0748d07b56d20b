"""A set of medoids that is built up and improved one best move at a time."""

from copy import copy
from math import frexp
from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.pam.exact import Judge
from partita.stages.fit.pam.moves import ENDLESS, attach, bound, shortlist
from partita.stages.fit.pam.screening import TOP, Bytes, Screen, aligned
from partita.stages.fit.pam.table import SLOT, Caps, Sums, Words, apply_to_bytes, apply_to_codes, list_changes
from partita.stages.kernel import kernel

# Costing one move takes about as long as the high bytes save on so many changes of the table.
CHANGES_PER_MOVE = 4
# Fractional weights are scaled to a total of so many bits, at which the table's sums still fit its words.
WEIGHT_BITS = 21
# The high bytes are summed in runs of equal weight, which pays up to so many different weights.
FEW_WEIGHTS = 32
# What a search is asked for, once it is up to date with its medoids.
NOTHING, ADDITION, SWAP = range(3)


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


@kernel(_nrt=False)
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
        for row in range(len(caps)):
            for j in range(len(weights)):
                caps[row, j] = room.caps[row, j]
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


class MedoidSearch:
    """The state of PAM on the objects of a screen, each counted `weights` times, for up to `most` medoids.

    `medoids` are rows of the screen. The table starts on the high bytes, and goes over to the full codes if
    those rule out too little, as when a far outlier sets the scale. That changes only the speed.
    """

    def __init__(self, screen: Screen, weights: Floats, judge: Judge, most: int) -> None:
        n, side = len(weights), screen.planes.shape[2]
        self.screened, self.room, self.judge = _screened(screen, weights), _room(n, side, most), judge
        self.shift, self.patience = max(8, self.screened.finest), self.screened.full_patience
        self.medoids, self.with_losses = np.empty(0, dtype=np.int64), False
        self.caps = np.zeros((3, n), dtype=np.uint16)
        self.table = np.zeros((most + 1, side), dtype=np.int32)

    def add(self) -> None:
        """One step of BUILD."""
        candidates = self._candidates(ADDITION)
        newcomer = candidates[0] if len(candidates) == 1 else self.judge.addition(self.medoids, candidates)
        self.medoids = np.append(self.medoids, newcomer)

    def swapped(self) -> Ints:
        """The medoids once no swap helps. This search keeps its own, so that BUILD can go on."""
        if len(self.medoids) == 1:
            return self.medoids
        # Only swaps need the table's losses, so they are left out until now.
        self.with_losses = True
        self._candidates(NOTHING)
        branch = copy(self)
        branch.medoids, branch.caps = self.medoids.copy(), self.caps.copy()
        branch.table = self.table[: len(self.medoids) + 1].copy()
        while len(candidates := branch._candidates(SWAP)):
            if not (swap := self.judge.swap(branch.medoids, np.sort(candidates))):
                break
            branch.medoids[swap[0]] = swap[1]
        return branch.medoids

    def _candidates(self, wanted: int) -> Ints:
        """Those that may make the best move."""
        state = self.table, self.caps, self.medoids, self.shift, self.patience, self.with_losses
        count, self.patience = _advance(self.screened, self.room, *state, wanted)
        if self.patience >= 0:
            return self.room.contenders[0, :count]
        self.shift, self.caps[:], self.table[:] = self.screened.finest, 0, 0
        return self._candidates(wanted)
