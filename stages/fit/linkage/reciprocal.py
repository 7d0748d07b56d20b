"""Many merges for each pass over a condensed matrix, by joining all reciprocal nearest neighbours (Murtagh 1983).

Under a reducible linkage a union is never nearer to a third cluster than both its parts were. So two clusters
that are each other's nearest will merge whatever happens elsewhere. A single merge reads two columns of the matrix
and mostly waits for memory, whereas a round reads it row by row, and leaves it smaller.

The tree is that of `lance_williams`, but its sums are taken in another order. A tie that only rounding breaks
may go another way than in R, so this serves the resamples and the gap statistic, and never the fit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints, Reals
from partita.stages.fit.linkage.lance_williams import Condensed, as_clusters, join_clusters, update_row, updated
from partita.stages.fit.linkage.merges import Joins
from partita.stages.fit.linkage.records import MOST_PAIRED, Linkage
from partita.stages.kernel import inner, kernel
from partita.stages.minima import first_minimum
from partita.stages.vectors import opaque

FEWEST = 512
"""With fewer clusters left, the matrix is in the cache and a round saves nothing…"""
LEAST_PAIRED = 1 / 16
"""…nor does one with fewer pairs than this share of the clusters."""
UNPAIRED = -1

Places = NDArray[np.uint32]


class Pairs(NamedTuple):
    """The merges of a round, in order of `first`. A union takes the place of its first part."""

    first: Places
    second: Places
    heights: Reals
    first_sizes: Reals
    second_sizes: Reals
    of_cluster: Ints
    """The pair that each cluster is in, or `UNPAIRED`."""
    kept: Places
    """All clusters but the second parts."""


class Nearest(NamedTuple):
    """Each cluster's nearest other one, the first of equals, and d to it."""

    other: NDArray[np.int32]
    least: Reals


class RoundRoom(NamedTuple):
    """Working arrays. Those for d have a column for each cluster."""

    to_second: Reals
    """For each pair, d from its second part to the clusters after its first."""
    spanning: Places
    """The pairs with one part on either side of the present row."""
    row: Reals
    to_a: Reals
    to_b: Reals


@inner
def _note(row: Reals, i: int, nearest: Nearest) -> None:
    """Revise `nearest` by row i, which has d to the later clusters. Their own rows have been noted."""
    other, least = nearest.other[i + 1 :], nearest.least[i + 1 :]
    for j in range(len(row)):
        was, value = opaque(other[j]), opaque(least[j])
        other[j] = np.int32(i) if row[j] <= value else was
        least[j] = row[j] if row[j] < value else value
    j = first_minimum(row) if len(row) else -1
    nearest.other[i], nearest.least[i] = i + 1 + j, row[j] if len(row) else np.inf


