import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

from partita.schemas.errors import Refusal
from partita.schemas.recipe import MetricOptions
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.custom import as_metric
from partita.stages.dissimilarity.metrics import GIVEN, METRICS
from partita.stages.fit.pam import pam, pam_bytes, pam_sampled, screen, screen_bytes, screening
from partita.stages.indices.dispersion import partition_dispersions


def between(x, name="euclidean", types=None):
    x = np.asarray(x, dtype=float).reshape(len(x), -1)
    x, metric = x[np.lexsort(x.T[::-1])], METRICS[name]
    coords = {"variable": np.arange(x.shape[1]), "type": ("variable", types or ["numeric"] * x.shape[1])}
    table = xr.DataArray(x, dims=("object", "variable"), coords=coords)
    return Dissimilarity.between(x, metric, metric.learn(table, MetricOptions()) if metric.learn else None)


def textbook(matrix, k):
    """PAM with every move costed in full. BUILD takes the last of its best moves, and SWAP the first."""

    def best(costs):
        return np.argwhere(costs <= costs.min() * (1 + 1e-14))

    def costs_with(kept):
        costs = np.minimum(matrix, matrix[kept].min(axis=0, initial=np.inf)).sum(axis=1)
        costs[medoids] = np.inf
        return costs

    medoids = []
    for _ in range(k):
        medoids = sorted([*medoids, best(costs_with(medoids))[-1, 0]])
    while True:
        costs = np.column_stack([costs_with(medoids[:i] + medoids[i + 1 :]) for i in range(k)])
        if matrix[medoids].min(axis=0).sum() <= costs.min() * (1 + 1e-14):
            return np.array(medoids)
        newcomer, leaver = best(costs)[0]
        medoids[leaver] = newcomer
        medoids.sort()


def assert_textbook(d, ks, shared=None, among=None):
    matrix = d.square()
    fitted = np.arange(len(d)) if among is None else among
    for k, fit in zip(ks, pam(d, ks, shared, among), strict=True):
        medoids = np.sort(d.duplicate_of[fitted[textbook(matrix[np.ix_(fitted, fitted)], k)]])
        assert fit.medoids.tolist() == medoids.tolist()
        assert fit.labels.tolist() == matrix[medoids].argmin(axis=0).tolist()
        assert fit.objective == pytest.approx(matrix[medoids].min(axis=0)[fitted].mean(), rel=1e-13)


def assert_same(fits, others):
    for fit, other in zip(fits, others, strict=True):
        assert fit.medoids.tolist() == other.medoids.tolist()
        assert fit.labels.tolist() == other.labels.tolist()
        assert fit.objective == other.objective


def mixed(rng, n):
    x = np.column_stack([rng.normal(size=(n, 2)), rng.integers(3, size=(n, 2))])
    return between(x, "gower", ["numeric", "numeric", "nominal", "ordinal"])


def outlying(rng, n, far):
    x = rng.normal(size=(n, 3))
    x[:3] *= far
    return x


def not_metric(rng, n):
    upper = np.triu(rng.integers(1, 9, size=(n, n)), 1)
    return Dissimilarity.given(upper + upper.T, GIVEN)


TABLES = {
    "uniform": lambda rng, n: between(rng.random((n, 8))),
    "wide": lambda rng, n: between(rng.normal(size=(n, 203))),
    "far from the origin": lambda rng, n: between(1e9 + rng.random((n, 2))),
    "tiny": lambda rng, n: between(1e-60 * rng.random((n, 2))),
    "likert": lambda rng, n: between(rng.integers(5, size=(n, 3))),
    "likert, manhattan": lambda rng, n: between(rng.integers(5, size=(n, 4)), "manhattan"),
    "tenths": lambda rng, n: between(rng.integers(9, size=(n, 2)) / 10, "manhattan"),
    "nearly tied": lambda rng, n: between(rng.integers(5, size=(n, 2)) + 1e-7 * rng.random((n, 2))),
    "mixed": mixed,
    "correlation": lambda rng, n: between(rng.normal(size=(n, 5)), "correlation"),
    "cosine": lambda rng, n: between(rng.normal(size=(n, 20)), "cosine"),
    "heavy tails": lambda rng, n: between(rng.lognormal(sigma=2, size=(n, 3))),
    "outliers": lambda rng, n: between(outlying(rng, n, 300), "manhattan"),
    "far outliers": lambda rng, n: between(outlying(rng, n, 1e8)),
    "not a metric": not_metric,
}
each_table = pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)


