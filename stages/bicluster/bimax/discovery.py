"""The divide and conquer of Prelić et al. (2006), which reports blocks in the order that it meets them.

Sets of columns are bits in 64-bit words. The recursion is a stack of frames: a frame narrows the columns,
so there are at most p of them, and a requirement costs a row, so there are at most n of those.
"""

import numpy as np

from partita.schemas.arrays import Bools, Ints
from partita.stages.bicluster.algorithm import Block
from partita.stages.bicluster.bits import packed, unpacked
from partita.stages.kernel import kernel

MAX_PIVOTS = 1_000_000


def first_met(high: Bools, k: int, min_rows: int, min_columns: int) -> tuple[list[Block], int | None]:
    """Up to k maximal blocks of `high`, and the number of the block at which the bound was met, if it was."""
    n, p = high.shape
    ones = packed(high)
    scopes = packed(np.ones((1, p), dtype=np.bool_)).repeat(p + 2, axis=0)
    rows, columns = np.zeros((k, n), dtype=np.bool_), np.zeros((k, ones.shape[1]), dtype=ones.dtype)
    count, pivots = _visit(ones, np.arange(n), scopes, min_rows, min_columns, MAX_PIVOTS, rows, columns)
    blocks = zip(rows[:count], unpacked(columns[:count], p), strict=True)
    found: list[Block] = [(np.flatnonzero(its_rows), np.flatnonzero(its)) for its_rows, its in blocks]
    return found, count + 1 if pivots > MAX_PIVOTS else None


@kernel()
def _meet(first: Ints, second: Ints) -> bool:
    common = 0
    for word in range(len(first)):
        common |= first[word] & second[word]
    return common != 0


@kernel()
def _gather(ones: Ints, order: Ints, m: int, columns: Ints) -> int:
    """Move those of the first m rows that have a 1 among `columns` to the front, and count them."""
    place = 0
    while place < m:
        if _meet(ones[order[place]], columns):
            place += 1
        else:
            m -= 1
            order[place], order[m] = order[m], order[place]
    return m


@kernel()
def _pivot(ones: Ints, order: Ints, m: int, columns: Ints) -> int:
    """The first of the first m rows that lacks a 1 among `columns`, or −1."""
    for place in range(m):
        for word in range(len(columns)):
            if columns[word] & ~ones[order[place], word]:
                return order[place]
    return -1


@kernel()
def _may_hold_a_block(columns: Ints, min_columns: int, required: Ints, count: int) -> bool:
    size = 0
    for word in columns:
        while word and size < min_columns:
            word &= word - 1
            size += 1
    met = 0
    while size == min_columns and met < count and _meet(columns, required[met]):
        met += 1
    return size == min_columns and met == count


@kernel()
def _visit(
    ones: Ints,
    order: Ints,
    scopes: Ints,
    min_rows: int,
    min_columns: int,
    max_pivots: int,
    rows: Bools,
    columns: Ints,
) -> tuple[int, int]:
    """Fill `rows` and `columns` with blocks. Gives their number, and the pivots that they took."""
    n, words = ones.shape
    # Per frame: its rows in play, its requirements, and the columns that its pivot lacks.
    sizes, demands = np.zeros(len(scopes), dtype=np.intp), np.zeros(len(scopes), dtype=np.intp)
    lacking, required = np.zeros(scopes.shape, dtype=np.int64), np.zeros((n + 1, words), dtype=np.int64)
    sizes[0] = n
    depth = count = pivots = 0
    while count < len(rows) and pivots <= max_pivots:
        m, scope = sizes[depth], scopes[depth]
        pivot = _pivot(ones, order, m, scope) if m >= min_rows else -1
        if pivot >= 0:
            pivots += 1
            narrowed = scopes[depth + 1]
            for word in range(words):
                narrowed[word] = scope[word] & ones[pivot, word]
                lacking[depth, word] = scope[word] & ~ones[pivot, word]
            if _may_hold_a_block(narrowed, min_columns, required, demands[depth]):
                depth += 1
                sizes[depth], demands[depth] = _gather(ones, order, m, narrowed), demands[depth - 1]
                continue
        else:
            if m >= min_rows:
                for place in range(m):
                    rows[count, order[place]] = True
                for word in range(words):
                    columns[count, word] = scope[word]
                count += 1
            if depth == 0:
                break
            depth -= 1
        # The blocks within the pivot's columns are done, so any other needs a column that it lacks.
        sizes[depth] = _gather(ones, order, sizes[depth], lacking[depth])
        for word in range(words):
            required[demands[depth], word] = lacking[depth, word]
        demands[depth] += 1
    return count, pivots
