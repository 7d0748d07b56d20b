import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.preprocessing import minmax_scale

from partita.schemas.errors import Refusal
from partita.stages.prepare.scaling import SCALES, analysis_matrix

COUNTS = np.random.default_rng(0).poisson([2, 9, 40], (30, 3)).astype(float)


def coded(values):
    frame = pd.DataFrame(values, dtype=float).rename(columns=dict(enumerate("abc")))
    return frame.set_axis(pd.Index(np.arange(len(frame)) + 1, name="row"))


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("zscore", stats.zscore(COUNTS, ddof=1)),
        ("range", minmax_scale(COUNTS)),
        ("robust", (COUNTS - np.median(COUNTS, axis=0)) / (1.4826 * stats.median_abs_deviation(COUNTS))),
        ("none", COUNTS),
    ],
)
def test_scalings(scale, expected):
    x = analysis_matrix(coded(COUNTS), scale)
    np.testing.assert_allclose(x, expected, atol=1e-14)
    np.testing.assert_allclose(x * x["spread"] + x["centre"], COUNTS, atol=1e-13)


def test_robust_scaling_uses_the_standard_deviation_where_the_mad_is_zero():
    x = analysis_matrix(coded([[1, 1], [1, 2], [1, 3], [5, 4]]), "robust")
    assert x.values[:, 0].tolist() == [0, 0, 0, 2]


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ("log1p", np.log([[1, 1], [2, 4], [10, 17]])),
        ("sqrt", [[0, 0], [1, 3**0.5], [3, 4]]),
        ("hellinger", [[0, 0], [0.5, 0.75**0.5], [0.6, 0.8]]),
        ("presence", [[0, 0], [1, 1], [1, 1]]),
    ],
)
def test_transforms(transform, expected):
    np.testing.assert_allclose(analysis_matrix(coded([[0, 0], [1, 3], [9, 16]]), "none", transform), expected)


def test_a_negative_value_is_an_absence():
    assert analysis_matrix(coded([[-2, 1], [3, 0]]), "none", "presence").values.tolist() == [[0, 1], [1, 0]]


def test_the_transform_comes_before_the_scaling():
    expected = stats.zscore(np.log1p(COUNTS), ddof=1)
    np.testing.assert_allclose(analysis_matrix(coded(COUNTS), "zscore", "log1p"), expected, atol=1e-13)


def test_hellinger_shares_out_the_numbers_that_a_row_has():
    cases = coded([[9, 16, 2], [7, np.nan, 1]])
    x = analysis_matrix(cases, "none", "hellinger", types=["numeric", "numeric", "nominal"])
    np.testing.assert_allclose(x, [[0.6, 0.8, 2], [1, np.nan, 1]])


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("transform", ["presence", "hellinger"])
def test_a_column_that_a_transform_leaves_constant_adds_no_distance(scale, transform):
    rest = np.random.default_rng(1).random((40, 2))
    x = analysis_matrix(coded(np.c_[rest.sum(axis=1) / 3, rest]), scale, transform)
    assert np.ptp(x.values[:, 0]) < 1e-15


def test_z_scores_survive_a_huge_offset():
    np.testing.assert_allclose(analysis_matrix(coded(COUNTS + 1e12)), stats.zscore(COUNTS, ddof=1), atol=1e-4)


def test_in_variable_mode_squared_distance_follows_the_correlation():
    x = analysis_matrix(coded(COUNTS), mode="variables")
    assert x["object"].values.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(pdist(x, "sqeuclidean"), 2 * 29 * pdist(COUNTS.T, "correlation"))


@pytest.mark.parametrize(
    ("value", "transform", "message"),
    [
        (-1, "log1p", "above −1, but b is -1 in row 2"),
        (-0.5, "sqrt", "at least 0, but b is -0.5 in row 2"),
        (-3, "hellinger", "at least 0, but b is -3 in row 2"),
        (1e200, "none", r"b is 1e\+200 in row 2"),
        (np.inf, "none", "b is inf in row 2"),
    ],
)
def test_an_unusable_value_is_refused_by_its_cell(value, transform, message):
    with pytest.raises(Refusal, match=message):
        analysis_matrix(coded([[1, 2], [3, value], [5, 6]]), transform=transform)


