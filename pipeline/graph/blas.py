"""Holds BLAS and OpenMP to one thread, since the scheduler supplies the cores and threads change sums."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# threadpoolctl reaches only the libraries that are loaded. Those that a task loads later read these.
_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_lock = Lock()
_holders: list[None] = []
_undo = ExitStack()
_is_for_good = False


@lru_cache(1)
def _scan(modules: int) -> ThreadpoolController:
    return ThreadpoolController()


def _libraries() -> ThreadpoolController:
    """The loaded libraries. Looking takes milliseconds, so it is repeated only after an import."""
    return _scan(len(sys.modules))


@contextmanager
def _whole_process() -> Iterator[None]:
    variables = {name: os.environ.get(name) for name in _VARIABLES}
    threads = {library.filepath: library.num_threads for library in _libraries().lib_controllers}
    os.environ.update(dict.fromkeys(_VARIABLES, "1"))
    try:
        yield
    finally:
        for name, value in variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        # A library that was loaded meanwhile gets as many threads as the others had.
        for library in _libraries().lib_controllers:
            library.set_num_threads(threads.get(library.filepath) or max(threads.values(), default=1))


def one_thread_for_good() -> None:
    """For a process that is partita's own. Told before they load, the libraries start no pools and need no search."""
    global _is_for_good
    os.environ.update(dict.fromkeys(_VARIABLES, "1"))
    _is_for_good = "numpy" not in sys.modules


@contextmanager
def one_thread() -> Iterator[None]:
    """Each thread that computes must enter, as OpenMP's setting is per thread. The last to leave restores."""
    if _is_for_good:
        yield
        return
    with _lock:
        if not _holders:
            _undo.enter_context(_whole_process())
        _holders.append(None)
        for library in _libraries().lib_controllers:  # `limit` would first query each, in every thread.
            library.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _undo.close()
