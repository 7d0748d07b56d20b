"""What is read off a tree: cuts, measures and the order of its leaves."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import GIVEN, METRICS
from partita.stages.fit.linkage.cuts import clusters_at, count_inversions, cut, is_tied_cut
from partita.stages.fit.linkage.grow import grow
from partita.stages.fit.linkage.leaf_order import EXACT_LEAVES, leaf_order
from partita.stages.fit.linkage.measures import cophenetic_correlation, dispersions
from partita.stages.fit.linkage.records import LINKAGES

TIED_TREE = np.array([[1, 3, 1, 2], [0, 4, 2, 2], [2, 5, 2, 3], [6, 7, 5, 5]], dtype=float)
INVERTED_TREE = np.array([[0, 1, 2, 2], [2, 4, 1.8, 3], [3, 5, 4, 4]], dtype=float)


def cloud(n, metric="euclidean", seed=0):
    return Dissimilarity.between(np.random.default_rng(seed).normal(size=(n, 3)), METRICS[metric])


def all_orders(merges):
    orders = [[(leaf,)] for leaf in range(len(merges) + 1)]
    for a, b in merges[:, :2].astype(int):
        orders.append([way for x in orders[a] for y in orders[b] for way in (x + y, y + x)])
    return orders[-1]


def length(matrix, order):
    return matrix[order[:-1], order[1:]].sum()


def test_a_cut_has_k_clusters_numbered_by_first_member_despite_ties_and_inversions():
    assert [cut(TIED_TREE, k).tolist() for k in range(1, 6)] == [
        [0, 0, 0, 0, 0],
        [0, 1, 1, 1, 0],
        [0, 1, 2, 1, 0],
        [0, 1, 2, 1, 3],
        [0, 1, 2, 3, 4],
    ]
    assert cut(INVERTED_TREE, 3).tolist() == [0, 0, 1, 2]
    assert cut(TIED_TREE, 2).dtype == np.int32


@pytest.mark.parametrize("k", [0, 6])
def test_an_impossible_k_is_refused(k):
    with pytest.raises(Refusal, match="from 1 to 5"):
        cut(TIED_TREE, k)


def test_a_height_keeps_the_merges_at_or_below_it():
    assert [clusters_at(TIED_TREE, height) for height in (1, 1.9, 2, 5, 9)] == [4, 4, 2, 1, 1]
    assert clusters_at(np.array([[0, 1, 0.1 + 0.2, 2], [2, 3, 1, 3]]), 0.3) == 2
    with pytest.raises(Refusal, match="No merge"):
        clusters_at(TIED_TREE, 0.5)
    with pytest.raises(Refusal, match="inversions"):
        clusters_at(INVERTED_TREE, 3)


def test_inversions_and_tied_cuts_are_noticed():
    assert (count_inversions(TIED_TREE), count_inversions(INVERTED_TREE)) == (0, 1)
    assert [k for k in range(1, 6) if is_tied_cut(TIED_TREE, k)] == [3]


@pytest.mark.parametrize("name", LINKAGES)
def test_cophenetic_correlation_matches_scipy(name):
    d = cloud(300)
    merges = grow(d, LINKAGES[name])
    expected, heights = hierarchy.cophenet(merges, pdist(d.x))
    assert cophenetic_correlation(d, merges) == pytest.approx(expected, abs=1e-12)
    among = np.random.default_rng(1).permutation(300)[:40]
    sampled = squareform(squareform(heights)[np.ix_(among, among)])
    expected = np.corrcoef(sampled, pdist(d.x[among]))[0, 1]
    assert cophenetic_correlation(d, merges, among) == pytest.approx(expected, abs=1e-12)


def test_cophenetic_correlation_survives_a_large_common_part():
    apart = pdist(cloud(60).x)
    d = Dissimilarity.given(squareform(apart + 1e8), GIVEN)
    expected = hierarchy.cophenet(hierarchy.linkage(apart, "complete"), apart)[0]
    assert cophenetic_correlation(d, grow(d, LINKAGES["complete"])) == pytest.approx(expected, abs=1e-6)


def test_cophenetic_correlation_is_undefined_without_spread():
    for x in (np.eye(6), np.arange(12.0).reshape(6, 2), np.eye(2)):
        d = Dissimilarity.between(x, METRICS["euclidean"])
        assert np.isnan(cophenetic_correlation(d, grow(d, LINKAGES["single"])))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("name", ["ward", "single", "median"])
def test_dispersions_follow_their_definition(name, metric):
    d = cloud(150, metric)
    merges, squares = grow(d, LINKAGES[name]), d.square() ** 2
    expected = []
    for k in range(1, 151):
        labels = cut(merges, k)
        together = labels[:, None] == labels
        expected.append((squares * together / together.sum(axis=0)).sum() / 2)
    np.testing.assert_allclose(dispersions(d, merges), expected, rtol=1e-11)


@pytest.mark.parametrize("name", ["single", "complete", "centroid"])
def test_leaf_order_is_the_best_of_all_flips(name):
    for seed in range(30):
        d = cloud(2 + seed % 10, seed=seed)
        merges, matrix = grow(d, LINKAGES[name]), d.square()
        order, orders = tuple(leaf_order(d, merges)), all_orders(merges)
        assert order in orders
        assert length(matrix, order) == pytest.approx(min(length(matrix, other) for other in orders))


@pytest.mark.parametrize("name", ["ward", "single"])
def test_leaf_order_straightens_a_shuffled_line(name):
    x = np.random.default_rng(0).normal(size=(400, 1))
    d = Dissimilarity.between(x, METRICS["euclidean"])
    steps = np.diff(x[leaf_order(d, grow(d, LINKAGES[name])), 0])
    assert (steps > 0).all() or (steps < 0).all()


def test_a_deep_tree_past_the_limit_gets_a_plain_order():
    n = EXACT_LEAVES + 1
    d = Dissimilarity.between(np.arange(n, dtype=float)[:, None] ** 2, METRICS["manhattan"])
    merges = grow(d, LINKAGES["single"])
    assert leaf_order(d, merges).tolist() == hierarchy.leaves_list(merges).tolist()
