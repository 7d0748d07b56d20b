"""Genie, against its definition."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage, linkage
from sklearn.metrics import adjusted_rand_score

from partita.stages.fit.linkage.cuts import cut
from partita.stages.fit.linkage.genie import genie
from partita.stages.neighbours.nearest import nearest_neighbours
from partita.stages.neighbours.spanning import spanning_tree


def merges(d, gini):
    near = nearest_neighbours(d)
    return genie(near, spanning_tree(near), gini)


def by_definition(matrix, weights, gini):
    labels = np.arange(len(matrix))
    while len(names := np.unique(labels)) > 1:
        yield len(names), labels
        totals = np.bincount(labels, weights)
        sizes = totals[names]
        allowed = labels[:, None] != labels
        if np.abs(sizes[:, None] - sizes).sum() / 2 / (len(sizes) - 1) / sizes.sum() > gini + 1e-12:
            allowed &= (totals[labels] == sizes.min())[:, None]
        i, j = np.unravel_index(np.where(allowed, matrix, np.inf).argmin(), matrix.shape)
        labels = np.where(labels == labels[j], labels[i], labels)


@pytest.mark.parametrize("gini", [0.0, 0.1, 0.3, 0.6])
@pytest.mark.parametrize("heaviest", [1, 5])
def test_every_cut_follows_the_definition(between, noisy_blobs, gini, heaviest):
    d = between(noisy_blobs[::7])
    weights = np.random.default_rng(0).integers(1, heaviest + 1, len(d)).astype(float)
    tree = merges(replace(d, weights=weights / 7), gini)
    assert is_valid_linkage(tree)
    assert is_monotonic(tree)
    for k, labels in by_definition(d.square(), weights, gini):
        assert len(set(zip(cut(tree, k), labels, strict=True))) == k


def test_a_threshold_of_one_is_single_linkage(between, noisy_blobs):
    np.testing.assert_allclose(merges(between(noisy_blobs), 1.0), linkage(noisy_blobs, "single"))


def test_outliers_do_not_take_the_place_of_spiral_arms(between, spirals):
    x, arms = spirals
    labels = cut(merges(between(np.vstack([x, x[:50], [[40, 0], [0, 60]]])), 0.3), 3)
    assert adjusted_rand_score(labels[: len(x)], arms) == 1
