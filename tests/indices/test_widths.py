"""Silhouette widths with weights, with noise and on wide tables, against scikit-learn's."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from partita.stages.indices import widths
from partita.stages.indices.widths import silhouette_widths

CLUSTERS = np.repeat([1, 2, 3, 4], [60, 50, 39, 1])
X = np.random.default_rng(0).normal(size=(150, 3)) + CLUSTERS[:, None]


@pytest.mark.parametrize("unit", [1, 0.013])
def test_counts_give_the_widths_of_repeated_rows(between, as_fit, unit):
    counts = np.random.default_rng(1).integers(1, 5, len(X))
    (found,) = silhouette_widths(replace(between(X), weights=counts * float(unit)), [as_fit(CLUSTERS)])
    expected = silhouette_samples(np.repeat(X, counts, axis=0), np.repeat(CLUSTERS, counts))
    np.testing.assert_allclose(np.repeat(found["width"].values, counts), expected, atol=1e-7)


def test_noise_has_no_width_and_is_nobodys_neighbour(between, as_fit):
    kept = np.arange(len(X)) % 7 > 0
    fits = [as_fit(CLUSTERS * kept), as_fit(CLUSTERS * 0)]
    (found, nothing), (alone,) = (
        silhouette_widths(between(X), fits),
        silhouette_widths(between(X[kept]), [as_fit(CLUSTERS[kept])]),
    )
    assert np.isnan(found["width"].values[~kept]).all()
    np.testing.assert_allclose(found["width"].values[kept], silhouette_samples(X[kept], CLUSTERS[kept]), atol=1e-9)
    assert found.attrs == alone.attrs
    assert np.isnan(nothing["width"].values).all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
@pytest.mark.parametrize("spread", [1, 1e-3])
def test_matrix_products_lose_no_digits_on_a_wide_table(between, as_fit, monkeypatch, metric, spread):
    monkeypatch.setattr(widths, "ROWS_AT_ONCE", 64)
    rng = np.random.default_rng(2)
    clusters = rng.permutation(CLUSTERS)
    x = rng.normal(size=(5, 70))[(clusters + 1) // 2] + spread * rng.normal(size=(150, 70))
    matrix = cdist(x, x, metric) * (1 - np.eye(150))
    together = silhouette_widths(between(x, metric), [as_fit(clusters), as_fit(CLUSTERS)])[0]
    expected = silhouette_samples(matrix, clusters, metric="precomputed")
    np.testing.assert_allclose(together["width"].values, expected, atol=1e-12 if metric == "euclidean" else 1e-9)
    assert together.identical(silhouette_widths(between(x, metric), [as_fit(clusters)])[0])


@pytest.mark.parametrize("unit", [1, 1e-22, 1e19, 1e60])
def test_single_precision_products_keep_six_digits_in_any_unit(between, as_fit, monkeypatch, unit):
    monkeypatch.setattr(widths, "SINGLE_FROM", 0)
    x = np.random.default_rng(3).normal(size=(150, 70)) + 3 * CLUSTERS[:, None]
    (found,) = silhouette_widths(between(x * unit), [as_fit(CLUSTERS)])
    np.testing.assert_allclose(found["width"].values, silhouette_samples(x, CLUSTERS), atol=1e-6)
