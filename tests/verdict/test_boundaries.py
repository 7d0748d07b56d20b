import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_circles

from partita.pipeline import run
from partita.stages.verdict.boundaries import boundaries


def judged(values, labels, kind="numeric"):
    n, p = values.shape
    x = xr.DataArray(values.astype(float), coords={"object": range(n), "variable": [f"v{j}" for j in range(p)]})
    return boundaries(x.assign_coords(type=("variable", [kind] * p)), np.asarray(labels, dtype=int))


def valleys(values, labels, kind="numeric"):
    return {boundary.clusters: boundary.valley for boundary in judged(values, labels, kind)}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_depth_is_that_of_the_density(rng):
    values = rng.normal(size=(2000, 3))
    values[:1000, 0] += 4
    (boundary,) = judged(values, 1 + (values[:, 0] > 2))

    def within_one_of(place):
        return sum(stats.norm.cdf(place + 1 - centre) - stats.norm.cdf(place - 1 - centre) for centre in (0, 4))

    assert boundary.valley
    assert boundary.depth == pytest.approx(1 - within_one_of(2) / within_one_of(0), abs=0.08)


def test_a_partition_that_ignores_the_groups_cuts_a_continuum(rng):
    size, sex = rng.normal(size=400), rng.choice([-1, 1], 400)
    values = np.c_[5 * size + sex, 5 * size - sex] + 0.3 * rng.normal(size=(400, 2))
    assert valleys(values, 1 + (size > 0)) == {(1, 2): False}
    assert valleys(values, 1 + (sex > 0)) == {(1, 2): True}


def test_only_neighbours_have_a_boundary(rng):
    values = np.r_[rng.uniform(0, 2, 200), rng.uniform(3, 4, 100)][:, None]
    assert valleys(values, np.digitize(values[:, 0], [0, 1, 2.5])) == {(1, 2): False, (2, 3): True}


def test_rings_are_parted_by_a_valley_and_the_halves_of_an_arc_are_not(rng):
    values, ring = make_circles(800, noise=0.04, factor=0.5, random_state=0)
    assert valleys(values, ring + 1) == {(1, 2): True}
    angles = rng.uniform(0, np.pi, 1500)
    values = np.c_[np.cos(angles), np.sin(angles)] + 0.05 * rng.normal(size=(1500, 2))
    assert valleys(values, 1 + (values[:, 0] > 0)) == {(1, 2): False}


def test_noise_leaves_no_gap(rng):
    values = rng.random((600, 2))
    assert valleys(values, np.select([values[:, 0] < 0.35, values[:, 0] > 0.65], [1, 2])) == {(1, 2): False}


def test_many_variables_make_no_valley(rng):
    values = rng.normal(size=(150, 40))
    assert valleys(values, KMeans(2, random_state=0).fit_predict(values) + 1) == {(1, 2): False}


def test_classes_are_parted_by_a_valley_and_the_levels_of_one_category_are_not(rng):
    values, group = rng.choice(4, (400, 8)), rng.choice(2, 400)
    assert valleys(values, 1 + (values[:, 0] > 1), "nominal") == {(1, 2): False}
    values = np.where(rng.random(values.shape) < 0.6, group[:, None], values)
    assert valleys(values, group + 1, "nominal") == {(1, 2): True}


def test_a_tiny_cluster_is_not_judged(rng):
    values = np.r_[rng.normal(size=100), 9, 9.5][:, None]
    assert valleys(values, 1 + (values[:, 0] > 8)) == {(1, 2): None}


def test_the_answer_says_which_boundaries_lie_in_valleys():
    checks = {"gap": 0, "bootstrap": 0, "verdict": 19}
    result = run(pd.DataFrame(load_iris().data), method="kmeans", k=3, cache=False, checks=checks)
    setosa = result.labels.iloc[0]
    found = result.summary["boundaries"]
    assert {(setosa in each["clusters"], each["valley"]) for each in found} == {(True, True), (False, False)}
    text = " ".join(str(result).split())
    assert "lies in a valley" in text
    assert "cuts a continuum" in text
