"""What `partita run` and `partita init` print and write."""

import hashlib
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from partita.pipeline.api.analysis import Analysis

COLUMNS = {
    "clustered": "shop spend visits basket region cluster cluster_silhouette cluster_confidence",
    "solutions": "solution scale method metric linkage k status reason finalist chosen sizes wss explained "
    "objective silhouette calinski_harabasz davies_bouldin dunn hartigan gap gap_se cophenetic inversions "
    "stability",
    "labels": "row shop",
    "clusters": "solution cluster size silhouette wss medoid stability recovered dissolved consensus",
    "profiles": "solution cluster variable role level n mean sd share",
    "variables": "solution variable role type f eta_squared",
    "tests": "variable level cluster n value low high above test statistic p p_adjusted",
    "consensus": "cluster consensus_cluster n",
    "merges": "left right height size",
    "ordination": "row shop cluster mds1 mds2 pc1 pc2",
    "loadings": "variable pc1 pc2",
    "agreement": "a b ari",
}
SUMMARY = {
    "excluded": {"rows", "columns"},
    "suggested": {"silhouette", "calinski_harabasz", "davies_bouldin", "dunn", "gap", "elbow", "hartigan"},
    "tendency": {"hopkins", "duda_hart_ratio", "duda_hart_p"},
    "verdict": {"clustered", "p"},
    "consensus": {"ari", "pac"},
    "mds": {"fit", "stress", "additive_constant"},
    "pca": {"explained"},
    "withheld": set(),
    "recipes": {"zscore-hierarchical-euclidean-ward", "zscore-pam-euclidean"},
}


def test_a_run_writes_the_documented_files(analysis, partita):
    flags = "--method hierarchical,pam --set output.netcdf=true --set output.report=true"
    assert partita(f"run {analysis} {flags}").status == 0
    folder = Path("shops-results")
    others = {"summary.json", "manifest.json", "model.json", "rules.txt", "results.nc", "report.html"}
    assert {path.name for path in folder.iterdir()} == {f"{name}.csv" for name in COLUMNS} | others
    for name, columns in COLUMNS.items():
        assert (folder / f"{name}.csv").read_text().startswith(columns.replace(" ", ","))

    summary = json.loads((folder / "summary.json").read_text())
    assert [summary[key] for key in ("format", "kind", "objects", "variables", "k")] == [2, "cases", 60, 3, 3]
    assert (summary["chosen"], summary["warnings"]) == ("zscore-hierarchical-euclidean-ward-k3", [])
    assert [name for name, keys in SUMMARY.items() if not keys <= summary[name].keys()] == []

    manifest = json.loads((folder / "manifest.json").read_text())
    digest = hashlib.sha256(Path("shops.csv").read_bytes()).hexdigest()
    assert manifest["input"] == {"path": "../shops.csv", "sha256": digest, "columns": 5}
    assert {"partita", "python", "numpy"} <= manifest["versions"].keys()
    for stage in ("prepare", "dissimilarity", "fit", "indices", "resampling", "ordination"):
        assert manifest["stages"][stage].keys() == {"computed", "cached", "seconds"}


def test_files_that_do_not_apply_are_absent(shops, study):
    study(shops, k=3, mds="none", metric="gower").write("out")
    tables = {f"{name}.csv" for name in ("clustered", "solutions", "labels", "clusters", "profiles", "variables")}
    assert {path.name for path in Path("out").iterdir()} == tables | {
        "summary.json",
        "manifest.json",
        "model.json",
    }


def test_the_answer_is_one_screen_and_always_the_same(analysis, partita):
    cold, warm = partita(f"run {analysis}"), partita(f"run {analysis} --workers 1")
    assert cold.out == warm.out
    assert cold.out.startswith("There is evidence of clusters")
    assert "Clustered 60 rows on 3 variables: spend, visits, basket." in cold.out
    assert re.search(r"> 3 .* 30 20 10\n", cold.out)
    assert re.search(r"\n  3 +10 .*high basket", cold.out)
    assert len(cold.out.splitlines()) <= 30
    assert not re.search(r"\d ?(m?s|seconds)\b", cold.out)
    assert "fit" in cold.err
    assert "shops-results" in cold.err
    assert not set(cold.err) & {"\r", "\x1b"}


def test_a_large_grid_still_fits_the_screen(shops, study):
    linkages = ["ward", "single", "complete", "average", "mcquitty", "centroid", "median"]
    result = study(shops, linkage=linkages, scale=["zscore", "range", "none"], k=3, tendency=False)
    assert "and 1 more in solutions.csv" in repr(result)
    assert len(result.summary["recipes"]) == 21

    long_sweep = repr(study(shops, linkage="ward", k="2..30", choose=20))
    assert "and 17 more in solutions.csv" in long_sweep
    for text in (repr(result), long_sweep):
        assert len(text.splitlines()) <= 50
        assert max(map(len, text.splitlines())) <= 100
        assert not re.search(r"\d…", text)


def test_json_prints_the_summary_and_quiet_nothing_else(analysis, partita):
    done = partita(f"run {analysis} --json --quiet --no-cache --out deep/out")
    assert json.loads(done.out) == json.loads(Path("deep/out/summary.json").read_text())
    assert done.err == ""
    assert not Path(".partita-cache").exists()


@pytest.mark.parametrize(
    ("flags", "status"), [("", 0), ("--fail-on unstable", 0), ("--fail-on unstable,range_edge", 3)]
)
def test_only_a_named_warning_changes_the_status(analysis, partita, flags, status):
    done = partita(f"run {analysis} --k 2..3 {flags}")
    assert done.status == status
    assert "range_edge: k = 3" in done.out
    assert Path("shops-results/summary.json").exists()


def test_a_second_run_replaces_the_first_and_keeps_the_users_file(analysis, partita, write, refused):
    partita(f"run {analysis} --linkage ward")
    write("shops-results/notes.txt", "mine")
    assert partita(f"run {analysis}").status == 0
    assert Path("shops-results/notes.txt").read_text() == "mine"
    assert not Path("shops-results/merges.csv").exists()
    assert "would replace the input" in refused("run shops-results/clustered.csv --out shops-results")


def test_a_runs_own_columns_are_not_clustered_again(analysis, partita, study):
    partita(f"run {analysis}")
    again = study("shops-results/clustered.csv", k=3)
    assert list(again.summary["columns"]) == ["spend", "visits", "basket"]
    assert again.clustered["cluster_input"].astype(int).tolist() == again.labels.tolist()


def test_the_text_cannot_drive_the_terminal(shops, study):
    text = repr(study(shops.rename(columns={"spend": "\x1b[2Jspend"}), k=3, names={1: "\x07"}))
    assert not set(text) & {"\x1b", "\x07"}


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (MemoryError, 1), (OSError("gone"), 1)])
def test_a_stopped_run_says_so_in_one_line(analysis, partita, monkeypatch, error, status):
    def stop(job):
        raise error

    monkeypatch.setattr(Analysis, "run", stop)
    done = partita(f"run {analysis}")
    assert (done.status, done.out, len(done.err.splitlines())) == (status, "", 1)


def test_what_init_prints_runs_as_it_is(analysis, partita, write, groups):
    done = partita("init shops.csv")
    assert re.search(r"# +region +nominal +0", done.out)
    assert partita(f"run {write('started.toml', done.out)}").status == 0
    labels = pd.read_csv("started-results/labels.csv")
    assert labels["zscore-kmeans-euclidean-k3"].tolist() == groups
    assert labels["shop"][0] == "s00"
