"""The descent from a start to a local optimum of k-means.

Written by hand because scikit-learn has no Hartigan moves, and spends most of a small fit on overhead.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.kmeans.cases import (
    LANES,
    STRIDE,
    Cases,
    Index,
    Labels,
    Singles,
    block_distances,
    broadcast,
    entry,
    load,
    place,
    squared_offsets,
)
from partita.stages.kernel import inline, inner
from partita.stages.vectors import lane_sum, lowest_bit, minimum, store, to_bits, where

KEEP = -1  # In place of a case: this centre starts at the best mean so far.
TIE = 1e-12  # Costs that differ by a smaller share are equal.
MOVING, RESTED, STILL = range(3)  # How a descent ends: out of passes, at rest, or without a single move.


class Work(NamedTuple):
    """The partition that is being improved, and room to do it in."""

    labels: Labels
    mass: Floats
    sums: Floats
    means: Floats
    centres: Singles  # What the blocks are measured against.
    velocity: Floats  # The last step of each centre in the warm-up.
    nearest: Labels
    movers: Labels  # One longer than the cases.


class Best(NamedTuple):
    """The best partition so far. `wss` and `converged` hold one value each."""

    labels: Labels
    means: Floats
    wss: Floats
    converged: NDArray[np.bool_]


class MoveRule(NamedTuple):
    """How an algorithm moves cases."""

    counts_shift: bool  # The cost of a move allows for the shift of both means.
    online: bool  # Means follow each move, and not just each pass.
    warm_up: int  # The most batch steps to take first, for each pass that is allowed.


@inline
def _add(rows: Floats, i: Index, weight: float, sums: Floats, mass: Floats, c: Index) -> None:
    mass[np.uint64(c)] += weight
    store(sums, (c, 0), load(sums, (c, 0)) + broadcast(weight) * load(rows, (i, 0)))
    for part in range(1, rows.shape[1] // STRIDE):
        j = part * STRIDE
        store(sums, (c, j), load(sums, (c, j)) + broadcast(weight) * load(rows, (i, j)))


@inline
def _update_mean(sums: Floats, mass: Floats, means: Floats, centres: Singles, c: Index) -> None:
    for part in range(sums.shape[1] // STRIDE):
        mean = load(sums, (c, part * STRIDE)) / broadcast(mass[c])
        store(means, (c, part * STRIDE), mean)
        store(centres, (c, part * STRIDE), mean)


@inner
def _tally(rows: Floats, weights: Floats, labels: Labels, sums: Floats, mass: Floats) -> None:
    for c in range(len(mass)):
        mass[c] = 0.0
        for j in range(sums.shape[1]):
            sums[c, j] = 0.0
    for i in range(len(rows)):
        _add(rows, i, weights[i], sums, mass, np.int64(labels[i]))


@inner
def _wss(rows: Floats, weights: Floats, labels: Labels, means: Floats) -> float:
    total = broadcast(0.0)
    for i in range(len(rows)):
        total = total + broadcast(weights[i]) * squared_offsets(rows, i, means, np.int64(labels[i]))
    return lane_sum(total)


@inner
def _assign(blocks: Singles, centres: Singles, nearest: Labels) -> None:
    """Find each case's nearest centre, as far as float32 can tell."""
    k = len(centres)
    for block in range(len(blocks)):
        least, label = broadcast(np.float32(np.inf)), broadcast(np.uint32(0))
        for pair in range((k + 1) // 2):
            c, e = 2 * pair, min(2 * pair + 1, k - 1)
            to_c, to_e = block_distances(blocks, block, centres, c, e)
            label, least = where(to_c < least, broadcast(np.uint32(c)), label), minimum(to_c, least)
            label, least = where(to_e < least, broadcast(np.uint32(e)), label), minimum(to_e, least)
        store(nearest, (block * LANES,), label)


@inline
def _differing(labels: Labels, others: Labels, positions: Labels) -> int:
    """Write down where two sets of labels differ, and return the count."""
    count = 0
    for block in range(len(labels) // LANES):
        first = block * LANES
        lanes = to_bits(load(labels, (first,)) != load(others, (first,)))
        while True:
            # Four at a time whether or not there are as many, which spares unpredictable branches.
            for _ in range(4):
                positions[np.uint64(count)] = first + lowest_bit(lanes)
                count += lanes != 0
                lanes &= lanes - 1
            if not lanes:
                break
    return count


@inner
def _warm_up(cases: Cases, work: Work, steps: int) -> None:
    """Lloyd's steps, with each centre thrown past its mean (Jancey 1966) and carried on by momentum.

    They cost a tenth of Hartigan's for each move, and roll through shallow optima. They need not
    converge, so they end when few cases move or the count stops falling.
    """
    rows, weights, blocks, _, _ = cases
    labels, mass, sums, _, centres, velocity, nearest, movers = work
    fewest, deadline = len(rows), steps
    for taken in range(steps):
        # The first step, away from the seeds, is long enough as it is and no guide to the next.
        reach, momentum = 2.3 if taken else 1.5, 0.4 if taken > 1 else 0.0
        for c in range(len(mass)):
            if mass[c] == 0:
                return
            share = 1 / mass[c]
            for j in range(blocks.shape[1]):
                velocity[c, j] = reach * (sums[c, j] * share - centres[c, j]) + momentum * velocity[c, j]
                centres[c, j] += velocity[c, j]
        _assign(blocks, centres, nearest)
        count = _differing(labels, nearest, movers)
        for mover in range(count):
            i = movers[mover]
            _add(rows, np.int64(i), -weights[i], sums, mass, np.int64(labels[i]))
            _add(rows, np.int64(i), weights[i], sums, mass, np.int64(nearest[i]))
            labels[i] = nearest[i]
        if count < fewest:
            fewest, deadline = count, taken + max(6, len(rows) // 4096)
        if count <= 4 + len(mass) // 2 or taken == deadline:
            return


@inner
def _update_means(rows: Floats, weights: Floats, work: Work) -> None:
    """Bring the means up to date. An empty cluster takes the case that is furthest from its own."""
    labels, mass, sums, means, centres = work[:5]
    while True:
        empty = -1
        for c in range(len(mass)):
            if mass[c] == 0:
                empty = c
            else:
                _update_mean(sums, mass, means, centres, c)
        if empty < 0:
            return
        furthest, most = 0, -1.0
        for i in range(len(rows)):
            if 0 < weights[i] < mass[labels[i]]:
                distance = lane_sum(squared_offsets(rows, i, means, np.int64(labels[i])))
                if distance > most:
                    furthest, most = i, distance
        labels[furthest] = empty
        _tally(rows, weights, labels, sums, mass)


@inline
def _screen(cases: Cases, block: int, labels: Labels, centres: Singles, mass: Floats, shift: float) -> int:
    """The lanes of a block whose cases might move. No rounding error can hide one that would."""
    k, first = len(mass), block * LANES
    label = load(labels, (first,))
    weight = load(cases.block_weights, (first,)) * broadcast(np.float32(shift))
    own = own_mass = rival = broadcast(np.float32(np.inf))
    for pair in range((k + 1) // 2):
        c, e = 2 * pair, min(2 * pair + 1, k - 1)
        to_c, to_e = block_distances(cases.blocks, block, centres, c, e)
        other, size = label != broadcast(np.uint32(c)), broadcast(np.float32(mass[c]))
        own, own_mass = where(other, own, to_c), where(other, own_mass, size)
        rival = where(other, minimum(to_c * size / (size + weight), rival), rival)
        other, size = label != broadcast(np.uint32(e)), broadcast(np.float32(mass[e]))
        own, own_mass = where(other, own, to_e), where(other, own_mass, size)
        rival = where(other, minimum(to_e * size / (size + weight), rival), rival)
    # Twice the relative error of two distances: from rounding the values, then from summing the squares.
    margin = broadcast(np.float32(1 + 2.0**-14 + (cases.blocks.shape[1] + 8) * 2.0**-22))
    rest = own_mass * broadcast(np.float32(1 - 2.0**-22)) - weight
    return to_bits(rival * rest < (own * margin + load(cases.slack, (first,))) * own_mass)


@inline
def _destination(
    rows: Floats, i: Index, weight: float, own: Index, means: Floats, mass: Floats, rule: MoveRule
) -> Index:
    """The cluster in which a case costs least."""
    if weight == 0 or (rule.online and weight == mass[own]):
        return own
    shift = weight * rule.counts_shift
    # A tie in Hartigan's cost gains nothing. A tie in distance does, once the means have followed.
    bias = 1 - TIE if rule.counts_shift else 1 + TIE
    best, least = own, lane_sum(squared_offsets(rows, i, means, own)) * bias * (mass[own] / (mass[own] - shift))
    for c in range(len(mass)):
        cost = lane_sum(squared_offsets(rows, i, means, c)) * (mass[c] / (mass[c] + shift))
        if (cost < least) & (c != own):
            best, least = c, cost
    return best


@inner
def _settle(cases: Cases, work: Work, rule: MoveRule, passes: int) -> int:
    """Move cases by the rule. It has come to rest once every block has been seen since the last move."""
    rows, weights, blocks, _, _ = cases
    labels, mass, sums, means, centres = work[:5]
    _update_means(rows, weights, work)
    quiet, state = 0, STILL
    for _ in range(passes):
        for block in range(len(blocks)):
            suspects = _screen(cases, block, labels, centres, mass, 1.0 * rule.counts_shift)
            quiet += 1
            while suspects:
                i = block * LANES + lowest_bit(suspects)
                suspects &= suspects - 1
                old = np.int64(labels[i])
                new = _destination(rows, i, weights[i], old, means, mass, rule)
                if new != old:
                    labels[i], quiet, state = new, 0, RESTED
                    if rule.online:
                        _add(rows, i, -weights[i], sums, mass, old)
                        _add(rows, i, weights[i], sums, mass, new)
                        _update_mean(sums, mass, means, centres, old)
                        _update_mean(sums, mass, means, centres, new)
            if quiet == len(blocks):
                return state
        if not rule.online:
            _tally(rows, weights, labels, sums, mass)
            _update_means(rows, weights, work)
            quiet = 0
    return MOVING


@entry
def descend(cases: Cases, work: Work, best: Best, picks: Ints, rule: MoveRule, iterations: int) -> None:
    """Converge from each row of `picks`, which holds a case or KEEP for each centre, and update `best`.

    A row with no picks at all starts from the labels in `work`.
    """
    rows, weights, blocks, _, _ = cases
    labels, mass, sums, means, centres = work[:5]
    for trial in range(len(picks)):
        for c in range(picks.shape[1]):
            if picks[trial, c] == KEEP:
                place(centres, c, best.means, c)
            else:
                place(centres, c, rows, picks[trial, c])
        if picks.shape[1]:
            _assign(blocks, centres, labels)
        _tally(rows, weights, labels, sums, mass)
        if rule.warm_up and not picks.shape[1]:
            _update_means(rows, weights, work)
        _warm_up(cases, work, rule.warm_up * iterations)
        state = _settle(cases, work, rule, iterations)
        wss = _wss(rows, weights, labels, means)
        if wss >= best.wss[0] * (1 - TIE):
            continue
        if state != STILL or rule.warm_up:
            # Running sums drift, so a winner is confirmed on fresh ones.
            _tally(rows, weights, labels, sums, mass)
            state = _settle(cases, work, rule, iterations * (state != MOVING))
            wss = _wss(rows, weights, labels, means)
        best.converged[0], best.wss[0] = state != MOVING, wss
        for block in range(len(blocks)):
            store(best.labels, (block * LANES,), load(labels, (block * LANES,)))
        for c in range(len(mass)):
            for j in range(means.shape[1]):
                best.means[c, j] = means[c, j]
