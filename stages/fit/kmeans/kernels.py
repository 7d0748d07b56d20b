"""The compiled core of k-means: seeding, and the descent from a start to a local optimum.

Written by hand because scikit-learn has no Hartigan moves, and spends most of a small fit on overhead.
Distances are taken in float32, from a block of cases to two centres at a time. They draw the seeds, steer
the warm-up and screen out the cases that cannot move; float64 decides every move after the warm-up.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.stages.kernel import kernel
from partita.stages.vectors import lane_sum, lowest_bit, minimum, sized, store, to_bits, where

Singles = NDArray[np.float32]
Labels = NDArray[np.uint32]  # Unsigned, so that indexing by one needs no test for a negative.
Index = int | np.int64  # Callers convert, or Numba compiles a kernel again for each kind of integer.

LANES = 32  # Cases in a block, and 32-bit values in a vector.
STRIDE = 8  # Float64 values in a vector. Rows are padded with zeros to a multiple of it.
KEEP = -1  # In place of a case: this centre starts at the best mean so far.
FAR = 2.0**90  # Beyond any squared distance between packed cases.
TIE = 1e-12  # Costs that differ by a smaller share are equal.


class Cases(NamedTuple):
    """Weighted cases, padded with weightless ones to whole blocks."""

    rows: Floats  # case × variable
    weights: Floats  # Their sums are exact, so that an empty cluster has a mass of 0.
    blocks: Singles  # block × variable × lane
    block_weights: Singles
    slack: Singles  # Bounds the part of a float32 distance's error that is not relative.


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


class Rule(NamedTuple):
    """How an algorithm moves cases."""

    counts_shift: bool  # The cost of a move allows for the shift of both means.
    online: bool  # Means follow each move, and not just each pass.
    warm_up: int  # The most batch steps to take first, for each pass that is allowed.


_load, _all = sized(LANES, STRIDE)

# Kernels allocate nothing, so they do without reference counts, which would cost more than a move does.
_entry = kernel(_nrt=False)
_step = kernel(_nrt=False, no_cpython_wrapper=True)
_inline = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)


# Distances and sums


@_inline
def _block_distances(blocks: Singles, block: int, centres: Singles, c: Index, e: Index) -> tuple[Any, Any]:
    """Squared distances from the cases of a block to centres c and e."""
    to_c = to_e = _all(np.float32(0))
    for j in range(blocks.shape[1]):
        values = _load(blocks, (block, j, 0))
        off_c, off_e = values - _all(centres[np.uint64(c), j]), values - _all(centres[np.uint64(e), j])
        to_c, to_e = to_c + off_c * off_c, to_e + off_e * off_e
    return to_c, to_e


@_inline
def _squares(rows: Floats, i: Index, means: Floats, c: Index) -> Any:
    """A vector whose total is the squared distance from case i to mean c."""
    # Most rows are one vector long, and then skip the loop. So too in `_add`.
    off = _load(rows, (i, 0)) - _load(means, (c, 0))
    squares = off * off
    for part in range(1, rows.shape[1] // STRIDE):
        off = _load(rows, (i, part * STRIDE)) - _load(means, (c, part * STRIDE))
        squares = squares + off * off
    return squares


@_inline
def _add(rows: Floats, i: Index, weight: float, sums: Floats, mass: Floats, c: Index) -> None:
    mass[np.uint64(c)] += weight
    store(sums, (c, 0), _load(sums, (c, 0)) + _all(weight) * _load(rows, (i, 0)))
    for part in range(1, rows.shape[1] // STRIDE):
        j = part * STRIDE
        store(sums, (c, j), _load(sums, (c, j)) + _all(weight) * _load(rows, (i, j)))


@_inline
def _place(centres: Singles, c: Index, rows: Floats, i: Index) -> None:
    for part in range(rows.shape[1] // STRIDE):
        store(centres, (c, part * STRIDE), _load(rows, (i, part * STRIDE)))


@_inline
def _update_mean(sums: Floats, mass: Floats, means: Floats, centres: Singles, c: Index) -> None:
    for part in range(sums.shape[1] // STRIDE):
        mean = _load(sums, (c, part * STRIDE)) / _all(mass[c])
        store(means, (c, part * STRIDE), mean)
        store(centres, (c, part * STRIDE), mean)


@_step
def _tally(rows: Floats, weights: Floats, labels: Labels, sums: Floats, mass: Floats) -> None:
    for c in range(len(mass)):
        mass[c] = 0.0
        for j in range(sums.shape[1]):
            sums[c, j] = 0.0
    for i in range(len(rows)):
        _add(rows, i, weights[i], sums, mass, np.int64(labels[i]))


@_step
def _wss(rows: Floats, weights: Floats, labels: Labels, means: Floats) -> float:
    total = _all(0.0)
    for i in range(len(rows)):
        total = total + _all(weights[i]) * _squares(rows, i, means, np.int64(labels[i]))
    return lane_sum(total)


# Seeding


@_inline
def _draw(shares: Floats, weights: Singles, distances: Singles, uniform: float) -> int:
    """A case, with odds of weight × distance. `shares` is the running total of those odds by block."""
    target = uniform * shares[len(shares) - 1]
    block, span = 0, len(shares) - 1
    while span > 1:
        half = span // 2
        block += half * (shares[np.uint64(block + half)] <= target)
        span -= half
    target -= shares[block]
    i = block * LANES
    for _ in range(LANES - 1):
        target -= weights[np.uint64(i)] * distances[np.uint64(i)]
        if target < 0 or weights[np.uint64(i + 1)] == 0:
            break
        i += 1
    return i


@_inline
def _try_pair(cases: Cases, pair: Singles, so_far: Singles, with_a: Singles, with_b: Singles) -> tuple[float, float]:
    """Each case's distance to its nearest seed, and their total, if either of a pair joined the seeds."""
    left_a = left_b = _all(np.float32(0))
    for block in range(len(cases.blocks)):
        first = (block * LANES,)
        to_a, to_b = _block_distances(cases.blocks, block, pair, np.int64(0), np.int64(1))
        to_a, to_b = minimum(to_a, _load(so_far, first)), minimum(to_b, _load(so_far, first))
        store(with_a, first, to_a)
        store(with_b, first, to_b)
        weight = _load(cases.block_weights, first)
        left_a, left_b = left_a + weight * to_a, left_b + weight * to_b
    return lane_sum(left_a), lane_sum(left_b)


