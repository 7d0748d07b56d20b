"""Runs whole studies side by side in processes. joblib's need no guard in the user's script, and work in notebooks."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import joblib

T = TypeVar("T")
R = TypeVar("R")


def on_processes(
    items: Iterable[T], call_for: Callable[[T], Callable[[], R]], if_crashed: Callable[[T], R], processes: int
) -> Iterator[R]:
    """For each item in order, the result of the call that `call_for` makes of it, a few items ahead.

    An item whose process dies gives `if_crashed(item)`, and stops no other.
    """
    waiting, alone = deque(items), False
    ignore_ctrl_c = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    while waiting:
        parallel = joblib.Parallel(processes, "loky", "generator", batch_size=1, max_nbytes=None, **ignore_ctrl_c)
        some = [waiting[0]] if alone else list(waiting)
        try:
            with _ignoring_ctrl_c():
                results = parallel(joblib.delayed(_call_in)(Path.cwd(), call_for(item)) for item in some)
            for result in results:
                waiting.popleft()
                yield result
            alone = False
        except BrokenExecutor:
            # Nobody knows whose process died. The next item runs alone, and is to blame if that dies too.
            if alone:
                yield if_crashed(waiting.popleft())
            alone = not alone


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Processes that start meanwhile ignore it from their first line. It is this one's to handle, which ends them."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _call_in(folder: Path, call: Callable[[], R]) -> R:
    os.chdir(folder)  # A process outlives the run that started it, and paths may be relative.
    return call()
