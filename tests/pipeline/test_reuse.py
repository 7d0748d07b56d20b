"""The cache as a user sees it: through the manifest's counts, `plan` and the bytes of the results."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from partita.cache.store import Store
from partita.pipeline import plan, run

GRID = "--method kmeans,pam,hierarchical --metric euclidean,gower --k 2..3"


@pytest.fixture
def cached(analysis):
    return lambda **keywords: run(analysis, quiet=True, **keywords)


def computed(result):
    return {stage: count["computed"] for stage, count in result.manifest["stages"].items() if count["computed"]}


def entries():
    return set(Path(".partita-cache").rglob("*.entry"))


def same(a, b):
    return a.summary == b.summary and all(table.equals(b.tables[name]) for name, table in a.tables.items())


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"method": ["pam", "hierarchical"], "metric": ["manhattan", "gower"]},
        {"height": 4},
        {"mode": "variables", "k": 2},
    ],
)
def test_a_repeated_run_computes_nothing_and_loads_no_matrix(cached, monkeypatch, keywords):
    first, loaded, load = cached(**keywords), [], Store.load
    monkeypatch.setattr(Store, "load", lambda *a, **k: loaded.append(load(*a, **k)) or loaded[-1])
    second = cached(**keywords)
    assert computed(first)["fit"] > 0
    assert computed(second) == {}
    assert same(first, second)
    assert len(loaded) == sum(count["cached"] for count in second.manifest["stages"].values())
    assert "Dissimilarity" not in {type(value).__name__ for value in loaded}


def test_one_more_k_fits_only_that_k(cached):
    cached()
    wider = cached(k="2..5")
    assert computed(wider)["fit"] == 1
    assert computed(wider).keys() <= {"fit", "indices", "choice"}
    assert same(wider, cached(k="2..5", cache=False))


def test_one_more_linkage_computes_only_its_recipe(cached):
    # Without a rule, a second recipe would call in the judge.
    alone = computed(cached(linkage="average", choose="silhouette", cache=False))
    cached(linkage="ward", choose="silhouette")
    added = computed(cached(linkage=["ward", "average"], choose="silhouette"))
    assert added["fit"] == alone["fit"]
    assert added["resampling"] <= alone["resampling"]
    assert not added.keys() & {"prepare", "dissimilarity", "verdict"}


def test_a_hundred_more_resamples_compute_only_those(cached):
    first = computed(cached(bootstrap=100))
    more = cached(bootstrap=200)
    assert computed(more) == {"resampling": first["resampling"]}
    assert same(more, cached(bootstrap=200, cache=False))


def test_an_edit_to_a_column_that_is_not_clustered_refits_nothing(cached, shops):
    cached()
    shops.assign(region=shops["region"].replace("west", "east")).to_csv("shops.csv", index=False)
    edited = cached()
    assert computed(edited).keys() == {"prepare", "indices"}
    assert "east" in set(edited.profiles["level"])


@pytest.mark.parametrize(("old", "new"), [("s00,17.126", "s00,10.126"), ("spend", "spent")])
def test_an_edit_of_the_same_size_and_time_is_noticed(cached, old, new):
    before, path = cached(), Path("shops.csv")
    stat = path.stat()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    after = cached()
    assert not same(before, after)
    assert same(after, cached(cache=False))


@pytest.mark.parametrize(
    ("base", "change"),
    [
        ({}, {"seed": 1}),
        ({"choose": 4}, {"bootstrap_seed": 1}),
        ({}, {"transform": "log1p"}),
        ({"k": 8}, {"starts": 1, "swaps": 0}),
        ({}, {"significance": 0.04, "verdict": 24}),
        ({}, {"dimensions": 3}),
        ({}, {"valid": {"spend": [0, 18]}}),
        ({"metric": "minkowski", "minkowski_p": 3}, {"minkowski_p": 4}),
        ({"metric": "gower"}, {"weights": {"spend": 2}}),
        ({"metric": "gower"}, {"additive": True}),
    ],
)
def test_a_changed_setting_is_never_stale(cached, base, change):
    before, after = cached(**base), cached(**base | change)
    assert not same(before, after)
    assert same(after, cached(**base | change, cache=False))


def test_equal_frames_share_entries(shops, study):
    study(shops, k=3, cache="cache")
    pieces = [pd.DataFrame(shops.iloc[part].to_dict("list")) for part in (slice(25), slice(25, None))]
    assert computed(study(pd.concat(pieces), k=3, cache="cache")) == {}
    array = shops.select_dtypes("number").to_numpy()
    study(np.ascontiguousarray(array), k=3, cache="cache")
    assert computed(study(np.asfortranarray(array), k=3, cache="cache")) == {}


@pytest.mark.parametrize("flags", ["", "--metric gower --choose 3", f"{GRID} --choose 3"])
def test_a_plan_writes_nothing_and_agrees_with_the_run(analysis, partita, tmp_path, flags):
    for more in ("", "", "--k 2..5 --choose 3"):
        before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
        planned = json.loads(partita(f"plan {analysis} {flags} {more} --json").out)["stages"]
        assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before
        partita(f"run {analysis} {flags} {more}")
        stages = json.loads(Path("shops-results/manifest.json").read_text())["stages"]
        if flags.startswith(GRID):
            # Which finalist is chosen, and so mapped and described, is not known beforehand.
            stages = {stage: stages[stage] for stage in ("fit", "indices", "resampling", "verdict")}
        assert {stage: planned[stage]["to_do"] for stage in stages} == {
            stage: count["computed"] for stage, count in stages.items()
        }


def test_a_plan_lists_the_recipes_and_the_memory(analysis, partita):
    text = partita(f"plan {analysis} {GRID} --memory 2GB").out
    assert "zscore-pam-euclidean: k = 2, 3" in text
    assert "none-kmeans-gower: skipped" in text
    assert "of 2 GB that may be used" in text
    assert "cut at height 4" in repr(plan(analysis, height=4))


def test_the_bytes_depend_on_neither_the_workers_nor_the_cache(analysis, partita, stable_bytes):
    partita(f"run {analysis} {GRID} --out one --workers 1 --no-cache")
    partita(f"run {analysis} {GRID} --out cold --workers 3")
    for entry in sorted(entries())[::3]:
        entry.unlink()
    for entry in sorted(entries())[::3]:
        entry.write_bytes(entry.read_bytes()[:-9])
    partita(f"run {analysis} {GRID} --out partial --workers 2")
    partita(f"run {analysis} {GRID} --out warm")
    assert stable_bytes("one") == stable_bytes("cold") == stable_bytes("partial") == stable_bytes("warm")


def test_a_cluster_of_processes_gives_the_same_bytes(analysis, partita, stable_bytes):
    distributed = pytest.importorskip("distributed")
    partita(f"run {analysis} {GRID} --out here --no-cache")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    ) as cluster:
        done = partita(f"run {analysis} {GRID} --out there --scheduler {cluster.scheduler_address}")
        assert cluster.scheduler.n_tasks > 0
    assert done.status == 0
    assert stable_bytes("here") == stable_bytes("there")


def test_a_killed_run_resumes(analysis, partita, stable_bytes):
    line = f"run {analysis} --set checks.bootstrap=1000 --workers 1"
    script = "from partita.pipeline.cli.process import start; start()"
    with subprocess.Popen([sys.executable, "-c", script, *line.split()], stderr=subprocess.DEVNULL) as process:
        while len(finished := entries()) < 60 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not Path("shops-results").exists()
    assert partita(line).status == partita(f"{line} --no-cache --out fresh").status == 0
    resumed, fresh = (
        sum(count["computed"] for count in json.loads(Path(out, "manifest.json").read_text())["stages"].values())
        for out in ("shops-results", "fresh")
    )
    assert 0 < resumed <= fresh - len(finished)
    assert stable_bytes("shops-results") == stable_bytes("fresh")


def test_a_warm_run_loads_no_fitting_library(analysis, partita):
    """Time is not tested. These imports are most of what a warm run could waste."""
    partita(f"run {analysis}")
    script = f"""
import sys
from partita.pipeline.cli import main

assert main(["run", "{analysis}"]) == 0
print("loaded:", sorted({{"sklearn", "scipy.cluster", "scipy.stats", "distributed"}} & sys.modules.keys()))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("loaded: []\n")


def test_the_cache_commands(cached, partita, write):
    assert "0 entries" in partita("cache info").out
    assert not Path(".partita-cache").exists()
    cached()
    write(".partita-cache/mine.txt", "mine")
    count = len(entries())
    assert f"{count} entries" in partita("cache info").out
    # Which entry is written last depends on the threads, and some are above the limit on their own.
    smallest = min(entries(), key=lambda entry: entry.stat().st_size)
    os.utime(smallest, (0, smallest.stat().st_mtime + 3600))
    assert partita("cache prune --max-size 20kB").status == 0
    assert smallest.exists()
    assert 0 < sum(entry.stat().st_size for entry in entries()) <= 20_000
    assert len(entries()) < count
    assert "kept 0 entries" in partita("cache clear --cache .partita-cache").out
    assert not entries()
    assert Path(".partita-cache/mine.txt").exists()