@kernel(_nrt=False)
def _find_nearest(apart: Condensed, nearest: Nearest) -> None:
    n = len(nearest.other)
    for i in range(n - 1, -1, -1):
        _note(apart[i * (2 * n - i - 1) // 2 :][: n - 1 - i], i, nearest)


@inner
def _update_columns(update: int, pairs: Pairs, start: int, size: float, room: RoundRoom) -> None:
    """In the row of a cluster of `size`, put d to the union of each pair from `start` on in its first column."""
    first, second, heights = pairs.first[start:], pairs.second[start:], pairs.heights[start:]
    a, b, row, to_a, to_b = pairs.first_sizes[start:], pairs.second_sizes[start:], room.row, room.to_a, room.to_b
    for k in range(len(first)):
        to_a[k], to_b[k] = row[first[k]], row[second[k]]
    for k in range(len(first)):
        to_a[k] = updated(update, to_a[k], to_b[k], heights[k], a[k], b[k], size)
    for k in range(len(first)):
        row[first[k]] = to_a[k]


@kernel(_nrt=False)
def _merge(
    apart: Condensed, sizes: Reals, update: int, grows: bool, pairs: Pairs, room: RoundRoom, nearest: Nearest
) -> None:
    """Make the merges, and leave the smaller matrix at the end of `apart`.

    The rows go from last to first. So a first part's row comes after all that hold d to its second part.
    """
    n, to_second, spanning = len(sizes), room.to_second, room.spanning
    place, end, later_pairs, count = len(pairs.kept), len(apart), len(pairs.first), 0
    for i in range(n - 1, -1, -1):
        size, own = sizes[i], pairs.of_cluster[i]
        is_first, is_second = own != UNPAIRED and pairs.first[own] == i, own != UNPAIRED and pairs.second[own] == i
        row = to_second[own] if is_second else room.row
        old, rest = apart[i * (2 * n - i - 1) // 2 :], row[i + 1 : n]
        for j in range(len(rest)):
            rest[j] = old[j]
        count -= is_first
        for k in range(count if is_first else 0):
            if spanning[k] == own:
                spanning[k] = spanning[count]
        for k in range(count):
            to_second[spanning[k], np.uint64(i)] = row[pairs.second[spanning[k]]]
        if is_second:
            spanning[count], row[i] = own, 0
            count += 1
            continue
        if is_first:
            other = pairs.second_sizes[own]
            update_row(update, rest, to_second[own, i + 1 :], pairs.heights[own], size, other, sizes[i + 1 :])
            size = size + other if grows else size
        _update_columns(update, pairs, later_pairs, size, room)
        later = pairs.kept[place:]
        new = apart[end - len(later) : end]
        for j in range(len(later)):
            new[j] = row[later[j]]
        later_pairs, place, end = later_pairs - is_first, place - 1, end - len(later)
        _note(new, place, nearest)


def _reciprocal_pairs(nearest: Nearest, sizes: Reals) -> Pairs:
    own, other = np.arange(len(sizes), dtype=np.uint32), nearest.other[: len(sizes)]
    first = own[(other[other] == own) & (own < other)][: int(len(sizes) * MOST_PAIRED)]
    second, of_cluster = other[first].astype(np.uint32), np.full(len(sizes), UNPAIRED)
    of_cluster[first] = of_cluster[second] = np.arange(len(first))
    return Pairs(first, second, nearest.least[first], sizes[first], sizes[second], of_cluster, np.delete(own, second))


def join_in_rounds(apart: Condensed, weights: Floats, linkage: Linkage) -> Joins:
    """As `join_by_matrix`, for a reducible linkage."""
    n, real, joins = len(weights), apart.dtype, []
    sizes, members = as_clusters(apart, weights, linkage).astype(real), np.arange(n)
    nearest = Nearest(np.empty(n, np.int32), np.empty(n, real))
    # With an odd number of cache lines, rows do not evict each other.
    to_second = np.empty((int(n * MOST_PAIRED), (-(-n // 16) | 1) * 16), real)
    room = RoundRoom(to_second, np.empty(n, np.uint32), *np.empty((3, n), real))
    _find_nearest(apart, nearest)
    while n >= FEWEST and len((pairs := _reciprocal_pairs(nearest, sizes)).first) >= n * LEAST_PAIRED:
        joins.append((np.column_stack([members[pairs.first], members[pairs.second]]), pairs.heights))
        _merge(apart, sizes, int(linkage.update), linkage.counts_members, pairs, room, nearest)
        sizes[pairs.first] += pairs.second_sizes * linkage.counts_members
        sizes, members, n = sizes[pairs.kept], members[pairs.kept], len(pairs.kept)
        apart = apart[len(apart) - n * (n - 1) // 2 :]
    last, last_heights = join_clusters(apart, sizes.astype(np.float64), linkage)
    joined, heights = map(np.concatenate, zip(*joins, (members[last], last_heights), strict=True))
    order = np.lexsort((joined[:, 1], joined[:, 0], heights))
    return joined[order], heights[order]
