"""Legal but extreme input gives a result or a refusal, and a missing figure has its reason."""

import numpy as np
import pandas as pd
import pytest

from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.fit.methods import METHOD_NAMES, as_method

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RNG = np.random.default_rng(0)
CLOUD = RNG.normal(size=(12, 3))
FLAGS = RNG.integers(2, size=(12, 5))
SWEEPING_K = [name for name in METHOD_NAMES if as_method(name).sweeps_k]
EVERYTHING = {"metric": list(METRICS), "method": METHOD_NAMES, "minkowski_p": 3}


def frame(values):
    return pd.DataFrame(values, dtype=float).add_prefix("v")


def matrix(values):
    names = list("abcdefgh")[: len(values)]
    return pd.DataFrame(values, columns=names).assign(name=names)[["name", *names]]


@pytest.mark.parametrize(
    ("values", "settings", "skipped"),
    [
        pytest.param([[1, 0, 1], [0, 1, 1], [1, 0, 0]], {}, {"mahalanobis"}, id="three cases"),
        pytest.param([[1, 0, 1]] * 4 + [[0, 1, 0]] * 3, {}, {"mahalanobis"}, id="two distinct cases"),
        pytest.param(RNG.integers(2, size=(5, 40)), {"k": 2}, {"mahalanobis"}, id="more columns than rows"),
        # Beside cosine, they would be left out for every metric.
        pytest.param(
            np.r_[FLAGS, np.zeros((3, 5))],
            {"k": 3, "metric": [m for m in METRICS if m != "cosine"]},
            set(),
            id="empty rows",
        ),
        pytest.param(
            np.c_[FLAGS, np.arange(12) % 3 + 1],
            {"transform": "presence", "k": 2},
            {"mahalanobis"},
            id="constant after a transform",
        ),
        pytest.param(FLAGS, {"mode": "variables", "k": 2}, {"mahalanobis", "gower", "braycurtis"}, id="variables"),
    ],
)
def test_every_metric_gives_k_clusters_or_a_reason(study, values, settings, skipped):
    settings = EVERYTHING | settings
    lines = study(frame(values), **settings).solutions
    fitted = lines.query("status == 'ok'")
    assert set(settings["metric"]) - set(fitted["metric"]) == skipped
    assert (fitted["sizes"].str.split().str.len() == fitted["k"]).all()
    assert fitted.query("k > 1")["silhouette"].notna().all()
    assert lines.query("status != 'ok'")["reason"].notna().all()


def test_one_cluster_withholds_what_needs_two(study):
    result = study(frame(CLOUD), method=SWEEPING_K, k=1)
    assert (result.solutions["explained"] == 0).all()
    for figure in ("silhouette", "calinski_harabasz", "davies_bouldin", "dunn"):
        assert result.solutions[figure].isna().all()
        assert "2 clusters" in result.summary["withheld"][figure]


@pytest.mark.parametrize("mds", ["classical", "nonmetric"])
def test_two_distinct_cases_lie_on_one_axis(study, mds):
    table = frame([[1, 5]] * 4 + [[2, 3]] * 3)
    result = study(table, metric="manhattan", scale="none", mds=mds, additive=True)
    assert "mds2" not in result.ordination
    assert np.ptp(result.ordination["mds1"]) == pytest.approx(3)
    with pytest.raises(Refusal, match=r"objects \(7\).*distinct ones \(2\)"):
        study(table, k=3)


def test_cases_that_a_transform_makes_identical_allow_only_one_cluster(study):
    table = frame(np.exp(CLOUD))
    with pytest.raises(Refusal, match=r"distinct ones \(1\)"):
        study(table, transform="presence")
    assert {"mds", "gap", "tendency"} <= study(table, transform="presence", k=1).summary["withheld"].keys()


def test_different_cases_that_are_all_at_zero_have_no_map(study):
    table = frame(np.outer([1, 2, 4, 8, 16], [1, 2, 4]))
    result = study(table, metric="correlation", scale="none", k=2, mds="nonmetric", footer_rows=0)
    assert result.solutions["silhouette"].item() == 0
    assert result.summary["withheld"]["mds"] == "every dissimilarity is 0"


def test_a_given_matrix_of_zeros_allows_only_one_cluster(study):
    with pytest.raises(Refusal, match=r"distinct ones \(1\)"):
        study(matrix(np.zeros((4, 4))), kind="dissimilarity")
    assert study(matrix(np.zeros((4, 4))), kind="dissimilarity", k=1).labels.tolist() == [1] * 4


def test_duplicates_in_a_given_matrix_share_a_cluster(study):
    places = np.array([0, 7, 0, 1, 7, 0])
    result = study(matrix(abs(places[:, None] - places)), kind="dissimilarity", method=METHOD_NAMES)
    assert set(result.solutions.query("status == 'ok'")["k"]) == {2, 3}
    assert (result.tables["labels"].drop(columns="name").groupby(places).nunique() == 1).all(axis=None)


@pytest.mark.parametrize(("factor", "offset"), [(1, 2.0**40), (2.0**300, 0), (2.0**-300, 0)])
def test_a_huge_offset_or_unit_changes_no_cluster(study, factor, offset):
    values = (CLOUD * 1024).round() / 1024
    settings = {"method": METHOD_NAMES, "metric": ["euclidean", "manhattan"], "scale": "none", "k": 3}
    plain, extreme = (study(frame(v), **settings) for v in (values, values * factor + offset))
    pd.testing.assert_frame_equal(plain.tables["labels"], extreme.tables["labels"])
    figures = ["explained", "silhouette", "calinski_harabasz", "davies_bouldin", "dunn", "gap"]
    pd.testing.assert_frame_equal(plain.solutions[figures], extreme.solutions[figures], atol=1e-3)


def test_stability_is_withheld_if_every_refit_fails(study):
    result = study(frame(RNG.normal(size=(30, 2))), method=SWEEPING_K, k=29)
    assert result.summary["withheld"]["stability"] == "every refit failed"
    assert result.solutions["stability"].isna().all()
    assert result.clustered["cluster_confidence"].isna().all()


def test_a_described_column_that_is_all_blank_costs_no_row(study):
    result = study(frame(CLOUD).assign(note=np.nan), describe=["note"], k=2)
    assert result.labels.notna().all()
    assert (result.profiles.query("variable == 'note'")["n"] == 0).all()
