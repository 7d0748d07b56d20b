import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from partita.pipeline import run
from partita.pipeline.cli import main

BARE = {"gap": 0, "bootstrap": 0, "verdict": 0, "rules": False, "report": False, "netcdf": False, "workbook": False}
"""Switches off all that takes time. A test switches on what it looks at."""
NO_SEARCH = {"starts": 25}
"""A k-means setting keeps auto out, and leaves the method to follow from the metric or the linkage."""

ANALYSIS = """
[data]
path = "shops.csv"
id = "shop"
describe = ["region"]

[cluster]
k = "2..4"
starts = 25

[checks]
gap = 5
bootstrap = 10
verdict = 19

[output]
report = false
netcdf = false
workbook = false
"""


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PARTITA_CACHE_LIMIT", raising=False)


@pytest.fixture
def shops():
    """Three plain groups: rows 1 to 30, 31 to 50 and 51 to 60."""
    rng = np.random.default_rng(0)
    values = (10 + rng.normal(size=(60, 3)) + np.repeat(7 * np.eye(3), [30, 20, 10], axis=0)).round(3)
    frame = pd.DataFrame(values, columns=["spend", "visits", "basket"])
    frame.insert(0, "shop", [f"s{i:02}" for i in range(60)])
    return frame.assign(region=["north", "south", "west"] * 20)


@pytest.fixture
def groups():
    return [1] * 30 + [2] * 20 + [3] * 10


@pytest.fixture
def write():
    def write_text(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text), encoding="utf-8")
        return name

    return write_text


@pytest.fixture
def analysis(shops, write):
    """shops.csv, and shops.toml, which runs every check on few replicates."""
    shops.to_csv("shops.csv", index=False)
    return write("shops.toml", ANALYSIS)


@pytest.fixture
def partita(capsys):
    """The command, in this process."""

    def command(line):
        capsys.readouterr()
        status = main(shlex.split(line))
        return Done(status, *capsys.readouterr())

    return command


@pytest.fixture
def study():
    def studied(source, **keywords):
        is_other = keywords.keys() & {"target", "bicluster", "decision_tree"} or keywords.get("mode") == "biclusters"
        return run(source, **BARE | ({} if is_other else NO_SEARCH) | {"cache": False, "quiet": True} | keywords)

    return studied


@pytest.fixture
def refused(partita, tmp_path):
    """Asserts that a command is refused cleanly, and gives its message."""

    def message(line):
        before = set(tmp_path.rglob("*"))
        done = partita(line)
        complaint = done.err[done.err.index("partita: ") :]
        assert (done.status, done.out) == (2, "")
        assert len(complaint.splitlines()) <= 4
        assert set(tmp_path.rglob("*")) == before
        return complaint.removeprefix("partita: ").strip()

    return message


@pytest.fixture
def stable_bytes():
    """The files of a result folder that must not vary."""

    def read(folder):
        varying = ("manifest.json", "results.nc", "report.html")
        return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name not in varying}

    return read
