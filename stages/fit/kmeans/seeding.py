"""Greedy k-means++ seeds (Arthur & Vassilvitskii 2007), for many starts in one call."""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.kmeans.cases import (
    LANES,
    Cases,
    Singles,
    block_distances,
    broadcast,
    entry,
    load,
    place,
)
from partita.stages.kernel import inline
from partita.stages.vectors import lane_sum, minimum, store

FAR = 2.0**90  # Beyond any squared distance between packed cases.


@inline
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


@inline
def _try_pair(cases: Cases, pair: Singles, so_far: Singles, with_a: Singles, with_b: Singles) -> tuple[float, float]:
    """Each case's distance to its nearest seed, and their total, if either of a pair joined the seeds."""
    left_a = left_b = broadcast(np.float32(0))
    for block in range(len(cases.blocks)):
        first = (block * LANES,)
        to_a, to_b = block_distances(cases.blocks, block, pair, np.int64(0), np.int64(1))
        to_a, to_b = minimum(to_a, load(so_far, first)), minimum(to_b, load(so_far, first))
        store(with_a, first, to_a)
        store(with_b, first, to_b)
        weight = load(cases.block_weights, first)
        left_a, left_b = left_a + weight * to_a, left_b + weight * to_b
    return lane_sum(left_a), lane_sum(left_b)


@entry
def seed(cases: Cases, uniforms: Floats, picks: Ints, pair: Singles, distances: Singles, shares: Floats) -> None:
    """Fill `picks` (start × k) by greedy k-means++: of a few drawn cases, the one that lowers W most.

    `uniforms` is start × k × an even number of draws. The four rows of `distances` take turns to hold the
    distances to the seeds so far, and what they would be with the best draw and with two new ones.
    """
    rows, _, blocks, weights, _ = cases
    for start in range(picks.shape[0]):
        now = np.int64(0)
        for i in range(len(rows)):
            distances[now, i] = FAR
        for c in range(picks.shape[1]):
            for block in range(len(blocks)):
                odds = load(weights, (block * LANES,)) * load(distances, (now, block * LANES))
                shares[block + 1] = shares[block] + lane_sum(odds)
            kept, least = now ^ 1, np.inf
            for draw in range(uniforms.shape[2] // 2 if c else 1):
                a = _draw(shares, weights, distances[now], uniforms[start, c, 2 * draw])
                b = _draw(shares, weights, distances[now], uniforms[start, c, 2 * draw + 1]) if c else a
                place(pair, np.int64(0), rows, a)
                place(pair, np.int64(1), rows, b)
                row_a = now ^ (1 + (now ^ kept) % 3)  # One of the two rows that are free,
                row_b = now ^ kept ^ row_a  # and the other.
                left_a, left_b = _try_pair(cases, pair, distances[now], distances[row_a], distances[row_b])
                if left_a < least:
                    picks[start, c], kept, least = a, row_a, left_a
                if left_b < least:
                    picks[start, c], kept, least = b, row_b, left_b
            now = kept
