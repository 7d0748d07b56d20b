import numpy as np
import pytest
import xarray as xr
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.mixture import GaussianMixture

from partita.schemas.errors import Refusal
from partita.schemas.recipe import FitOptions
from partita.schemas.settings import HdbscanSettings
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.fit.methods import METHOD_NAMES, as_method
from partita.stages.fit.partition import fit, precompute
from partita.stages.fit.tree import grow_tree, judge_tree

CLOUD = np.random.default_rng(0).normal(size=40)
SWEEPING_K = [name for name in METHOD_NAMES if as_method(name).sweeps_k]


def on_a_line(values, metric="euclidean"):
    coords = {"object": range(len(values)), "variable": ["a"]}
    return dissimilarity(xr.DataArray(np.array(values, dtype=float)[:, None], coords=coords), metric)


@pytest.mark.parametrize("method", [*SWEEPING_K, KMeans(n_init=5), GaussianMixture(n_init=5)], ids=str)
def test_clusters_are_numbered_by_falling_size_and_then_by_first_member(method):
    one, three = fit(on_a_line([0, 1, 50, 51, 52, 100, 101]), [1, 3], FitOptions(method))
    assert one["cluster"].values.tolist() == [1] * 7
    assert three["cluster"].values.tolist() == [2, 2, 1, 1, 1, 3, 3]


def test_clusters_that_are_found_are_numbered_alike_and_noise_is_0():
    options = FitOptions("hdbscan", own=HdbscanSettings(min_samples=2))
    (found,) = fit(on_a_line([0, 1, 50, 51, 52, 100, 101, 900]), [2], options)
    assert found["cluster"].values.tolist() == [2, 2, 1, 1, 1, 3, 3, 0]


def test_medoids_follow_the_numbering():
    (found,) = fit(on_a_line([0, 1, 2, 50, 51, 52, 53, 54]), [2], FitOptions("pam"))
    assert found["medoid"].values.tolist() == [5, 1]
    assert found.attrs["objective"] == 1


@pytest.mark.parametrize("k", [127, 128, 129])
def test_the_labels_have_room_for_every_cluster(k):
    (found,) = fit(on_a_line(np.arange(140) ** 2), [k], FitOptions("hierarchical"))
    assert np.unique(found["cluster"]).tolist() == list(range(1, k + 1))


@pytest.mark.parametrize("method", [*METHOD_NAMES, KMeans(n_init=1)], ids=str)
def test_a_fit_depends_on_neither_the_other_ks_nor_precomputed_work(method):
    d, options = on_a_line(CLOUD), FitOptions(method, starts=1, swaps=0)
    assert fit(d, [2, 5, 7], options, precompute(d, options))[1].equals(fit(d, [5], options)[0])


@pytest.mark.parametrize(
    ("values", "k", "message"),
    [
        ([1, 2, 3], 3, r"objects \(3\)"),
        ([1, 1, 1, 2, 2], 3, r"distinct ones \(2\)"),
        ([1, 2, 3], 0, "1 to 2"),
    ],
)
def test_an_impossible_k_is_refused_with_its_bound(values, k, message):
    with pytest.raises(Refusal, match=message):
        fit(on_a_line(values), [k])


@pytest.mark.parametrize(
    ("method", "message"),
    [("kmeans", "needs Euclidean"), ("pan", "pam"), (DBSCAN(), "needs Euclidean"), (KMeans, "an instance")],
)
def test_an_impossible_method_is_refused(method, message):
    with pytest.raises(Refusal, match=message):
        fit(on_a_line(CLOUD, "manhattan"), [2], FitOptions(method))


def test_a_tree_and_its_cophenetic_correlation_agree_with_scipy():
    d, apart = on_a_line(CLOUD), pdist(CLOUD[:, None])
    tree, expected = grow_tree(d, "average"), linkage(apart, "average")
    np.testing.assert_allclose(tree, expected)
    assert judge_tree(d, tree).cophenetic == pytest.approx(cophenet(expected, apart)[0])
    with pytest.raises(Refusal, match="average"):
        grow_tree(d, "avrage")
