import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from partita.stages.fit.kmeans import kmeans, kmeans_bytes, kmeans_sampled, pack
from partita.stages.fit.kmeans.memory import projected_axes

ALGORITHMS = ["hartigan", "lloyd", "macqueen"]


def rng(seed=0):
    return np.random.default_rng(seed)


def duplicates_of(x):
    _, first, inverse = np.unique(x, axis=0, return_index=True, return_inverse=True)
    return first[inverse]


def fit(x, k, seed=0, **options):
    return kmeans(pack(x, duplicates_of(x)), k, rng(seed), **options)


def wss_of(x, labels):
    return sum(x[labels == c].var(axis=0).sum() * (labels == c).sum() for c in np.unique(labels))


def blobs(sizes, p, spread, seed=0):
    draw = rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    return draw.normal(size=(len(sizes), p))[group] * spread + draw.normal(size=(len(group), p)), group


def zscores(table):
    return ((table - table.mean()) / table.std()).to_numpy()


def check(x, k, result, algorithm="hartigan"):
    """The result is what it says it is, and the algorithm has no move left."""
    labels, duplicate_of = result.labels, duplicates_of(x)
    assert labels.dtype == np.int32
    assert set(labels) == set(range(k))
    assert (labels == labels[duplicate_of]).all()
    assert result.converged
    assert (cdist(x, result.means, "sqeuclidean").argmin(axis=1) == labels).all()

    origin = np.median(x, axis=0)
    x = x - origin
    means = np.array([x[labels == c].mean(axis=0) for c in range(k)])
    np.testing.assert_allclose(result.means, means + origin, rtol=1e-12, atol=1e-12 * np.ptp(x))
    assert result.wss == pytest.approx(wss_of(x, labels), rel=1e-9, abs=1e-25 * np.ptp(x) ** 2)
    if algorithm == "hartigan":
        sizes, weights = np.bincount(labels), np.bincount(duplicate_of)[duplicate_of]
        free = np.flatnonzero(weights < sizes[labels])
        own, weights, distances = labels[free], weights[free], cdist(x[free], means, "sqeuclidean")
        saved = distances[np.arange(len(free)), own] * sizes[own] / (sizes[own] - weights)
        added = distances * sizes / (sizes + weights[:, None])
        added[np.arange(len(free)), own] = np.inf
        assert (added.min(axis=1) >= saved * (1 - 1e-7)).all()


def normal(n, p):
    return rng(n).normal(size=(n, p))


TABLES = {
    "uniform": rng().random((700, 8)),
    "one variable": normal(100, 1),
    "nine variables": normal(333, 9),
    "likert": rng().integers(1, 6, (2000, 3)).astype(float),
    "huge offset": normal(500, 4) + 1e11,
    "unlike scales": normal(500, 4) * [1e9, 1, 1e-9, 1e3],
    "outlier": np.vstack([normal(500, 4), np.full(4, 1e14)]),
    "far halves": normal(500, 4) + 1e8 * (np.arange(500) % 2)[:, None],
    "tiny": normal(200, 3) * 1e-100,
    "vast": normal(200, 3) * 1e100,
    "by column": np.asfortranarray(normal(200, 5)),
    "wide": normal(150, 301),
    "wide with duplicate_of": normal(60, 80)[rng().integers(60, size=200)],
    "wide with an outlier": np.vstack([normal(100, 80), np.full(80, 1e9)]),
}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", TABLES)
def test_ends_at_a_local_optimum(name, algorithm):
    x = TABLES[name]
    for k, swaps in product((1, 2, 7, 40), (0, 10)):
        result = fit(x, k, algorithm=algorithm, starts=2, swaps=swaps)
        check(x, k, result, algorithm)
        assert result.wss <= result.unswapped_wss


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_small_lattices_with_ties_at_every_k(algorithm):
    for seed in range(40):
        draw = rng(seed)
        x = draw.integers(3, size=(draw.integers(3, 40), draw.integers(1, 4))).astype(float)
        for k in range(1, len(np.unique(x, axis=0)) + 1):
            check(x, k, fit(x, k, seed, algorithm=algorithm, starts=1), algorithm)


