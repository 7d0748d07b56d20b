import numpy as np
import pytest
import xarray as xr
from scipy.linalg import sqrtm
from scipy.spatial.distance import pdist, squareform

from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.measure import dissimilarity, given_dissimilarity
from partita.stages.dissimilarity.metrics import METRICS

REALS = np.random.default_rng(0).normal(size=(25, 7))
BINARY = np.c_[REALS[:, :6] > 0, np.ones(25)]


def pairs(d):
    return squareform(d.square())


@pytest.mark.parametrize(
    ("metric", "values", "expected"),
    [
        ("euclidean", REALS, pdist(REALS)),
        ("manhattan", REALS, pdist(REALS, "cityblock")),
        ("maximum", REALS, pdist(REALS, "chebyshev")),
        ("minkowski", REALS, pdist(REALS, "minkowski", p=3)),
        ("canberra", REALS, pdist(REALS, "canberra")),
        ("mahalanobis", REALS, pdist(REALS, "mahalanobis")),
        ("correlation", REALS, pdist(REALS, "correlation")),
        ("abscorrelation", REALS, 1 - np.abs(1 - pdist(REALS, "correlation"))),
        ("cosine", REALS * [[1e-200], [1e200], *[[1]] * 23], pdist(REALS, "cosine")),
        ("gower", REALS, pdist(REALS / np.ptp(REALS, axis=0), "cityblock") / 7),
        ("jaccard", BINARY, pdist(BINARY, "jaccard")),
        ("matching", BINARY, pdist(BINARY, "hamming")),
        ("braycurtis", np.abs(REALS), pdist(np.abs(REALS), "braycurtis")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_metrics_agree_with_scipy(measure, metric, values, expected):
    np.testing.assert_allclose(pairs(measure(values, metric)), expected, rtol=1e-12, atol=1e-14)


def test_canberra_leaves_out_empty_terms_and_scales_up_as_r_does(measure):
    values = [[0, 0, 3, 1], [0, 2, -1, 1], [0, 0, 0, 4], [5, 1, 0, 0]]
    np.testing.assert_allclose(pairs(measure(values, "canberra")), [8 / 3, 3.2, 4, 52 / 15, 10 / 3, 4])


@pytest.mark.parametrize(("metric", "apart"), [("canberra", 2), ("jaccard", 1), ("braycurtis", 1)])
def test_two_empty_rows_are_at_zero(measure, metric, apart):
    assert pairs(measure([[0, 0], [0, 0], [1, 0]], metric)).tolist() == [0, apart, apart]


def test_minkowski_is_euclidean_at_two_and_does_not_overflow_at_a_high_power(measure):
    assert measure(REALS, "minkowski", power=2).metric.euclidean
    steep = pairs(measure(REALS * 1e6, "minkowski", power=5000))
    np.testing.assert_allclose(steep, pdist(REALS * 1e6, "chebyshev"), rtol=1e-3)


@pytest.mark.parametrize("power", [1, 1.5, 3, 6.28])
def test_minkowski_is_accurate_at_any_size(measure, power):
    for unit in (1, 1e-200, 1e200):
        found = pairs(measure(REALS * unit, "minkowski", power=power))
        np.testing.assert_allclose(found, pdist(REALS, "minkowski", p=power) * unit, rtol=1e-13)


@pytest.mark.parametrize("power", [1, 1.01, 1.5, 2.7, 3, 7.99, 60])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e9)])
def test_rough_minkowski_has_four_digits_at_any_size_and_no_bias(measure, power, unit, offset):
    d = measure(REALS * unit + offset, "minkowski", power=power)
    rough = d.metric.roughen(d)
    errors = pairs(rough) / (pdist(REALS, "minkowski", p=power) * unit) - 1
    assert np.abs(errors).max() < 1e-4
    assert abs(errors.mean()) < 1e-5
    assert not rough.block().diagonal().any()
    np.testing.assert_array_equal(rough.from_points(d.values[3:9], np.arange(5, 20)), rough.block()[3:9, 5:20])


def test_mahalanobis_whitens_by_the_symmetric_inverse_root(measure):
    values = REALS @ np.triu(np.ones((7, 7)))
    expected = (values - values.mean(axis=0)) @ np.linalg.inv(sqrtm(np.cov(values.T)))
    np.testing.assert_allclose(measure(values, "mahalanobis").x, expected, atol=1e-10)


def test_mahalanobis_does_not_mind_wildly_different_units(measure):
    d = measure(REALS * 10.0 ** np.arange(-9, 12, 3), "mahalanobis")
    np.testing.assert_allclose(pairs(d), pdist(REALS, "mahalanobis"), rtol=1e-9)


def test_close_points_far_from_the_origin_keep_their_distance(measure):
    assert pairs(measure([[1e12, 1e12], [1e12 + 3, 1e12 + 4]], "euclidean")).tolist() == [5]


@pytest.mark.parametrize(
    ("metric", "values", "message"),
    [
        ("euclidian", REALS, "euclidean"),
        ("manhattan", [[1, np.nan], [2, 3]], "takes no blanks"),
        ("jaccard", [[0, 2], [1, 0]], "values of 0 and 1"),
        ("braycurtis", [[1, 2], [3, -4]], "b is -4 in row 2"),
        ("correlation", REALS[:, :2], "at least 3 values"),
        ("abscorrelation", [[1, 2, 3], [0.1, 0.1, 0.1]], "the same in row 2"),
        ("mahalanobis", np.c_[REALS[:, :3], REALS[:, 0] - REALS[:, 2]], "columns a, c, d depend"),
        ("mahalanobis", np.c_[REALS[:, :2], np.ones(25)], "c is constant"),
        ("cosine", [[1, 2], [0, 0], [2, 1]], "0 in row 2"),
        ("mahalanobis", REALS[:5], "5 rows and 7 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(measure, metric, values, message):
    with pytest.raises(Refusal, match=message):
        measure(values, metric)


def test_canberra_warns_only_of_values_of_both_signs():
    warn = METRICS["canberra"].warn
    assert warn(xr.DataArray(REALS)).code == "canberra_signs"
    assert warn(xr.DataArray(-np.abs(REALS))) is None


def test_the_schemas_refuse_malformed_arrays(measure):
    with pytest.raises(Refusal, match="cannot take"):
        measure([[1, np.inf], [2, 3]], "euclidean")
    with pytest.raises(Refusal, match="cannot take"):
        dissimilarity(xr.DataArray(REALS, dims=("object", "other")))
    with pytest.raises(Refusal, match="cannot take"):
        given_dissimilarity(xr.DataArray([[0.0, -1], [-1, 0]], dims=("object", "other")))
