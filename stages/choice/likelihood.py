"""How much better the groups of a partition describe the rows than one group does.

Each gain is in log likelihood per row. It is that of the classification, so it pays for saying which group a row is in,
and it bears BIC's penalty.

References
----------
Biernacki, Celeux & Govaert (2000), IEEE Transactions on Pattern Analysis and Machine Intelligence 22, 719–725.
"""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.choice.points import Points, principal_scores
from partita.stages.choice.pool import Pool

MOST_DIAGONAL = 200
"""Of more columns than this, the diagonal model takes an even spread."""


class Gains(NamedTuple):
    """Of each partition. The first four are under normal groups of that shape, with latent classes for categories."""

    spherical: Floats
    tied: Floats
    full: Floats
    diagonal: Floats
    categories: Floats
    """What the categories tell, before the cost of saying which group a row is in."""
    top_category: Floats
    """The part that is owed to the one category that gives most."""
    purest_category: Floats
    """The greatest share of a category's entropy that the partition explains."""
    next_purest: Floats


def _of_categories(pool: Pool, points: Points) -> tuple[Floats, ...]:
    """The gain of all the categories, that of the top one, and how far the two purest are determined."""
    if not points.levels.size:
        return (np.zeros(len(pool.k)),) * 4
    firsts = np.flatnonzero(np.diff(points.category_of, prepend=-1))

    def log_likelihoods(counts: Floats) -> Floats:
        totals = np.add.reduceat(counts, firsts, axis=1)[:, points.category_of]
        return np.add.reduceat(counts * np.log((counts + 0.01) / (totals + 0.02)), firsts, axis=1)

    without = log_likelihoods(points.levels.sum(axis=0)[None])
    each = pool.total(log_likelihoods(pool.sums(points.levels))) - without
    explained = np.sort(np.pad(each / np.maximum(-without, 1), [(0, 0), (1, 0)]), axis=1)
    penalty = 0.3 * np.log(pool.rows) * (pool.k - 1) * (len(points.category_of) - len(firsts))
    return each.sum(axis=1) - penalty, each.max(axis=1), explained[:, -1], explained[:, -2]


def _of_columns(pool: Pool, numbers: Floats) -> Floats:
    """Under a variance for each group and column, which borrows three rows from the common one."""
    z = numbers[:, :: -(-numbers.shape[1] // MOST_DIAGONAL)]
    z, sizes = (z - z.mean(axis=0)) / (z.std(axis=0) + 1e-300), pool.sizes[:, None]
    squares = np.maximum(pool.sums(z**2) - pool.sums(z) ** 2 / sizes, 0)
    variances = (squares + 3 * pool.total(squares)[pool.partition_of] / pool.rows) / (sizes + 3) + 1e-3
    return -pool.total(pool.sizes * np.log(variances).sum(axis=1)) / 2 - np.log(pool.rows) * (pool.k - 1) * z.shape[1]


def _of_numbers(pool: Pool, points: Points) -> tuple[Floats, ...]:
    """Under each shape. Each group borrows from the common shape, so none can collapse."""
    if not points.numbers.size:
        return (np.zeros(len(pool.k)),) * 4
    x, n, sizes = principal_scores(points.numbers, points.modelled), pool.rows, pool.sizes
    p, scatter = x.shape[1], pool.moments(x)[1]
    floor = np.diag(1e-4 * x.var(axis=0) + 1e-5)
    overall, common = np.diag(x.var(axis=0)) + floor, pool.total(scatter) / n + floor
    borrowed = common[pool.partition_of]
    own = ((scatter + (p + 2) * borrowed) / (sizes + p + 2)[:, None, None] + 0.02 * borrowed) / 1.02
    tied, full = (np.linalg.slogdet(overall)[1] - np.linalg.slogdet(each)[1] for each in (common, own))
    spherical = p * np.log(overall.trace() / common.trace(axis1=1, axis2=2))
    for_means = np.log(n) * (pool.k - 1) * p / 2
    for_shapes = (pool.total(np.log1p(sizes)) - np.log(n)) * p * (p + 1) / 4
    return (
        n * spherical / 2 - for_means,
        n * tied / 2 - for_means,
        n * pool.mean(full) / 2 - for_means - for_shapes,
        _of_columns(pool, points.numbers),
    )


def gains(pool: Pool, points: Points) -> Gains:
    """The gains of every partition of the pool."""
    n = pool.rows
    categories, top, *purest = _of_categories(pool, points)
    shared = categories - n * pool.entropy - np.log(n) * (pool.k - 1) / 2
    spherical, tied, full, diagonal = ((gain + shared) / n for gain in _of_numbers(pool, points))
    return Gains(spherical, tied, full, diagonal, categories / n, top / n, *purest)
