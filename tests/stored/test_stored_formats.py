"""Folders in every released format still open and predict. If one does not, write a migration: never a new folder."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

from partita.pipeline import load, run, verify
from partita.pipeline.cli import main
from partita.pipeline.files.manifest import FORMAT, read_manifest

HERE = Path(__file__).parent
PLANTED = [1] * 18 + [2] * 12 + [3] * 6


def stored(where=lambda folder: True):
    folders = filter(where, sorted(analysis.with_suffix("") for analysis in HERE.glob("format-*/*.toml")))
    return pytest.mark.parametrize("folder", list(folders), ids=lambda folder: f"{folder.parent.name}-{folder.name}")


@stored()
def test_a_folder_loads_whole(folder, tmp_path):
    result = load(folder)
    assert result.summary == json.loads((folder / "summary.json").read_bytes())
    assert result.tables.keys() == {path.stem for path in folder.glob("*.csv")}
    assert repr(result)
    assert result.figures
    result.write(tmp_path)
    for path in folder.iterdir():
        if path.name not in ("manifest.json", "results.nc", "details.h5"):
            assert (tmp_path / path.name).read_bytes() == path.read_bytes(), path.name


@stored(lambda folder: (folder / "results.nc").exists())
def test_xarray_opens_the_same_tree(folder):
    with xr.open_datatree(folder / "results.nc") as tree:
        data = load(folder).data
        assert tree["summary"] == data["summary"]
        assert all(child.identical(data[name]) for name, child in tree.children.items())


@stored(lambda folder: folder.name != "biclusters")
def test_a_model_predicts_what_its_run_wrote(folder, tmp_path):
    name, column = ("predicted", "predicted") if folder.name == "tree" else ("clustered", "cluster")
    written, table = pd.read_csv(folder / f"{name}.csv")[column], folder / read_manifest(folder)["input"]["path"]
    assert written.nunique() == 3 + (folder.name == "hdbscan")  # Noise is cluster 0.
    for model in (folder, folder / "model.json"):
        assert main(["predict", str(model), str(table), "--out", str(tmp_path / "placed.csv")]) == 0
        pd.testing.assert_series_equal(pd.read_csv(tmp_path / "placed.csv")[column], written)
    assert load(folder).predict(table)[column].dropna().tolist() == written.dropna().tolist()


@stored(lambda folder: folder.name not in ("biclusters", "tree"))
def test_a_new_wave_takes_its_numbers(folder):
    wave = pd.read_csv(folder.with_name("shops.csv"))[15:]
    result = run(wave, method="kmeans", k=3, match=folder, gap=0, bootstrap=0, verdict=0, cache=False, quiet=True)
    assert result.labels.tolist() == PLANTED[15:]


@stored(lambda folder: folder.parent.name != f"format-{FORMAT}" and folder.name != "auto")
def test_an_older_folder_is_verified_on_what_it_has(folder):
    """The present format is compared byte for byte, which holds on one machine. The judge's weights may change."""
    compared = {path.name for path in folder.iterdir()} - {"manifest.json", "results.nc", "details.h5"}
    assert verify(folder, quiet=True).files == dict.fromkeys(compared)


def test_a_change_to_an_older_folder_is_found(tmp_path):
    folder = shutil.copytree(HERE / "format-1", tmp_path / "copy") / "gower"
    for name, old, new in (("labels.csv", ",1\n", ",2\n"), ("summary.json", '"objects": 36', '"objects": 35')):
        (folder / name).write_bytes((folder / name).read_bytes().replace(old.encode(), new.encode(), 1))
    assert {name: how for name, how in verify(folder, quiet=True).files.items() if how} == {
        "labels.csv": "line 2, none-pam-gower-k3: the folder has '2', the fresh run '1'",
        "summary.json": "objects: the folder has 35, the fresh run 36",
    }