def test_a_column_too_narrow_to_square_is_refused():
    with pytest.raises(Refusal, match="b spans 1e-200"):
        analysis_matrix(coded([[1, 0], [3, 1e-200]]))


def test_a_plain_array_or_frame_will_do():
    expected = analysis_matrix(coded(COUNTS))
    for plain in (COUNTS, pd.DataFrame(COUNTS.astype(int)), COUNTS.tolist()):
        np.testing.assert_array_equal(analysis_matrix(plain), expected)


@pytest.mark.parametrize(
    ("cases", "keywords", "message"),
    [
        (coded(COUNTS).astype(str), {}, "'a' does not hold numbers"),
        (COUNTS[0], {}, "2-D array"),
        (None, {}, "2-D array"),
        (COUNTS, {"scale": "zscores"}, "Did you mean 'zscore'"),
        (COUNTS, {"transform": {"x1": "logp"}}, "Did you mean 'log1p'"),
        (COUNTS, {"weights": [1, 2]}, "each of the 30 cases"),
    ],
)
def test_anything_else_is_refused(cases, keywords, message):
    with pytest.raises(Refusal, match=message):
        analysis_matrix(cases, **keywords)


@pytest.mark.parametrize("scale", SCALES)
def test_blanks_take_no_part_in_the_scaling(scale):
    x = analysis_matrix(np.vstack([COUNTS, [np.nan] * 3]), scale)
    np.testing.assert_allclose(x[:-1], analysis_matrix(COUNTS, scale), atol=1e-14)
    assert np.isnan(x[-1]).all()


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("seed", range(4))
def test_whole_weights_scale_as_repeated_rows_do_in_any_unit(scale, seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=(12, 3)), rng.integers(1, 4, 12)
    x, repeated = analysis_matrix(values, scale, weights=weights), analysis_matrix(values.repeat(weights, 0), scale)
    np.testing.assert_allclose(x["centre"], repeated["centre"], atol=1e-14)
    factors = (x["spread"] / repeated["spread"]).values
    np.testing.assert_allclose(factors, factors[0])
    np.testing.assert_allclose(analysis_matrix(values, scale, weights=weights * 0.1), x, atol=1e-13)
    assert x["weight"].values.tolist() == weights.tolist()


def test_a_transform_by_column_works_along_rows_among_its_own_columns():
    x = analysis_matrix(coded(COUNTS), "none", {"*": "centre_rows", "c": "log1p"})
    np.testing.assert_allclose(x[:, :2], COUNTS[:, :2] - COUNTS[:, :2].mean(axis=1, keepdims=True))
    np.testing.assert_allclose(x[:, 2], np.log1p(COUNTS[:, 2]))


def test_a_cyclic_column_wraps_round_and_weighs_as_one_column():
    cases = coded([[23.5, 1], [0.5, 2], [1.5, 3], [12.5, 9]])
    hours = analysis_matrix(cases, "none", "sqrt", periods={"a": 24}).sel(variable=["a", "a (sine)"])
    np.testing.assert_allclose(pdist(hours)[[0, 3, 4]], [1, 1, 24 / np.pi], rtol=0.01)
    assert analysis_matrix(cases, periods={"a": 24}).values.var(axis=0, ddof=1).sum() == pytest.approx(2)


def test_a_cyclic_column_need_not_suit_the_transform_of_the_others():
    x = analysis_matrix(coded([[0, 1], [6, 10], [12, 100]]), "none", "log", periods={"a": 24})
    np.testing.assert_allclose(x.sel(variable="b"), np.log([1, 10, 100]))


def test_two_codes_become_0_and_1_for_a_metric_that_tells_types_apart():
    x = analysis_matrix(coded([[1, 1], [2, 2], [2, 5]]), "none", types=["binary", "numeric"])
    assert x.values.tolist() == [[0, 1], [1, 2], [1, 5]]
