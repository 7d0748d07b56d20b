from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from partita.schemas.recipe import FitOptions, MetricOptions
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.fit.methods import as_method
from partita.stages.fit.partition import fit
from partita.stages.indices import gap
from partita.stages.indices.dispersion import partition_dispersions
from partita.stages.indices.gap import (
    gap_statistic,
    observed_dispersions,
    reference_box,
    reference_dispersions,
)
from partita.stages.indices.tendency import duda_hart, hopkins
from partita.stages.ordination.components import principal_axes

PAM = FitOptions("pam")


@pytest.mark.parametrize(("metric", "in_scipy"), [("euclidean", "euclidean"), ("manhattan", "cityblock")])
def test_dispersion_sums_squared_d_over_pairs(between, as_fit, lattice, metric, in_scipy):
    expected = (pdist(lattice[:40], in_scipy) ** 2).sum() / 40 + (pdist(lattice[40:], in_scipy) ** 2).sum() / 20
    found = observed_dispersions(between(lattice, metric), [as_fit([1] * 40 + [2] * 20)])
    assert found == pytest.approx([expected])


@pytest.mark.parametrize("linkage", ["average", "ward", "centroid", "median"])
def test_a_tree_gives_the_dispersion_of_every_cut(between, lattice, linkage):
    d, options = between(lattice, "manhattan"), FitOptions("hierarchical", linkage)
    method = as_method("hierarchical")
    expected = partition_dispersions(d, [cut.labels for cut in method.fitted(d, range(1, 9), options)])
    np.testing.assert_allclose(method.dispersions(d, options)[:8], expected)


def test_the_data_are_judged_before_their_random_swaps(between):
    d = between(np.random.default_rng(0).random((200, 2)))
    swapped, plain = (fit(d, [12], FitOptions(starts=1, swaps=swaps))[0] for swaps in (200, 0))
    expected, lower = partition_dispersions(d, [plain["cluster"].values - 1, swapped["cluster"].values - 1])
    assert lower < expected
    assert observed_dispersions(d, [swapped]) == pytest.approx([expected])


def test_gap_and_its_error_by_hand():
    logs = np.array([[1.0, 1], [2, 1], [3, 1]])
    references = xr.Dataset({"dispersion": (("replicate", "k"), np.exp(logs))}, coords={"k": [1, 2]})
    found = gap_statistic([np.exp(0.5), 0], references)
    np.testing.assert_allclose(found["gap"], [1.5, np.nan])
    np.testing.assert_allclose(found["gap_se"], [(4 / 3) ** 0.5, np.nan])


def test_gap_agrees_with_clusgap(between, lattice):
    # clusGap(lattice, pam, 4, B = 1000, d.power = 2) in R. The tolerances are four errors of 200 references.
    d, ks = between(lattice), [1, 2, 3, 4]
    references = reference_dispersions(d, reference_box(d, principal_axes(d)), ks, PAM, range(200), seed=1)
    found = gap_statistic(observed_dispersions(d, fit(d, ks, PAM)), references)
    np.testing.assert_allclose(found["gap"], [-0.4709, 0.0568, 2.3564, 2.1614], atol=0.03)
    np.testing.assert_allclose(found["gap_se"], [0.0877, 0.0919, 0.0963, 0.0997], atol=0.02)


def test_references_are_turned_back_before_another_metric_measures_them(between, lattice):
    pca, rng = PCA().fit(lattice), np.random.default_rng(0)
    scores = pca.transform(lattice)
    draws = pca.inverse_transform(rng.uniform(scores.min(axis=0), scores.max(axis=0), (1500, 3)))
    expected = (pdist(draws, "canberra") ** 2).mean() * 59 / 2
    box = reference_box(between(lattice), principal_axes(between(lattice)))
    found = reference_dispersions(between(lattice, "canberra"), box, [1], PAM, range(100), seed=1)
    assert found["dispersion"].values.mean() == pytest.approx(expected, rel=0.06)


def test_a_reference_is_the_same_in_any_batch(between, lattice):
    d, options = between(lattice), FitOptions(starts=1)
    box = reference_box(d, None)
    np.testing.assert_allclose(box["low"] + box["centre"].values, lattice.min(axis=0))
    whole = reference_dispersions(d, box, [2, 5], options, range(4), 1)["dispersion"].values
    assert reference_dispersions(d, box, [5], options, [3], 1)["dispersion"].item() == whole[3, 1]


def test_references_with_many_clusters_are_interpolated_within_their_noise(between, monkeypatch):
    d = between(np.random.default_rng(0).random((300, 3)))
    arguments = d, reference_box(d, None), [20, 23, 25], FitOptions(starts=5), range(30), 1
    interpolated = np.log(reference_dispersions(*arguments)["dispersion"].values)
    monkeypatch.setattr(gap, "_bracket", lambda k, n: (k, k))
    fitted = np.log(reference_dispersions(*arguments)["dispersion"].values)
    np.testing.assert_array_equal(interpolated[:, [0, 2]], fitted[:, [0, 2]])
    assert 0 < abs(np.mean(interpolated[:, 1] - fitted[:, 1])) < fitted[:, 1].std() / 4


def test_duda_hart_agrees_with_fpc(between, lattice):
    d = between(lattice)
    found = duda_hart(d, fit(d, [2], PAM)[0])
    assert (found.ratio, found.p) == pytest.approx((0.27948150104, 8.26990464997e-09), rel=1e-6, abs=0)


@pytest.mark.parametrize("skew", [1, 4])
def test_hopkins_agrees_with_a_long_simulation(between, skew):
    rng = np.random.default_rng(0)
    x = rng.random((500, 2)) ** skew * [1, 5]
    tree = KDTree(x)
    u = tree.query(rng.uniform(x.min(axis=0), x.max(axis=0), (400, 50, 2)))[0].sum(axis=1)
    w = tree.query(x, 2)[0][:, 1][rng.integers(500, size=(400, 50))].sum(axis=1)
    found, draws = hopkins(between(x)), u / (u + w)
    assert found.mean == pytest.approx(draws.mean(), abs=4 * draws.std() / 20**0.5)
    assert found.sd == pytest.approx(draws.std(), rel=0.6)


def test_hopkins_is_one_where_every_case_has_a_duplicate(between):
    assert hopkins(between([[0, 0], [0, 0], [1, 1], [1, 1]])).mean == 1


def test_references_are_measured_by_a_users_variant_of_a_built_in_metric(between, lattice):
    def tenfold(rows, others, parameters, out, start):
        METRICS["minkowski"].block(10 * rows, 10 * others, parameters, out, start)

    cubic, points = MetricOptions(minkowski_p=3), between(lattice)
    own, built_in = (
        reference_dispersions(dissimilarity(lattice, metric, cubic), reference_box(points, None), [1], PAM, [0], 1)
        for metric in (replace(METRICS["minkowski"], name="tenfold", block=tenfold), "minkowski")
    )
    np.testing.assert_allclose(own["dispersion"], 100 * built_in["dispersion"], rtol=1e-4)
