import json

import pandas as pd
import pytest

from partita.pipeline.files import csv_tables
from partita.pipeline.files.compare import differences
from partita.pipeline.files.folder import write_folder
from partita.pipeline.files.stored import read_folder
from partita.schemas.errors import Refusal
from partita.schemas.findings import Findings


@pytest.mark.parametrize(("netcdf", "escape"), [(True, True), (False, True), (False, False)])
def test_a_folder_gives_its_findings_back(tmp_path, findings, write, assert_same, netcdf, escape):
    write(tmp_path, findings, netcdf=netcdf, escape=escape)
    found, manifest = read_folder(tmp_path)
    assert_same(found, findings)
    assert manifest == {"format": 2, "seed": 42}


@pytest.mark.parametrize("netcdf", [True, False])
def test_what_was_read_writes_the_same_files(tmp_path, awkward, write, netcdf):
    write(tmp_path / "a", Findings({"clustered": awkward, "thin": awkward[["nullable"]]}, {}), netcdf=netcdf)
    findings, manifest = read_folder(tmp_path / "a")
    write_folder(tmp_path / "b", findings, manifest, netcdf=False, escape=True, views={}, inputs=[])
    for name in ("clustered.csv", "thin.csv"):
        assert (tmp_path / "b" / name).read_bytes() == (tmp_path / "a" / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("manifest.json", None, "has no manifest.json"),
        ("manifest.json", '{"format": 1, "fi', "cannot be read"),
        ("manifest.json", "[]", "not written by partita"),
        ("manifest.json", '{"format": 1, "files": {"summary.json": "", "../x": ""}}', "damaged"),
        ("manifest.json", '{"format": 99}', "format 99.*Upgrade"),
        ("results.nc", None, "results.nc is missing"),
        ("results.nc", "\x89HDF", "results.nc is damaged"),
        ("labels.csv", "row\n", "labels.csv is damaged or was edited"),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, findings, write, name, content, message):
    write(tmp_path, findings, netcdf=name == "results.nc")
    (tmp_path / name).unlink()
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(Refusal, match=message):
        read_folder(tmp_path)


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(Refusal, match="There is no folder"):
        read_folder(tmp_path / "nothing")


def test_an_untouched_folder_has_no_differences(tmp_path, findings, write):
    write(tmp_path, findings, netcdf=True, views={"report.html": "<p>".encode})
    before = {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.iterdir())}
    names = [*(f"{name}.csv" for name in findings.tables), "summary.json", "model.json", "rules.txt"]
    assert differences(tmp_path, findings, True) == dict.fromkeys(names)
    assert {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.iterdir())} == before


def test_each_difference_is_named(tmp_path, findings, write, monkeypatch):
    monkeypatch.setattr(csv_tables, "CELLS_PER_BATCH", 4)
    write(tmp_path, findings)
    (tmp_path / "model.json").unlink()
    (tmp_path / "summary.json").write_text(json.dumps(findings.summary | {"k": 3}, indent=2))
    tables = findings.tables
    tables["labels"].loc[2, "k3"] = 1
    tables["loadings"] = tables["loadings"][:1]
    tables["ordination"] = pd.concat([tables["ordination"]] * 2)
    tables["merges"] = tables.pop("agreement")
    assert {name: text for name, text in differences(tmp_path, findings, True).items() if text} == {
        "labels.csv": "line 4: the folder has '4,1,3', the fresh run '4,1,1'",
        "loadings.csv": "line 3: the folder has 'y,0.8', the fresh run no such line",
        "ordination.csv": "line 5: the folder has no such line, the fresh run '1,-1'",
        "summary.json": """line 2: the folder has '  "k": 3,', the fresh run '  "k": 2,'""",
        "agreement.csv": "missing from the fresh run",
        "merges.csv": "missing from the folder",
        "model.json": "missing from the folder",
    }
