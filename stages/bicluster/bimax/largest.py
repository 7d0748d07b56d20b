"""A beam search over sets of columns for the block that covers the most cells not yet covered.

Sets are bits in bytes, the first member highest. Of two column sets of one size, the one that sorts first
as a tuple is therefore the one with the larger bytes.
"""

import numpy as np

from partita.schemas.arrays import Bools, Ints
from partita.stages.bicluster.algorithm import Block
from partita.stages.kernel import kernel

BEAM = 300
MAX_WORK = 20_000_000_000
"""Roughly the cells that the search for one block may read: 5 to 30 seconds' worth."""
RANKING_WORK = 64
"""Ranking a candidate costs about as much as reading this many cells."""

Rank = tuple[int, int, tuple[int, ...]]
"""A proposal's gain and area, both negated, and its columns. The least is the best."""


def largest_first(high: Bools, k: int, min_rows: int, min_columns: int) -> tuple[list[Block], int | None]:
    """Up to k maximal blocks of `high`, and the number of the first block at which the bound was met."""
    fresh = high.copy()
    found: list[Block] = []
    cut_at = None
    while len(found) < k:
        best, finished = _search(high, fresh, min_rows, min_columns)
        if not finished:
            cut_at = cut_at or len(found) + 1
        if not best:
            break
        columns = np.array(best)
        found.append((np.flatnonzero(high[:, columns].all(axis=1)), columns))
        fresh[np.ix_(*found[-1])] = False
    return found, cut_at


def _search(high: Bools, fresh: Bools, min_rows: int, min_columns: int) -> tuple[tuple[int, ...], bool]:
    """The columns of the best block, if any covers a `fresh` cell, and whether the search ran to its end."""
    n, p = high.shape
    rows_of_column = np.packbits(high.T, axis=1)
    members = np.zeros((1, p), dtype=np.bool_)
    rows, sizes = np.packbits(np.ones((1, n), dtype=np.bool_), axis=1), np.array([n])
    best: Rank = (0, -high.size - 1, ())
    work = 0
    while work <= MAX_WORK:
        counts, news, gains = tallies = np.zeros((3, len(members), p), dtype=np.int32)
        _tally(high.view(np.uint8), fresh.view(np.uint8), rows, members.view(np.uint8), tallies)
        best = min([best, *_proposals(counts == sizes[:, None], news, sizes, min_columns)])
        viable = counts >= min_rows
        # No later proposal gains more than the fresh cells in its ancestor's rows and viable columns.
        hopeful = (news * viable).sum(axis=1).max() >= max(-best[0], 1)
        scores = np.where(viable & ~members, gains * np.int64(n + 1) + counts, -1)
        if not hopeful or scores.max() < 0:
            return best[2], True
        work += (int(sizes.sum()) + RANKING_WORK * len(members)) * p
        parents, added = np.divmod(_leaders(scores, np.packbits(members, axis=1)), p)
        members, sizes = members[parents], counts[parents, added].astype(np.int64)
        members[np.arange(len(added)), added] = True
        rows = rows[parents] & rows_of_column[added]
    return best[2], False


def _proposals(closures: Bools, news: Ints, sizes: Ints, min_columns: int) -> list[Rank]:
    """Of the sets, each widened to all the columns that its rows share, the admissible ones of most gain."""
    widths = closures.sum(axis=1)
    gains = np.where(widths >= min_columns, (news * closures).sum(axis=1), 0)
    return [
        (-int(gains[s]), -int(sizes[s] * widths[s]), tuple(np.flatnonzero(closures[s]).tolist()))
        for s in np.flatnonzero(gains == max(gains.max(), 1))
    ]


@kernel()
def _tally(high: Ints, fresh: Ints, rows: Ints, members: Ints, tallies: Ints) -> None:
    """For each set and column: the set's rows with a 1 there, the fresh ones, and the gain of adding it."""
    p = high.shape[1]
    for s in range(len(rows)):
        counts, news, gains, member = tallies[0, s], tallies[1, s], tallies[2, s], members[s]
        for octet in range(rows.shape[1]):
            if rows[s, octet] == 0:
                continue
            for bit in range(8):
                if rows[s, octet] & (128 >> bit):
                    i = 8 * octet + bit
                    own = np.int32(0)
                    for j in range(p):
                        own = np.int32(own + (fresh[i, j] & member[j]))
                    for j in range(p):
                        counts[j] += high[i, j]
                        news[j] += fresh[i, j]
                        gains[j] += own * high[i, j] + fresh[i, j]


@kernel()
def _precedence(scores: Ints, sets: Ints, parent: int, added: int, other: int) -> int:
    """Positive if `parent` with column `added` goes before the candidate `other`; 0 if they are one set."""
    other_parent, other_added = divmod(other, scores.shape[1])
    if scores[parent, added] != scores[other_parent, other_added]:
        return scores[parent, added] - scores[other_parent, other_added]
    for octet in range(sets.shape[1]):
        mine = np.int64(sets[parent, octet]) | (128 >> added % 8 if added // 8 == octet else 0)
        its = np.int64(sets[other_parent, octet])
        its |= 128 >> other_added % 8 if other_added // 8 == octet else 0
        if mine != its:
            return int(mine - its)
    return 0


@kernel()
def _leaders(scores: Ints, sets: Ints) -> Ints:
    """The flat positions in `scores` of the best distinct candidates, best first."""
    leaders = np.zeros(BEAM + 1, dtype=np.intp)
    p = scores.shape[1]
    count = floor = 0
    for parent in range(len(scores)):
        for added in range(p):
            if scores[parent, added] < floor:
                continue
            low, high, verdict = 0, count, 1
            while low < high and verdict != 0:
                middle = (low + high) // 2
                verdict = _precedence(scores, sets, parent, added, leaders[middle])
                low, high = (low, middle) if verdict > 0 else (middle + 1, high)
            if verdict != 0:
                for place in range(count, low, -1):
                    leaders[place] = leaders[place - 1]
                leaders[low] = parent * p + added
                count = min(count + 1, BEAM)
                if count == BEAM:
                    floor = scores[leaders[BEAM - 1] // p, leaders[BEAM - 1] % p]
    return leaders[:count]
