"""The judge's measures, against independent answers."""

import numpy as np
import pytest
import xarray as xr
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score

from partita.stages.choice.likelihood import gains
from partita.stages.choice.points import points_of
from partita.stages.choice.pool import Pool, in_order_of_appearance
from partita.stages.choice.repeats import only_repeats
from partita.stages.choice.separation import separations
from partita.stages.choice.spread import between_clusters, within_clusters

GROUPS = np.repeat([0, 1], 100)


@pytest.fixture
def x():
    return np.random.default_rng(0).normal(size=(200, 2)) + GROUPS[:, None] * [9, 0]


def points(x):
    matrix = xr.DataArray(x, {"type": ("variable", ["numeric"] * x.shape[1])}, ("object", "variable"))
    return points_of(matrix, np.arange(len(x)), seed=0)


def test_agreement_is_the_adjusted_rand_index():
    rng = np.random.default_rng(0)
    labels = np.array([in_order_of_appearance(GROUPS * 2 + rng.integers(k, size=200)) for k in (1, 2, 5)])
    expected = [[adjusted_rand_score(a, b) for b in labels[1:]] for a in labels]
    np.testing.assert_allclose(Pool(labels).agreement(Pool(labels[1:])), expected, atol=1e-9)


def test_the_tied_gain_is_that_of_the_classification_likelihood(x):
    residuals = x - np.array([x[group == GROUPS].mean(axis=0) for group in (0, 1)])[GROUPS]
    two, one = (
        multivariate_normal(each.mean(axis=0), np.cov(each.T, bias=True)).logpdf(each) for each in (residuals, x)
    )
    expected = (two - one).mean() - np.log(2) - 3 * np.log(200) / 2 / 200
    assert gains(Pool(GROUPS[None]), points(x)).tied[0] == pytest.approx(expected, abs=0.01)


def test_every_separation_prefers_a_gap_to_a_cut_through_the_middle(x):
    pool = Pool(np.array([GROUPS, 1 * (x[:, 1] > 0)]))
    for name, values in separations(pool, points(x)).items():
        assert values[:2].min() > values[2:].max(), name


def test_the_variance_explained_is_the_share_between_the_groups(x):
    view = points(x)
    within = sum(view.scores[group == GROUPS].var(axis=0).sum() for group in (0, 1)) / 2
    expected = 1 - within / view.scores.var(axis=0).sum()
    assert between_clusters(Pool(GROUPS[None]), view)["explained"][0] == pytest.approx(expected, abs=1e-4)


def test_a_cluster_of_two_humps_is_less_peaked_than_a_normal_one(x):
    found = within_clusters(Pool(np.array([GROUPS, 1 * (x[:, 1] > 0)])), points(x))
    assert found["kurtosis"][0] == pytest.approx(np.log(3), abs=0.3)
    assert found["kurtosis"][1] < np.log(1.5)


def test_a_blank_takes_its_value_from_a_row_like_it(x):
    x = np.column_stack([x, x[:, 0]])
    x[::10, 0] = np.nan
    assert np.abs(points(x).numbers[:, 0] - x[:, 2]).max() < 1.5


def test_a_partition_only_repeats_categories_that_nothing_bears_out():
    sex, noise = np.arange(200) % 2, np.random.default_rng(0).integers(3, size=200)
    assert only_repeats(GROUPS, [noise, GROUPS])
    assert only_repeats(2 * GROUPS + sex, [sex, noise, GROUPS])
    assert not only_repeats(GROUPS, [sex, noise])
    assert not only_repeats(GROUPS, [GROUPS, 1 - GROUPS, noise])
