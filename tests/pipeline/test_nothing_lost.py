"""No file of the user's is lost, and no output tells more than it must."""

import json
import os
import shutil
import stat
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

from partita.pipeline import load, verify

QUICK = "--k 3 --method kmeans --quiet --no-cache " + " ".join(
    f"--set {each}" for each in ("gap=0", "bootstrap=0", "verdict=0", "report=false", "netcdf=false", "rules=false")
)


@pytest.fixture
def project(shops, study):
    Path("project").mkdir()
    shops.to_csv("project/shops.csv", index=False)
    shops[:5].to_csv("new.csv", index=False)
    study("project/shops.csv", k=3).write("project/out")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("model", ["moved/out", "moved/out/model.json"])
def test_predict_replaces_only_an_earlier_prediction(project, partita, refused, write, model):
    shutil.move("project", "moved")
    for other in ("moved/shops.csv", write("notes.txt", "mine")):
        assert "--force" in refused(f"predict {model} new.csv --out {other}")
    for flags in ("--out placed.csv", "--out placed.csv", "--out notes.txt --force"):
        assert partita(f"predict {model} new.csv {flags}").status == 0
    assert Path("notes.txt").read_bytes() == Path("placed.csv").read_bytes()
    assert "would replace" in refused(f"predict {model} new.csv --out new.csv --force")


def test_a_prediction_that_became_a_runs_input_is_kept(project, study, partita, refused):
    partita("predict project/out project/shops.csv --out placed.csv")
    study("placed.csv", k=2, columns=["spend", "visits"]).write("second")
    assert "--force" in refused("predict second/model.json new.csv --out placed.csv")


def test_the_default_folder_is_kept_for_its_own_input(shops, partita, refused):
    for year in ("2025", "2026"):
        Path(year).mkdir()
        shops.to_csv(f"{year}/t.csv", index=False)
    assert [partita(f"run {path} {QUICK}").status for path in ("2025/t.csv", "2026/../2025/t.csv")] == [0, 0]
    assert "--out" in refused(f"run 2026/t.csv {QUICK}")
    assert partita(f"run 2026/t.csv --out t-results {QUICK}").status == 0


def test_names_do_not_land_on_other_data(shops, study, partita, refused):
    shops.to_csv("t.csv", index=False)
    named = f"run t.csv {QUICK} --set names.1=Spenders"
    assert [partita(line).status for line in (f"run t.csv {QUICK}", named, named)] == [0, 0, 0]
    shops[25:].to_csv("t.csv", index=False)
    assert "output.match" in refused(named)
    assert partita(f"{named} --set match=t-results --out next").status == 0
    assert load("next").clustered["cluster_name"][0] == "Spenders"

    study(shops, k=3).write("out")
    study(shops.copy(), k=3, names={1: "Spenders"}).write("out")
    with pytest.raises(ValueError, match="other data"):
        study(shops[25:], k=3, names={1: "Spenders"}).write("out")


@pytest.mark.parametrize(
    ("keywords", "name"),
    [({"k": 3}, "clustered"), ({"target": "basket"}, "predicted"), ({"bicluster": {"method": "bimax"}}, "clustered")],
)
def test_unused_columns_stand_in_one_file_as_typed(shops, study, tmp_path, keywords, name):
    shops.assign(email="ann@example.org", picks="1,3").to_csv("t.csv", sep=";", decimal=",", index=False)
    columns = ["spend", "visits", "basket"]
    result = study("t.csv", columns=columns, netcdf=True, report=True, **keywords)
    result.write("out")
    assert [file for file, content in contents("out").items() if b"ann@example" in content] == [f"{name}.csv"]
    assert [file for file, content in contents("out").items() if os.fsencode(tmp_path) in content] == []
    assert "decimal comma" in repr(result)
    written = pd.read_csv(f"out/{name}.csv")
    assert (written["picks"][0], written["spend"][0]) == ("1,3", shops["spend"][0])
    with xr.open_datatree("out/results.nc") as tree:
        assert set(columns) == set(tree[name].data_vars) & {*columns, "email", "picks", "shop", "region"}
    pd.testing.assert_frame_equal(load("out").tables[name], result.tables[name])
    if result.findings.model:
        assert result.predict("t.csv")["picks"][0] == "1,3"


def test_unused_columns_of_a_frame_load_with_their_types(shops, study):
    days = pd.date_range("2020-03-01", periods=60)
    frame = shops.assign(day=days, at=days.tz_localize("Europe/Paris"), stay=days - days[0], cluster=True)
    result = study(frame.astype({"region": "category"}), columns=["spend", "visits"], k=3, netcdf=True)
    result.write("out")
    pd.testing.assert_frame_equal(load("out").clustered, result.clustered)
    Path("out/clustered.csv").write_text("saved from a spreadsheet")
    with pytest.warns(UserWarning, match="did not use are left out"):
        assert load("out").labels.equals(result.labels)


def test_a_project_verifies_after_it_has_moved(project, study):
    study("project/shops.csv", k=3, match="project/out").write("project/next")
    shutil.move("project", "moved")
    assert json.loads(Path("moved/out/manifest.json").read_bytes())["input"]["path"] == "../shops.csv"
    assert verify("moved/next", quiet=True)


def test_an_input_far_from_its_results_is_found_but_not_spelt_out(project, study, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "project"))
    study("project/shops.csv", k=3).write("out")
    assert b"project" not in Path("out/manifest.json").read_bytes()
    assert verify("out", quiet=True)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    with pytest.raises(ValueError, match="--table"):
        verify("out", quiet=True)


@pytest.mark.parametrize(
    ("private", "mode", "expected"),
    [
        ("project/shops.csv", 0o600, 0o600),
        ("project/shops.csv", 0o640, 0o640),
        ("project", 0o700, 0o600),
        ("project", 0o755, 0o644),
    ],
)
def test_results_are_as_private_as_their_input(project, study, partita, private, mode, expected):
    previous = os.umask(0o022)
    try:
        Path("project/shops.csv").chmod(0o644)
        Path(private).chmod(mode)
        study("project/shops.csv", k=3).write("out")
        partita("predict out project/shops.csv --out placed.csv")
    finally:
        os.umask(previous)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (*Path("out").iterdir(), Path("placed.csv"))} == {expected}
    assert stat.S_IMODE(Path("out").stat().st_mode) & 0o666 == expected


@pytest.mark.parametrize(
    "source", ["new.csv --set match=out --set by=region", "out/north/clustered.csv --set by=cluster"]
)
def test_a_batch_removes_no_earlier_result_that_it_reads(shops, partita, refused, source):
    shops.to_csv("old.csv", index=False)
    shops.replace({"west": "east"}).to_csv("new.csv", index=False)
    partita(f"run old.csv --set by=region --out out {QUICK}")
    before = contents("out/north")
    assert "would replace the input" in refused(f"run {source} --out out {QUICK}")
    assert contents("out/north") == before
