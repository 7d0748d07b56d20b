"""HDBSCAN, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

from partita.stages.fit.hdbscan import reachability_tree, stable_clusters
from partita.stages.neighbours.nearest import nearest_neighbours


def labels(d, size, min_samples):
    return stable_clusters(reachability_tree(nearest_neighbours(d, min_samples=min_samples)), size).labels


@pytest.mark.parametrize("size", [2, 3, 8, 25, 100])
@pytest.mark.parametrize("seed", range(3))
def test_without_tied_edges_it_is_exactly_scikit_learns(between, size, seed):
    x = np.random.default_rng(seed).standard_t(3, size=(300, 2)) + np.repeat([0, 6, 15], 100)[:, None]
    ours, theirs = labels(between(x), size, 1), HDBSCAN(size, 1, copy=True).fit_predict(x)
    np.testing.assert_array_equal(ours < 0, theirs < 0)
    assert adjusted_rand_score(ours, theirs) == 1


@pytest.mark.parametrize(("size", "min_samples"), [(10, 10), (15, 5), (20, 40), (70, 8)])
@pytest.mark.parametrize("copies", [0, 100])
def test_it_differs_from_scikit_learn_only_in_objects_that_ties_leave_open(
    between, noisy_blobs, size, min_samples, copies
):
    x = np.vstack([noisy_blobs, noisy_blobs[:copies]])
    ours, theirs = labels(between(x), size, min_samples), HDBSCAN(size, min_samples, copy=True).fit_predict(x)
    assert ours.max() == theirs.max() > 0
    assert adjusted_rand_score(ours, theirs) > 0.98


def test_a_tree_that_does_not_split_is_all_noise(between, noisy_blobs):
    assert set(labels(between(noisy_blobs), 300, 5)) == {-1}


def test_heaps_of_identical_objects_are_clusters(between):
    assert labels(between([[0]] * 6 + [[1]] * 6 + [[50]]), 5, 5).tolist() == [0] * 6 + [1] * 6 + [-1]
