"""Neighbours and spanning trees, against the whole matrix."""

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import GIVEN, METRICS
from partita.stages.neighbours import queries
from partita.stages.neighbours.nearest import nearest_neighbours
from partita.stages.neighbours.spanning import spanning_tree


@pytest.fixture(params=["strips", "tree"], autouse=True)
def _route(request, monkeypatch):
    monkeypatch.setattr(queries, "TREE_FROM", 2 if request.param == "tree" else 10**9)
    monkeypatch.setattr(queries, "BATCH", 1000)


@pytest.fixture(params=["euclidean", "rounded", "manhattan", "correlation", "given"])
def d(request, noisy_blobs, between):
    if request.param == "rounded":
        return between(np.round(noisy_blobs))
    if request.param == "given":
        return Dissimilarity.given(between(noisy_blobs).square() ** 3, GIVEN)
    learned = {"parameters": [0.5]} if request.param == "correlation" else None
    return Dissimilarity.between(noisy_blobs, METRICS[request.param], learned)


def test_neighbours_are_the_nearest_distinct_objects_with_ties_to_the_first(d):
    objects = np.unique(d.duplicate_of)
    matrix = d.block(objects, objects)
    np.fill_diagonal(matrix, np.inf)
    near = nearest_neighbours(d, 6)
    np.testing.assert_array_equal(near.indices, np.argsort(matrix, axis=1, kind="stable")[:, :6])
    np.testing.assert_array_equal(near.distances, np.sort(matrix, axis=1)[:, :6])


@pytest.mark.parametrize("min_samples", [1, 2, 5, 40, 10_000])
def test_a_core_distance_counts_the_object_and_its_copies(d, min_samples):
    near = nearest_neighbours(d, 6, min_samples)
    np.testing.assert_array_equal(near.core[near.numbers], np.sort(d.square())[:, min(min_samples, len(d)) - 1])


def test_a_resample_can_start_from_the_lists_of_the_whole(d):
    drawn = np.unique(np.random.default_rng(0).integers(len(d), size=len(d)))
    afresh = nearest_neighbours(d.take(drawn), 6, 8)
    reused = nearest_neighbours(d.take(drawn), 6, 8, nearest_neighbours(d, 12).among(drawn))
    np.testing.assert_array_equal(reused.distances, afresh.distances)
    np.testing.assert_array_equal(reused.core, afresh.core)
    objects = drawn[reused.search.objects]
    np.testing.assert_array_equal(np.take_along_axis(d.block(objects, objects), reused.indices, 1), afresh.distances)


@pytest.mark.parametrize("min_samples", [1, 4, 30])
def test_the_spanning_tree_is_the_shortest_however_few_neighbours_are_listed(d, min_samples):
    few, many = (nearest_neighbours(d, k, min_samples) for k in (1, 20))
    objects = few.search.objects
    reach = np.maximum(d.block(objects, objects), np.maximum.outer(few.core, few.core))
    tree = spanning_tree(few, few.core)
    # SciPy takes a very short edge for no edge.
    np.testing.assert_allclose(tree.reaches + 1, np.sort(minimum_spanning_tree(reach + 1).data), rtol=1e-14)
    np.testing.assert_array_equal(tree.reaches, reach[*tree.pairs.T])
    np.testing.assert_array_equal(tree.pairs, spanning_tree(many, many.core).pairs)


@pytest.mark.parametrize(("values", "edges"), [([3, 3, 3], 0), ([3, 3, 5], 1)])
def test_one_or_two_distinct_objects_have_a_tree(between, values, edges):
    assert len(spanning_tree(nearest_neighbours(between(np.c_[values]), min_samples=2)).pairs) == edges


def test_undefined_dissimilarities_are_refused(between):
    with pytest.raises(Refusal, match="undefined"):
        nearest_neighbours(between([[0], [1], [np.nan]]))
