"""The trees of resamples and references, which are grown in rounds."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.fit.linkage.grow import grow
from partita.stages.fit.linkage.records import LARGE, LINKAGES, tree_bytes

REDUCIBLE = ["ward", "complete", "average", "mcquitty"]
N = LARGE + 300
RNG = np.random.default_rng(0)
TABLES = {
    "a line": RNG.random((N, 1)),
    "a cloud": RNG.normal(size=(N, 7)),
    "hubs": RNG.normal(size=(N, 40)),
    "one pair a round": np.cumsum(1.01 ** np.arange(N) * RNG.uniform(1, 1.005, N))[:, None],
    "all in pairs": np.repeat(RNG.normal(size=(N // 2, 3)), 2, axis=0) + 1e-4 * RNG.normal(size=(N, 3)),
}


def manhattan(x):
    return Dissimilarity.between(x, METRICS["manhattan"])


def assert_same_tree(merges, expected):
    np.testing.assert_array_equal(merges[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(merges[:, 2], expected[:, 2], rtol=1e-9)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", REDUCIBLE)
def test_the_tree_is_scipys(name, table):
    assert LINKAGES[name].merges_in_rounds(N, "refit")
    expected = hierarchy.linkage(pdist(TABLES[table], "cityblock"), name.replace("mcquitty", "weighted"))
    assert_same_tree(grow(manhattan(TABLES[table]), LINKAGES[name], purpose="refit"), expected)


def test_a_wide_euclidean_table_gives_scipys_tree():
    d = Dissimilarity.between(TABLES["hubs"], METRICS["euclidean"])
    assert_same_tree(grow(d, LINKAGES["ward"], purpose="refit"), hierarchy.linkage(TABLES["hubs"], "ward"))


@pytest.mark.parametrize("name", REDUCIBLE)
def test_weights_and_copies_count_as_in_the_fit(name):
    rng = np.random.default_rng(1)
    d = replace(manhattan(TABLES["a cloud"][np.r_[:N, :200]]), weights=rng.lognormal(size=N + 200))
    assert_same_tree(grow(d, LINKAGES[name], purpose="refit"), grow(d, LINKAGES[name]))


@pytest.mark.parametrize("name", ["complete", "mcquitty"])
@pytest.mark.parametrize(("levels", "p"), [(5, 8), (30, 3), (2, 30)])
def test_exact_ties_go_as_in_the_fit(name, levels, p):
    d = manhattan(np.random.default_rng(2).integers(levels, size=(N, p)).astype(float))
    np.testing.assert_array_equal(grow(d, LINKAGES[name], purpose="refit"), grow(d, LINKAGES[name]))


@pytest.mark.parametrize("purpose", ["refit", "reference fit"])
def test_the_estimate_of_memory_is_close(purpose):
    d, linkage = manhattan(TABLES["a cloud"]), LINKAGES["average"]
    grow(d, linkage, purpose=purpose)  # Compiling takes memory too.
    tracemalloc.start()
    grow(d, linkage, purpose=purpose)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= tree_bytes(linkage, d.metric, N, 7, purpose) <= 1.25 * peak
