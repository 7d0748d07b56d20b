"""Methods and metrics from outside the package."""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans, SpectralClustering
from sklearn.datasets import make_circles
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

from partita import load
from partita.stages.dissimilarity.record import Metric
from partita.stages.fit.methods.kmeans import METHOD as KMEANS
from partita.stages.fit.methods.pam import METHOD as PAM
from partita.stages.fit.record import Method, Partition


@pytest.fixture
def with_strays(shops):
    strays = pd.DataFrame([[40.0, 1, 1], [1, 40, 2], [2, 1, 40]], columns=["spend", "visits", "basket"])
    return pd.concat([shops[strays.columns], strays], ignore_index=True)


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
def test_a_method_without_centres_is_resampled_by_its_nearest_cases(study):
    x, ring = make_circles(300, factor=0.3, noise=0.03, random_state=0)
    spectral = SpectralClustering(affinity="nearest_neighbors")
    result = study(x, method=["kmeans", spectral], k=2, bootstrap=10)
    assert adjusted_rand_score(ring, result.labels) == 1
    assert result.solutions["stability"].iloc[1] > 0.95
    assert {"weak_structure", "misfits"}.isdisjoint(
        each["code"] for each in result.summary["warnings"] if "spectral" in each["solution"]
    )


def test_noise_is_cluster_0_and_is_left_out_of_the_indices(study, with_strays, groups):
    result = study(with_strays, method=HDBSCAN(min_cluster_size=6, copy=True), scale="none", bootstrap=10)
    expected = HDBSCAN(min_cluster_size=6, copy=True).fit_predict(with_strays)
    assert adjusted_rand_score(expected, result.labels) == 1
    assert ((result.labels == 0) == (expected == -1)).all()

    result = study(with_strays, method=DBSCAN(eps=3.5), scale="none", bootstrap=10, rules=True, report=True)
    assert result.labels.tolist() == [*groups, 0, 0, 0]
    (line,) = result.solutions.itertuples()
    assert (line.solution, line.k, line.clusters, line.noise) == ("none-dbscan-euclidean", 3, 3, pytest.approx(3 / 63))
    assert line.silhouette == pytest.approx(silhouette_score(with_strays[:60], groups))
    assert line.calinski_harabasz == pytest.approx(calinski_harabasz_score(with_strays[:60], groups))
    assert line.stability > 0.9
    assert result.clusters["cluster"].tolist() == [1, 2, 3]
    assert result.predict(with_strays)["cluster"].tolist() == result.labels.tolist()
    result.write("out")
    assert load("out").predict(with_strays)["cluster"].tolist() == result.labels.tolist()


def test_a_method_that_finds_only_noise_is_refused_or_skipped(study, shops):
    with pytest.raises(ValueError, match="every object noise"):
        study(shops, method=DBSCAN(eps=1e-6))
    assert study(shops, method=[DBSCAN(eps=1e-6), "kmeans"], k=3).solutions["status"].tolist() == ["skipped", "ok"]


@pytest.mark.parametrize("estimator", [GaussianMixture(random_state=0), make_pipeline(PCA(1), KMeans(random_state=0))])
def test_an_estimator_places_rows_by_its_own_predict_also_from_the_files(study, estimator):
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(0, 0.3, (100, 2)), rng.normal([5, 0], [1.5, 1], (100, 2))]
    x, new = x[np.lexsort(x.T[::-1])], rng.uniform(-6, 8, (300, 2))
    result = study(x, method={"mine": estimator}, k=2, scale="none")
    assert result.summary["chosen"] == "none-mine-euclidean-k2"
    key = "n_components" if isinstance(estimator, GaussianMixture) else "kmeans__n_clusters"
    expected = estimator.set_params(**{key: 2}).fit(x).predict(new)
    result.write("out")
    for each in (result, load("out")):
        assert adjusted_rand_score(expected, each.predict(new)["cluster"]) == 1
    assert ("cluster_probability" in result.clustered) == isinstance(estimator, GaussianMixture)


class Sign(ClusterMixin, BaseEstimator):
    def fit(self, x):
        self.labels_ = self.predict(x)
        return self

    def predict(self, x):
        return (x[:, 0] > 0).astype(int)


