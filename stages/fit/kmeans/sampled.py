"""k-means on a table that is too long for every start to see all of it."""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.kmeans.memory import SECOND_LOOK
from partita.stages.fit.kmeans.packing import Packed, first_rows, pack, pack_weighted
from partita.stages.fit.kmeans.search import KMeansFit, Search, kmeans, rule_of


def kmeans_sampled(
    x: Floats,
    duplicate_of: Ints | None,
    k: int,
    rng: np.random.Generator,
    sample: Ints,
    *,
    algorithm: str = "hartigan",
    starts: int = 25,
    iterations: int = 100,
    swaps: int = 0,
) -> KMeansFit:
    """Run the starts and swaps on `x[sample]`, then converge on all rows.

    A sample can miss a small, remote group, or make too much of one outlier. So a few more swaps run on
    a second, weighted draw that favours the cases that the first fit serves worst. `unswapped_wss` is
    that of the sample.
    """
    sampled = _pack_sample(x, duplicate_of, sample, k)
    rough = kmeans(sampled, k, rng, algorithm=algorithm, starts=starts, iterations=iterations, swaps=swaps)
    del sampled
    # On a long table the means creep for hundreds of steps, which the warm-up takes at far less cost.
    rule = rule_of(algorithm)._replace(warm_up=10)
    packed, means = pack(x, duplicate_of), rough.means
    if swaps and 1 < k < packed.distinct:
        coreset = _coreset(x, duplicate_of, packed, means, SECOND_LOOK * len(sample), rng)
        if coreset.distinct > k:
            second = Search(coreset, k, rule, iterations)
            second.start_at(means)
            second.swap(-(-swaps // SECOND_LOOK), rng)
            means = second.means
    whole = Search(packed, k, rule, iterations)
    whole.start_at(means)
    return whole.result(rough.unswapped_wss)


def _pack_sample(x: Floats, duplicate_of: Ints | None, sample: Ints, k: int) -> Packed:
    """The sample, topped up from the other rows if it has fewer than k distinct ones."""
    rows, counts = np.unique(sample if duplicate_of is None else duplicate_of[sample], return_counts=True)
    if len(rows) < k:
        extra = np.setdiff1d(first_rows(len(x), duplicate_of), rows)[: k - len(rows)]
        rows, counts = np.append(rows, extra), np.append(counts, np.ones_like(extra))
    return pack_weighted(x, rows, counts)


def _coreset(
    x: Floats, duplicate_of: Ints | None, packed: Packed, means: Floats, size: int, rng: np.random.Generator
) -> Packed:
    """About `size` weighted cases whose W estimates that of all (after Bachem, Lucic & Krause 2018)."""
    assigned = Search(packed, len(means), rule_of("lloyd"), iterations=0)
    assigned.start_at(means)
    weights = packed.cases.weights[: packed.distinct]
    share = weights / len(x)
    if assigned.best.wss[0] > 0:
        share = (share + weights * assigned.distances() / assigned.best.wss[0]) / 2
    stands_for = np.ceil(1 / (size * share))
    drawn = np.flatnonzero(rng.random(packed.distinct) * stands_for < 1)
    counts = (weights[drawn] * stands_for[drawn]).astype(np.int64)
    return pack_weighted(x, first_rows(len(x), duplicate_of)[drawn], counts)
