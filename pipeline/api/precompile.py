"""Compiles kernels on a second core while an installation's first study compiles others.

Numba compiles one function at a time in a process. So if the kernel cache is empty, another process runs
tiny studies that reach the kernels which a study needs last, and the study then finds those in the cache.
Nothing depends on that process: if it is slow or fails, the study compiles them itself.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
from numba.core import event

from partita.pipeline.config.auto import is_auto
from partita.pipeline.resources import Resources
from partita.pipeline.resources.libraries import load_xarray
from partita.schemas.settings import Settings
from partita.stages.kernel import cache_is_cold

LEAST_MEMORY = 2 * 10**9
SHAPES = (60, 2), (2500, 30)
"""The least and the most rows and columns of the second process's table."""
_SMALL = {"k": 2, "gap": 0, "verdict": 0, "workers": 1, "cache": None, "quiet": True}
_FIT_ONLY = {"bootstrap": 0, "rules": False}
STUDIES: tuple[dict[str, Any], ...] = (
    {"linkage": "genie", "bootstrap": 10},  # Little to compile before the indices, the resampling and the rules.
    {"linkage": "ward", **_FIT_ONLY},
    {"method": "mixture", **_FIT_ONLY},
)
"""The first has the kernels of every study, and the rest those of the automatic search."""


@contextmanager
def compiling_ahead(settings: Settings, resources: Resources, shape: tuple[int, int]) -> Iterator[None]:
    """Within the block, start the second process if this one's first kernel is not in the cache.

    Some kernels are chosen by the size of a table, so its table has the study's `shape`, within limits.
    """
    can_help = resources.workers > 1 and resources.memory >= LEAST_MEMORY and not resources.scheduler
    with ExitStack() as cleanup:
        if can_help and settings.study == "cluster" and not getattr(sys, "frozen", False):
            is_search = is_auto(settings)
            starter = _Starter([len(STUDIES) if is_search else 1, *np.clip(shape, *SHAPES)])
            cleanup.callback(starter.stop)
            cleanup.enter_context(event.install_listener("numba:compile", starter))
        yield


class _Starter(event.Listener):
    def __init__(self, arguments: list[int]) -> None:
        self._arguments = arguments
        self._process: subprocess.Popen[bytes] | None = None

    def on_start(self, _: object) -> None:
        arguments, self._arguments = self._arguments, []
        if arguments and cache_is_cold():
            # A new interpreter, which imports what this one does and never the user's script.
            command = [sys.executable, "-P", "-m", __name__, *map(str, arguments)]
            variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
            silent: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            with suppress(OSError):
                self._process = subprocess.Popen(command, env=variables, **silent)

    def on_end(self, _: object) -> None:
        pass

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def run_studies(count: int, rows: int, columns: int) -> None:
    """Run the first `count` of `STUDIES` on a table of two groups."""
    from partita.pipeline.api.analysis import Analysis

    table = np.random.default_rng(0).normal(size=(rows, columns)) + 5 * (np.arange(rows) % 2)[:, None]
    for keywords in STUDIES[:count]:
        Analysis.of(table, _SMALL | keywords).run()


if __name__ == "__main__":
    gc.disable()
    load_xarray()
    run_studies(*map(int, sys.argv[1:]))
