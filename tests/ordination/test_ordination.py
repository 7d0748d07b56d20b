import numpy as np
import pytest
import xarray as xr
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore
from sklearn.decomposition import PCA
from sklearn.isotonic import isotonic_regression

from partita.stages.dissimilarity.measure import dissimilarity, given_dissimilarity
from partita.stages.ordination import spectrum
from partita.stages.ordination.classical import classical_scaling, scaling_from_components
from partita.stages.ordination.components import principal_components
from partita.stages.ordination.nonmetric import nonmetric_scaling

RNG = np.random.default_rng(0)
REALS = RNG.normal(size=(700, 8)) + 3 * RNG.normal(size=(4, 8))[RNG.integers(4, size=700)]
# The table that R's cmdscale, isoMDS and prcomp were given.
SMALL = np.array([[(i * i * j + 3 * j * j + i) % 11 for j in range(1, 5)] for i in range(1, 12)] + [[9, 9, 0, 4]])
LONG = {
    "gower": ("gower", REALS),
    "manhattan": ("manhattan", REALS),
    "maximum": ("maximum", REALS),
    "canberra": ("canberra", REALS),
    "correlation": ("correlation", REALS),
    "jaccard": ("jaccard", RNG.random((700, 30)) < 0.2),
    "braycurtis": ("braycurtis", RNG.poisson(np.exp(REALS / 3))),
    "wide": ("manhattan", RNG.normal(size=(700, 300))),
    "duplicated": ("manhattan", RNG.integers(3, size=(700, 2))),
}


def between(values, metric="euclidean"):
    coords = dict(zip(("object", "variable"), map(range, values.shape), strict=True))
    return dissimilarity(xr.DataArray(values.astype(float), coords=coords), metric)


def centred(matrix):
    j = np.eye(len(matrix)) - 1 / len(matrix)
    return -0.5 * j @ matrix @ j


def stress(d, points):
    given, distance = squareform(d.square()).round(10), pdist(points)
    distance = distance[np.lexsort((distance, given))]
    return np.linalg.norm(distance - isotonic_regression(distance)) / np.linalg.norm(distance)


@pytest.mark.parametrize("x", [REALS[:50], REALS[:5]], ids=["long", "wide"])
def test_components_agree_with_scikit_learn(x):
    found, pca = principal_components(between(x), 3), PCA(min(len(x) - 1, 8)).fit(x)
    # Both turn each axis so that its largest loading is positive.
    np.testing.assert_allclose(found["loadings"], pca.components_[:3].T, atol=1e-10)
    np.testing.assert_allclose(found["scores"], pca.transform(x)[:, :3], atol=1e-10)
    np.testing.assert_allclose(found["variance"], pca.explained_variance_)
    np.testing.assert_allclose(found["explained"], pca.explained_variance_ratio_)


def test_z_scores_give_the_variances_of_prcomp():
    variance = principal_components(between(zscore(SMALL, ddof=1)))["variance"]
    np.testing.assert_allclose(variance, [1.659756364013, 1.329251738066, 0.569824522954, 0.441167374968])


def test_the_longest_arrow_reaches_85_percent_of_the_plotted_range():
    found = principal_components(between(np.exp(REALS / 3)))
    arrows, scores = found["loadings"].values * found.attrs["arrow_scale"], found["scores"].values
    assert np.maximum(arrows / scores.max(axis=0), arrows / scores.min(axis=0)).max() == pytest.approx(0.85)


def test_no_more_axes_are_given_than_the_data_has():
    d = between(np.outer(REALS[:20, 0], [1, 2, 3]))
    assert principal_components(d, 3).sizes["component"] == classical_scaling(d, 3).sizes["dimension"] == 1


def test_classical_scaling_of_euclidean_distance_is_its_components():
    d = between(REALS[:60])
    slow, quick = classical_scaling(d), scaling_from_components(principal_components(d))
    np.testing.assert_allclose(abs(slow["coordinates"]), abs(quick["coordinates"]), atol=1e-9)
    assert slow.attrs == pytest.approx(quick.attrs)
    assert classical_scaling(d, additive=True).attrs["additive_constant"] == 0


