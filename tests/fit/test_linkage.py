"""Growing trees: every route against SciPy, and under ties against the definition."""

import tracemalloc

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import GIVEN, METRICS
from partita.stages.fit.linkage.cuts import count_inversions, cut
from partita.stages.fit.linkage.grow import grow
from partita.stages.fit.linkage.lance_williams import average_linkage, join_by_matrix
from partita.stages.fit.linkage.neighbours import join_by_centres
from partita.stages.fit.linkage.records import LARGE, LINKAGES, SMALL, WIDE, tree_bytes
from partita.stages.fit.linkage.spanning_tree import SETTLED_MERGES

CLASSICAL = [name for name, linkage in LINKAGES.items() if not linkage.balances]

EUCLIDEAN = METRICS["euclidean"]
MATRIX_FREE = ["ward", "single", "centroid", "median"]
SHAPES = [(2, 2), (3, 1), (90, 4), (SMALL + 1, 1), (1300, 5), (SMALL + 37, WIDE + 3)]


def scipy_tree(apart, name):
    return hierarchy.linkage(apart, "weighted" if name == "mcquitty" else name)


def assert_same_tree(merges, expected, rtol=1e-9):
    np.testing.assert_array_equal(merges[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(merges[:, 2], expected[:, 2], rtol=rtol)


def likert(n, p, levels=5, seed=0):
    x = np.random.default_rng(seed).integers(levels, size=(n, p)).astype(float)
    return x[np.lexsort(x.T[::-1])]


def replay(matrix, name, merges):
    """Follow `merges` by the definition. Yields the current matrix, and the pair by first members."""
    geometric, n = LINKAGES[name].geometric, len(matrix)
    matrix = matrix**2 if geometric else matrix.copy()
    np.fill_diagonal(matrix, np.inf)
    sizes, firsts = np.ones(n), list(range(n))
    for left, right, height, _ in merges:
        i, j = sorted((firsts[int(left)], firsts[int(right)]))
        yield matrix, (i, j), height**2 if geometric else height
        a, b, x, y, z = sizes[i], sizes[j], matrix[i], matrix[j], matrix[i, j]
        matrix[i] = matrix[:, i] = {
            "ward": ((a + sizes) * x + (b + sizes) * y - sizes * z) / (a + b + sizes),
            "single": np.minimum(x, y),
            "complete": np.maximum(x, y),
            "average": (a * x + b * y) / (a + b),
            "mcquitty": (x + y) / 2,
            "centroid": (a * x + b * y) / (a + b) - a * b * z / (a + b) ** 2,
            "median": (x + y) / 2 - z / 4,
        }[name]
        matrix[j] = matrix[:, j] = matrix[i, i] = np.inf
        sizes[i] += b
        firsts.append(i)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", CLASSICAL)
def test_euclidean_trees_match_scipy(name, shape):
    x = np.random.default_rng(1).normal(size=shape)
    assert_same_tree(grow(Dissimilarity.between(x, EUCLIDEAN), LINKAGES[name]), scipy_tree(pdist(x), name))


@pytest.mark.parametrize("name", CLASSICAL)
def test_other_metrics_match_scipy_whether_held_or_given(name):
    x = np.random.default_rng(2).normal(size=(SMALL + 90, 4))
    d = Dissimilarity.between(x, METRICS["manhattan"])
    merges, held = grow(d, LINKAGES[name]), d.held()
    assert_same_tree(merges, scipy_tree(pdist(x, "cityblock"), name))
    np.testing.assert_array_equal(grow(held, LINKAGES[name]), merges)
    np.testing.assert_array_equal(grow(Dissimilarity.given(held.matrix, GIVEN), LINKAGES[name]), merges)
    np.testing.assert_array_equal(held.matrix, d.square())


@pytest.mark.parametrize("name", ["ward", "centroid", "median"])
def test_a_squared_metric_is_not_squared_again(name):
    x = np.random.default_rng(3).normal(size=(60, 6))
    d = Dissimilarity.between(x, METRICS["correlation"], {"parameters": [0.5]})
    expected = scipy_tree(np.sqrt(pdist(x, "correlation")), name)
    expected[:, 2] **= 2
    assert_same_tree(grow(d, LINKAGES[name]), expected)


@pytest.mark.parametrize("shape", [(60, 4), (SMALL + 9, 4), (SMALL + 9, WIDE)])
@pytest.mark.parametrize("name", ["ward", "single", "average"])
def test_cosine_trees_match_scipy_on_every_route(name, shape):
    x = np.random.default_rng(11).normal(size=shape)
    if name == "ward":
        expected = scipy_tree(pdist(x / np.linalg.norm(x, axis=1, keepdims=True)), name)
        expected[:, 2] **= 2
        expected[:, 2] /= 2
    else:
        expected = scipy_tree(pdist(x, "cosine"), name)
    assert_same_tree(grow(Dissimilarity.between(x, METRICS["cosine"], {"parameters": [0.5]}), LINKAGES[name]), expected)


@pytest.mark.parametrize("shape", [(40, 3), (SMALL + 60, 3), (SMALL + 60, WIDE)])
@pytest.mark.parametrize("name", CLASSICAL)
def test_duplicates_merge_first_and_weigh_as_they_should(name, shape):
    rng = np.random.default_rng(4)
    x = rng.normal(size=shape)
    x = rng.permutation(np.repeat(x, rng.integers(1, 4, len(x)), axis=0))
    d = Dissimilarity.between(x, EUCLIDEAN)
    merges = grow(d, LINKAGES[name])
    expected = hierarchy.cophenet(scipy_tree(pdist(x), name))
    np.testing.assert_allclose(hierarchy.cophenet(merges), expected, rtol=1e-9)
    labels = cut(merges, d.distinct)
    np.testing.assert_array_equal(labels, labels[d.duplicate_of])
    np.testing.assert_array_equal(grow(d.held(), LINKAGES[name]), merges)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("name", CLASSICAL)
def test_a_tied_tree_always_merges_a_closest_pair(name, metric):
    d = Dissimilarity.between(likert(SMALL + 100, 5), METRICS[metric])
    assert SMALL < d.distinct < len(d)
    merges = grow(d, LINKAGES[name])
    assert hierarchy.is_valid_linkage(merges)
    assert not (LINKAGES[name].monotone and count_inversions(merges))
    for matrix, pair, height in replay(d.square(), name, merges):
        assert matrix[pair] == pytest.approx(matrix.min(), rel=1e-12) == height


@pytest.mark.parametrize("name", ["single", "complete", "mcquitty", "median"])
def test_an_exact_tie_goes_to_the_lowest_members(name):
    for seed in range(5):
        d = Dissimilarity.between(likert(120, 4, seed=seed), METRICS["manhattan"])
        for matrix, pair, _ in replay(d.square(), name, grow(d, LINKAGES[name])):
            assert pair == divmod(matrix.argmin(), len(d))


@pytest.mark.parametrize("name", MATRIX_FREE)
@pytest.mark.parametrize(
    "distort",
    [
        lambda x: x + 1e9,
        lambda x: x * 1e-100,
        lambda x: x * 1e100,
        lambda x: x * [1e6, 1, 1e-6],
        lambda x: np.vstack([x, [1e30, 0, 0]]),
        lambda x: x + 1e5 * (np.arange(len(x)) % 3)[:, None],
        lambda x: np.exp(8 * x),
    ],
    ids=["offset", "tiny", "huge", "units", "outlier", "far groups", "skewed"],
)
def test_single_precision_never_decides(name, distort):
    x = distort(np.random.default_rng(5).normal(size=(SMALL + 200, 3)))
    merges = grow(Dissimilarity.between(x, EUCLIDEAN), LINKAGES[name])
    np.testing.assert_allclose(merges[:, 2], scipy_tree(pdist(x), name)[:, 2], rtol=1e-8)


@pytest.mark.parametrize("name", CLASSICAL)
def test_identical_objects_make_a_flat_tree(name):
    merges = grow(Dissimilarity.between(np.ones((4, 2)), EUCLIDEAN), LINKAGES[name])
    assert merges.tolist() == [[0, 1, 0, 2], [2, 4, 0, 3], [3, 5, 0, 4]]


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("n", [20, SMALL + 1])
@pytest.mark.parametrize("name", CLASSICAL)
def test_overflow_is_refused(name, n):
    x = np.random.default_rng(6).normal(size=(n, 2)) * 1e200
    with pytest.raises(Refusal, match="too large"):
        grow(Dissimilarity.between(x, EUCLIDEAN), LINKAGES[name])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_weighted_average_linkage_equals_that_of_the_copies(dtype):
    rng = np.random.default_rng(7)
    x, weights = rng.normal(size=(50, 3)), rng.integers(1, 5, 50)
    merges = average_linkage(pdist(x).astype(dtype), weights.astype(float))
    of_copies = squareform(hierarchy.cophenet(scipy_tree(pdist(np.repeat(x, weights, axis=0)), "average")))
    firsts = np.cumsum(weights) - weights
    expected = squareform(of_copies[np.ix_(firsts, firsts)])
    np.testing.assert_allclose(hierarchy.cophenet(merges), expected, rtol=100 * np.finfo(dtype).eps)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_single_linkage_settles_its_last_ties_without_a_matrix(metric):
    d = Dissimilarity.between(likert(SMALL + 100, 6), METRICS[metric])
    merges = grow(d, LINKAGES["single"])
    assert d.distinct > SMALL
    for step, (matrix, pair, _) in enumerate(replay(d.square(), "single", merges)):
        assert step < len(merges) - SETTLED_MERGES or pair == divmod(matrix.argmin(), len(d))


def test_boxes_settle_exact_ties_as_the_matrix_does():
    x = np.unique(likert(900, 5), axis=0)
    pairs, heights = join_by_centres(x, np.ones(len(x)), LINKAGES["median"])
    expected = join_by_matrix(pdist(x, "sqeuclidean"), np.ones(len(x)), LINKAGES["median"])
    np.testing.assert_array_equal(pairs, expected[0])
    np.testing.assert_allclose(heights, expected[1], rtol=1e-12)


@pytest.mark.parametrize("name", MATRIX_FREE)
def test_a_table_of_more_than_sixteen_groups_of_boxes_matches_scipy(name):
    x = np.random.default_rng(8).uniform(size=(4400, 3))
    assert_same_tree(grow(Dissimilarity.between(x, EUCLIDEAN), LINKAGES[name]), scipy_tree(pdist(x), name))


def test_a_blank_is_refused():
    x = np.random.default_rng(9).normal(size=(SMALL + 1, 2))
    x[7, 1] = np.nan
    with pytest.raises(Refusal, match="finite"):
        grow(Dissimilarity.between(x, EUCLIDEAN), LINKAGES["ward"])


@pytest.mark.parametrize(
    ("name", "metric", "shape"),
    [
        ("ward", "euclidean", (8000, 8)),
        ("ward", "euclidean", (700, 200)),
        ("single", "manhattan", (4000, 8)),
        ("average", "manhattan", (1500, 8)),
    ],
)
def test_the_estimate_of_memory_is_close(name, metric, shape):
    d = Dissimilarity.between(np.random.default_rng(10).normal(size=shape), METRICS[metric])
    grow(d, LINKAGES[name])  # Compiling takes memory too.
    tracemalloc.start()
    grow(d, LINKAGES[name])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert tree_bytes(LINKAGES[name], d.metric, *shape) == pytest.approx(peak, rel=0.25)


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
@pytest.mark.parametrize("name", ["ward", "average", "centroid"])
def test_the_tree_of_a_reference_has_the_heights_to_six_digits_in_any_unit(name, unit):
    x = np.random.default_rng(0).random((LARGE + 1, 3))
    merges = grow(Dissimilarity.between(x * unit, METRICS["manhattan"]), LINKAGES[name], purpose="reference fit")
    np.testing.assert_allclose(merges[:, 2], scipy_tree(pdist(x, "cityblock"), name)[:, 2] * unit, rtol=1e-6)
