"""Mixtures on bare arrays, against SciPy's densities, mclust's optima and their own invariances."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

from partita.stages.fit.mixture import QUICK, SHAPES, THOROUGH, MixtureSearch, NoSoundFit, features, merged, predict

CATEGORICAL = np.array([False, False, False, True, True])


def groups(n=240, p=3, k=3, apart=6.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % k
    return rng.normal(size=(n, p)) + apart * np.eye(k, p)[truth], truth


def mixed(blanks=0.15, seed=0):
    """Three correlated numbers and two categories, with blanks."""
    rng = np.random.default_rng(seed)
    x, truth = groups(150, apart=4.0, seed=seed)
    answers = np.where(rng.random((150, 2)) < 0.7, truth[:, None], rng.integers(3, size=(150, 2)))
    x = np.column_stack([x @ np.triu(np.ones((3, 3))) + 100, answers])
    return np.where(rng.random(x.shape) < blanks, np.nan, x)


def log_densities(mixture, x):
    """Rows × classes, one row at a time from its marginal distribution."""
    found = np.tile(np.log(mixture.shares), (len(x), 1))
    for c, covariance in enumerate(mixture.covariances):
        covariance = covariance if covariance.ndim == 2 else np.diag(covariance)
        for i, row in enumerate(x):
            numbers = row[mixture.numeric]
            if (has := ~np.isnan(numbers)).any():
                found[i, c] += multivariate_normal.logpdf(numbers[has], mixture.means[c, has], covariance[has][:, has])
            found[i, c] += np.log(
                mixture.level_probabilities[c, row[mixture.level_column] == mixture.level_value]
            ).sum()
    return found


# From mclust 6: Mclust(iris[, 1:4], G = 3, modelNames = ...), with EM run to a tolerance of 1e-10.
@pytest.mark.parametrize(
    ("shape", "log_likelihood", "parameters"),
    [
        ("spherical", -384.314, 17),
        ("diagonal", -307.178, 26),
        ("tied", -256.354, 24),
        ("scaled", -237.560, 26),
        ("full", -180.185, 44),
    ],
)
def test_reaches_mclusts_likelihood(shape, log_likelihood, parameters):
    fit = MixtureSearch(load_iris().data, prior=0).best(3, [shape])
    assert log_likelihood - 0.002 < fit.log_likelihood < log_likelihood + 0.5
    assert fit.free_parameters == parameters
    assert fit.bic == pytest.approx(-2 * fit.log_likelihood + parameters * np.log(150))


@pytest.mark.parametrize("shape", SHAPES)
def test_figures_and_predictions_follow_from_the_parameters(shape):
    x = mixed()
    fit = MixtureSearch(x, CATEGORICAL, effort=QUICK).best(3, [shape])
    densities = log_densities(fit.mixture, x)
    probabilities = np.exp(densities - logsumexp(densities, axis=1, keepdims=True))
    assert fit.log_likelihood == pytest.approx(logsumexp(densities, axis=1).sum(), rel=1e-9)
    assert fit.icl == pytest.approx(-2 * densities.max(axis=1).sum() + fit.free_parameters * np.log(150))
    assert fit.entropy == pytest.approx(1 + (probabilities * np.log(probabilities)).sum() / (150 * np.log(3)))
    stored = json.loads(json.dumps(fit.mixture.parameters, default=np.ndarray.tolist))
    np.testing.assert_allclose(predict(stored, x), probabilities, atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_with_blanks_no_nearby_means_or_volumes_fit_better(shape):
    x = mixed(blanks=0.25)[:45]
    fit = MixtureSearch(x, CATEGORICAL, prior=0, effort=replace(THOROUGH, tolerance=1e-12)).best(2, [shape])
    mixture, rng = fit.mixture, np.random.default_rng(0)
    for _ in range(2):
        shift, stretch = 1e-3 * rng.normal(size=mixture.means.shape), 1e-3 * rng.normal()
        ends = [
            replace(mixture, means=mixture.means + sign * shift, covariances=mixture.covariances * (1 + sign * stretch))
            for sign in (-1, 1)
        ]
        assert all(logsumexp(log_densities(end, x), axis=1).sum() < fit.log_likelihood for end in ends)


def test_one_class_with_blanks_is_the_numerical_maximum():
    x = mixed(blanks=0.3)[:40, :2]
    both, first, second = ~np.isnan(x).any(axis=1), *(np.isnan(x) == [[[0, 1]], [[1, 0]]]).all(axis=2)

    def deviance(theta):
        root = np.array([[theta[2], 0], [theta[3], theta[4]]])
        mean, covariance = theta[:2], root @ root.T
        parts = [(x[both], mean, covariance), (x[first, 0], mean[0], covariance[0, 0])]
        parts.append((x[second, 1], mean[1], covariance[1, 1]))
        return -sum(multivariate_normal.logpdf(*part).sum() for part in parts)

    best = minimize(deviance, [101, 102, 2, 0, 2])
    assert MixtureSearch(x, prior=0).best(1, ["full"]).log_likelihood == pytest.approx(-best.fun, abs=1e-3)


def test_whole_weights_give_the_fit_of_repeated_rows_and_count_by_effective_size():
    x, counts = mixed(), np.random.default_rng(1).integers(1, 5, 150)
    repeated = MixtureSearch(np.repeat(x, counts, axis=0), CATEGORICAL, effort=QUICK).best(3, ["full"])
    effective = counts.sum() ** 2 / (counts**2).sum()
    for factor in (1.0, 0.0137):
        weighted = MixtureSearch(x, CATEGORICAL, counts * factor, effort=QUICK).best(3, ["full"])
        np.testing.assert_allclose(np.repeat(weighted.probabilities, counts, axis=0), repeated.probabilities, atol=1e-9)
        assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood * effective / counts.sum())
        assert weighted.bic == pytest.approx(
            -2 * weighted.log_likelihood + weighted.free_parameters * np.log(effective)
        )


def test_the_winning_shape_is_the_same_when_fitted_alone():
    x, _ = groups(apart=3.0)
    best = MixtureSearch(x).best(4)
    np.testing.assert_array_equal(MixtureSearch(x).best(4, [best.covariance]).probabilities, best.probabilities)


def test_a_table_that_is_sampled_and_not_held_reaches_the_same_optimum(monkeypatch):
    x, _ = groups(3000, apart=3.0)
    whole = MixtureSearch(x, effort=replace(THOROUGH, rows=3000, starts=4)).best(3, ["full"])
    monkeypatch.setattr(features, "HELD_BYTES", 0)
    sampled = MixtureSearch(x, effort=replace(THOROUGH, rows=300, starts=4)).best(3, ["full"])
    assert sampled.log_likelihood == pytest.approx(whole.log_likelihood, abs=0.01)


def lowest_bic(x, categorical=None, ks=range(1, 6)):
    search = MixtureSearch(x, categorical, effort=QUICK)
    fits = [fit for k in ks for _, fit in search.each(k) if not isinstance(fit, str)]
    return min(fits, key=lambda fit: fit.bic)


@pytest.mark.parametrize("columns", [1, 2, 4])
def test_rounded_values_of_one_group_are_not_split(columns):
    x = np.random.default_rng(columns).normal(3, 0.9, (600, columns)).round()
    assert not lowest_bic(x).labels.any()


def test_no_class_sits_on_one_value_of_a_rare_count():
    x = np.random.default_rng(0).poisson(0.3, (600, 4)).astype(float)
    assert MixtureSearch(x, effort=QUICK).best(2, ["diagonal"]).mixture.covariances.min() > 0.15


def test_a_repeated_row_does_not_become_a_class():
    x, truth = groups()
    fit = lowest_bic(np.vstack([x, np.tile(x[0], (12, 1))]))
    assert adjusted_rand_score(truth, fit.labels[:240]) == 1


@pytest.mark.parametrize("extra", ["constant", "constant in one class", "total"])
def test_a_singular_column_leaves_the_groups_as_they_are(extra):
    x, truth = groups()
    column = {"constant": 0 * truth, "constant in one class": (truth > 0) * x[::-1, 0], "total": x.sum(axis=1)}[extra]
    fit = MixtureSearch(np.column_stack([x, column])).best(3, ["full"])
    assert adjusted_rand_score(truth, fit.labels) > 0.95
    assert np.linalg.eigvalsh(fit.mixture.covariances).min() > 1e-4


def test_more_columns_than_rows_get_independent_columns_or_a_reason():
    x, truth = groups(30, 400, apart=25.0)
    assert adjusted_rand_score(truth, MixtureSearch(x).best(3).labels) == 1
    with pytest.raises(NoSoundFit, match="at most 100 numeric columns"):
        MixtureSearch(x).best(3, ["full"])
    with pytest.raises(NoSoundFit, match="need 153 distinct rows"):
        MixtureSearch(x[:, :50]).best(3, ["full"])


def test_coins_are_one_class_and_too_many_classes_are_not_identified():
    x = np.random.default_rng(0).integers(2, size=(500, 4)).astype(float)
    assert not lowest_bic(x, np.ones(4, bool)).labels.any()
    with pytest.raises(NoSoundFit, match="16 possible patterns"):
        MixtureSearch(x, np.ones(4, bool)).best(4)


def test_an_unseen_level_counts_as_a_blank():
    parameters = MixtureSearch(mixed(), CATEGORICAL, effort=QUICK).best(3).mixture.parameters
    unseen, blank = predict(parameters, np.array([[101, 102, 103, -1, 2], [101, 102, 103, np.nan, 2]]))
    np.testing.assert_allclose(unseen, blank)


def test_merging_joins_the_classes_that_overlap():
    x, truth = groups(600, 2, 2, apart=14.0)
    x[::4, 0] += 3.5
    fits = list(merged(MixtureSearch(x).best(3)))
    assert [fit.probabilities.shape[1] for fit in fits] == [3, 2, 1]
    assert adjusted_rand_score(truth, fits[1].labels) == 1
    np.testing.assert_allclose(predict(fits[1].mixture.parameters, x), fits[1].probabilities, atol=1e-9)


@pytest.mark.parametrize("shape", ["full", "diagonal"])
def test_a_distance_is_the_fall_from_the_mode_in_what_a_row_has(shape):
    x = mixed()
    mixture = MixtureSearch(x, CATEGORICAL, None, prior=1.0, effort=QUICK, seed=0).compare(3, (shape,))[0].mixture
    scores, rows = log_densities(mixture, x), np.arange(len(x))
    likeliest = scores.argmax(axis=1)
    answers = mixture.level_value.reshape(2, 3)[[0, 1], mixture.level_probabilities.reshape(3, 2, 3).argmax(axis=2)]
    modes = np.where(np.isnan(x), np.nan, np.column_stack([mixture.means, answers])[likeliest])
    expected = 2 * (log_densities(mixture, modes) - scores)[rows, likeliest]
    np.testing.assert_allclose(mixture.measure(x)[1] ** 2, expected, atol=1e-8)
