"""k-means on a table that is too long for every start to see all of it."""

from typing import Any

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.weights import exact_weights, totals_by
from partita.stages.fit.kmeans.gaps import resolved
from partita.stages.fit.kmeans.memory import SECOND_LOOK
from partita.stages.fit.kmeans.packing import KMeansFit, Packed, pack, pack_weighted
from partita.stages.fit.kmeans.search import KMeansSearch, kmeans, rule_of


def kmeans_sampled(
    x: Floats,
    duplicate_of: Ints | None,
    k: int,
    rng: np.random.Generator,
    sample: Ints,
    weights: Floats | None = None,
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
    tuning: dict[str, Any] = {"algorithm": algorithm, "starts": starts, "iterations": iterations, "swaps": swaps}
    rough = kmeans(_pack_sample(x, duplicate_of, weights, sample, k), k, rng, **tuning)
    # On a long table the means creep for hundreds of steps, which the warm-up takes at far less cost.
    rule = rule_of(algorithm)._replace(warm_up=10)
    packed, means, passes = pack(x, duplicate_of, weights), rough.means, iterations
    if swaps and 1 < k < packed.distinct:
        coreset = _coreset(packed, means, SECOND_LOOK * len(sample), rng)
        if coreset.distinct > k:
            second = KMeansSearch(coreset, k, rule, iterations)
            if second.axes:
                # Only the projection converges here, and the whole table gets the passes that are saved.
                second.iterations, passes = 0, 3 * iterations
            second.start_at(means)
            second.swap(-(-swaps // SECOND_LOOK), rng)
            means = second.means
    whole = KMeansSearch(packed, k, rule, passes)
    whole.start_at(means)

    def refit(cases: Floats) -> KMeansFit:
        rows = cases if packed.case_of_row is None else cases[packed.case_of_row]
        return kmeans_sampled(rows, duplicate_of, k, rng, sample, weights, **tuning)

    return resolved(packed, whole.result(rough.unswapped_wss), refit)


def _pack_sample(x: Floats, duplicate_of: Ints | None, weights: Floats | None, sample: Ints, k: int) -> Packed:
    """The sample, topped up from the other rows if it has fewer than k distinct ones."""
    firsts = np.arange(len(x)) if duplicate_of is None else duplicate_of
    if (lacking := k - len(np.unique(firsts[sample]))) > 0:
        sample = np.append(sample, np.setdiff1d(firsts, firsts[sample])[:lacking])
    rows, cases = np.unique(firsts[sample], return_inverse=True)
    exact = exact_weights(None if weights is None else weights[sample], len(sample))
    return pack_weighted(x, rows, totals_by(cases, exact), exact.mean())


def _coreset(packed: Packed, means: Floats, size: int, rng: np.random.Generator) -> Packed:
    """About `size` weighted cases whose W estimates that of all (after Bachem, Lucic & Krause 2018)."""
    assigned = KMeansSearch(packed, len(means), rule_of("lloyd"), iterations=0)
    assigned.start_at(means)
    weights = packed.cases.weights[: packed.distinct]
    share = weights / weights.sum()
    if assigned.best.wss[0] > 0:
        share = (share + weights * assigned.distances() / assigned.best.wss[0]) / 2
    stands_for = np.ceil(1 / (size * share))
    drawn = np.flatnonzero(rng.random(packed.distinct) * stands_for < 1)
    return pack_weighted(packed.x, packed.chosen[drawn], weights[drawn] * stands_for[drawn], packed.mean_weight)