@pytest.mark.parametrize("p", [2, 70])
@pytest.mark.parametrize("seed", range(4))
def test_finds_the_optimum_of_brute_force(seed, p):
    x = rng(seed).normal(size=(7, p))
    least = min(wss_of(x, np.array([0, *labels])) for labels in product(range(3), repeat=6))
    assert fit(x, 3, swaps=250).wss == pytest.approx(least)


@pytest.mark.parametrize("shape", [(1000, 8), (200, 200)])
def test_starts_are_no_worse_than_scikit_learns(shape):
    x = rng().random(shape)
    with threadpool_limits(1):
        ratios = [fit(x, k).wss / KMeans(k, n_init=25, random_state=0).fit(x).inertia_ for k in range(2, 11)]
    assert np.mean(ratios) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_finds_fifty_groups_of_unequal_size(seed):
    sizes = np.geomspace(2, 500, 50).astype(int)
    x, group = blobs(sizes, 8, 25, seed)
    assert adjusted_rand_score(group, fit(x, 50, seed, swaps=250).labels) == 1
    # This close, it can pay to merge two tiny groups and split a large one.
    x, group = blobs(sizes, 8, 12, seed)
    assert fit(x, 50, seed, swaps=250).wss <= wss_of(x, group) * (1 + 1e-12)


@pytest.mark.parametrize("p", [6, 100])
def test_finds_groups_that_float32_cannot_tell_apart(p):
    x, group = blobs([40] * 6, p, 10)
    x[group >= 4] += 1e10
    assert adjusted_rand_score(group, fit(x, 6, swaps=250).labels) == 1


@pytest.mark.parametrize("shape", [(1100, 100), (1000, 130)], ids=["long", "wide"])
def test_a_search_on_principal_axes_is_as_good_as_scikit_learns(shape):
    n, p = shape
    x, _ = blobs([n // 20] * 20, p, 0.5)
    assert projected_axes(n, p, 8)
    result = fit(x, 8, swaps=25)
    check(x, 8, result)
    assert result.wss <= KMeans(8, n_init=25, random_state=0).fit(x).inertia_
    check(x, 8, kmeans_sampled(x, None, 8, rng(), np.arange(0, n, 2), swaps=10))


@pytest.mark.parametrize(("purpose", "rel"), [("refit", 1e-4), ("reference fit", 1e-6)])
@pytest.mark.parametrize(("n", "apart"), [(1100, 0.25), (200, 0.25), (200, 1e4)])
def test_the_short_cuts_of_a_wide_resample_or_reference_find_the_same_w(purpose, rel, n, apart):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5, 160))[rng.integers(5, size=n)] * apart + rng.normal(size=(n, 160))
    short, full = (kmeans(pack(x), 5, np.random.default_rng(1), purpose=each) for each in (purpose, "fit"))
    within = sum(np.square(x[short.labels == c] - x[short.labels == c].mean(axis=0)).sum() for c in range(5))
    assert short.converged
    assert short.wss == pytest.approx(within, rel=1e-6)
    assert short.wss == pytest.approx(full.wss, rel=rel)


def test_a_search_on_principal_axes_is_not_blinded_by_an_outlier():
    x, group = blobs([250] * 4 + [1], 100, 1)
    for far in (1e2, 1e4, 1e6, 1e30):
        x[-1, 0] = far
        assert adjusted_rand_score(group, fit(x, 5, starts=3).labels) == 1


def test_swaps_improve_a_wide_table():
    result = fit(TABLES["wide"], 6, starts=1, swaps=100)
    assert result.wss < result.unswapped_wss