@_entry
def seed(cases: Cases, uniforms: Floats, picks: Ints, pair: Singles, distances: Singles, shares: Floats) -> None:
    """Fill `picks` (start × k) by greedy k-means++: of a few drawn cases, the one that lowers W most.

    `uniforms` is start × k × an even number of draws. The four rows of `distances` take turns to hold the
    distances to the seeds so far, and what they would be with the best draw and with two new ones.
    """
    rows, _, blocks, weights, _ = cases
    for start in range(picks.shape[0]):
        now = 0
        for i in range(len(rows)):
            distances[now, i] = FAR
        for c in range(picks.shape[1]):
            for block in range(len(blocks)):
                odds = _load(weights, (block * LANES,)) * _load(distances, (now, block * LANES))
                shares[block + 1] = shares[block] + lane_sum(odds)
            kept, least = now ^ 1, np.inf
            for draw in range(uniforms.shape[2] // 2 if c else 1):
                a = _draw(shares, weights, distances[now], uniforms[start, c, 2 * draw])
                b = _draw(shares, weights, distances[now], uniforms[start, c, 2 * draw + 1]) if c else a
                _place(pair, np.int64(0), rows, a)
                _place(pair, np.int64(1), rows, b)
                row_a = now ^ (1 + (now ^ kept) % 3)  # One of the two rows that are free,
                row_b = now ^ kept ^ row_a  # and the other.
                left_a, left_b = _try_pair(cases, pair, distances[now], distances[row_a], distances[row_b])
                if left_a < least:
                    picks[start, c], kept, least = a, row_a, left_a
                if left_b < least:
                    picks[start, c], kept, least = b, row_b, left_b
            now = kept


# Descent


@_step
def _assign(blocks: Singles, centres: Singles, nearest: Labels) -> None:
    """Find each case's nearest centre, as far as float32 can tell."""
    k = len(centres)
    for block in range(len(blocks)):
        least, label = _all(np.float32(np.inf)), _all(np.uint32(0))
        for pair in range((k + 1) // 2):
            c, e = 2 * pair, min(2 * pair + 1, k - 1)
            to_c, to_e = _block_distances(blocks, block, centres, c, e)
            label, least = where(to_c < least, _all(np.uint32(c)), label), minimum(to_c, least)
            label, least = where(to_e < least, _all(np.uint32(e)), label), minimum(to_e, least)
        store(nearest, (block * LANES,), label)


@_inline
def _differing(labels: Labels, others: Labels, positions: Labels) -> int:
    """Write down where two sets of labels differ, and return the count."""
    count = 0
    for block in range(len(labels) // LANES):
        first = block * LANES
        lanes = to_bits(_load(labels, (first,)) != _load(others, (first,)))
        while True:
            # Four at a time whether or not there are as many, which spares unpredictable branches.
            for _ in range(4):
                positions[np.uint64(count)] = first + lowest_bit(lanes)
                count += lanes != 0
                lanes &= lanes - 1
            if not lanes:
                break
    return count


@_step
def _warm_up(cases: Cases, work: Work, steps: int) -> None:
    """Lloyd's steps, with each centre thrown past its mean (Jancey 1966) and carried on by momentum.

    They cost a tenth of Hartigan's for each move, and roll through shallow optima. They need not
    converge, so they end when few cases move or the count stops falling.
    """
    rows, weights, blocks, _, _ = cases
    labels, mass, sums, _, centres, velocity, nearest, movers = work
    fewest, deadline = len(rows), steps
    for step in range(steps):
        # The first step, away from the seeds, is long enough as it is and no guide to the next.
        reach, momentum = 2.3 if step else 1.5, 0.4 if step > 1 else 0.0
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
            fewest, deadline = count, step + max(6, len(rows) // 4096)
        if count <= 4 + len(mass) // 2 or step == deadline:
            return


@_step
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
                distance = lane_sum(_squares(rows, i, means, np.int64(labels[i])))
                if distance > most:
                    furthest, most = i, distance
        labels[furthest] = empty
        _tally(rows, weights, labels, sums, mass)


@_inline
def _screen(cases: Cases, block: int, labels: Labels, centres: Singles, mass: Floats, shift: float) -> int:
    """The lanes of a block whose cases might move. No rounding error can hide one that would."""
    k, first = len(mass), block * LANES
    label = _load(labels, (first,))
    weight = _load(cases.block_weights, (first,)) * _all(np.float32(shift))
    own = own_mass = rival = _all(np.float32(np.inf))
    for pair in range((k + 1) // 2):
        c, e = 2 * pair, min(2 * pair + 1, k - 1)
        to_c, to_e = _block_distances(cases.blocks, block, centres, c, e)
        other, size = label != _all(np.uint32(c)), _all(np.float32(mass[c]))
        own, own_mass = where(other, own, to_c), where(other, own_mass, size)
        rival = where(other, minimum(to_c * size / (size + weight), rival), rival)
        other, size = label != _all(np.uint32(e)), _all(np.float32(mass[e]))
        own, own_mass = where(other, own, to_e), where(other, own_mass, size)
        rival = where(other, minimum(to_e * size / (size + weight), rival), rival)
    # Twice the relative error of two distances: from rounding the values, then from summing the squares.
    margin = _all(np.float32(1 + 2.0**-14 + (cases.blocks.shape[1] + 8) * 2.0**-22))
    rest = own_mass * _all(np.float32(1 - 2.0**-22)) - weight
    return to_bits(rival * rest < (own * margin + _load(cases.slack, (first,))) * own_mass)


@_inline
def _destination(rows: Floats, i: Index, weight: float, own: Index, means: Floats, mass: Floats, rule: Rule) -> Index:
    """The cluster in which a case costs least."""
    if weight == 0 or (rule.online and weight == mass[own]):
        return own
    shift = weight * rule.counts_shift
    # A tie in Hartigan's cost gains nothing. A tie in distance does, once the means have followed.
    bias = 1 - TIE if rule.counts_shift else 1 + TIE
    best, least = own, lane_sum(_squares(rows, i, means, own)) * bias * (mass[own] / (mass[own] - shift))
    for c in range(len(mass)):
        cost = lane_sum(_squares(rows, i, means, c)) * (mass[c] / (mass[c] + shift))
        if (cost < least) & (c != own):
            best, least = c, cost
    return best


@_step
def _settle(cases: Cases, work: Work, rule: Rule, passes: int) -> bool:
    """Move cases by the rule. True if it came to rest: every block was seen since the last move."""
    rows, weights, blocks, _, _ = cases
    labels, mass, sums, means, centres = work[:5]
    _update_means(rows, weights, work)
    quiet = 0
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
                    labels[i], quiet = new, 0
                    if rule.online:
                        _add(rows, i, -weights[i], sums, mass, old)
                        _add(rows, i, weights[i], sums, mass, new)
                        _update_mean(sums, mass, means, centres, old)
                        _update_mean(sums, mass, means, centres, new)
            if quiet == len(blocks):
                return True
        if not rule.online:
            _tally(rows, weights, labels, sums, mass)
            _update_means(rows, weights, work)
            quiet = 0
    return False


@_entry
def descend(cases: Cases, work: Work, best: Best, picks: Ints, rule: Rule, iterations: int) -> None:
    """Converge from each row of `picks`, which holds a case or KEEP for each centre, and update `best`.

    A row with no picks at all starts from the labels in `work`.
    """
    rows, weights, blocks, _, _ = cases
    labels, mass, sums, means, centres = work[:5]
    for trial in range(len(picks)):
        for c in range(picks.shape[1]):
            if picks[trial, c] == KEEP:
                _place(centres, c, best.means, c)
            else:
                _place(centres, c, rows, picks[trial, c])
        if picks.shape[1]:
            _assign(blocks, centres, labels)
        _tally(rows, weights, labels, sums, mass)
        _warm_up(cases, work, rule.warm_up * iterations)
        converged = _settle(cases, work, rule, iterations)
        if _wss(rows, weights, labels, means) >= best.wss[0] * (1 - TIE):
            continue
        # Running sums drift, so a winner is confirmed on fresh ones.
        _tally(rows, weights, labels, sums, mass)
        best.converged[0] = _settle(cases, work, rule, iterations * converged)
        best.wss[0] = _wss(rows, weights, labels, means)
        for block in range(len(blocks)):
            store(best.labels, (block * LANES,), _load(labels, (block * LANES,)))
        for c in range(len(mass)):
            for j in range(means.shape[1]):
                best.means[c, j] = means[c, j]
