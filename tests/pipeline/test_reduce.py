"""Clustering the leading principal components, and the t-SNE map."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from partita.pipeline import load, run
from partita.schemas.errors import Refusal

QUICK = {"gap": 0, "bootstrap": 0, "verdict": 0, "rules": False, "cache": False, "quiet": True, "k": 3, "starts": 25}


@pytest.fixture(scope="module")
def wide():
    """Three groups of 15 rows in 60 columns."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(np.repeat(rng.normal(size=(3, 60)), 15, axis=0) + rng.normal(size=(45, 60))).add_prefix("g")


@pytest.mark.parametrize(("reduce", "metric"), [(4, "euclidean"), (0.6, "cosine"), (3, "mahalanobis")])
def test_it_is_the_study_of_scikit_learns_scores_and_prediction_replays_it(wide, reduce, metric):
    pca, settings = PCA(reduce, svd_solver="full").fit(wide), QUICK | {"metric": metric, "scale": "none"}
    reduced = run(wide, reduce=reduce, method="pam", **settings)
    by_hand = run(pd.DataFrame(pca.transform(wide)).add_prefix("pc"), method="pam", **settings)
    assert reduced.summary["chosen"] == f"none-pca{reduce}-pam-{metric}-k3"
    assert reduced.summary["pca"]["clustered"] == pca.n_components_
    assert reduced.summary["mds"]["fit"] == pytest.approx(by_hand.summary["mds"]["fit"])
    np.testing.assert_allclose(reduced.clustered["cluster_silhouette"], by_hand.clustered["cluster_silhouette"])

    reduced.write("out")
    new = wide + np.random.default_rng(1).normal(scale=0.1, size=wide.shape)
    expected = by_hand.predict(pd.DataFrame(pca.transform(new)).add_prefix("pc"))
    np.testing.assert_allclose(load("out").predict(new)["cluster_distance"], expected["cluster_distance"])


def test_a_list_multiplies_into_the_grid_and_skips_a_metric_that_cannot_follow(wide):
    lines = run(wide, reduce=["none", 2, 500], metric=["euclidean", "gower"], method="pam", **QUICK).solutions
    assert lines["reduce"].fillna(0).tolist() == [0, 2, 500] * 2
    assert lines["status"].tolist() == ["ok"] * 4 + ["skipped"] * 2
    assert lines["silhouette"][2] == pytest.approx(lines["silhouette"][0])
    assert lines["silhouette"][1] > lines["silhouette"][0]


@pytest.mark.parametrize("settings", [{"reduce": 0}, {"reduce": 2.5}, {"reduce": 2, "mode": "variables"}])
def test_an_impossible_reduction_is_refused(wide, settings):
    with pytest.raises(Refusal, match="reduce"):
        run(wide, **settings, **QUICK)


def test_the_report_names_the_reduction_and_the_map(wide, tmp_path):
    result = run(wide, reduce=5, mds="tsne", method="kmeans", **QUICK)
    assert result.summary["mds"]["fit"] == result.summary["mds"]["trustworthiness"] > 0.9
    result.write("out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "The first 5 principal components" in page
    assert "The map was drawn by t-SNE" in page
