"""Spectral clustering: its eigenvectors against LAPACK's, and its clusters against known groups."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.metrics import adjusted_rand_score

from partita.stages.fit.spectral.eigenvectors import least_eigenpairs
from partita.stages.fit.spectral.graph import affinity_graph, spectral_labels, vectors_for
from partita.stages.neighbours.nearest import nearest_neighbours
from partita.stages.neighbours.spanning import spanning_tree


def graph(d):
    near = nearest_neighbours(d)
    return affinity_graph(near, spanning_tree(near))


def labels(d, k):
    return spectral_labels(least_eigenpairs(graph(d), vectors_for(k))[1], k, np.random.default_rng(0))


@pytest.mark.parametrize("table", ["spirals", "blobs", "cloud"])
def test_the_cascade_finds_the_least_eigenpairs(between, spirals, noisy_blobs, table):
    x = {"spirals": spirals[0], "blobs": noisy_blobs, "cloud": np.random.default_rng(0).normal(size=(600, 30))}[table]
    affinity = graph(between(x))
    exact_values, exact_vectors = np.linalg.eigh(laplacian(affinity.toarray(), normed=True))
    values, vectors = least_eigenpairs(affinity, 16)
    np.testing.assert_allclose(values, exact_values[:16], rtol=0.03, atol=1e-9)
    assert np.linalg.norm(exact_vectors[:, :16].T @ vectors[:, :8], axis=0).min() > 0.99


def test_it_parts_the_arms_of_a_spiral(between, spirals):
    x, arms = spirals
    assert adjusted_rand_score(labels(between(x), 3), arms) == 1


def test_of_more_separate_groups_than_are_asked_for_the_closest_stay_together(between):
    x = np.repeat([0, 30, 300, 330], 100)[:, None] + np.random.default_rng(0).normal(size=(400, 2))
    assert adjusted_rand_score(labels(between(x), 2), np.repeat([0, 1], 200)) == 1


def test_many_small_separate_groups_are_all_found(between):
    groups = np.repeat(np.arange(40), 15)
    x = 50 * np.column_stack(np.divmod(groups, 7)) + np.random.default_rng(0).normal(size=(600, 2))
    assert adjusted_rand_score(labels(between(x), 40), groups) == 1


def test_whole_weights_give_the_graph_of_repeated_rows_in_any_unit(between, noisy_blobs):
    counts = np.random.default_rng(0).integers(1, 4, len(noisy_blobs))
    weighted, repeated = replace(between(noisy_blobs), weights=counts / 7), between(noisy_blobs.repeat(counts, axis=0))
    np.testing.assert_allclose(graph(weighted).toarray(), graph(repeated).toarray())
