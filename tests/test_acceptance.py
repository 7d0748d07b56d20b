"""The maintainers' acceptance cases, whose expected values come from R."""

import json
import re
import runpy
from pathlib import Path

import pytest

from partita.pipeline.cli import main

CASES = sorted(Path(__file__).parents[2].glob("shared/acceptance/cases/*.toml"))


@pytest.fixture(scope="module")
def faults(shared):
    return runpy.run_path(str(shared / "acceptance" / "check.py"))["faults"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_case(case, faults, tmp_path, capsys):
    checks, out = json.loads(case.with_suffix(".json").read_text()), tmp_path / "out"
    unchecked = ["--set", "output.report=false", "--set", "output.netcdf=false"]
    status = main(["run", str(case), "--out", str(out), "--quiet", "--no-cache", *unchecked])
    complaint = capsys.readouterr().err
    if "refused" in checks[0]:
        assert (status, out.exists()) == (2, False)
        assert [pattern for pattern in checks[0]["refused"] if not re.search(pattern, complaint)] == []
    else:
        assert status == 0, complaint
        assert [fault for check in checks for fault in faults(check, out)] == []
