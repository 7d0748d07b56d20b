"""Everything in examples/ runs as it is."""

import json
import runpy
from pathlib import Path

import pytest

from partita.pipeline.cli import main

EXAMPLES = Path(__file__).parent.parent / "examples"


def named(*patterns):
    return sorted(path.name for pattern in patterns for path in EXAMPLES.glob(pattern))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One working folder, so that the examples share a cache."""
    return tmp_path_factory.mktemp("examples")


@pytest.fixture(autouse=True)
def _in_the_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.parametrize("name", named("*.toml", "*.csv"))
def test_an_analysis_gives_its_answer(name, capsys):
    assert main(["run", str(EXAMPLES / name), "--out", name, "--quiet"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert 5 < len(lines) <= 60
    assert max(map(len, lines)) <= 100
    assert "report.html" in json.loads(Path(name, "manifest.json").read_text())["files"]


@pytest.mark.parametrize("name", named("*.py"))
def test_a_script_prints_its_answer(name, capsys):
    if name == "read_a_batch.py" and not Path("islands").exists():
        runpy.run_path(str(EXAMPLES / "batch_by_group.py"))
        capsys.readouterr()
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    assert capsys.readouterr().out.strip()
