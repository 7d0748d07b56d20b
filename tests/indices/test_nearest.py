import numpy as np
import pytest
from scipy.spatial.distance import cdist

from partita.stages.indices import nearest
from partita.stages.indices.nearest import nearest_centres, nearest_objects, nearest_other
from partita.stages.neighbours import queries


@pytest.fixture(autouse=True)
def short_cuts_for_small_tables(monkeypatch):
    monkeypatch.setattr(queries, "TREE_PAIRS", 0)
    monkeypatch.setattr(queries, "BATCH", 300)
    monkeypatch.setattr(nearest, "PRODUCTS_FROM", 0)


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "manhattan"])
@pytest.mark.parametrize("shape", [(5, 4), (100, 4), (700, 4), (100, 70)], ids=["few", "strips", "tree", "products"])
def test_every_route_finds_the_nearest(between, shape, metric):
    rng = np.random.default_rng(0)
    x, points = rng.normal(size=shape), 2 * rng.normal(size=(1001, shape[1]))
    d, name = between(x, metric), metric.replace("manhattan", "cityblock")
    found, distance = nearest_objects(d, points)
    np.testing.assert_array_equal(found, cdist(points, x, name).argmin(axis=1))
    np.testing.assert_allclose(distance, cdist(points, x, name).min(axis=1), atol=1e-12)
    expected = np.sort(cdist(x[::2], x, name))[:, 1]
    np.testing.assert_allclose(nearest_other(d, np.arange(0, len(x), 2)), expected, atol=1e-12)


@pytest.mark.parametrize("n", [20, 700])
def test_a_tie_goes_to_the_first(between, n):
    rng = np.random.default_rng(1)
    x, points = rng.integers(9, size=(n, 3)), rng.integers(-2, 20, size=(500, 3)) / 2
    np.testing.assert_array_equal(nearest_objects(between(x), points)[0], cdist(points, x).argmin(axis=1))


def test_a_centre_at_no_defined_distance_is_nobodys_nearest():
    block = np.array([[np.nan, 2, np.nan], [1, 2, np.nan]])
    found, distance = nearest_centres(3, 2, lambda objects: block[:, objects])
    assert (found.tolist(), distance.tolist()) == ([1, 0, 0], [1, 2, np.inf])
