"""Sampling weights in the numerical cores, against repeated rows and against the definitions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.dissimilarity.weights import exact_weights
from partita.stages.fit.kmeans import kmeans, kmeans_sampled, pack
from partita.stages.fit.linkage.cuts import cut
from partita.stages.fit.linkage.grow import grow
from partita.stages.fit.linkage.measures import cophenetic_correlation, dispersions, geometric_dispersions
from partita.stages.fit.linkage.records import LINKAGES, SMALL
from partita.stages.fit.pam import pam, pam_sampled, screen


def rng(seed=0):
    return np.random.default_rng(seed)


def between(x, weights=None, metric="euclidean"):
    return replace(Dissimilarity.between(x, METRICS[metric]), weights=weights)


def by_kmeans(d):
    return kmeans(pack(d.features, d.duplicate_of, d.weights), 6, rng(), starts=2, swaps=5).labels


FITS = {"kmeans": by_kmeans, "pam": lambda d: pam(d, [6])[0].labels} | {
    name: lambda d, linkage=linkage: cut(grow(d, linkage), 6) for name, linkage in LINKAGES.items()
}
TABLES = {
    "short": rng().normal(size=(90, 3)),
    "long": rng().normal(size=(SMALL + 50, 3)),
    "wide": rng().normal(size=(100, 70)),
    "ties": np.unique(rng().integers(5, size=(200, 4)), axis=0).astype(float),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("method", FITS)
def test_counts_in_any_unit_give_the_partition_of_repeated_rows(method, table):
    x, fit = TABLES[table], FITS[method]
    counts = rng(1).integers(2, 8, len(x))
    expected = fit(between(np.repeat(x, counts, axis=0)))
    for unit in (1.0, 0.37, 1e9 / 7):
        np.testing.assert_array_equal(np.repeat(fit(between(x, counts * unit)), counts), expected)


def test_other_weights_keep_their_ratios_and_lose_their_unit():
    weights = rng().lognormal(size=300)
    exact = exact_weights(weights, 300)
    np.testing.assert_allclose(exact / exact.mean(), weights / weights.mean(), rtol=1e-9)
    assert exact.sum() == sum(exact[::-1])
    for unit in (1e-30, 0.37, 1234.5):
        np.testing.assert_array_equal(exact_weights(weights * unit, 300), exact)
    assert exact_weights(np.array([1e-300, 1, 1e300]), 3).min() > 0


@pytest.mark.parametrize("sigma", [0.5, 4])
@pytest.mark.parametrize("table", ["long", "wide"])
def test_kmeans_leaves_no_move_that_lowers_the_weighted_sum_of_squares(table, sigma):
    x = TABLES[table]
    weights = rng(2).lognormal(sigma=sigma, size=len(x))
    weights /= weights.mean()
    sampled = kmeans_sampled(x, None, 5, rng(), np.arange(0, len(x), 3), 3 * weights, swaps=5)
    for fit in (kmeans(pack(x, None, 3 * weights), 5, rng(), starts=2), sampled):
        own, mass = fit.labels[:, None] == np.arange(5), np.bincount(fit.labels, weights)
        squares = np.square(x[:, None] - (own.T * weights) @ x / mass[:, None]).sum(axis=2)
        assert fit.wss == pytest.approx(weights @ squares[own])
        free = np.bincount(fit.labels)[fit.labels] > 1
        costs = squares[free] * mass / (mass + np.where(own, -1, 1)[free] * weights[free, None])
        assert (costs.argmin(axis=1) == fit.labels[free]).all()


def weighted_pam(matrix, weights, k):
    def costs_with(kept):
        return np.minimum(matrix, matrix[kept].min(axis=0, initial=np.inf)) @ weights

    medoids = []
    for _ in range(k):
        medoids.append(costs_with(medoids).argmin())
    while True:
        costs = np.array([costs_with(medoids[:i] + medoids[i + 1 :]) for i in range(k)])
        if costs.min() >= matrix[medoids].min(axis=0) @ weights * (1 - 1e-12):
            return sorted(medoids)
        leaver, medoids[leaver] = divmod(costs.argmin(), len(matrix))


@pytest.mark.parametrize("sigma", [1e-6, 0.5, 4])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_pam_finds_the_weighted_medoids_of_the_textbook(metric, sigma):
    x = TABLES["long"]
    weights, among = rng(3).lognormal(sigma=sigma, size=len(x)), np.arange(0, len(x), 2)
    d = between(x, weights, metric)
    matrix = d.square()
    for k, fit in zip([1, 3, 8], pam(d, [1, 3, 8]), strict=True):
        assert fit.medoids.tolist() == weighted_pam(matrix, weights, k)
        assert fit.objective == pytest.approx(np.average(matrix[fit.medoids].min(axis=0), weights=weights))
    expected = among[weighted_pam(matrix[np.ix_(among, among)], weights[among], 4)]
    np.testing.assert_array_equal(pam(d, [4], screen(d), among)[0].medoids, expected)


def test_sampled_pam_follows_the_weights():
    x = np.sort(rng().random((2000, 1)), axis=0)
    (fit,) = pam_sampled(between(x, np.where(x[:, 0] < 0.2, 100.5, 0.1)), [1], 300, seed=0)
    assert x[fit.medoids[0], 0] == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_the_figures_of_a_weighted_tree(metric):
    x, counts = TABLES["short"], rng(4).integers(1, 5, 90)
    d, repeated = between(x, 0.3 * counts, metric), between(np.repeat(x, counts, axis=0), metric=metric)
    merges, expected = grow(d, LINKAGES["ward"]), grow(repeated, LINKAGES["ward"])
    np.testing.assert_allclose(merges[:, 2], expected[-89:, 2] / np.sqrt(counts.mean()))
    np.testing.assert_allclose(dispersions(d, merges)[:20], dispersions(repeated, expected)[:20] / counts.mean())
    np.testing.assert_allclose(geometric_dispersions(merges, is_ward=True), dispersions(d, merges), atol=1e-12)
    pair_weights = pdist(counts[:, None], lambda a, b: a[0] * b[0])
    spread = np.cov(squareform(d.square()), hierarchy.cophenet(merges), aweights=pair_weights)
    assert cophenetic_correlation(d, merges) == pytest.approx(spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]))
