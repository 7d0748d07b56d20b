"""Every refusal: status 2, the value, its bound and the remedy, and nothing written."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from partita.pipeline import run

TOP = {
    "seed = true": ["seed = true", "seed = 42"],
    "seed = 2.5": ["seed = 2.5", "whole number"],
    "seed = -1": ["seed = -1", "0"],
    "sample_size = 50": ["sample_size = 50", "100", '"all"'],
    "k = 3": ["under [cluster]"],
    "workers = 2": ["--workers"],
    'cluster = "kmeans"': ["[cluster] on a line of its own"],
    "sed = 1": ["'sed'", "Did you mean 'seed'?"],
}
BELOW_DATA = {
    "[clusters]": ["Did you mean 'cluster'?"],
    "[[cluster]]": ["one table"],
    "[cluster]\nk = 2.5": ["k = 2.5", "whole number"],
    "[cluster]\nk = 2..10": ["line 4", "k = 2..10", '"2..10"'],
    '[cluster]\nk = "2-10"': ['"2-10"', '"2..10"'],
    '[cluster]\nk = "9..3"': ['"3..9"'],
    "[cluster]\nk = 1001": ["1001", "1 to 1000"],
    "[cluster]\nk = []": ["at least one"],
    "[cluster]\nk = 3\nheight = 2": ["height = 2", "Remove one"],
    "[cluster]\nseed = 1": ["at the top"],
    "[cluster]\ngap = 10": ["under [checks]"],
    "[cluster]\nlinkge = 1": ["Did you mean 'linkage'?"],
    "[cluster]\nmethod = “pam”": ["straight quotes"],
    '[cluster]\nmethod = "k-means"': ["Did you mean 'kmeans'?"],
    "[cluster]\nmethod = []": ["empty", 'method = "kmeans"'],
    '[cluster]\nmetric = "manhatan"': ["Did you mean 'manhattan'?"],
    '[cluster]\nlinkage = "avg"': ["Did you mean 'average'?"],
    '[cluster]\nscale = ["none", "z-score"]': ["'z-score'", "Did you mean 'zscore'?"],
    '[cluster]\nmode = "biclusters"': ["[bicluster]"],
    '[cluster]\nmode = "variables"\nscale = "range"': ['"range"', '"zscore"'],
    '[cluster]\nmode = "variables"\nmetric = "gower"': ["Gower", "correlation"],
    '[cluster]\nmethod = "kmeans"\nmetric = "manhattan"': ["Manhattan", '"pam"'],
    '[cluster]\nmethod = "pam"\nheight = 2': ["height", '"hierarchical"'],
    "[cluster]\nstarts = true": ["starts = true", "starts = 25"],
    "[cluster]\nchoose = true": ["choose = true"],
    "[cluster]\nchoose = 0": ["choose = 0", "1 to 1000"],
    '[cluster]\nchoose = "siluette"': ["Did you mean 'silhouette'?"],
    '[cluster]\nchoose = "siluette"\nheight = 2': ["Did you mean 'silhouette'?"],
    '[cluster]\nk = "1..900"\nscale = ["none", "range"]\nlinkage = ["ward", "single", "average"]\n'
    'metric = ["euclidean", "maximum"]': ["10,800", "10,000", "Shorten"],
    "[cluster]\nk = 3\n[bicluster]": ["different studies"],
    '[bicluster]\nmetric = "gower"': ["biclustering has none", "--mode cases"],
    '[decision_tree]\ntarget = "region"\nk = 3': ["a decision tree has none"],
    "[checks]\ngap = true": ["gap = true", "gap = 100"],
    "[checks]\nbootstrap = 5": ["bootstrap = 5", "at least 10", "0 switches it off"],
    "[checks]\nbootstrap = 10001": ["10001", "10000"],
    "[checks]\nsignificance = 0.01": ["verdict = 39", "at least 99"],
    "[gower]\nweights = { spend = 1, visits = -1 }": ["gower.weights.visits = -1", "0"],
    '[output]\nnames = ["Big", "Small"]': ['names = { 1 = "Regulars" }'],
    "[decision_tree]": ["target is needed"],
    "valid = { spend = [1] }": ["data.valid.spend = [1]", "too few"],
    'incomplete = "keep"\n[cluster]\nmethod = "kmeans"': ['"keep"', "gower"],
    'kind = "dissimilarity"\ncolumns = ["spend"]': ["data.columns", "given"],
    'kind = "dissimilarity"\n[cluster]\nmetric = "gower"': ["cluster.metric", "given"],
    # These need a look at the table.
    'columns = ["spend", "vists"]': ["'vists'", "Did you mean 'visits'?"],
    'columns = ["spend", "region"]\n[cluster]\nmethod = "kmeans"': ["region", "gower"],
    'id = "region"': ["region"],
    "[cluster]\nk = 60": ["60"],
    '[cluster]\nk = 60\nmethod = ["kmeans", "pam"]': ["60"],
    "[cluster]\nheight = 0": ["height 0", "lowest merge"],
    '[cluster]\nmetric = "gower"\n[gower]\nlog = ["spent"]': ["Did you mean 'spend'?"],
    '[cluster]\nk = 3\n[output]\nnames = { 4 = "Rest" }': ["cluster 4", "3 clusters"],
    '[output]\nmatch = "last-year"': ["last-year", "finished run"],
}
DATA = '[data]\npath = "shops.csv"\n'
FILES = {f"{text}\n{DATA}": words for text, words in TOP.items()} | {
    DATA + text: words for text, words in BELOW_DATA.items()
}


@pytest.mark.parametrize(("text", "words"), FILES.items(), ids=[*TOP, *BELOW_DATA])
def test_a_file_is_refused_alike_by_the_command_and_by_python(analysis, write, refused, text, words):
    message = refused(f"run {write('wrong.toml', text)}")
    assert [word for word in words if word not in message] == []
    with pytest.raises(ValueError, match=f"^{re.escape(message)}$"):
        run("wrong.toml", quiet=True)
    assert not Path(".partita-cache").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "partita --help"),
        ("rnu shops.csv", "Did you mean 'run'?"),
        ("cache inf", "Did you mean 'info'?"),
        ("cache prune --max-size lots", "500MB"),
        ("run absent.csv", "absent.csv does not exist"),
        ("run absent.toml", "Cannot read absent.toml"),
        ("run shops.csv --metod pam", "Did you mean '--method'?"),
        ("run shops.csv -k 3", "Did you mean '--k'?"),
        ("run shops.csv --gap 50", "--set checks.gap=VALUE"),
        ("run shops.csv --set checks.gap", "section.key=VALUE"),
        ("run shops.csv --set workers=1", "--workers"),
        ("run shops.csv --set data.columns=[a,b]", "quotes"),
        ("run shops.csv --mode biclusters --metric gower", "biclustering has none. Remove it, or switch"),
        ("run shops.csv --mode biclusters --columns spend,visits,region", "need a `recode` to numbers"),
        ("run shops.csv --method plaid", "--mode biclusters"),
        ("run shops.csv --workers 0", "from 1 to 1024"),
        ("run shops.csv --memory 8", "8GB"),
        ("run shops.csv --fail-on unstabel", "Did you mean 'unstable'?"),
        ("run shops.csv --out shops.toml", "not a folder"),
        ("run shops.csv --out .", "not empty"),
        ("plan shops.csv --k 99", "99"),
        ("init shops.csv --set cluster.k=3", "k does not apply"),
        ("verify absent", "no folder absent"),
    ],
)
def test_a_command_line_is_refused(analysis, refused, line, words):
    assert words in refused(line)


def test_a_file_without_a_table_is_refused(write, refused):
    assert "under [data]" in refused(f"run {write('empty.toml', '')}")


def test_a_file_that_is_not_utf8_is_refused(refused):
    Path("old.toml").write_text('[data]\npath = "café.csv"', encoding="cp1252")
    assert "UTF-8" in refused("run old.toml")


def test_a_refusal_cannot_drive_the_terminal(refused):
    assert "\x1b" not in refused("run \x1b[2J.csv")


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"seed": np.True_}, "seed = true"),
        ({"k": range(2, 10**12)}, "1 to 1000"),
        ({"gap": np.array([1, 2])}, "whole number"),
        ({"method": dict}, "instance"),
        ({"bootstraps": 10}, "Did you mean 'bootstrap'"),
        ({"path": "shops.csv"}, "Give the data once"),
    ],
)
def test_a_keyword_is_refused(shops, study, keywords, words):
    with pytest.raises(ValueError, match=words):
        study(shops, **keywords)


def test_a_job_past_the_memory_is_refused_with_what_would_work(refused):
    table = np.random.default_rng(0).normal(size=(30_000, 2))
    np.savetxt("large.csv", table, fmt="%.6f", delimiter=",", header="a,b", comments="")
    message = refused("run large.csv --linkage average --memory 1GB")
    assert re.search(r"needs about [\d.]+ GB of memory, and 1 GB may be used", message)
    assert "single linkage" in message
    assert re.search(r"at most about [\d,]+ rows", message)


def test_help_and_refused_settings_load_no_heavy_library(analysis):
    script = """
import contextlib, sys
from partita.pipeline import run
from partita.pipeline.cli import main

for line in ("--help", "run --help", "--version"):
    with contextlib.suppress(SystemExit):
        main(line.split())
for flags in ("--k 0", "--method kmeans --metric manhattan", "--linkage avg", "--choose best", "--out ."):
    assert main(["run", "shops.toml", *flags.split()]) == 2
with contextlib.suppress(ValueError):
    run("shops.toml", gap=True)
heavy = {"numpy", "pandas", "numba", "xarray", "dask", "pandera", "scipy", "sklearn", "pyarrow"}
print("loaded:", sorted(heavy & sys.modules.keys()))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("loaded: []\n")