def test_a_rule_that_no_file_can_hold_serves_the_result_and_is_noted(study):
    x = np.array([[-9.0, 1], [-8, 2], [-7, 1], [0.5, 2], [1, 1]])
    result = study(x, method=Sign(), scale="none")
    assert result.predict(np.array([[-0.5, 1.0]]))["cluster"].tolist() == [1]
    assert "model.json cannot hold" in result.summary["notes"][-1]


def _city_block(rows, others, parameters, out, start):
    for i in range(len(rows)):
        for j in range(others.shape[1]):
            for v in range(len(others)):
                out[i, start + j] += abs(rows[i, v] - others[v, j])


@pytest.mark.parametrize("metric", [lambda a, b: np.abs(a - b).sum(), Metric("city", "city blocks", _city_block)])
def test_a_metric_of_ones_own_gives_the_built_in_ones_numbers(study, shops, metric):
    own, usual = (study(shops, metric=each, k="2..3", bootstrap=10, report=True) for each in (metric, "manhattan"))
    figures = ["silhouette", "objective", "stability"]
    pd.testing.assert_frame_equal(own.solutions[figures], usual.solutions[figures])
    assert own.predict(shops)["cluster"].tolist() == usual.labels.tolist()
    own.write("out")
    with pytest.raises(ValueError, match="code of your own"):
        load("out").predict(shops)


def test_an_edit_to_ones_own_code_is_not_served_from_the_cache(study, shops):
    def labels(column):
        def split(d, values, options, precomputed):
            return [Partition((d.values[:, column] > 0).astype(int))]

        by_metric = study(shops, metric=lambda a, b: abs(a[column] - b[column]), k=2, cache="cache")
        return study(
            shops, method=Method("split", "a split", split, sweeps=None), cache="cache"
        ).labels, by_metric.labels

    for first, second in zip(labels(0), labels(1), strict=True):
        assert adjusted_rand_score(first, second) < 0.5


def test_a_new_method_is_reported_in_its_own_words(study, shops):
    method = replace(KMEANS, name="centres", title="moving centres", sentence="moving centres (Lloyd 1982)")
    study(shops, method=method, k=3, report=True).write("out")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "clustered by moving centres (Lloyd 1982)" in page
    assert "Least squares quantization" in page
    assert "scikit-learn estimator" not in page


def test_the_gap_statistic_takes_any_precomputed_value(study, shops):
    def partitions(d, ks, options, matrix):
        return PAM.partitions(replace(d, matrix=matrix), ks, options, None)

    own = replace(PAM, name="own", partitions=partitions, precompute=lambda d, options: d.square(), refit=None)
    gaps = [study(shops, method=each, metric="manhattan", k="2..3", gap=5).solutions["gap"] for each in (own, PAM)]
    np.testing.assert_allclose(*gaps, atol=1e-4)


def test_a_fit_with_fewer_clusters_than_chosen_is_described_once(study, shops):
    def halves(d, ks, options, precomputed):
        return [Partition((d.values[:, 0] > 0).astype(int)) for _ in ks]

    result = study(shops, method=Method("halves", "a split", halves), k="2..4", choose=4, rules=True)
    assert result.manifest["stages"]["rules"]["computed"] == 1


def test_the_example_method_gets_the_whole_study(examples):
    result = runpy.run_path(str(examples / "own_method.py"))["result"]
    assert result.solutions["width"].tolist() == [0.4, 0.5, 0.6]
    assert result.solutions["full_cells"].gt(0).all()
    assert result.solutions.query("chosen")["stability"].item() > 0.6
    table = pd.read_csv(examples / "penguins.csv")
    assert result.predict(table)["cluster"].equals(result.labels.rename("cluster"))
    assert json.loads(Path("cells-results/summary.json").read_text())["swept"] == "width"
    page = Path("cells-results/report.html").read_text(encoding="utf-8")
    assert "clustered by joining the dense cells of a grid (Agrawal et al. 1998)" in page
    assert "Solutions with width = 0.4, 0.5 and 0.6" in page
