import json
import shutil
from pathlib import Path

import pytest

from partita.pipeline import verify


@pytest.fixture
def finished(analysis, partita):
    assert partita(f"run {analysis} --out out --no-cache").status == 0


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new, 1))


def test_an_untouched_run_verifies_from_anywhere_and_nothing_is_written(finished, partita, tmp_path, monkeypatch):
    Path("shops.toml").unlink()
    before = set(tmp_path.rglob("*"))
    monkeypatch.chdir("out")
    done = partita("verify . --workers 1 --quiet")
    assert (done.status, done.err) == (0, "")
    assert "solutions.csv: identical" in done.out
    assert set(tmp_path.rglob("*")) == before


def test_a_changed_table_is_named_with_its_line(finished, partita):
    edit("out/labels.csv", "2,s01,1", "2,s01,2")
    Path("out/loadings.csv").unlink()
    done = partita("verify out")
    assert done.status == 1
    assert "labels.csv: DIFFERS, line 3" in done.out
    assert {name for name, how in verify("out", quiet=True).files.items() if how} == {
        "labels.csv",
        "loadings.csv",
    }


@pytest.mark.parametrize(("new", "also"), [("18.126", "clustered.csv: DIFFERS"), ("<17", "was refused")])
def test_a_changed_input_is_named(finished, partita, new, also):
    edit("shops.csv", "17.126", new)
    done = partita("verify out")
    assert done.status == 1
    assert "has changed since the run" in " ".join(done.out.split())
    assert also in done.out


def test_a_changed_version_is_named(finished, partita):
    manifest = json.loads(Path("out/manifest.json").read_text())
    manifest["versions"]["numpy"] = "1.0"
    Path("out/manifest.json").write_text(json.dumps(manifest))
    done = partita("verify out")
    assert done.status == 1
    assert "numpy was 1.0" in done.out
    assert "DIFFERS" not in done.out


def test_a_moved_input_can_be_named(finished, partita, refused):
    shutil.move("shops.csv", "moved.csv")
    assert "--table" in refused("verify out")
    assert partita("verify out --table moved.csv").status == 0


@pytest.mark.parametrize("key", ["settings", "input", "versions"])
def test_a_damaged_manifest_is_refused(finished, refused, key):
    manifest = json.loads(Path("out/manifest.json").read_text())
    Path("out/manifest.json").write_text(json.dumps(manifest | {key: 3}))
    assert "damaged" in refused("verify out")


def test_a_run_on_data_in_memory_cannot_be_repeated(shops, study, refused):
    study(shops, k=3).write("out")
    assert "in memory" in refused("verify out")


def test_every_kind_of_setting_survives_the_manifest(shops, study):
    shops.assign(size=[1, 2, 3, 9] * 15, member=[True, False] * 30).to_csv("shops.csv", index=False, sep=";")
    study(
        "shops.csv",
        data={
            "recode": {"size": {1: "S", 2: "M", 3: "L"}, "member": {True: "yes", False: "no"}},
            "ordinal": {"size": ["S", "M", "L"]},
            "missing": {"size": [9]},
            "valid": {"spend": [0, 18.5]},
            "incomplete": "keep",
        },
        gower={"weights": {"region": 0.5}, "asymmetric": ["member"], "log": ["spend"]},
        metric="gower",
        k=3,
        names={1: "Big"},
        sample_size="all",
    ).write("out")
    assert verify("out", quiet=True)


def test_a_damaged_netcdf_file_and_a_changed_match_are_named(finished, analysis, partita):
    assert partita(f"run {analysis} --out next --set output.match=out --set output.netcdf=true").status == 0
    Path("next/results.nc").write_bytes(b"")
    assert partita(f"run {analysis} --out out --choose 2").status == 0
    found = verify("next", quiet=True)
    assert found.files["results.nc"] == "changed since the run"
    assert found.changes == [f"The model in {Path('out').absolute()} has changed since the run."]
