from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from partita.pipeline.files import netcdf
from partita.pipeline.files.netcdf import to_datatree
from partita.schemas.findings import Findings

MANIFEST = {"format": 1, "path": "caf\udce9.csv"}


@pytest.fixture
def check_round_trips(tmp_path, assert_same):
    """The file gives the findings back, and xarray opens it as the tree that is made in memory."""

    def check(findings):
        path = tmp_path / "results.nc"
        netcdf.write_netcdf(findings, MANIFEST, path)
        tree = to_datatree(findings, MANIFEST)
        for engine in ("netcdf4", "h5netcdf"):
            with xr.open_datatree(path, engine=engine) as opened:
                xr.testing.assert_identical(opened, tree)
        found, manifest = netcdf.read_netcdf(path)
        assert_same(found, findings)
        assert manifest == MANIFEST
        return tree

    return check


def test_groups_lie_on_the_dimensions_that_a_user_expects(findings, check_round_trips):
    tree = check_round_trips(findings)
    assert tree.attrs == {"format": 2}
    assert tree["solutions"]["gap"].sel(solution="k2") == 0.1
    assert tree["labels"]["cluster"].dims == ("object", "solution")
    assert tree["labels"]["cluster"].sel(object=4, solution="k3") == 3
    assert tree["ordination"]["mds1"].sel(object=4) == 1
    assert tree["clustered"]["id"].sel(row=1) == "007"
    assert tree["loadings"]["pc1"].sel(variable="y") == 0.8
    assert tree["dissimilarity"]["dissimilarity"].sel(object="b", other="c") == 2.5
    assert tree["details/leaves"]["leaf"].dims == ("leaves_line",)


@pytest.mark.parametrize("rows", [3, 0])
def test_every_dtype_and_name_comes_back(awkward, check_round_trips, rows):
    tree = check_round_trips(Findings({"clustered": awkward[:rows]}, {}))
    assert tree["clustered"]["km_h"].attrs == {"long_name": "km/h"}
    assert tree["clustered"]["size"].values.tolist() == ["L", "", "S"][:rows]


def test_long_text_is_stored_as_characters(findings, awkward, check_round_trips, monkeypatch):
    monkeypatch.setattr(netcdf, "MOST_STRINGS", 1)
    monkeypatch.setattr(netcdf, "COMPRESSION_SAMPLE", 2)
    check_round_trips(replace(findings, details={"text": awkward.iloc[:, :10]}))


def test_one_long_cell_does_not_pad_the_whole_column(tmp_path):
    file = tmp_path / "caf\udce9.nc"
    text = pd.DataFrame({"note": ["x" * 5000] + ["y"] * 20_000})
    netcdf.write_netcdf(Findings({"clustered": text}, {}), {}, file)
    assert file.stat().st_size < 2_000_000


def test_a_long_table_that_repeats_itself_is_compressed(check_round_trips, tmp_path):
    profiles = pd.DataFrame({"solution": np.repeat(["zscore-kmeans-euclidean-k2", "é"], 50_000), "share": np.nan})
    check_round_trips(Findings({"profiles": profiles}, {}))
    assert (tmp_path / "results.nc").stat().st_size < 200_000


def test_a_wide_table_is_one_matrix(check_round_trips):
    wide = pd.DataFrame(np.random.default_rng(0).random((4, 300))).add_prefix("gene")
    wide.insert(150, "matrix", list("abcd"))
    tree = check_round_trips(Findings({"clustered": wide}, {}))
    assert tree["clustered"]["matrix"].sel(row=2, column="gene200") == wide["gene200"][1]


@pytest.mark.parametrize(("rows", "last"), [(3, "z"), (3, "\0"), (100, "z")])
def test_a_wide_table_of_text_is_one_matrix_too(check_round_trips, rows, last):
    wide = pd.DataFrame(np.arange(rows * 120).reshape(rows, 120)).astype("str").add_prefix("gene")
    wide.iloc[0, :3] = ["", None, last]
    wide.insert(50, "cluster", 1)
    tree = check_round_trips(Findings({"clustered": wide}, {}))
    assert tree["clustered"]["matrix"].sel(row=2, column="gene7") == "127"


@pytest.mark.parametrize("member", [["a", "b"], [2**60 + 1, 20], [0.5, 1.5]])
def test_labels_may_have_an_identifier_and_blanks(check_round_trips, member):
    labels = pd.DataFrame({"row": [1, 2], "member": member})
    labels["none-pam-k2"], labels["none-pam-k3"] = np.int8([1, 2]), pd.array([None, 1], "Int64")
    solutions = pd.DataFrame({"solution": labels.columns[2:]})
    tree = check_round_trips(Findings({"solutions": solutions, "labels": labels}, {}))
    assert tree["labels"]["solution"].values.tolist() == ["none-pam-k2", "none-pam-k3"]


def test_odd_tables_and_documents(check_round_trips):
    repeated = pd.DataFrame([[1, 2]], columns=["a", "a"])
    tables = {"rules": repeated, "details": repeated, "empty": pd.DataFrame()}
    assert "rules_2" in check_round_trips(Findings(tables, {}, {"rules": repeated}, {}, "a\0b"))
    assert "model" not in check_round_trips(Findings({}, {}, rules=""))


def test_the_findings_cannot_be_changed_through_the_tree(findings):
    tree = to_datatree(findings, {})
    with pytest.raises(ValueError, match="read-only"):
        tree["solutions"]["gap"].values[0] = 9
