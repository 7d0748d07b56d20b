"""Compiles kernels on a second core while an installation's first study compiles others.

Numba compiles one function at a time in a process. So if the kernel cache is empty, another process runs
tiny studies that reach the kernels which a study needs last, and the study then finds those in the cache.
Nothing depends on that process: if it is slow or fails, the study compiles them itself.
"""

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
from partita.pipeline.studies.cluster.objects import Objects
from partita.schemas.prepared import CATEGORY_TYPES
from partita.schemas.settings import Settings
from partita.stages.kernel import cache_is_cold

LEAST_MEMORY = 2 * 10**9
SHAPES = (60, 2), (2500, 30)
"""The least and the most rows and columns of the second process's table."""
MODULE = "partita.pipeline.api.tiny_studies"


def _studies(objects: Objects, settings: Settings) -> list[str]:
    """Those of `MODULE` that serve this study, in the order in which it needs them."""
    if not (is_auto(settings) and objects.prepared):
        return ["genie"]
    clustered = objects.prepared.columns[: objects.prepared.cases.shape[1]]
    if any(column.type in CATEGORY_TYPES for column in clustered):
        return ["pam", "rules on categories", "genie"]
    return ["genie", "ward", "mixture"]


@contextmanager
def compiling_ahead(objects: Objects, settings: Settings, resources: Resources) -> Iterator[None]:
    """Within the block, start the second process if this one's first kernel is not in the cache.

    Some kernels are chosen by the size of a table, so its table has the shape of this one, within limits.
    """
    can_help = resources.workers > 1 and resources.memory >= LEAST_MEMORY and not resources.scheduler
    with ExitStack() as cleanup:
        if can_help and not getattr(sys, "frozen", False):
            shape = objects.prepared.cases.shape if objects.prepared else (len(objects), len(objects))
            starter = _Starter([*map(str, np.clip(shape, *SHAPES)), *_studies(objects, settings)])
            cleanup.callback(starter.stop)
            cleanup.enter_context(event.install_listener("numba:compile", starter))
        yield


class _Starter(event.Listener):
    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self._process: subprocess.Popen[bytes] | None = None

    def on_start(self, _: object) -> None:
        arguments, self._arguments = self._arguments, []
        if arguments and cache_is_cold():
            # A new interpreter, which imports what this one does and never the user's script.
            command = [sys.executable, "-P", "-m", MODULE, *arguments]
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