def test_classical_scaling_takes_the_top_eigenvectors():
    d = between(REALS[:60], "gower")
    values, vectors = np.linalg.eigh(centred(d.square() ** 2))
    found = classical_scaling(d, 3)
    points = found["coordinates"].values
    np.testing.assert_allclose(abs(points), abs(vectors[:, :-4:-1] * values[:-4:-1] ** 0.5), atol=1e-10)
    assert (points.max(axis=0) > -points.min(axis=0)).all()
    assert found.attrs["fit"] == pytest.approx(values[-3:].sum() / abs(values).sum())
    assert found.attrs["negative_share"] == pytest.approx(-values[values < 0].sum() / abs(values).sum())


def test_the_fit_and_the_constant_agree_with_cmdscale():
    d = between(SMALL, "manhattan")
    assert classical_scaling(d).attrs["fit"] == pytest.approx(0.655971208056)
    added = classical_scaling(d, additive=True).attrs
    assert (added["additive_constant"], added["fit"]) == pytest.approx((13.016633701418, 0.573569694072))


@pytest.mark.parametrize("name", LONG)
def test_the_constant_solves_cailliezs_eigenproblem(name):
    metric, values = LONG[name]
    d = between(np.r_[values[:35], values[:5]], metric)
    square = d.square()
    problem = np.block([[np.zeros((40, 40)), 2 * centred(square**2)], [-np.eye(40), -4 * centred(square)]])
    found = classical_scaling(d, additive=True)
    assert found.attrs["additive_constant"] == pytest.approx(np.linalg.eigvals(problem).real.max(), abs=1e-5)
    assert np.array_equal(found["coordinates"][35:], found["coordinates"][:5])


@pytest.mark.parametrize("name", LONG)
@pytest.mark.parametrize(("dimensions", "additive"), [(2, False), (20, False), (2, True)])
def test_the_estimate_for_long_tables_is_within_a_hundredth(monkeypatch, name, dimensions, additive):
    metric, values = LONG[name]
    d = between(values, metric)
    exact = classical_scaling(d, dimensions, additive)
    monkeypatch.setattr(spectrum, "EXACT_UP_TO", 100)
    found = classical_scaling(d, dimensions, additive)
    assert (found.attrs["estimated"], exact.attrs["estimated"]) == (True, False)
    for figure in ("fit", "negative_share"):
        assert found.attrs[figure] == pytest.approx(exact.attrs[figure], abs=0.01)
    if additive:
        assert found.attrs["additive_constant"] == pytest.approx(exact.attrs["additive_constant"], rel=1e-3)
    assert found.sizes == exact.sizes
    leading, expected = found["coordinates"][:, :2], exact["coordinates"][:, :2]
    np.testing.assert_allclose(leading, expected, atol=0.01 * abs(expected).max().item())


def test_nonmetric_scaling_does_as_well_as_isomds():
    d = between(SMALL, "manhattan")
    assert nonmetric_scaling(d, classical_scaling(d)).attrs["stress"] <= 0.12164


def test_nonmetric_scaling_recovers_a_plane_from_the_order_of_its_distances():
    warped = squareform(pdist(REALS[:30, :2]) ** 3)
    d = given_dissimilarity(xr.DataArray(warped, dims=("object", "other")))
    start = classical_scaling(d)
    assert nonmetric_scaling(d, start).attrs["stress"] < 0.005 < 0.05 < stress(d, start["coordinates"])


def test_nonmetric_scaling_copes_with_duplicates_and_ties():
    likert = np.random.default_rng(1).integers(3, size=(40, 4))
    d = between(np.r_[likert, likert[:10]], "gower")
    start = classical_scaling(d)
    found = nonmetric_scaling(d, start)
    points = found["coordinates"].values
    assert np.array_equal(points[40:], points[:10])
    assert found.attrs["stress"] == pytest.approx(stress(d, points))
    assert found.attrs["stress"] < stress(d, start["coordinates"])


def test_objects_that_are_all_at_zero_have_no_axes():
    d = between(np.outer([1, 2, 4, 8], [1, 2, 4]), "correlation")
    found = nonmetric_scaling(d, classical_scaling(d, additive=True))
    assert found.sizes["dimension"] == 0
    assert np.isnan(found.attrs["fit"])
