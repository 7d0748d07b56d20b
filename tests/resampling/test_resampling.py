import numpy as np
import pytest
import xarray as xr
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist, squareform
from scipy.stats import zscore
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from partita.schemas.errors import Refusal
from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.fit.partition import fit, labels_of
from partita.stages.indices.groups import crosstab
from partita.stages.resampling import assign
from partita.stages.resampling.agreement import adjusted_rand
from partita.stages.resampling.bootstrap import resample, resample_cases
from partita.stages.resampling.consensus import consensus
from partita.stages.resampling.stability import stability
from partita.stages.streams import stream

X = np.random.default_rng(0).random((60, 3)) + np.repeat([[0, 0, 0], [0.7, 0, 0], [0, 0.7, 0]], 20, axis=0)
AVERAGE = FitOptions("hierarchical", "average")


def resampled(x, k, options, metric="euclidean", replicates=range(30), by=resample, **keywords):
    coords = {"object": range(len(x)), "variable": range(x.shape[1])}
    d = dissimilarity(xr.DataArray(x, coords=coords), metric)
    (found,) = fit(d, [k], options)
    return found, by(d, found, options, replicates, 7, **keywords)


def draws(n, replicate):
    return stream(7, "resample", replicate).integers(n, size=n)


def same(labels):
    return labels[:, None] == labels


def cut(x, method, metric, k=3):
    return cut_tree(linkage(x, method, metric), k).ravel()


@pytest.mark.parametrize(
    ("method", "metric", "centres"),
    [
        ("ward", "euclidean", "means"),
        ("complete", "braycurtis", "medoids"),
        ("single", "euclidean", "objects"),
    ],
)
@pytest.mark.parametrize("sampled", [np.arange(60), np.arange(0, 60, 2)], ids=["all", "sample"])
def test_every_object_goes_to_the_nearest_centre_of_a_refit_on_those_drawn(
    monkeypatch, method, metric, centres, sampled
):
    # With so few neighbours at hand, some objects need the full search.
    monkeypatch.setattr(assign, "NEIGHBOURS", 2)
    found, batch = resampled(X, 3, FitOptions("hierarchical", method), metric, range(5), sampled=sampled)
    own = labels_of(found)
    for replicate in range(5):
        drawn = X[sampled[np.unique(draws(len(sampled), replicate))]]
        labels = cut(drawn, method, metric)
        groups = [drawn[labels == c] for c in range(3)]
        points = {
            "means": [group.mean(axis=0, keepdims=True) for group in groups],
            "medoids": [group[[cdist(group, group, metric).sum(axis=1).argmin()]] for group in groups],
            "objects": groups,
        }[centres]
        new = np.argmin([cdist(X, some, metric).min(axis=1) for some in points], axis=0)
        assert np.array_equal(same(batch["assigned"].values[replicate]), same(new[sampled]))
        np.testing.assert_allclose(batch["jaccard"][replicate], jaccards(own, new).max(axis=1))


def test_a_pam_refit_assigns_to_the_medoids_of_pam_on_those_drawn():
    options = FitOptions("pam")
    _, batch = resampled(X, 3, options, "manhattan", [4])
    drawn = X[np.unique(draws(60, 4))]
    medoids = drawn[resampled(drawn, 3, options, "manhattan", [])[0]["medoid"].values]
    assert np.array_equal(same(batch["assigned"].values[0]), same(cdist(X, medoids, "cityblock").argmin(axis=1)))


def jaccards(own, new):
    ours, theirs = ([set(np.flatnonzero(labels == c)) for c in range(own.max() + 1)] for labels in (own, new))
    return np.array([[len(a & b) / len(a | b) for b in theirs] for a in ours])


def test_stability_and_confidence_follow_from_the_assignments():
    found, batch = resampled(X, 4, FitOptions())
    own, assigned, scores = labels_of(found), batch["assigned"].values, stability([batch])
    overlaps = np.array([jaccards(own, new) for new in assigned])
    best, matched = overlaps.max(axis=2), overlaps.argmax(axis=2)
    assert best.min() <= 0.5 < 0.75 <= best.max()
    np.testing.assert_allclose(scores["stability"], best.mean(axis=0))
    np.testing.assert_array_equal(scores["recovered"], (best >= 0.75).sum(axis=0))
    np.testing.assert_array_equal(scores["dissolved"], (best <= 0.5).sum(axis=0))
    np.testing.assert_allclose(scores["confidence"], (assigned == matched[:, own]).mean(axis=0))


