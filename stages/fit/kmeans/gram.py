"""Hartigan's k-means on a wide table, from the inner products of its cases alone.

With the product of every case and every cluster's sum at hand, a pass costs n × k and a move n, whatever
the number of variables. The products are float32, so the winner is only a proposal for the exact kernels,
except in a gap reference.
"""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints, Singles
from partita.stages.fit.kmeans.cases import BITS, LANES, Index, Labels, entry
from partita.stages.fit.kmeans.memory import LONG, aligned
from partita.stages.kernel import inner
from partita.stages.vectors import opaque

BLOCK = 128  # Cases that are screened at once.
ROUNDING = np.float32(1e-6)  # The error of a cost, as a share of the squared norm of its case.


class Gram(NamedTuple):
    """The inner products of weighted cases."""

    products: Singles
    norms: Singles  # The diagonal.
    weights: Singles
    unit: float  # What a product of 1 stands for.


class Proposal(NamedTuple):
    """A partition, whether it came to rest, and the sum of the squared norms less its W, to about six digits."""

    labels: Labels
    converged: bool
    between: float


class Clusters(NamedTuple):
    """The partition that is being improved."""

    labels: Labels
    mass: Floats
    squares: Floats  # The squared length of each cluster's sum.
    dots: Singles  # cluster × case: the product of the sum and the case.


def gram_of(rows: Floats, weights: Singles) -> Gram:
    """The products of packed rows, in a unit of their own.

    Rows are rounded to whole numbers so small that no sum rounds, which makes the products the same on any
    BLAS. A long table forgoes that for the speed of float32.
    """
    bits = (53 - rows.shape[1].bit_length()) // 2
    whole = np.empty(rows.shape, np.float32 if len(rows) >= LONG else np.float64)
    np.multiply(rows, 2.0 ** (bits - BITS), out=whole)
    if len(rows) < LONG:
        np.rint(whole, out=whole)
    products = (whole @ whole.T).astype(np.float32, copy=False)
    gram = Gram(products, products.diagonal().copy(), weights, 4.0 ** (BITS - bits))
    for array in gram[:3]:
        array.flags.writeable = False
    return gram


def seed(gram: Gram, uniforms: Floats) -> Ints:
    """Greedy k-means++ seeds (start × k), from `uniforms` of start × k × draws."""
    picks = np.zeros(uniforms.shape[:2], np.int64)
    _seed(gram, uniforms, picks, np.zeros(len(gram.norms)), np.zeros(len(gram.norms)))
    return picks


def settled(gram: Gram, labels: Labels, k: int, iterations: int) -> Proposal:
    """Converge from `labels`."""
    return _improved(gram, np.full((1, k), -1), labels, iterations)[1]


def improve(gram: Gram, picks: Ints, best: Labels | None, iterations: int) -> Proposal | None:
    """Converge from each row of `picks`, where a negative pick keeps that mean of the best partition.

    Returns the partition with the least W, or None if none beat `best`.
    """
    is_better, proposal = _improved(gram, picks, best, iterations)
    return proposal if is_better else None


def _improved(gram: Gram, picks: Ints, best: Labels | None, iterations: int) -> tuple[bool, Proposal]:
    n, k = len(gram.norms), picks.shape[1]
    clusters, found = _empty(n, k), _empty(n, k)
    if best is not None:
        found.labels[:] = best[:n]
    nearest, choices = np.zeros(n, np.float32), np.zeros(max(n, BLOCK), np.uint32)
    improved, converged, most = _descend(gram, clusters, picks, found, best is not None, nearest, choices, iterations)
    return improved, Proposal(found.labels, converged, most * gram.unit)


def _empty(n: int, k: int) -> Clusters:
    return Clusters(np.zeros(n, np.uint32), np.zeros(k), np.zeros(k), aligned((k, n + -n % LANES), np.float32))


@entry
def _seed(gram: Gram, uniforms: Floats, picks: Ints, nearest: Floats, running: Floats) -> None:
    products, norms, weights, _ = gram
    n = len(norms)
    for start in range(picks.shape[0]):
        for c in range(picks.shape[1]):
            total = 0.0
            for i in range(n):
                total += weights[i] * (nearest[i] if c else 1.0)
                running[i] = total
            least = np.inf
            for draw in range(uniforms.shape[2] if c else 1):
                case, left = 0, 0.0
                for i in range(n):
                    case += running[i] < uniforms[start, c, draw] * total
                for i in range(n):
                    left += weights[i] * min(nearest[i], norms[i] + norms[case] - 2 * products[case, i])
                if left < least:
                    picks[start, c], least = case, left
            case = picks[start, c]
            for i in range(n):
                distance = max(norms[i] + norms[case] - 2 * products[case, i], 0.0)
                nearest[i] = min(nearest[i], distance) if c else distance


@inner
def _refresh_squares(gram: Gram, clusters: Clusters) -> None:
    labels, _, squares, dots = clusters
    for c in range(len(squares)):
        squares[c] = 0.0
    for i in range(len(labels)):
        squares[labels[i]] += np.float64(gram.weights[i]) * dots[labels[i], i]


@inner
def _tally(gram: Gram, clusters: Clusters) -> None:
    products, _, weights, _ = gram
    labels, mass, _, dots = clusters
    for c in range(len(mass)):
        mass[c] = 0.0
        for j in range(len(labels)):
            dots[c, j] = 0
    for i in range(len(labels)):
        own, weight = labels[i], weights[i]
        mass[own] += weights[i]
        for j in range(len(labels)):
            dots[own, j] += weight * products[i, j]
    _refresh_squares(gram, clusters)


