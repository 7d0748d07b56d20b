"""`data.by`: a study for each group."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

from partita import compare, load, plan, run, verify
from partita.pipeline.api import groups as driver
from partita.pipeline.api.analysis import Analysis
from partita.pipeline.files.subfolders import subfolder_names

QUICK = """
[cluster]
method = "kmeans"
k = "2..3"
[checks]
gap = 0
bootstrap = 10
verdict = 0
[output]
report = false
netcdf = false
workbook = false  # It names the input file.
rules = false
[data]
id = "shop"
"""


@pytest.fixture
def stores(shops):
    """Two stores, whose rows alternate, and one that is too small to cluster."""
    return shops.drop(columns="region").assign(store=["tiny", *["North", "../007"] * 29, "North"])


@pytest.fixture
def toml(stores, write):
    stores.to_csv("stores.csv", index=False)
    return write("stores.toml", f'{QUICK}path = "stores.csv"\nby = "store"')


def lines_of(folder):
    return pd.read_csv(f"{folder}/groups.csv", dtype=str, keep_default_na=False).set_index("group")


def files_of(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != "manifest.json"}


def test_each_groups_files_are_those_of_the_group_alone(toml, stores, partita, write):
    done = partita(f"run {toml} --out out --fail-on group_refused")
    assert (done.status, done.out.splitlines()[0]) == (3, "3 groups by store: 2 ok, 1 refused.")
    lines = lines_of("out")
    assert lines["status"].to_dict() == {"../007": "ok", "North": "ok", "tiny": "refused"}
    for group, line in lines[:2].iterrows():
        stores[stores["store"] == group].to_csv("alone.csv", index=False)
        assert partita("run " + write("alone.toml", f'{QUICK}path = "alone.csv"') + " --out alone").status == 0
        assert files_of(f"out/{line['folder']}") == files_of("alone")
        alone = load("alone")
        assert (line["chosen"], int(line["k"])) == (alone.summary["chosen"], alone.labels.nunique())
    links = re.findall(r'<a href="\./([^"]+)"', Path("out/index.html").read_text())
    assert [Path("out", unquote(link)).is_file() for link in links] == [True, True]


def test_python_and_the_command_agree_and_a_batch_loads_verifies_and_predicts(toml, stores, partita):
    assert partita(f"run {toml} --out out").status == 0
    batch = run(toml, quiet=True)
    batch.write("again")
    assert files_of("again/North") == files_of("out/North")
    assert Path("again/groups.csv").read_bytes() == Path("out/groups.csv").read_bytes()
    loaded = load("out")
    assert (list(loaded), loaded.labels.tolist()) == (["../007", "North"], batch.labels.tolist())
    with pytest.raises(ValueError, match="'tiny' has no result"):
        loaded["tiny"]
    assert "3 groups by store" in repr(plan(toml))

    predicted = partita("predict out stores.csv --out new.csv")
    assert (predicted.status, "'tiny'" in predicted.err) == (0, True)
    assert pd.read_csv("new.csv")["cluster"].astype("Int64").tolist() == batch.labels.tolist()

    assert verify("out", quiet=True)
    Path("out/North/labels.csv").write_text("edited")
    assert [name for name, how in verify("out", quiet=True).files.items() if how] == ["North/labels.csv"]
    assert verify(f"out/{lines_of('out')['folder']['../007']}", quiet=True)


def test_labels_align_with_a_frames_own_index(stores, study):
    stores = stores.set_index("shop").sample(frac=1, random_state=0)
    labels = study(stores, by="store", method="kmeans", k=3).labels
    north = stores[stores["store"] == "North"]
    assert labels.index.equals(stores.index)
    assert labels[north.index].equals(study(north, method="kmeans", k=3).labels)
    assert labels.isna().tolist() == (stores["store"] == "tiny").tolist()


def test_two_groups_of_one_file_share_no_rows(toml):
    batch = run(toml, id=None, quiet=True)
    assert ("North" in batch, "tiny" in batch, len(batch)) == (True, False, 2)
    assert "rows that both have" in repr(compare(batch["North"], batch["North"]))
    assert "rows that both have" not in repr(compare(batch["North"], batch["../007"]))


def test_a_failure_stops_no_other_group(toml, partita, monkeypatch):
    conduct = Analysis.conduct
    monkeypatch.setattr(Analysis, "conduct", lambda job, *rest: 1 / (job.group != "../007") and conduct(job, *rest))
    assert partita(f"run {toml} --out out").status == 1
    assert lines_of("out")["status"].tolist() == ["failed", "ok", "refused"]


def test_a_later_batch_removes_stale_results_and_a_wrong_one_touches_nothing(toml, stores, partita):
    partita(f"run {toml} --out out")
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    assert partita(f"run {toml} --out out --columns spned,visits").status == 2
    assert {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()} == before

    Path("out/North/notes.txt").write_text("mine")
    stores.assign(store=["North", *["South"] * 59]).to_csv("stores.csv", index=False)
    assert partita(f"run {toml} --out out").status == 0
    assert sorted(path.name for path in Path("out").iterdir() if path.is_dir()) == ["North", "South"]
    assert files_of("out/North") == {"notes.txt": b"mine"}


def test_each_group_is_matched_to_its_own_earlier_model(toml, stores, partita):
    partita(f"run {toml} --out out")
    stores.replace({"../007": "New"}).to_csv("stores.csv", index=False)
    batch = run(toml, match="out", names={1: "Big"}, quiet=True)
    assert (batch["North"].summary["names"]["1"], batch["New"].summary["names"]) == ("Big", {})


def test_processes_give_the_same_lines_and_a_crash_costs_one_group(toml, stores, monkeypatch):
    stores.assign(store=list("abc") * 20).to_csv("stores.csv", index=False)
    monkeypatch.setattr(driver, "GROUPS_PER_PROCESS", 1)
    here = os.getpid()

    def outcomes(workers):
        def crash_on_b(line, result):
            if line.group == "b" and os.getpid() != here:
                os._exit(1)
            return result.labels.tolist()

        analysis = Analysis.of(toml, {"workers": workers, "memory": "4GB", "quiet": True})
        return list(driver.Groups(analysis).run(crash_on_b))

    (a, b, c), serial = outcomes(2), outcomes(1)
    assert ([a, c], b[0].status) == (serial[::2], "failed")


def test_a_value_is_never_a_path_and_no_two_share_a_folder():
    rng = np.random.default_rng(0)
    pieces = [
        "a",
        "A",
        "é",
        "e\u0301",
        "ß",
        "SS",
        ".",
        "..",
        "/",
        "\\",
        " ",
        ":",
        "+",
        "-",
        "\0",
        "con",
        "1",
        "語" * 90,
    ]
    values = {"".join(pieces[i] for i in rng.integers(len(pieces), size=rng.integers(4))) for _ in range(2000)}
    names = subfolder_names(values | {"North East", "groups.csv", "LPT1"})
    assert len({name.upper() for name in names.values()}) == len(names)
    assert names["North East"] == "North East"
    for name in names.values():
        assert re.fullmatch(r"\w([\w +-]*\w)?", name)
        assert len(name.encode()) < 200
        assert name.upper() not in ("CON", "LPT1")
