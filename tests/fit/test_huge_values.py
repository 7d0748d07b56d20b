"""A value far from the rest takes a cluster of its own, and changes nothing among the others."""

import numpy as np
import pytest
import xarray as xr
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.fit.linkage.grow import grow
from partita.stages.fit.linkage.measures import dispersions
from partita.stages.fit.linkage.records import LINKAGES, SMALL
from partita.stages.fit.partition import fit
from partita.stages.indices.widths import silhouette_widths

N = SMALL + 40
GROUPS = np.arange(N) % 4
BULK = np.random.default_rng(0).normal(size=(N, 4)) + 30 * np.eye(4)[GROUPS]
METHODS = {
    "kmeans": FitOptions(starts=3, swaps=10),
    "lloyd": FitOptions(algorithm="lloyd", starts=3, swaps=0),
    "sampled kmeans": FitOptions(starts=3, swaps=25, sample_size=100),
    "pam": FitOptions("pam"),
    "ward": FitOptions("hierarchical", linkage="ward"),
    "single": FitOptions("hierarchical", linkage="single"),
}
EXTRA_ROWS = {
    "1e30": [[1e30, 0, 0, 0]],
    "-1e40": [[-1e40, 0, 0, 0]],
    "1e140": [[0, 1e140, 0, 0]],
    "two sizes": [[1e90, 0, 0, 0], [0, 0, -1e40, 0]],
    "a fill value in three rows": [[-3.4028235e38, y, 0, 0] for y in (0.1, 0.5, 1.3)],
}


def between(x):
    return dissimilarity(xr.DataArray(x, coords={"object": range(len(x)), "variable": range(x.shape[1])}))


@pytest.mark.parametrize("extra", EXTRA_ROWS.values(), ids=EXTRA_ROWS)
@pytest.mark.parametrize("options", METHODS.values(), ids=METHODS)
def test_the_other_rows_keep_their_clusters_and_widths(options, extra):
    far = np.unique(np.abs(extra).max(axis=1), return_inverse=True)[1]
    d = between(np.vstack([extra, BULK]))
    (found,) = fit(d, [5 + int(far.max())], options)
    assert adjusted_rand_score([*(far + 4), *GROUPS], found["cluster"].values) == 1
    (widths,) = silhouette_widths(d, [found])
    np.testing.assert_allclose(widths["width"].values[len(extra) :], silhouette_samples(BULK, GROUPS), atol=1e-7)


@pytest.mark.parametrize("p", [4, 80])
def test_kmeans_divides_rows_that_share_a_fill_value(p):
    x = np.pad(BULK, ((0, 0), (1, p - 4)))
    x[GROUPS > 0, 0] = 1e30 / 3
    (found,) = fit(between(x), [4], METHODS["kmeans"])
    assert adjusted_rand_score(GROUPS, found["cluster"].values) == 1
    wss = sum(BULK[group == GROUPS].var(axis=0).sum() for group in range(4)) * N / 4
    assert found.attrs["unswapped_wss"] == pytest.approx(wss)


def test_the_dispersions_of_a_tree_survive_a_huge_first_row():
    d, plain = between(np.vstack([[-1e30, 0, 0, 0], BULK])), between(BULK)
    expected = dispersions(plain, grow(plain, LINKAGES["ward"]))
    np.testing.assert_allclose(dispersions(d, grow(d, LINKAGES["ward"]))[1:], expected)