@each_table
@pytest.mark.parametrize("n", [17, 64, 150, 530])
def test_finds_the_textbook_medoids(make, n):
    assert_textbook(make(np.random.default_rng(n), n), [1, 2, 3, 5, 8])


@each_table
def test_fits_a_resample_with_or_without_the_shared_screen(make):
    rng = np.random.default_rng(1)
    d = make(rng, 200)
    for draws in (50, 200):
        among = np.unique(rng.integers(200, size=draws))
        assert_textbook(d, [4], screen(d), among)
        assert_textbook(d, [4], None, among)


def test_many_medoids():
    assert_textbook(between(np.random.default_rng(0).normal(size=(300, 3))), [60])


# The medoids are those of R's cluster::pam 2.1.8, counted from 0.
@pytest.mark.parametrize(
    ("x", "k", "medoids"),
    [
        ([0, 1, 2, 3], 1, [2]),
        ([0, 1, 10, 11, 12], 2, [1, 3]),
        ([0, 1, 2, 10, 11], 2, [1, 4]),
        ([0, 1, 10, 11], 2, [1, 2]),
        ([0, 1, 10, 11, 20, 21], 3, [1, 3, 5]),
        ([0, 1, 2, 3, 4, 5, 6, 7], 2, [1, 5]),
    ],
)
def test_ties_go_as_in_r_whatever_the_rounding(x, k, medoids):
    for unit in (1, 0.1, 1 / 3, np.pi):
        assert pam(between(np.multiply(x, unit), "manhattan"), [k])[0].medoids.tolist() == medoids


def test_build_takes_the_last_of_duplicates_that_lie_apart():
    d = Dissimilarity.given(np.array([[0, 1, 1, 0], [1, 0, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]]), GIVEN)
    assert pam(d, [1])[0].medoids.tolist() == [0]


def test_a_fit_does_not_depend_on_the_other_ks_or_on_holding_the_matrix():
    d, ks = mixed(np.random.default_rng(2), 400), [7, 1, 3, 7, 4]
    alone = [pam(d, [k])[0] for k in ks]
    assert_same(pam(d, ks), alone)
    assert_same(pam(d.held(), ks), alone)


def test_threads_share_a_screen_that_was_pickled():
    rng = np.random.default_rng(3)
    d = mixed(rng, 600)
    shared = pickle.loads(pickle.dumps(screen(d)))
    resamples = [np.unique(rng.integers(600, size=600)) for _ in range(12)]
    with ThreadPoolExecutor(3) as pool:
        fits = pool.map(lambda among: pam(d, [5], shared, among)[0], resamples)
    assert_same(fits, [pam(d, [5], among=among)[0] for among in resamples])


def test_weights_too_heavy_for_the_full_codes():
    x = outlying(np.random.default_rng(4), 400, 300)
    once, often = between(x), between(np.repeat(x, 250, axis=0))
    for fit, heavy in zip(pam(once, range(1, 8)), pam(often, range(1, 8)), strict=True):
        assert heavy.medoids.tolist() == (250 * fit.medoids).tolist()
        assert heavy.labels.tolist() == np.repeat(fit.labels, 250).tolist()


def test_distinct_objects_at_no_distance_still_give_k_clusters():
    d = between([[1, 2, 3], [2, 4, 6], [2, 4, 6], [4, 8, 12], [8, 4, 2]], "correlation")
    assert d.block()[0, :4].tolist() == [0, 0, 0, 0]
    for k, fit in enumerate(pam(d, [1, 2, 3, 4]), 1):
        assert fit.labels[fit.medoids].tolist() == list(range(k))
        assert fit.labels[1] == fit.labels[2]


def test_one_distinct_object():
    (fit,) = pam(between([[1, 1]] * 3), [1])
    assert (fit.medoids.tolist(), fit.labels.tolist(), fit.objective) == ([0], [0, 0, 0], 0)


