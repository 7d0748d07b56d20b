import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from partita.schemas.prepared import Column
from partita.stages.indices.artefacts import category_split, reverse_keyed
from partita.stages.indices.profiles import profiles

LABELS = np.random.default_rng(0).permutation(np.repeat([1, 2, 3], [23, 17, 10]))


def coded(**columns):
    frame = pd.DataFrame(columns, dtype=float)
    return frame.set_axis(pd.Index(np.arange(len(frame)) + 1, name="row"))


def nominal(name, levels="xyz"):
    return Column(name=name, type="nominal", levels=tuple(levels))


@pytest.mark.parametrize("role", ["clustered", "described"])
def test_numbers_get_means_deviations_f_and_eta_squared(as_fit, role):
    values = np.random.default_rng(1).normal(LABELS) + 1e6
    values[:4] = np.nan
    ((lines, variables),) = profiles(coded(a=values), [Column(name="a", role=role)], [as_fit(LABELS)])
    groups = [values[4:][LABELS[4:] == c] for c in (1, 2, 3)]
    expected = [(len(g), g.mean(), g.std(ddof=1)) for g in (values[4:], *groups)]
    np.testing.assert_allclose(lines[["n", "mean", "sd"]], expected, rtol=1e-9)
    f = stats.f_oneway(*(group - 1e6 for group in groups)).statistic
    assert variables["f"].item() == pytest.approx(f)
    assert variables["eta_squared"].item() == pytest.approx(2 * f / (2 * f + 43))


def test_categories_get_shares_and_cramers_v(as_fit):
    codes = np.r_[np.nan, np.random.default_rng(2).integers(3, size=49)]
    ((lines, variables),) = profiles(coded(a=codes), [nominal("a")], [as_fit(LABELS)])
    table = pd.crosstab(LABELS, codes)
    counts = np.vstack([table.sum(), table])
    assert lines["level"].tolist() == list("xyz") * 4
    assert lines["n"].tolist() == counts.ravel().tolist()
    np.testing.assert_allclose(lines["share"], (counts / counts.sum(axis=1, keepdims=True)).ravel())
    assert variables["cramers_v"].item() == pytest.approx(stats.contingency.association(table))
    assert variables[["f", "eta_squared"]].isna().all(axis=None)


@pytest.mark.parametrize("value", [np.nan, 0.1, 0.3, 0.7, 1e9 / 7])
def test_a_blank_or_constant_column_separates_nothing(as_fit, value):
    column = Column(name="a", role="described")
    ((lines, variables),) = profiles(coded(a=[value] * 50), [column], [as_fit(LABELS)])
    np.testing.assert_array_equal(lines["mean"], [value] * 4)
    assert variables[["f", "eta_squared"]].isna().all(axis=None)


def test_a_column_that_is_constant_within_clusters_has_no_f(as_fit):
    ((_, variables),) = profiles(coded(a=LABELS / 7), [Column(name="a")], [as_fit(LABELS)])
    assert variables["eta_squared"].item() == 1
    assert variables["f"].isna().item()


@pytest.mark.parametrize(("strays", "warned"), [(0, True), (4, True), (5, False)])
def test_a_category_that_removes_four_fifths_of_the_errors_is_named(as_fit, strays, warned):
    # Guessing the larger cluster makes 20 errors.
    codes = [0] * (30 + strays) + [1] * (20 - strays)
    notice = category_split(coded(a=codes), [nominal("a")], as_fit([1] * 30 + [2] * 20))
    assert (notice is not None) == warned


def test_two_categories_can_give_the_partition_where_neither_does_alone(as_fit):
    a, b, c = np.indices((2, 2, 3)).reshape(3, -1)
    columns = [nominal(name) for name in "abc"]
    assert "repeat a and b" in category_split(coded(a=a, b=b, c=c), columns, as_fit((a ^ b) + 1)).message
    assert category_split(coded(a=a, b=b, c=c), columns, as_fit([1] * 12)) is None


def test_only_variables_whose_strongest_correlation_is_negative_are_reverse_keyed():
    rng = np.random.default_rng(3)
    # The reversed one lies beyond the first run of variables that is searched.
    trait = rng.normal(size=200)
    items = np.vstack([trait + 0.1 * rng.normal(size=(299, 200)), rng.normal(size=200) - trait])
    x = xr.DataArray(items, coords={"object": [f"q{i}" for i in range(300)], "variable": range(200)})
    assert "correlation of q299 is" in reverse_keyed(x).message
    assert reverse_keyed(x[:299]) is None
