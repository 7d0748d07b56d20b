"""Whole studies by HDBSCAN, spectral clustering and Genie."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

from partita.pipeline import load, run, verify

QUICK = {"bootstrap": 10, "verdict": 0, "rules": False, "scale": "none", "cache": False, "quiet": True}


def frame(x):
    return pd.DataFrame(x).add_prefix("x")


@pytest.mark.parametrize("settings", [{"method": "hdbscan"}, {"method": "spectral"}, {"linkage": "genie"}], ids=str)
def test_a_spiral_is_found_by_default_and_draws_no_warning(spirals, settings):
    x, arms = spirals
    result = run(frame(x), **settings, **QUICK)
    assert adjusted_rand_score(result.labels, arms) == 1
    assert result.solutions.query("chosen")["dbcv"].item() > 0.3
    assert result.summary["warnings"] == []


def test_noise_is_cluster_0_in_the_files_and_in_predictions(noisy_blobs, tmp_path):
    table = frame(noisy_blobs)
    table.to_csv(tmp_path / "table.csv", index=False)
    result = run(tmp_path / "table.csv", method="hdbscan", min_cluster_size=15, **QUICK)
    expected = HDBSCAN(15, copy=True).fit_predict(noisy_blobs)
    # scikit-learn settles equally long edges by the order of the rows.
    assert adjusted_rand_score(result.labels, expected) > 0.98
    line = result.solutions.iloc[0]
    assert (line["min_samples"], line["clusters"]) == (15, expected.max() + 1)
    assert line["noise"] == pytest.approx(np.mean(result.labels == 0))
    assert line["noise"] == pytest.approx(np.mean(expected < 0), abs=0.01)

    result.write(tmp_path / "out")
    assert verify(tmp_path / "out", quiet=True)
    stored = load(tmp_path / "out")
    assert stored.predict(table)["cluster"].tolist() == result.labels.tolist()
    assert stored.predict(table[:60] + 0.01)["cluster"].tolist() == result.labels[:60].tolist()
    with pytest.warns(UserWarning, match="500 of 500 rows are unusual"):
        assert set(stored.predict(table + 1000)["cluster"]) == {0}


def test_a_given_matrix_has_the_clusters_of_its_table(noisy_blobs):
    x, settings = noisy_blobs[::3], QUICK | {"method": ["hdbscan", "spectral", "hierarchical"], "linkage": "genie"}
    names = [f"p{i}" for i in range(len(x))]
    given = run(pd.DataFrame(cdist(x, x), names, names), kind="dissimilarity", k=4, **settings)
    assert given.solutions["sizes"].tolist() == run(frame(x), k=4, **settings).solutions["sizes"].tolist()


def test_the_least_size_shrinks_with_a_sample(noisy_blobs):
    result = run(frame(noisy_blobs[:420]), method="hdbscan", min_cluster_size=50, sample_size=150, **QUICK)
    assert result.clusters["stability"].min() > 0.8


def test_a_spectral_fit_does_not_depend_on_the_other_k(noisy_blobs):
    settings = QUICK | {"method": "spectral", "bootstrap": 0}
    alone, among = (run(frame(noisy_blobs), k=k, **settings).tables["labels"] for k in (9, [2, 9, 20]))
    pd.testing.assert_frame_equal(alone, among[alone.columns])


def test_the_elbow_marks_no_pick_in_a_sweep_of_sizes(noisy_blobs):
    result = run(frame(noisy_blobs), method="hdbscan", **QUICK | {"bootstrap": 0})
    assert len(result.solutions) > 2
    assert result.solutions["wss"].notna().all()
    assert "elbow" not in result.summary["suggested"]
