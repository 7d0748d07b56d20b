"""Cosine dissimilarity through a whole study: only the rows' directions count."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from partita.pipeline import load, run

QUICK = {"gap": 3, "bootstrap": 10, "verdict": 0, "rules": False, "cache": False, "quiet": True, "k": 3}


@pytest.fixture(scope="module")
def embeddings():
    """Three overlapping directions, at lengths that differ a thousandfold."""
    rng = np.random.default_rng(0)
    directions = np.repeat(rng.normal(size=(3, 6)), [40, 30, 20], axis=0) + 0.8 * rng.normal(size=(90, 6))
    return pd.DataFrame(directions * 10 ** rng.uniform(0, 3, (90, 1))).add_prefix("e")


@pytest.mark.parametrize("method", [None, "hierarchical"])
def test_kmeans_and_ward_cluster_the_rows_at_length_one(embeddings, method):
    result = run(embeddings, metric="cosine", method=method, **QUICK)
    by_hand = run(normalize(embeddings), scale="none", method=method or "kmeans", **QUICK)
    assert result.summary["chosen"].startswith(f"none-{method or 'kmeans'}-cosine")
    assert result.labels.tolist() == by_hand.labels.tolist()
    assert result.solutions["wss"][0] == pytest.approx(by_hand.solutions["wss"][0])
    expected = silhouette_score(embeddings, result.labels, metric="cosine")
    assert result.solutions["silhouette"][0] == pytest.approx(expected)
    assert result.solutions["gap"][0] > 0


@pytest.mark.parametrize("method", ["kmeans", "pam", "hierarchical"])
def test_a_row_is_placed_by_its_direction_and_one_of_zeros_nowhere(embeddings, method):
    table = pd.concat([embeddings, embeddings[:1] * 0], ignore_index=True)
    result = run(table, metric="cosine", method=method, **QUICK)
    assert result.labels.isna().tolist() == [False] * 90 + [True]
    result.write("out")
    assert load("out").predict(table * 7)["cluster"].equals(result.labels)