@pytest.mark.parametrize(("k", "among", "distinct"), [(0, None, 3), (4, None, 3), (3, np.arange(3), 2)])
def test_refuses_an_impossible_k(k, among, distinct):
    with pytest.raises(Refusal, match=f"k = {k} .* {distinct} distinct"):
        pam(between([0, 0, 1, 2]), [k], among=among)


def assert_within_error(d):
    made = screen(d)
    n = len(made.objects)
    codes = 256 * made.planes[0, :n, :n].astype(int) + made.planes[1, :n, :n]
    exact = d.block(made.objects, made.objects)
    assert screening.TOP / 2 <= codes.max() <= screening.TOP
    # Some one scale must put every value within the stated interval around the middle of its code's step.
    apart = exact > 0
    lowest, highest = ((codes[apart] + 0.5 + side * made.error / 2) / exact[apart] for side in (-1, 1))
    assert lowest.max() <= highest.min()
    assert not codes[~apart].any()


@each_table
def test_the_screen_is_within_its_error(make):
    assert_within_error(make(np.random.default_rng(5), 600))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_the_screen_gives_back_each_pair_and_the_gap_statistics_dispersion(metric):
    rng = np.random.default_rng(5)
    d = between(rng.random((150, 4)), metric)
    shared, matrix, labels = screen(d), d.block(), rng.integers(3, size=150)
    for top, strip in shared.upper_strips():
        assert np.abs(strip - matrix[top : top + len(strip), top:]).max() <= shared.error * shared.step
    remembered = partition_dispersions(d, [labels], shared.upper_strips())
    assert remembered == pytest.approx(partition_dispersions(d, [labels]), rel=1e-6)


def test_the_screen_finds_a_far_pair_that_no_hop_leads_to():
    matrix = not_metric(np.random.default_rng(6), 100).matrix
    matrix[:, 40:42] = matrix[40:42] = 1
    matrix[40:42, 40:42] = [[0, 500], [500, 0]]
    assert_within_error(Dissimilarity.given(matrix, GIVEN))


def test_memory_is_as_planned():
    d = mixed(np.random.default_rng(7), 3000)
    pam(d, [40])
    tracemalloc.start()
    pam(d, [40])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak == pytest.approx(screen_bytes(3000) + pam_bytes(3000, 40), rel=0.15)


def test_samples_find_the_groups_and_assign_every_object():
    rng = np.random.default_rng(8)
    d = between(rng.normal(size=(3000, 2)) + 20 * rng.integers(4, size=(3000, 1)))
    fits = pam_sampled(d, [2, 4], 300, seed=1)
    rows = d.block(fits[1].medoids)
    assert fits[1].labels.tolist() == rows.argmin(axis=0).tolist() == np.round(d.x[:, 0] / 20).tolist()
    assert fits[1].objective == pytest.approx(rows.min(axis=0).mean())
    assert fits[1].objective < 1.02 * pam(d, [4])[0].objective
    assert_same(pam_sampled(d, [4], 300, seed=1), fits[1:])
    assert pam_sampled(d, [4], 300, seed=2)[0].medoids.tolist() != fits[1].medoids.tolist()


def test_a_sample_runs_on_until_it_has_k_distinct_objects():
    d = between([0] * 2000 + [1, 2, 3])
    assert pam_sampled(d, [1, 4], 10, seed=0)[1].medoids.tolist() == [0, 2000, 2001, 2002]
    with pytest.raises(Refusal, match="4 distinct"):
        pam_sampled(d, [5], 10, seed=0)


@pytest.mark.parametrize(
    "rows",
    [
        [[2, 6], [3, 1], [6, 3], [6, 18], [8, 4], [18, 6], [21, 7]],
        [[3, 2], [4, 6], [6, 4], [6, 6], [6, 9], [9, 6], [10, 10]],
    ],
)
def test_a_medoid_keeps_itself_where_a_function_is_not_quite_zero_between_equals(rows):
    metric = as_metric(lambda a, b: 1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b), MetricOptions())
    for fit in pam(Dissimilarity.between(np.array(rows, dtype=float), metric), range(2, 8)):
        assert fit.labels[fit.medoids].tolist() == list(range(len(fit.medoids)))