def test_reaches_the_best_known_cafe_partitions(shared):
    table = pd.read_csv(shared / "data/cafe.csv")[["overall", "spend_after", "visits_after"]].dropna()
    x = zscores(table[table.spend_after.between(0, 49.99)])
    best = [410.509945, 323.668739, 264.431274, 219.774119, 188.767104, 166.297041, 150.649571]
    for seed in range(30):
        assert [fit(x, k, seed, swaps=250).wss for k in range(2, 9)] == pytest.approx(best, abs=1e-6)
        assert 127.66 <= fit(x, 10, seed, swaps=250).wss <= 128.51


def test_reaches_the_best_known_arrests_partition(shared):
    x = zscores(pd.read_csv(shared / "data/usarrests.csv", index_col=0))
    assert [fit(x, 4, seed, swaps=250).wss for seed in range(30)] == pytest.approx([56.40317] * 30, abs=1e-5)


@pytest.mark.parametrize("name", ["uniform", "wide"])
def test_is_reproducible_on_threads_that_share_a_table(name):
    x = TABLES[name]
    packed = pack(x)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda k: kmeans(packed, k, rng(), swaps=30), range(2, 8)))
    for k, result in enumerate(together, 2):
        with threadpool_limits(1):
            alone = fit(x.copy(), k, swaps=30)
        assert alone.wss == result.wss
        assert (alone.labels == result.labels).all()
        assert (alone.means == result.means).all()


def test_forgy_is_lloyd():
    forgy, lloyd = (fit(TABLES["uniform"], 9, algorithm=name, starts=1) for name in ("forgy", "lloyd"))
    assert (forgy.labels == lloyd.labels).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", ["uniform", "wide"])
def test_says_when_it_was_still_moving(name, algorithm):
    x = TABLES[name]
    result = fit(x, 3, algorithm=algorithm, iterations=1, starts=1)
    assert not result.converged
    assert result.wss == pytest.approx(wss_of(x, result.labels))


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (4, {}, "k = 4 .* distinct cases, 3"),
        (0, {}, "k = 0"),
        (2, {"starts": 0}, "starts = 0"),
        (2, {"algorithm": "loyd"}, "Did you mean 'lloyd'"),
    ],
)
def test_refuses(k, options, message):
    with pytest.raises(ValueError, match=message):
        fit(np.tile(np.eye(3), (5, 1)), k, **options)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("k", [1, 3, 7])
def test_sampled_fit_converges_near_the_full_one(k, algorithm):
    x, _ = blobs([9000, 6000, 3000, 2000], 5, 1.6)
    result = kmeans_sampled(x, None, k, rng(), np.arange(0, len(x), 10), algorithm=algorithm, swaps=100)
    check(x, k, result, algorithm)
    assert result.wss <= 1.002 * kmeans(pack(x), k, rng()).wss


def test_sampled_fit_finds_a_remote_group_that_the_sample_missed():
    x, group = blobs([10000, 10000, 10000, 4], 4, 10)
    x[group == 3] += 60
    result = kmeans_sampled(x, None, 4, rng(), np.arange(0, 30000, 100), swaps=250)
    assert adjusted_rand_score(group, result.labels) == 1


@pytest.mark.parametrize("k", [4, 6])
def test_sampled_fit_with_fewer_than_k_distinct_rows_in_the_sample(k):
    x = np.vstack([np.zeros((500, 2)), normal(5, 2)])
    check(x, k, kmeans_sampled(x, duplicates_of(x), k, rng(), np.arange(50), swaps=20))


@pytest.mark.parametrize(("n", "p"), [(200_000, 8), (200_000, 2), (20_000, 100), (1000, 600)])
def test_memory_estimate_bounds_the_peak(n, p):
    x, _ = blobs([n // 4] * 4, p, 1)
    fit(x[:100], 4)  # Compiling is not part of the peak.
    tracemalloc.start()
    kmeans_sampled(x, None, 4, rng(), np.arange(0, n, 50), starts=2, swaps=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= kmeans_bytes(n, p, 4, n // 50) <= 1.5 * peak