@inner
def _choose(gram: Gram, clusters: Clusters, first: int, count: Index, choices: Labels, costs: Singles) -> None:
    """Fill `choices` with the cluster in which each of `count` cases costs least."""
    _, norms, weights, _ = gram
    labels, mass, squares, dots = clusters
    for lane in range(count):
        costs[lane], choices[lane] = np.inf, labels[np.uint64(first + lane)]
    for c in range(len(mass)):
        size, offset = np.float32(mass[c]), np.float32(squares[c] / mass[c] if mass[c] else 0.0)
        for lane in range(count):
            i = np.uint64(first + lane)
            own, weight = labels[i] == np.uint32(c), weights[i]
            cost = (norms[i] * size - np.float32(2) * dots[c, i] + offset) / (size + (-weight if own else weight))
            if own:
                # Staying wins what rounding cannot decide, and a cluster keeps its last case.
                cost = cost - ROUNDING * norms[i] if weight < size else np.float32(-np.inf)
            least, choice = opaque(costs[lane]), opaque(choices[lane])
            choices[lane], costs[lane] = np.uint32(c) if cost < least else choice, min(least, cost)


@inner
def _move(gram: Gram, clusters: Clusters, i: int, new: int) -> None:
    products, norms, weights, _ = gram
    labels, mass, squares, dots = clusters
    old, weight, single = labels[i], np.float64(weights[i]), weights[i]
    labels[i] = new
    mass[old], mass[new] = mass[old] - weight, mass[new] + weight
    squares[old] += weight * (weight * norms[i] - 2 * dots[old, i])
    squares[new] += weight * (weight * norms[i] + 2 * dots[new, i])
    for j in range(len(labels)):
        change = single * products[i, j]
        dots[old, j] -= change
        dots[new, j] += change


@inner
def _settle(gram: Gram, clusters: Clusters, passes: int, choices: Labels, costs: Singles) -> bool:
    """Make Hartigan's moves. True if they came to rest."""
    labels = clusters.labels
    n, quiet = len(labels), 0
    for _ in range(passes):
        for first in range(0, n, BLOCK):
            count = min(BLOCK, n - first)
            _choose(gram, clusters, first, count, choices, costs)
            for lane in range(count):
                i, quiet = first + lane, quiet + 1
                if choices[lane] != labels[i]:
                    # Choose again, for this case alone: the means may have moved since the block was seen.
                    _choose(gram, clusters, i, np.int64(1), choices, costs)
                    if choices[0] != labels[i]:
                        _move(gram, clusters, i, choices[0])
                        quiet = lane + 1 - count
            if quiet >= n:
                return True
    return False


@inner
def _between(gram: Gram, clusters: Clusters) -> float:
    """The sum of the squared norms, less W."""
    labels, mass, _, dots = clusters
    total = 0.0
    for i in range(len(labels)):
        total += np.float64(gram.weights[i]) * dots[labels[i], i] / mass[labels[i]]
    return total


@inner
def _copy(source: Clusters, target: Clusters) -> None:
    for i in range(len(source.labels)):
        target.labels[i] = source.labels[i]
    for c in range(len(source.mass)):
        target.mass[c], target.squares[c] = source.mass[c], source.squares[c]
        for i in range(len(source.labels)):
            target.dots[c, i] = source.dots[c, i]


@inner
def _nearest(gram: Gram, best: Clusters, picks: Ints, labels: Labels, distances: Singles) -> None:
    """Label each case by the nearest of the picked cases and kept means. Distances leave out its own norm."""
    for c in range(len(picks)):
        case, mass = picks[c], best.mass[c]
        dots = best.dots[c] if case < 0 else gram.products[case]
        norm, factor = (best.squares[c] / mass**2, 2 / mass) if case < 0 else (np.float64(gram.norms[case]), 2.0)
        for i in range(len(distances)):
            distance, least, label = np.float32(norm - factor * dots[i]), opaque(distances[i]), opaque(labels[i])
            nearer = (c == 0) | (distance < least)
            labels[i], distances[i] = np.uint32(c) if nearer else label, distance if nearer else least


@entry
def _descend(
    gram: Gram,
    clusters: Clusters,
    picks: Ints,
    best: Clusters,
    has_best: bool,
    nearest: Singles,
    choices: Labels,
    iterations: int,
) -> tuple[bool, bool, float]:
    most, improved, converged = -np.inf, False, True
    if has_best:
        _tally(gram, best)
        most = _between(gram, best)
    for trial in range(len(picks)):
        if has_best:
            # Most cases stay where they are, and their products need not be read.
            _nearest(gram, best, picks[trial], choices, nearest)
            _copy(best, clusters)
            for i in range(len(nearest)):
                if choices[i] != clusters.labels[i]:
                    _move(gram, clusters, i, choices[i])
            _refresh_squares(gram, clusters)
        else:
            _nearest(gram, best, picks[trial], clusters.labels, nearest)
            _tally(gram, clusters)
        rested = _settle(gram, clusters, iterations, choices, nearest)
        between = _between(gram, clusters)
        if between > most * (1 + 1e-7):
            most, improved, converged = between, True, rested
            _copy(clusters, best)
    return improved, converged, most
