"""`run`, `load` and the `Result` in Python."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from partita.pipeline import load, run

INDEXES = {
    "text": pd.Index([f"r{i}" for i in range(60)], name="key"),
    "repeats": pd.Index([5] * 60),
    "shifted": pd.RangeIndex(100, 40, -1, name=0),
    "times": pd.DatetimeIndex(list(pd.date_range("2020", periods=60, tz="Europe/Paris"))),
    "categories": pd.CategoricalIndex(["a", "b"] * 30),
    "levels": pd.MultiIndex.from_product([list("abc"), range(20)], names=["cluster", None]),
}


def test_python_and_the_command_write_the_same(analysis, partita, stable_bytes):
    result = run(analysis, quiet=True)
    assert not Path("shops-results").exists()
    result.write("out")
    assert partita(f"run {analysis}").out == f"{result}\n"
    assert stable_bytes("out") == stable_bytes("shops-results")


@pytest.mark.parametrize("netcdf", [True, False])
def test_load_gives_the_same_result(analysis, shops, stable_bytes, netcdf):
    result = run(analysis, method=["hierarchical", "pam"], netcdf=netcdf, names={1: "=Big"}, quiet=True)
    result.write("out")
    loaded = load("out")
    assert (loaded.summary, loaded.manifest, loaded.rules) == (result.summary, result.manifest, result.rules)
    assert loaded.tables.keys() == result.tables.keys()
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table, check_exact=True)
    pd.testing.assert_frame_equal(loaded.predict(shops), result.predict(shops))
    assert repr(loaded) == repr(result)
    if netcdf:
        assert loaded.data.identical(result.data)
    loaded.write("again")
    assert stable_bytes("again") == stable_bytes("out")


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_labels_stand_on_the_frames_own_index(shops, study, groups, index):
    shops.loc[0, "spend"] = None
    result = study(shops.set_axis(index), k=3, netcdf=True)
    expected = pd.Series([None, *groups[1:]], index=index, dtype="Int64", name="cluster")
    pd.testing.assert_series_equal(result.labels, expected)
    result.write("out")
    pd.testing.assert_series_equal(load("out").labels, expected)


def test_a_multiindex_may_have_one_level(shops, study):
    assert study(shops.set_axis(pd.MultiIndex.from_arrays([range(1, 61)])), k=3).labels.loc[60] == 3


def test_an_array_and_numbered_columns_are_taken(shops, study, groups):
    array = shops.select_dtypes("number").to_numpy()
    assert study(array, k=3).predict(array)["cluster"].tolist() == groups
    assert list(study(pd.DataFrame(array), columns=[0, 2], k=3).summary["columns"]) == ["0", "2"]


def test_the_input_is_not_changed_and_not_watched(shops, study):
    shops.loc[3, "spend"] = 999
    before, settings = shops.copy(deep=True), {"missing": {"spend": [999]}, "incomplete": "impute"}
    study(shops, data=settings, transform="log1p", k=3).predict(shops)
    pd.testing.assert_frame_equal(shops, before)
    assert settings == {"missing": {"spend": [999]}, "incomplete": "impute"}

    array = np.array(shops.select_dtypes("number"))
    results = study(shops, k=3), study(array, k=3)
    np.testing.assert_array_equal(array, before.select_dtypes("number"))
    shops.loc[3, "spend"] = array[3, 0] = 0
    assert results[0].clustered["spend"][3] == results[1].clustered["x1"][3] == 999


def test_a_result_pickles(shops, study):
    result = study(shops, k=3)
    tree = result.data
    again = pickle.loads(pickle.dumps(result))
    assert repr(again) == repr(result)
    assert again.data.identical(tree)
    pd.testing.assert_frame_equal(again.predict(shops), result.predict(shops))


def test_tables_are_attributes_and_the_tree_has_named_dimensions(shops, study):
    result = study(shops, k="2..3")
    assert {"solutions", "clusters"} <= set(dir(result))
    silhouette = result.data["solutions"]["silhouette"].sel(solution="zscore-kmeans-euclidean-k3")
    assert silhouette == result.solutions["silhouette"][1]
    with pytest.raises(AttributeError, match="Did you mean 'solutions'"):
        _ = result.solution


def test_a_notebook_shows_the_summary_with_text_escaped(shops, study):
    page = study(shops.rename(columns={"spend": "<b>spend"}), k=3)._repr_html_()
    assert "zscore-kmeans-euclidean-k3" in page
    assert "&lt;b&gt;spend" in page
    assert "<b>spend" not in page


def test_without_netcdf_a_loaded_result_keeps_its_index_and_its_figures(shops, study):
    result = study(shops.sample(frac=1, random_state=0), k="2..3")
    result.write("out")
    pd.testing.assert_series_equal(load("out").labels, result.labels)
    assert load("out").figures.keys() == result.figures.keys()
