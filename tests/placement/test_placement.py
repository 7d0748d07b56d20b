import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.spatial.distance import cdist

from partita.pipeline import run
from partita.stages.placement.matching import match_clusters

RNG = np.random.default_rng(0)
OLD, NEW = (pd.DataFrame(RNG.lognormal(size=(n, 3)) * [1, 10, 100], columns=list("abc")) for n in (150, 60))
NEW.iloc[0] = 1e6
MIXED = pd.DataFrame({"a": [0.5, 1, 2, 8, 9, 10.5], "b": list("xxxyyy"), "c": [1.0, 1, 1, 3, 3, None]})


def fitted(table, **settings):
    checks = {"gap": 0, "bootstrap": 0, "verdict": 0, "tendency": False, "mds": "none", "rules": False}
    return run(table, **checks, **settings, starts=25, cache=False, quiet=True)


@pytest.mark.parametrize(
    ("method", "metric", "in_scipy"),
    [
        ("kmeans", "euclidean", "euclidean"),
        ("kmeans", "mahalanobis", "mahalanobis"),
        ("pam", "manhattan", "cityblock"),
        ("hierarchical", "correlation", "correlation"),
    ],
)
def test_a_new_row_goes_to_the_nearest_mean_medoid_or_case(method, metric, in_scipy):
    result = fitted(OLD, k=3, method=method, metric=metric, transform="log1p")
    logs, labels = np.log1p(OLD), result.labels.to_numpy(int)
    old, new = (((np.log1p(table) - logs.mean()) / logs.std()).to_numpy() for table in (OLD, NEW))
    points, clusters = {
        "kmeans": (np.array([old[labels == c].mean(axis=0) for c in (1, 2, 3)]), np.arange(1, 4)),
        "pam": (old[result.clusters["medoid"] - 1], np.arange(1, 4)),
        "hierarchical": (old, labels),
    }[method]
    options = {"VI": np.linalg.inv(np.cov(old.T))} if metric == "mahalanobis" else {}
    apart, usual = (cdist(rows, points, in_scipy, **options) for rows in (new, old))
    if method == "hierarchical":
        np.fill_diagonal(usual, np.inf)
    placed = result.predict(NEW[["c", "a", "b"]])
    assert placed["cluster"].tolist() == clusters[apart.argmin(axis=1)].tolist()
    np.testing.assert_allclose(placed["cluster_distance"], apart.min(axis=1), atol=1e-12)
    unusual = apart.min(axis=1) > np.quantile(usual.min(axis=1), 0.99)
    assert placed["cluster_unusual"].tolist() == unusual.tolist()


@pytest.mark.parametrize(
    ("settings", "row"),
    [
        ({}, [1, None, 3]),
        ({"transform": "sqrt"}, [1, -2, 3]),
        ({"metric": "braycurtis"}, [1, -2, 3]),
        ({"metric": "correlation", "scale": "none"}, [2, 2, 2]),
        ({"metric": "gower", "gower": {"log": ["b"]}}, [1, 0, 3]),
    ],
)
def test_a_row_that_cannot_be_measured_gets_no_cluster(settings, row):
    placed = fitted(OLD, k=2, **settings).predict(pd.DataFrame([row, [1, 2, 3]], columns=list("abc")))
    assert placed.filter(like="cluster").isna().to_numpy().tolist() == [[True] * 3, [False] * 3]


def test_gower_keeps_its_ranges_skips_blanks_and_matches_no_unseen_level():
    result = fitted(MIXED, k=2, metric="gower", incomplete="keep")
    new = pd.DataFrame({"a": [-4, None, 1, None], "b": ["x", "y", "z", None], "c": [1, None, 1, None]})
    with pytest.warns(UserWarning, match="has not seen"):
        placed = result.predict(new)
    assert placed["cluster"].fillna(0).tolist() == [1, 2, 1, 0]
    np.testing.assert_allclose(placed["cluster_distance"], [0.5 / 3, 0, 1 / 3, np.nan])


def test_an_imputing_model_fills_in_its_own_median():
    result = fitted(OLD, k=3, incomplete="impute")
    blank, filled = (result.predict(NEW.assign(b=b)) for b in (np.nan, OLD["b"].median()))
    np.testing.assert_allclose(blank["cluster_distance"], filled["cluster_distance"])


@pytest.mark.parametrize(
    ("overlaps", "known", "numbers"),
    [
        # Taking the largest overlap first would keep 5 rows in their cluster, and this keeps 8.
        ([[0, 5, 4], [0, 4, 0]], [1, 2], [2, 1]),
        ([[0, 0, 6], [0, 5, 0], [0, 1, 1]], [1, 2], [2, 1, 3]),
        ([[0, 0, 0, 0, 6], [3, 0, 0, 0, 0]], [1, 4], [4, 5]),
    ],
)
def test_matching_pairs_clusters_for_the_greatest_overlap(overlaps, known, numbers):
    new, earlier = (np.repeat(cells.ravel(), np.ravel(overlaps)) for cells in np.indices(np.shape(overlaps)))
    pairings = match_clusters(xr.Dataset({"cluster": ("object", new + 1)}), earlier, known)
    assert [pairing.cluster for pairing in pairings] == numbers
    assert pairings[0].overlap == overlaps[0][numbers[0]]
