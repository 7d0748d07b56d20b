from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.prepare.scaling import analysis_matrix

NA = np.nan
MIXED = [
    [23, 10, 0, 1, 1],
    [35, 100, 1, 0, 2],
    [NA, 1000, 2, 0, 2],
    [61, NA, 0, 1, 4],
    [47, 50, NA, 0, 3],
    [35, 20, 1, NA, 1],
]
TYPES = ["numeric", "numeric", "nominal", "binary", "ordinal"]
# daisy(MIXED, "gower", weights = c(1, 2, 0.5, 1, 3), type = list(asymm = 4, logratio = 2)) in R.
DAISY = [
    *(0.508771929825, 0.692307692308, 0.727272727273, 0.618649850243, 0.171818379900),
    *(0.272727272727, 0.760765550239, 0.269469911558, 0.261380000667, 0.777777777778),
    *(0.460205999133, 0.581630909879, 0.473684210526, 0.929824561404, 0.452288247059),
]


def test_every_score_with_weights_and_blanks_agrees_with_daisy(measure):
    d = measure(MIXED, "gower", TYPES, weights={"b": 2, "c": 0.5, "e": 3}, asymmetric=["d"], log=["b"])
    np.testing.assert_allclose(squareform(d.square()), DAISY, rtol=1e-10)
    kinds = [variable["type"] for variable in d.learned["variables"]]
    assert kinds == ["interval", "log", "nominal", "asymmetric", "ordinal"]


def test_podani_scores_follow_his_formula(measure):
    levels = np.random.default_rng(0).choice([1, 2, 4, 7], 20)
    ranks, slack = rankdata(levels), (np.bincount(levels)[levels] - 1) / 2

    def gap(i, j):
        return 0 if levels[i] == levels[j] else abs(ranks[i] - ranks[j]) - slack[i] - slack[j]

    expected = [gap(i, j) / gap(levels.argmin(), levels.argmax()) for i, j in combinations(range(20), 2)]
    d = measure(levels[:, None], "gower", ["ordinal"], ordinal_scoring="podani")
    np.testing.assert_allclose(squareform(d.square()), expected, atol=1e-14)


def test_rows_that_share_only_absences_are_at_zero(measure):
    d = measure([[0, 0], [0, 0], [1, 0]], "gower", ["binary"] * 2, asymmetric=["a", "b"])
    assert squareform(d.square()).tolist() == [0, 1, 1]


def test_a_pair_has_the_same_bits_whether_or_not_its_block_has_blanks(measure):
    values = np.random.default_rng(1).integers(9, size=(30, 3)).astype(float)
    values[20:, 0] = NA
    d = measure(values, "gower", ["numeric", "numeric", "nominal"], weights={"a": 0.1, "b": 0.7})
    assert np.array_equal(d.block(columns=slice(20)), d.block()[:, :20])
    assert np.array_equal(d.block(), d.block().T)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"asymmetric": ["c"]}, "names c, which has more than two values"),
        ({"log": ["c"]}, "c is nominal"),
        ({"weights": dict.fromkeys("abcde", 0)}, "Every weight"),
        ({"weights": dict.fromkeys("bcde", 0)}, "Row 3 has values only in columns of weight 0"),
    ],
)
def test_refusals(measure, settings, message):
    with pytest.raises(Refusal, match=message):
        measure(MIXED, "gower", TYPES, **settings)


def test_a_logged_column_with_a_zero_is_shifted_by_one(measure):
    np.testing.assert_allclose(squareform(measure([[0], [9], [99]], "gower", log=["a"]).square()), [0.5, 1, 0.5])
    with pytest.raises(Refusal, match="a is -1 in row 2"):
        measure([[1, 1], [-1, 2]], "gower", log=["a"])


def test_a_pair_with_nothing_in_common_is_as_far_apart_as_the_average_pair(measure):
    d = measure([[0, NA], [NA, 1], [1, 0], [4, 4]], "gower")
    first, *others = squareform(d.square())
    assert others == [0.25, 1, 0.25, 0.75, 0.875]
    assert first == pytest.approx(np.mean(others))


def test_a_cyclic_column_goes_the_shorter_way_round():
    x = analysis_matrix([[23, 0], [1, 0], [11, 1]], "none", periods={"x1": 24})
    np.testing.assert_allclose(squareform(dissimilarity(x, "gower").square()), [1 / 12, 1, 11 / 12])
