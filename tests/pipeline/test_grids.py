"""Recipes, finalists and the chosen solution."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.stats import zscore
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from partita.pipeline.config.configure import configure
from partita.pipeline.config.grid import expand
from partita.stages.fit.methods import pam

MEASURES = ["spend", "visits", "basket"]


class Broken(ClusterMixin, BaseEstimator):
    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit(self, x):
        raise ArithmeticError("no luck")


def finalists(result):
    return result.solutions[result.solutions["finalist"]].set_index("solution")


@pytest.mark.parametrize(
    ("keywords", "names"),
    [
        ({}, "zscore-kmeans-euclidean"),
        ({"metric": "manhattan"}, "zscore-pam-manhattan"),
        ({"metric": "minkowski"}, "zscore-kmeans-minkowski"),
        ({"metric": "minkowski", "minkowski_p": 3}, "zscore-pam-minkowski"),
        ({"metric": ["canberra", "braycurtis"]}, "none-pam-canberra none-pam-braycurtis"),
        ({"transform": "hellinger"}, "hellinger-none-kmeans-euclidean"),
        ({"height": 1}, "zscore-hierarchical-euclidean-ward"),
        ({"kind": "dissimilarity"}, "none-pam"),
        (
            {"metric": "gower", "linkage": "average", "scale": ["zscore", "range"]},
            "none-hierarchical-gower-average",
        ),
        ({"mode": "variables", "metric": "jaccard", "scale": "none"}, "none-pam-jaccard"),
        (
            {"method": ["pam", "hierarchical", "pam"], "linkage": ["single", "ward"]},
            "zscore-pam-euclidean zscore-hierarchical-euclidean-single zscore-hierarchical-euclidean-ward",
        ),
        (
            {"method": [KMeans(), "kmeans", GaussianMixture(), GaussianMixture(covariance_type="diag")]},
            "zscore-kmeans2-euclidean zscore-kmeans-euclidean zscore-gaussianmixture-euclidean "
            "zscore-gaussianmixture2-euclidean",
        ),
    ],
)
def test_recipes_take_their_defaults_and_names(keywords, names):
    assert [each.name for each in expand(configure(None, keywords))] == names.split()


def test_an_impossible_recipe_is_skipped_with_its_reason(analysis, partita):
    done = partita(f"run {analysis} --method kmeans,pam --metric euclidean,manhattan --set checks.gap=0")
    solutions = pd.read_csv("shops-results/solutions.csv")
    skipped = solutions[solutions["status"] == "skipped"]
    assert done.status == 0
    assert skipped["solution"].tolist() == [f"zscore-kmeans-manhattan-k{k}" for k in (2, 3, 4)]
    assert skipped["reason"].str.contains("Euclidean").all()
    assert skipped["silhouette"].isna().all()
    assert "Skipped zscore-kmeans-manhattan" in done.out
    assert [name for name in solutions["solution"][solutions["finalist"]] if name in done.out] == [
        "zscore-kmeans-euclidean-k3",
        "zscore-pam-euclidean-k3",
        "zscore-pam-manhattan-k3",
    ]
    assert len(pd.read_csv("shops-results/labels.csv").columns) == 2 + 9


def test_a_recipe_that_the_data_rules_out_is_skipped(shops, study):
    result = study(shops.assign(spend=-shops["spend"]), metric=["braycurtis", "euclidean"], k=3)
    assert result.solutions["status"].tolist() == ["skipped", "ok"]
    assert "at least 0, but spend is -" in result.solutions["reason"][0]


def test_a_failed_recipe_leaves_the_rest_written_and_status_1(analysis, partita, monkeypatch, caplog):
    def fail(*arguments):
        raise ArithmeticError("no luck")

    monkeypatch.setattr(pam, "METHOD", replace(pam.METHOD, partitions=fail))
    done = partita(f"run {analysis} --method pam,kmeans --fail-on rule_fallback --choose zscore-pam-euclidean-k2")
    summary = json.loads(Path("shops-results/summary.json").read_text())
    assert done.status == 1
    assert "Failed zscore-pam-euclidean: ArithmeticError: no luck" in done.out
    assert "in fail" in caplog.text
    assert pd.read_csv("shops-results/solutions.csv")["status"].tolist() == ["failed"] * 3 + ["ok"] * 3
    assert summary["chosen"] == "zscore-kmeans-euclidean-k3"
    assert [warning["code"] for warning in summary["warnings"]] == ["rule_fallback"]


def test_with_no_recipe_left_the_failure_itself_is_raised(shops, study):
    with pytest.raises(ArithmeticError, match="no luck"):
        study(shops, method=Broken())


def test_a_solution_is_the_same_alone_as_in_a_grid(shops, study):
    options = {"gap": 5, "bootstrap": 10, "choose": 4}
    grid = study(shops, method=["pam", "kmeans", "hierarchical"], scale=["range", "zscore"], k="2..5", **options)
    for method in ("pam", "kmeans", "hierarchical"):
        alone = study(shops, method=method, k=4, **options)
        name = alone.summary["chosen"]
        for table in ("solutions", "clusters", "profiles", "variables"):
            among, own = (
                t[t["solution"] == name].drop(columns=["hartigan", "chosen", "score"], errors="ignore")
                for t in (grid.tables[table], alone.tables[table])
            )
            assert among.to_csv(index=False) == own.to_csv(index=False)
        assert grid.tables["labels"][name].tolist() == alone.labels.tolist()


@pytest.mark.parametrize(
    ("rule", "best"),
    [
        ("silhouette", "idxmax"),
        ("calinski_harabasz", "idxmax"),
        ("dunn", "idxmax"),
        ("davies_bouldin", "idxmin"),
    ],
)
def test_a_rule_picks_the_best_k(study, rule, best):
    result = study(np.random.default_rng(1).uniform(size=(50, 2)), linkage="ward", choose=rule)
    assert result.summary["k"] == getattr(result.solutions.set_index("k")[rule], best)()
    assert result.summary["k_rule"] == rule


@pytest.mark.parametrize(("choose", "k"), [("gap", 3), ("elbow", 3), ("hartigan", 3), (5, 5), ("5", 5)])
def test_choose_takes_other_rules_and_a_k(shops, study, choose, k):
    result = study(shops, linkage="ward", k="2..6", gap=5, choose=choose)
    assert (result.summary["k"], result.labels.nunique()) == (k, k)
    assert "rule_fallback" not in repr(result)


def test_a_named_solution_is_chosen_and_other_recipes_keep_their_own_k(shops, study):
    result = study(shops, method=["kmeans", "pam"], k="2..5", bootstrap=10, choose="zscore-pam-euclidean-k5")
    assert finalists(result)["chosen"].to_dict() == {
        "zscore-kmeans-euclidean-k3": False,
        "zscore-pam-euclidean-k5": True,
    }
    assert result.solutions["stability"].notna().tolist() == result.solutions["finalist"].tolist()
    labels = result.tables["labels"]
    [(a, b, ari)] = result.agreement.to_numpy()
    assert ari == pytest.approx(adjusted_rand_score(labels[a], labels[b]))
    assert ari < 1


def test_under_a_rule_the_most_stable_finalist_is_chosen_or_else_the_first(shops, study):
    options = {"columns": MEASURES, "metric": ["abscorrelation", "euclidean"], "k": 3, "choose": "silhouette"}
    resampled, plain = study(shops, bootstrap=10, **options), study(shops, **options)
    assert resampled.summary["chosen"] == finalists(resampled)["stability"].idxmax()
    assert resampled.summary["chosen"] == "zscore-kmeans-euclidean-k3"
    assert "most stable" in repr(resampled)
    assert (plain.summary["chosen"], plain.summary["chosen_by"]) == ("zscore-pam-abscorrelation-k3", "first")


@pytest.mark.parametrize("choose", [None, "silhouette"])
def test_a_lopsided_finalist_is_chosen_only_if_all_are(study, choose):
    cloud = np.random.default_rng(2).uniform(size=(60, 2))
    cloud[:2] += 1.2
    assert study(cloud, linkage=["single", "ward"], k=2, choose=choose).summary["recipe"]["linkage"] == "ward"
    assert study(cloud, linkage=["single", "average"], k=2, choose=choose).summary["recipe"]["linkage"] == "single"


@pytest.mark.parametrize("choose", [None, "silhouette"])
def test_a_category_split_and_a_single_cluster_are_passed_over(shops, study, choose):
    by_category = study(shops, metric=["gower", "euclidean"], k=3, weights={"region": 9}, choose=choose)
    assert by_category.summary["chosen"] == "zscore-kmeans-euclidean-k3"
    by_height = study(shops, linkage=["single", "ward"], height=4, choose=choose)
    assert (finalists(by_height)["k"].tolist(), by_height.summary["k"]) == ([1, 3], 3)


def test_a_cut_by_height_and_the_merges_are_scipys(shops, study):
    result = study(shops, linkage="average", height=1, choose="silhouette")
    tree = hierarchy.linkage(zscore(shops[MEASURES], ddof=1), "average")
    assert adjusted_rand_score(result.labels, hierarchy.fcluster(tree, 1, "distance")) == 1
    np.testing.assert_allclose(result.merges.to_numpy(float), tree)
    name = result.summary["chosen"]
    assert study(shops, linkage="average", height=1, choose=name).summary["chosen_by"] == "named"


def test_a_scikit_learn_clusterer_gets_the_whole_study(shops, study, groups, partita):
    mixture = GaussianMixture()
    shops.to_csv("shops.csv", index=False)
    result = study("shops.csv", method=mixture, k="2..4", gap=2, bootstrap=10)
    assert result.summary["chosen"] == "zscore-gaussianmixture-euclidean-k3"
    assert result.labels.tolist() == result.predict(shops)["cluster"].tolist() == groups
    assert finalists(result)[["silhouette", "gap", "stability"]].notna().all(axis=None)
    assert vars(mixture) == vars(GaussianMixture())
    result.write("out")
    assert "only its script can repeat" in partita("verify out").err


def test_settings_that_no_recipe_uses_are_named(shops, study):
    idle = {"linkage": "average", "minkowski_p": 3, "weights": {"spend": 2}, "starts": 3}
    notes = study(shops, method="kmeans", k=3, **idle).summary["notes"]
    assert notes == ["No recipe uses cluster.linkage, cluster.minkowski_p, [gower]."]
    grid = {"method": ["kmeans", "hierarchical"], "metric": ["euclidean", "minkowski", "gower"]}
    assert not any("No recipe" in note for note in study(shops, k=3, **grid, **idle).summary["notes"])


def test_choosing_a_skipped_solution_gives_the_reason(analysis, refused):
    line = f"run {analysis} --method kmeans,pam --metric manhattan --choose zscore-kmeans-manhattan-k2"
    assert "skipped: k-means needs Euclidean" in refused(line)