@pytest.mark.parametrize("k", [3, 5])
def test_the_consensus_follows_from_the_assignments(k):
    found, batch = resampled(X, k, AVERAGE)
    own, agreed = labels_of(found), consensus(found, [batch])
    together = np.mean([same(new) for new in batch["assigned"].values], axis=0)
    pairs = squareform(together, checks=False)
    labels = cut_tree(linkage(1 - pairs, "average"), k).ravel()
    table, shown = agreed["crosstab"].values, agreed["shown"].values
    assert agreed.attrs["pac"] == pytest.approx(((pairs > 0.1) & (pairs < 0.9)).mean())
    assert agreed.attrs["ari"] == pytest.approx(adjusted_rand_score(own, labels))
    assert sorted(table.T.tolist()) == sorted(crosstab(own, labels).T.tolist())
    assert table.max() == table.diagonal().max()
    within = [squareform(together[own == c][:, own == c], checks=False) for c in range(k)]
    np.testing.assert_allclose(agreed["consensus"], [some.mean() if len(some) else np.nan for some in within])
    np.testing.assert_allclose(agreed["together"], together[np.ix_(shown, shown)])


def test_batches_change_nothing():
    options = FitOptions(starts=1)
    found, whole = resampled(X, 4, options, replicates=range(10))
    parts = [resampled(X, 4, options, replicates=part)[1] for part in (range(3), range(3, 10))]
    assert stability(parts).identical(stability([whole]))
    assert consensus(found, parts).identical(consensus(found, [whole]))


def test_two_rings_are_stable_under_single_linkage():
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)]
    found, batch = resampled(np.r_[ring, 5 * ring], 2, FitOptions("hierarchical", "single"))
    assert stability([batch])["stability"].values.tolist() == [1, 1]
    assert consensus(found, [batch]).attrs == {"ari": 1, "pac": 0}


def test_variable_mode_redraws_the_cases_and_scales_again():
    x = zscore(np.random.default_rng(1).normal(size=(9, 25)), axis=1, ddof=1)
    _, batch = resampled(x, 3, AVERAGE, "manhattan", range(5), resample_cases)
    for replicate, new in enumerate(batch["assigned"].values):
        redrawn = zscore(x[:, draws(25, replicate)], axis=1, ddof=1)
        assert np.array_equal(same(new), same(cut(redrawn, "average", "cityblock")))
    assert batch.sizes["replicate"] == 5


def test_a_draw_with_too_few_distinct_objects_is_counted_and_left_out():
    x = np.array([[0.0], [0], [0], [0], [5], [9]])
    failed = sum(len(np.unique(x[draws(6, replicate)])) < 3 for replicate in range(30))
    scores = stability([resampled(x, 3, AVERAGE)[1]])
    assert 0 < failed < 30
    assert scores.attrs == {"refits": 30 - failed, "failed": failed}
    assert scores["stability"].values.tolist() == [1, 1, 1]


def test_nothing_is_claimed_if_every_refit_fails():
    found, batch = resampled(X, 59, AVERAGE)
    assert consensus(found, [batch]) is None
    assert stability([batch])[["stability", "confidence"]].isnull().all().to_dataarray().all()


def test_a_scikit_learn_clusterer_is_resampled_too():
    _, batch = resampled(np.r_[X, X + 50], 2, FitOptions(KMeans(n_init=1)), replicates=range(3))
    assert stability([batch])["stability"].values.tolist() == [1, 1]


def test_a_fit_of_other_objects_is_refused():
    with pytest.raises(Refusal, match="of 60 objects, and the data has 9"):
        resampled(X, 2, AVERAGE, by=lambda d, *rest: resample(d.take(np.arange(9)), *rest))


@pytest.mark.parametrize(("n", "k"), [(5, 1), (12, 3), (300_000, 2)])
def test_the_adjusted_rand_index_agrees_with_scikit_learn(n, k):
    a, noise = np.random.default_rng(n).integers(k, size=(2, n))
    b = np.maximum(a, noise)
    assert adjusted_rand(crosstab(a, b)) == pytest.approx(adjusted_rand_score(a, b))
