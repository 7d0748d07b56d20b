"""partita among other libraries: their tables going in, and tables that align with them coming out."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from scipy import sparse
from scipy.spatial.distance import cdist

import partita
from partita import load, verify

MEASURES = ["spend", "visits", "basket"]
INDEXES = {
    "positions": pd.RangeIndex(60),
    "backwards": pd.RangeIndex(59, -1, -1),
    "repeats": pd.Index([5, 7] * 30),
    "levels": pd.MultiIndex.from_product([list("abc"), range(20)]),
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_every_table_of_rows_aligns_with_the_input(shops, study, groups, index):
    shops.loc[[0, 31], "spend"] = None
    frame = shops.set_axis(index)
    result = study(frame, k="2..4", choose=3)
    result.write("out")
    expected = [0 if row in (0, 31) else group for row, group in enumerate(groups)]
    for each in (result, load("out")):
        name = each.summary["chosen"]
        columns = each.tables["labels"][name], each.ordination["cluster"], each.clustered["cluster"]
        for column in (*columns, each.labels_of(name), each.labels_of(k=3)):
            assert frame.assign(c=column)["c"].fillna(0).tolist() == expected


def test_any_solution_is_found_by_k_within_the_chosen_recipe(shops, study):
    result = study(shops, method=["kmeans", "pam"], k="2..5", choose="zscore-pam-euclidean-k3")
    assert result.labels_of(k=5).tolist() == result.tables["labels"]["zscore-pam-euclidean-k5"].tolist()
    with pytest.raises(ValueError, match="Choose from: 2, 3, 4, 5"):
        result.labels_of(k=9)
    with pytest.raises(ValueError, match="Did you mean 'zscore-pam-euclidean-k4'"):
        result.labels_of("zscore-pam-euclid-k4")


def test_the_consensus_matrix_stands_on_the_inputs_index(shops, study, groups):
    shops.loc[0, "spend"] = None
    study(shops.set_index("shop"), k="2..3", choose=3, bootstrap=10).write("out")
    together = np.equal.outer(groups[1:], groups[1:]).astype(float)
    names = pd.Index(shops["shop"][1:])
    pd.testing.assert_frame_equal(load("out").consensus_matrix(), pd.DataFrame(together, names, names))
    with pytest.raises(ValueError, match="only k = 3"):
        load("out").consensus_matrix(2)
    with pytest.raises(ValueError, match="bootstrap"):
        study(shops, k=3).consensus_matrix()


def test_the_labels_of_a_matrix_align_by_position_or_by_its_index(shops, study, groups):
    square = cdist(shops[MEASURES], shops[MEASURES]).astype(np.float32)
    numbered = pd.DataFrame(square, range(100, 160), range(100, 160))
    for matrix, frame in ((square, shops), (pd.DataFrame(square), shops), (numbered, numbered)):
        result = study(matrix, kind="dissimilarity", k=3)
        assert frame.assign(c=result.labels)["c"].tolist() == groups
        assert frame.assign(c=result.tables["labels"].iloc[:, 1])["c"].tolist() == groups


def test_a_files_numbers_are_numbers_in_python_and_as_typed_on_disk(shops, study):
    table = shops.assign(shop=range(1000, 1060), code="007", spend=shops["spend"].map("${:.4f}".format), big=2**60 + 1)
    table.astype({"visits": object}).mask(table == table["visits"][0], "n.k.").to_csv("t.csv", index=False)
    result = study("t.csv", k=3, id="shop", columns=MEASURES, missing={"visits": ["n.k."]})
    result.write("out")
    for clustered in (result.clustered, load("out").clustered, result.predict("t.csv")):
        assert clustered["spend"].tolist() == shops["spend"].tolist()
        assert clustered["visits"].max() == shops["visits"].max()
        assert (clustered["code"][0], clustered["big"][0]) == ("007", str(2**60 + 1))
    assert len(result.ordination.merge(result.clustered, on="shop")) == 59
    assert f"{table['spend'][0]},n.k." in Path("out/clustered.csv").read_text()


def test_profiles_are_queried_and_merged_by_cluster_number(shops, study):
    result = study(shops, k=3)
    spend = result.profiles.query("variable == 'spend'")
    assert spend.query("cluster == 1")["mean"].item() == pytest.approx(shops["spend"][:30].mean())
    assert spend.query("cluster == 'all'")["mean"].item() == pytest.approx(shops["spend"].mean())
    assert spend.merge(result.clusters, on=["solution", "cluster"])["size"].tolist() == [30, 20, 10]


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, xr.Dataset.from_dataframe])
def test_other_libraries_tables_are_run_and_predicted_by_name(shops, study, groups, convert):
    result = study(convert(shops.assign(noise=np.tile([0, 1000.5], 30))), exclude="noise", id="shop", k=3)
    assert result.labels.tolist() == result.predict(convert(shops.iloc[:, ::-1]))["cluster"].tolist() == groups


def test_a_sparse_array_and_a_parquet_folder(shops, study, groups):
    array = sparse.csr_array(shops[MEASURES])
    assert study(array, k=3).predict(array)["cluster"].tolist() == groups
    shops.to_parquet("parts", partition_cols=["region"])
    study("parts", k=3).write("out")
    assert verify("out", quiet=True)
    next(Path("parts").rglob("*.parquet")).unlink()
    assert "has changed" in verify("out", quiet=True).changes[0]


def test_match_takes_a_result(shops, study, groups):
    wave = study(shops[25:], k=3, match=study(shops, k=3), names={1: "Spenders"})
    assert wave.labels.tolist() == groups[25:]
    wave.write("out")
    assert load("out").clustered["cluster_name"][25] == "Spenders"


@pytest.mark.parametrize("keywords", [{"n_clusters": 3}, {"cluster": {"n_clusters": 3}}])
def test_scikit_learns_words_get_a_pointer(shops, study, keywords):
    with pytest.raises(ValueError, match=r"n_clusters is scikit-learn's word. Here it is k"):
        study(shops, **keywords)


def test_importing_partita_loads_no_numerical_library():
    code = "import sys, partita; print(partita.__version__[0], {'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0 set()\n"
    assert all(hasattr(partita, name) for name in partita.__all__)


def test_the_types_that_editors_read_match_the_settings(examples):
    annotations = runpy.run_path(str(examples.parent / "docs/annotations.py"))
    assert annotations["MODULE"].read_text(encoding="utf-8") == annotations["source"](), "run docs/reference.py"
