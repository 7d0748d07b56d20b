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


class Gains(NamedTuple):
    """Of each partition. The first three are under normal groups of that shape, with latent classes for categories."""

    spherical: Floats
    tied: Floats
    full: Floats
    top_category: Floats
    """The part that is owed to the one category that gives most."""
    lone_category: Floats
    """Near 1 if the partition determines one category and no other, and else near 0."""


def moments(pool: Pool, x: Floats) -> tuple[Floats, Floats]:
    """Each cluster's mean, and its sums of squares and products about that."""
    i, j = np.triu_indices(x.shape[1])
    means = pool.sums(x) / pool.sizes[:, None]
    products = np.empty((len(means), x.shape[1], x.shape[1]))
    products[:, i, j] = products[:, j, i] = pool.sums(x[:, i] * x[:, j])
    return means, products - pool.sizes[:, None, None] * means[:, :, None] * means[:, None]


def _of_categories(pool: Pool, points: Points) -> tuple[Floats, Floats, Floats]:
    """The gain of all the categories, that of the top one, and how far that one alone is determined."""
    if not points.levels.size:
        return (np.zeros(len(pool.k)),) * 3
    firsts = np.flatnonzero(np.diff(points.category_of, prepend=-1))

    def log_likelihoods(counts: Floats) -> Floats:
        totals = np.add.reduceat(counts, firsts, axis=1)[:, points.category_of]
        return np.add.reduceat(counts * np.log((counts + 0.01) / (totals + 0.02)), firsts, axis=1)

    without = log_likelihoods(points.levels.sum(axis=0)[None])
    each = pool.total(log_likelihoods(pool.sums(points.levels))) - without
    explained = np.sort(np.pad(each / np.maximum(-without, 1), [(0, 0), (1, 0)]), axis=1)
    penalty = 0.3 * np.log(pool.rows) * (pool.k - 1) * (len(points.category_of) - len(firsts))
    return each.sum(axis=1) - penalty, each.max(axis=1), explained[:, -1] ** 4 - explained[:, -2] ** 4


def _of_numbers(pool: Pool, points: Points) -> tuple[Floats, Floats, Floats]:
    """Under spherical, tied and full covariances. Each group borrows from the common shape, so none can collapse."""
    if not points.numbers.size:
        return (np.zeros(len(pool.k)),) * 3
    x, n, sizes = principal_scores(points.numbers, points.modelled), pool.rows, pool.sizes
    p, scatter = x.shape[1], moments(pool, x)[1]
    floor = np.diag(1e-4 * x.var(axis=0) + 1e-5)
    overall, common = np.diag(x.var(axis=0)) + floor, pool.total(scatter) / n + floor
    borrowed = common[pool.partition_of]
    own = ((scatter + (p + 2) * borrowed) / (sizes + p + 2)[:, None, None] + 0.02 * borrowed) / 1.02
    tied, full = (np.linalg.slogdet(overall)[1] - np.linalg.slogdet(each)[1] for each in (common, own))
    spherical = p * np.log(overall.trace() / common.trace(axis1=1, axis2=2))
    for_means = np.log(n) * (pool.k - 1) * p / 2
    for_shapes = (pool.total(np.log1p(sizes)) - np.log(n)) * p * (p + 1) / 4
    return n * spherical / 2 - for_means, n * tied / 2 - for_means, n * pool.mean(full) / 2 - for_means - for_shapes


def gains(pool: Pool, points: Points) -> Gains:
    """The gains of every partition of the pool."""
    n = pool.rows
    categories, top, lone = _of_categories(pool, points)
    shared = categories + n * pool.mean(np.log(pool.sizes / n)) - np.log(n) * (pool.k - 1) / 2
    spherical, tied, full = ((gain + shared) / n for gain in _of_numbers(pool, points))
    return Gains(spherical, tied, full, top / n, lone)
