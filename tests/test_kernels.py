"""The disk cache of compiled kernels is never stale and never fatal."""

import importlib
import pkgutil
import subprocess
import sys
from types import SimpleNamespace

import numba
import numpy as np
import pandas as pd
import pytest

from partita import stages
from partita.pipeline.api import tiny_studies
from partita.pipeline.config.configure import configure
from partita.pipeline.resources import Resources
from partita.pipeline.studies.cluster import precompile
from partita.schemas.settings import Settings
from partita.stages import kernel as kernels
from partita.stages.fingerprint import fingerprint
from partita.stages.prepare.cases import prepare

CALLEE = """
from typing import NamedTuple
from partita.stages.kernel import kernel
STEP = 1
class Pair(NamedTuple):
    a: int
    b: int
@kernel()
def twice(x):
    return 2 * x
"""
CALLER = """
import callee
from callee import STEP
from partita.stages.kernel import kernel
@kernel()
def answer(pair):
    return callee.twice(pair.a) + STEP
"""


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Imports two modules anew, and gives the kernel's answer and whether it came from the cache."""
    (tmp_path / "kernels").mkdir()
    monkeypatch.setattr(kernels, "_folder", lambda: str(tmp_path / "kernels"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def call(callee=CALLEE):
        (tmp_path / "callee.py").write_text(callee)
        (tmp_path / "caller.py").write_text(CALLER)
        importlib.invalidate_caches()
        try:
            caller = importlib.import_module("caller")
            return caller.answer(caller.callee.Pair(a=10, b=100)), bool(caller.answer.stats.cache_hits)
        finally:
            del sys.modules["caller"], sys.modules["callee"]

    return call


def test_an_edit_in_another_file_is_noticed_and_a_comment_is_not(call):
    assert call() == (21, False)
    assert call("# A comment.\n" + CALLEE) == (21, True)
    assert call(CALLEE.replace("2 * x", "3 * x")) == (31, False)
    assert call(CALLEE.replace("STEP = 1", "STEP = 2")) == (22, False)
    assert call(CALLEE.replace("a: int\n    b: int", "b: int\n    a: int")) == (21, False)
    assert call() == (21, True)


@pytest.mark.parametrize(
    ("files", "damage"), [("*.nbi", lambda data: b""), ("*.nbc", lambda data: data[:-40] + bytes(8) + data[-32:])]
)
def test_a_damaged_entry_is_compiled_again_and_replaced(call, tmp_path, files, damage):
    call()
    for file in (tmp_path / "kernels").glob(files):
        file.write_bytes(damage(file.read_bytes()))
    assert [call(), call()] == [(21, False), (21, True)]


def test_a_failed_write_costs_only_time(call, tmp_path):
    (tmp_path / "kernels").rmdir()
    assert [call(), call()] == [(21, False), (21, False)]


def test_an_unknown_extension_of_numba_is_never_cached(call):
    extended = CALLEE.replace("@kernel()", "import numba.extending\n@numba.extending.register_jitable")
    assert [call(extended), call(extended)] == [(21, False), (21, False)]


def test_every_kernel_of_ours_has_a_fingerprint():
    modules = [
        importlib.import_module(found.name) for found in pkgutil.walk_packages(stages.__path__, "partita.stages.")
    ]
    ours = {value for module in modules for value in vars(module).values() if numba.extending.is_jitted(value)}
    assert len({fingerprint(kernel, ()) for kernel in ours}) == len(ours) > 50


def objects_of(columns):
    """What `precompile` reads of a study's objects."""
    return SimpleNamespace(prepared=prepare(pd.DataFrame(columns), accepts=["any"]))


@pytest.mark.parametrize(("second", "needs_pam"), [([0.5, 1.5, 4.0], False), (["red", "green", "blue"], True)])
def test_the_second_process_starts_with_pam_only_for_a_search_on_categories(second, needs_pam):
    objects = objects_of({"a": np.linspace(0, 1, 30) ** 2, "b": second * 10})
    names = precompile._studies(objects, configure(None, {}))
    assert set(names) <= tiny_studies.STUDIES.keys()
    assert ("pam" in names, names[0] == "pam") == (needs_pam, needs_pam)


@pytest.mark.parametrize(("workers", "is_warm", "started"), [(2, False, 1), (1, False, 0), (2, True, 0)])
def test_a_second_process_compiles_only_for_a_cold_cache_and_ends_with_the_study(
    call, monkeypatch, workers, is_warm, started
):
    processes, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: processes.append(start(*a, **k)) or processes[-1])
    monkeypatch.setattr(kernels._DiskCache, "is_used", is_warm)
    objects = objects_of({"a": [0.5, 2, 3.5]})
    with precompile.compiling_ahead(objects, Settings(), Resources.resolve(workers, memory="4GB")):
        call()
        assert len(processes) == started
    assert None not in [process.poll() for process in processes]


def test_the_second_process_gets_through_its_studies():
    """In a run, nobody hears of its errors."""
    command = [sys.executable, "-m", precompile.MODULE, "60", "2", *tiny_studies.STUDIES]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
