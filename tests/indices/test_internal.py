from math import isnan

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics

from partita.schemas.errors import Refusal
from partita.stages.indices.internal import indices, joined_widths
from partita.stages.indices.widths import silhouette_widths

RNG = np.random.default_rng(0)
# More objects than are measured at once, and a singleton.
LABELS = RNG.permutation(np.repeat([1, 2, 3, 4], [300, 200, 99, 1]))
X = RNG.random((600, 4)) + RNG.random((5, 4))[LABELS]


def davies_bouldin(centres, metric):
    spread = [cdist(X[c + 1 == LABELS], [centre], metric).mean() for c, centre in enumerate(centres)]
    apart = cdist(centres, centres, metric) + np.diag([np.inf] * 4)
    return (np.add.outer(spread, spread) / apart).max(axis=1).mean()


def test_euclidean_indices_agree_with_scikit_learn(between, as_fit):
    (found,) = indices(between(X), [as_fit(LABELS)])
    wss = [X[c == LABELS].var(axis=0).sum() * (c == LABELS).sum() for c in (1, 2, 3, 4)]
    np.testing.assert_allclose(found["wss"], wss)
    assert found.attrs["explained"] == pytest.approx(1 - sum(wss) / (600 * X.var(axis=0).sum()))
    assert found.attrs["calinski_harabasz"] == pytest.approx(metrics.calinski_harabasz_score(X, LABELS))
    assert found.attrs["davies_bouldin"] == pytest.approx(metrics.davies_bouldin_score(X, LABELS))


@pytest.mark.parametrize(
    ("metric", "in_scipy", "by_means"),
    [
        ("manhattan", "cityblock", True),
        ("correlation", "correlation", True),
        ("braycurtis", "braycurtis", False),
    ],
)
def test_indices_follow_the_metric(between, as_fit, metric, in_scipy, by_means):
    (found,) = indices(between(X, metric), [as_fit(LABELS)])
    apart, same = cdist(X, X, in_scipy) * (1 - np.eye(600)), LABELS[:, None] == LABELS
    widths = metrics.silhouette_samples(apart, LABELS, metric="precomputed")
    medoids = [np.where(c == LABELS, (apart * same).sum(axis=1), np.inf).argmin() for c in (1, 2, 3, 4)]
    centres = [X[c == LABELS].mean(axis=0) for c in (1, 2, 3, 4)] if by_means else X[medoids]
    np.testing.assert_allclose(found["width"], widths, atol=1e-12)
    np.testing.assert_allclose(found["silhouette"], [widths[c == LABELS].mean() for c in (1, 2, 3, 4)])
    assert found["medoid"].values.tolist() == medoids
    assert found.attrs["negative_share"] == (widths < 0).mean()
    assert found.attrs["dunn"] == pytest.approx(apart[~same].min() / apart[same].max())
    assert found.attrs["davies_bouldin"] == pytest.approx(davies_bouldin(centres, in_scipy))
    assert isnan(found.attrs["wss"]) != by_means


def test_figures_have_the_same_bits_alone_among_others_and_in_parts(between, as_fit):
    d, own = between(X), as_fit(LABELS)
    (alone,) = indices(d, [own])
    assert indices(d, [as_fit(np.arange(600) % 7 + 1), own])[1].identical(alone)
    parts = [silhouette_widths(d, [own], part)[0] for part in np.array_split(np.arange(600), 3)]
    assert indices(d.held(), [own], [joined_widths(parts)])[0].identical(alone)


def test_a_sampled_silhouette_averages_exact_widths_and_withholds_dunn(between, as_fit):
    d, fits, targets = between(X), [as_fit(LABELS)], np.arange(0, 600, 6)
    (found,) = indices(d, fits, silhouette_widths(d, fits, targets))
    widths = metrics.silhouette_samples(X, LABELS)[targets]
    assert found.attrs["silhouette"] == pytest.approx(widths.mean())
    assert found.attrs["silhouette_se"] == pytest.approx(widths.std(ddof=1) / 10 * (1 - 1 / 6) ** 0.5)
    assert isnan(found.attrs["dunn"])
    assert LABELS[found["medoid"]].tolist() == [1, 2, 3, 4]


def test_one_cluster_has_no_indices_of_separation(between, as_fit):
    figures = indices(between(X), [as_fit([1] * 600)])[0].attrs
    assert figures["explained"] == 0
    assert np.isnan([figures[n] for n in ("silhouette", "calinski_harabasz", "davies_bouldin", "dunn")]).all()


def test_clusters_without_spread_have_no_ratios_to_it(between, as_fit):
    figures = indices(between([[0.1, 0.7]] * 3 + [[0.3, 0.2]] * 3), [as_fit([1, 1, 1, 2, 2, 2])])[0].attrs
    assert (figures["wss"], figures["silhouette"], figures["davies_bouldin"]) == (0, 1, 0)
    assert np.isnan([figures["calinski_harabasz"], figures["dunn"]]).all()


def test_clusters_with_one_mean_explain_nothing_and_never_less(between, as_fit):
    for seed in range(20):
        half = np.random.default_rng(seed).normal(size=(10, 2))
        figures = indices(between(np.r_[half, -half]), [as_fit([1, 2] * 10)])[0].attrs
        assert 0 <= figures["explained"] < 1e-14


def test_sums_of_squares_survive_a_huge_offset(between, as_fit):
    (found,) = indices(between(np.array([[0.0], [2], [8], [10]]) + 1e13), [as_fit([1, 1, 2, 2])])
    assert (found.attrs["wss"], found.attrs["calinski_harabasz"]) == (4, 32)


def test_a_malformed_or_foreign_fit_is_refused(between, as_fit):
    with pytest.raises(Refusal, match="cannot take"):
        indices(between(X), [as_fit(LABELS - 2)])
    with pytest.raises(Refusal, match="of 3 objects, and the data has 600"):
        indices(between(X), [as_fit([1, 1, 2])])
