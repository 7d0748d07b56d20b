import os
import shutil
import subprocess
import sys
import textwrap
import time
from importlib.util import find_spec

import pytest

from partita.cache.installation import PACKAGES
from partita.pipeline.graph.engine import Engine
from partita.pipeline.resources import Resources

PREAMBLE = """
import os, sys, time
from pathlib import Path
from partita.pipeline.graph.engine import Engine
from partita.pipeline.graph.nodes import batched, source, task
from partita.pipeline.resources import Resources
"""


@pytest.fixture(autouse=True)
def own_secret(monkeypatch):
    monkeypatch.setenv("PARTITA_CACHE_SECRET", "for the tests")
    monkeypatch.delenv("PARTITA_CACHE_LIMIT", raising=False)


@pytest.fixture
def engine_for(tmp_path):
    """Makes engines that share one cache."""

    def engine(**options):
        return Engine(Resources.resolve(**{"workers": 2, "cache": tmp_path / "cache", "quiet": True} | options))

    return engine


@pytest.fixture
def installed(tmp_path):
    """A copy of partita that a test may edit, and that comes first for `script`."""
    for package in PACKAGES:
        [origin] = find_spec(package).submodule_search_locations
        shutil.copytree(origin, tmp_path.joinpath("site", *package.split(".")))
    (tmp_path / "site" / "partita" / "__init__.py").touch()
    return tmp_path / "site"


@pytest.fixture
def script(tmp_path, installed):
    """Starts Python on a text, in the test's folder."""
    started = []

    def start(text, *arguments, **variables):
        process = subprocess.Popen(
            [sys.executable, "-c", PREAMBLE + textwrap.dedent(text), *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(installed)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
