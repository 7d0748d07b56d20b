"""A new variant is one record: each is added to a copy of the source, and run as a user would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import partita.stages

INDEX = """
_NEW = Index("mean_wss", "mean_wss", "Mean W", lambda of: of.wss / len(of.groups), _extreme("mean_wss", min), "it")
INDICES += (_NEW,)
RULES[_NEW.rule] = _NEW
"""
METHOD = """
from dataclasses import replace
from partita.stages.fit.methods.hierarchical import METHOD as USUAL

METHOD = replace(USUAL, name="tall", precompute=lambda d, options: USUAL.precompute(d, options) * [1, 1, 10, 1])
"""


def test_an_index_and_a_tree_method_take_one_file_each(analysis, shops, study):
    shutil.copytree(Path(partita.stages.__file__).parent, "copy/partita/stages")
    with Path("copy/partita/stages/indices/records.py").open("a") as records:
        records.write(INDEX)
    Path("copy/partita/stages/fit/methods/tall.py").write_text(METHOD)
    for folder in ("cache", "pipeline", "schemas"):
        shutil.copytree(Path(partita.stages.__file__).parent.with_name(folder), f"copy/partita/{folder}")
    Path("copy/partita/__init__.py").touch()
    flags = "--method tall --choose mean_wss --set checks.verdict=0 --set output.report=true --set output.rules=false"
    script = "import sys; from partita.pipeline.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "run", analysis, *flags.split()]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": "copy"}, encoding="utf-8")

    assert "Chosen: zscore-tall-euclidean-ward-k4, with 4 clusters, by it." in out
    solutions = pd.read_csv("shops-results/solutions.csv")
    assert solutions["mean_wss"].tolist() == pytest.approx(solutions["wss"] / solutions["k"])
    assert "Mean W" in Path("shops-results/report.html").read_text(encoding="utf-8")
    heights = pd.read_csv("shops-results/merges.csv")["height"]
    assert heights.tolist() == pytest.approx(10 * study(shops, linkage="ward").merges["height"])
