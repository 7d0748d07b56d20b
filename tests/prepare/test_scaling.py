import numpy as np
import pandas as pd
import pytest
from pandera.errors import SchemaError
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
        (np.nan, "none", "takes no blanks, but b is nan in row 2"),
    ],
)
def test_an_unusable_value_is_refused_by_its_cell(value, transform, message):
    with pytest.raises(Refusal, match=message):
        analysis_matrix(coded([[1, 2], [3, value], [5, 6]]), transform=transform)


def test_a_column_too_narrow_to_square_is_refused():
    with pytest.raises(Refusal, match="b spans 1e-200"):
        analysis_matrix(coded([[1, 0], [3, 1e-200]]))


@pytest.mark.parametrize("cases", [coded([[1, np.inf], [2, 3]]), coded(COUNTS).astype(str)])
def test_the_schema_refuses_what_is_not_coded(cases):
    with pytest.raises(SchemaError):
        analysis_matrix(cases)
