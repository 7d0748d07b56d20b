"""A set of medoids that is built up and improved one best move at a time."""

from copy import copy
from math import frexp

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.pam import moves, table
from partita.stages.fit.pam.exact import Judge
from partita.stages.fit.pam.screening import TOP, Screen, aligned

# Costing one move takes about as long as the high bytes save on so many changes of the table.
CHANGES_PER_MOVE = 4
# Fractional weights are scaled to a total of so many bits, at which the table's sums still fit its words.
WEIGHT_BITS = 21
# The high bytes are summed in runs of equal weight, which pays up to so many different weights.
FEW_WEIGHTS = 32


class MedoidSearch:
    """The state of PAM on the objects of a screen, each counted `weights` times, for up to `most` medoids.

    `medoids` are rows of the screen. The table starts on the high bytes, and goes over to the full codes if
    those rule out too little, as when a far outlier sets the scale. That changes only the speed.
    """

    def __init__(self, screen: Screen, weights: Floats, judge: Judge, most: int) -> None:
        if (weights % 1).any():
            weights = np.ldexp(weights, WEIGHT_BITS - frexp(weights.sum())[1])
        self.screen, self.judge, self.weights = screen, judge, np.ceil(weights).astype(np.int32)
        n, total, fitted = len(weights), int(self.weights.sum()), int(np.count_nonzero(weights))
        # The most that the rounding of its weight changes the cost of an object.
        self.rounding = float((self.weights - weights).max()) * (TOP + screen.error)
        self.in_runs = len(np.unique(self.weights)) <= FEW_WEIGHTS
        self.order = np.argsort(weights, kind="stable")[n - fitted :].astype(np.int32)
        # A cost that is this far below another on the screen is below it in d.
        self.slack = int(screen.error * total + self.rounding * fitted) + 1
        # The least shift at which the table's sums fit its words.
        self.finest = (total * TOP >> 30).bit_length()
        self.shift = max(8, self.finest)
        # The moves that may be costed before the high bytes have lost more time than they saved.
        self.patience = self.full_patience = fitted + 1000
        self.medoids = np.empty(0, dtype=np.int64)
        self.caps = np.zeros((3, n), dtype=np.uint16)
        self.table = np.zeros((most + 1, screen.planes.shape[2]), dtype=np.int32)
        self._slots = np.arange(1, most + 1)
        self._excess = np.empty(most + 1, dtype=np.int64)
        self._least = np.empty(n, dtype=np.int32)
        self._contenders = np.empty((2, n), dtype=np.int64)
        self._ends = np.empty(4 * most + 5, dtype=np.int32)
        self._work = np.empty((2, 3 * n + 1, 4), dtype=np.int32)
        self._sums = aligned(screen.planes.shape[2:], np.uint16)
        self._sums[:] = 0
        self._update(with_losses=False)

    def add(self, with_losses: bool) -> None:
        """One step of BUILD. Only swaps need the table's losses, so they may be left out until then."""
        candidates, _ = self._contest(swapping=False)
        newcomer = candidates[0] if len(candidates) == 1 else self.judge.addition(self.medoids, candidates)
        self.medoids = np.append(self.medoids, newcomer)
        self._update(with_losses)

    def swapped(self) -> Ints:
        """The medoids once no swap helps. This search keeps its own, so that BUILD can go on."""
        branch = copy(self)
        branch.medoids, branch.table = self.medoids.copy(), self.table[: len(self.medoids) + 1].copy()
        while len(branch.medoids) > 1 and (swap := branch._best_swap()):
            branch.medoids[swap[0]] = swap[1]
            branch._update(with_losses=True)
        return branch.medoids

    def _best_swap(self) -> tuple[int, int] | None:
        candidates, slot = self._contest(swapping=True)
        if not len(candidates):
            return None
        return (slot - 1, int(candidates[0])) if slot else self.judge.swap(self.medoids, np.sort(candidates))

    def _contest(self, swapping: bool) -> tuple[Ints, int]:
        """The candidates that may make the best move, and its slot if it is beyond doubt."""
        k, screen = len(self.medoids), self.screen
        slots = self._slots[:k] if swapping else self._slots[k : k + 1]
        bounds = slots, self.shift, self._excess, self._least
        present, likeliest = moves.bound(self.table, self.caps, self.weights, self.medoids, *bounds)
        count, slot, self.patience = moves.shortlist(
            screen.planes,
            screen.error,
            self.rounding,
            self.table,
            self.caps,
            self.weights,
            *bounds,
            likeliest,
            present if swapping else moves.ENDLESS,
            self.slack,
            self.patience if self.shift > self.finest else moves.ENDLESS,
            self._contenders,
        )
        if self.patience >= 0:
            return self._contenders[0, :count], slot
        with_losses = bool(self.caps[table.SLOT, 0])
        self.shift, self.caps, self.table[:] = self.finest, np.zeros_like(self.caps), 0
        self._update(with_losses)
        return self._contest(swapping)

    def _update(self, with_losses: bool) -> None:
        """Bring the caps and the table up to date with the medoids."""
        planes, old, self.caps = self.screen.planes, self.caps, np.empty_like(self.caps)
        moves.attach(planes, self.medoids, self.caps)
        if not with_losses:
            self.caps[table.SLOT] = 0
        count = table.list_changes(old, self.caps, self.order, self.shift, self._ends, self._work)
        changes = self._work[0, :count]
        if self.shift == 8 and self.in_runs:
            table.apply_to_bytes(planes[0], changes, self.weights, self._sums, self.table)
        else:
            sums = np.zeros(len(self._sums), dtype=np.int32)
            table.apply_to_codes(planes, self.shift, changes, self.weights, sums, self.table)
        self.patience = min(self.patience + count // CHANGES_PER_MOVE, self.full_patience)
