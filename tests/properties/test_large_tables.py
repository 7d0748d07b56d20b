"""The paths that long tables take, brought within reach by small thresholds."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from partita.pipeline.studies.cluster import description, objects, sweep
from partita.stages.fit.methods import METHOD_NAMES, as_method

GROUPS = np.random.default_rng(0).integers(3, size=300)
BLOBS = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 3)) + 12 * np.eye(3)[GROUPS], columns=list("abc"))
SAMPLED = {"sample_size": 100, "scale": "none"}


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_object_is_clustered_and_each_sampled_figure_says_so(study, method):
    result = study(BLOBS, method=method, k=[2, 3, 4], **SAMPLED)
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    assert (result.clustered["cluster_confidence"] == 1).all()
    np.testing.assert_allclose(result.clustered["cluster_silhouette"], silhouette_samples(BLOBS, GROUPS))
    assert result.consensus["n"].sum() == 100
    sampled = result.summary["sampled"]
    assert {sampled[name] for name in ("tendency", "stability", "consensus")} == {100}
    assert sampled.get("gap") == (None if "gap" in result.summary["withheld"] else 100)
    assert "silhouette" not in sampled
    assert result.predict(BLOBS)["cluster"].tolist() == result.labels.tolist()


def test_a_sample_size_that_is_not_reached_changes_nothing(study):
    exact, roomy = (study(BLOBS, method=METHOD_NAMES, k=4, sample_size=size) for size in ("all", 300))
    pd.testing.assert_frame_equal(exact.solutions, roomy.solutions, check_exact=True)
    assert roomy.summary["sampled"] == {}


def test_beyond_the_limit_on_pairs_the_silhouette_and_the_cophenetic_rest_on_the_sample(study, monkeypatch):
    monkeypatch.setattr(objects, "EXACT_PAIRS_UP_TO", 200)
    result = study(BLOBS, linkage="ward", k=3, **SAMPLED)
    line, widths = result.solutions.iloc[0], result.clustered["cluster_silhouette"].dropna()
    assert len(widths) == result.summary["sampled"]["silhouette"] == 100
    np.testing.assert_allclose(widths, silhouette_samples(BLOBS, GROUPS)[widths.index])
    assert line["silhouette"] == pytest.approx(widths.mean())
    assert line["silhouette_se"] > 0
    assert np.isnan(line["dunn"])
    assert "dunn" in result.summary["withheld"]
    heights = squareform(cophenet(result.merges.to_numpy(float)))[np.ix_(widths.index, widths.index)]
    expected = np.corrcoef(squareform(heights), pdist(BLOBS.loc[widths.index]))[0, 1]
    assert line["cophenetic"] == pytest.approx(expected)


def test_a_pass_over_the_pairs_gives_the_same_bits_when_it_is_split(study, monkeypatch):
    whole = study(BLOBS, k=[2, 5], **SAMPLED)
    monkeypatch.setattr(sweep, "PAIRS_PER_TASK", 20_000)
    pd.testing.assert_frame_equal(study(BLOBS, k=[2, 5], **SAMPLED).clusters, whole.clusters, check_exact=True)


@pytest.mark.parametrize(("settings", "size"), [({"metric": "manhattan"}, 100), ({"mds": "nonmetric"}, 40)])
def test_a_sampled_map_leaves_the_other_objects_empty(study, monkeypatch, settings, size):
    monkeypatch.setattr(description, "MOST_OBJECTS", 40)
    result = study(BLOBS, k=3, **settings, **SAMPLED)
    mapped = result.ordination[["mds1", "mds2"]].dropna()
    assert len(mapped) == result.summary["sampled"]["mds"] == size
    assert np.corrcoef(pdist(mapped), pdist(BLOBS.loc[mapped.index]))[0, 1] > 0.9
    assert result.ordination["pc1"].notna().all()


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_the_order_of_the_rows_changes_no_bit_above_the_sample_size(
    study, survey, monkeypatch, assert_same_but_for_order, metric
):
    monkeypatch.setattr(objects, "EXACT_PAIRS_UP_TO", 200)
    table, order = survey(250), np.random.default_rng(2).permutation(250)
    settings = {"method": METHOD_NAMES, "linkage": ["ward", "single"], "k": [3, 5], "additive": True}
    result, shuffled = (
        study(rows, metric=metric, describe=["age"], **settings, **SAMPLED) for rows in (table, table.take(order))
    )
    assert_same_but_for_order(result, shuffled, order)


@pytest.mark.parametrize("method", [name for name in METHOD_NAMES if as_method(name).sweeps_k and name != "mixture"])
def test_rare_cases_that_the_sample_misses_still_make_k_clusters(study, method):
    table = pd.DataFrame([[0.0, 0.0]] * 2000 + [[1, 2], [3, 1], [7, 7]], columns=["a", "b"])
    result = study(table, method=method, k=4, **SAMPLED)
    assert result.solutions["sizes"].item() == "2000 1 1 1"
