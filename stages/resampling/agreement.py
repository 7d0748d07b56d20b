"""How far two partitions agree. scikit-learn has the index, but takes a second to import."""

from partita.schemas.arrays import Ints


def pairs(counts: Ints) -> Ints:
    """The number of distinct pairs in each count."""
    return counts * (counts - 1) // 2


def adjusted_rand(table: Ints) -> float:
    """Hubert and Arabie's (1985) index of a cross-table: 1 for equal partitions, and 0 by chance."""
    both, rows, columns = (int(pairs(c).sum()) for c in (table, table.sum(axis=1), table.sum(axis=0)))
    total = int(pairs(table.sum()))
    room = total * (rows + columns) - 2 * rows * columns
    return 2 * (total * both - rows * columns) / room if room else 1.0
