"""Anyone's labels, judged by the one pipeline."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics

from partita import load, score

QUICK = {"verdict": 0, "rules": False, "cache": False, "quiet": True}
MEASURES = ["spend", "visits", "basket"]


def test_the_indices_are_scikit_learns(shops):
    x, labels = shops[MEASURES].to_numpy(), np.random.default_rng(0).integers(4, size=60)
    (found,) = score(x, labels, scale="none", **QUICK).solutions.to_dict("records")
    for index in ("silhouette", "calinski_harabasz", "davies_bouldin"):
        assert found[index] == pytest.approx(getattr(metrics, f"{index}_score")(x, labels))


def test_numbers_from_one_are_kept_and_blanks_are_noise(shops):
    labels = pd.Series([3] * 30 + [1] * 20 + [2] * 8 + [-1, None])
    shops.loc[0, "spend"] = None
    result = score(shops, labels.sample(frac=1, random_state=0), **QUICK)
    assert result.labels.tolist() == [pd.NA] + [3] * 29 + [1] * 20 + [2] * 8 + [0, 0]
    assert "cluster_name" not in result.clustered
    mean = result.profiles.query("cluster == 1 and variable == 'visits'")["mean"].item()
    assert mean == pytest.approx(shops["visits"][30:50].mean())


def test_a_column_of_words_names_the_clusters_and_is_not_clustered(shops):
    shops.to_csv("shops.csv", index=False)
    score("shops.csv", "region", metric="gower", **QUICK).write("out")
    result = load("out")
    assert result.clustered["cluster_name"].tolist() == shops["region"].tolist()
    assert list(result.summary["columns"]) == MEASURES


def test_a_given_matrix_goes_by_position(shops, groups):
    square = cdist(shops[MEASURES], shops[MEASURES])
    silhouette = score(square, groups, kind="dissimilarity", **QUICK).solutions["silhouette"].item()
    assert silhouette == pytest.approx(metrics.silhouette_score(square, groups, metric="precomputed"))


def test_a_long_table_is_judged_on_a_sample_but_labelled_whole():
    labels = np.arange(300) % 2 + 1
    x = np.random.default_rng(0).normal(size=(300, 2)) + 9 * labels[:, None]
    assert score(x, labels, sample_size=100, **QUICK).labels.tolist() == labels.tolist()


@pytest.mark.parametrize(
    ("labels", "keywords", "words"),
    [
        ([1, 2], {}, "60 objects"),
        ("regoin", {}, "Did you mean 'region'"),
        ([-1] * 60, {}, "0 clusters"),
        (pd.Series(1, range(100, 160)), {}, "index"),
        ("region", {"k": 3}, "no use for k"),
    ],
)
def test_what_cannot_be_judged_is_refused(shops, labels, keywords, words):
    with pytest.raises(ValueError, match=words):
        score(shops, labels, **QUICK | keywords)
