"""The command as a process of its own, set up in ways that a library must not impose on its host."""

import _thread
import atexit
import gc
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

from partita.pipeline.cli import INTERRUPTED, main, report_interruption
from partita.pipeline.graph.blas import one_thread_for_good

# Importing leaves some 300,000 objects that all survive, and a lower threshold would search them in vain.
OBJECTS_BETWEEN_COLLECTIONS = 500_000
SECONDS_TO_TIDY_UP = 3.0


def start() -> NoReturn:
    """The entry point of the `partita` script."""
    ctrl_c, status = _CtrlC(), None

    @atexit.register  # It runs after the libraries' own handlers, which are registered later.
    def leave() -> None:
        if ctrl_c.pressed:
            _leave()
        if status is not None:
            _leave(status)

    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    one_thread_for_good()
    try:
        status = main()
    except BaseException:
        if not ctrl_c.pressed:
            raise
        status = report_interruption()
    ctrl_c.has_ended = True
    sys.exit(status)


class _CtrlC:
    """Makes Ctrl-C end the process without a traceback, wherever it strikes.

    Python prints and then ignores a KeyboardInterrupt in a callback from C or in a destructor, and a library
    that is being imported may turn it into another error. So the process also ends after a few seconds, or at
    a second Ctrl-C. Its files survive that as they survive a kill.
    """

    def __init__(self) -> None:
        self.pressed = self.has_ended = False
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # As it is for a job in the background.
            signal.signal(signal.SIGINT, self._handle)

    def _handle(self, *_: Any) -> None:
        if self.pressed:
            _leave()
        if self.has_ended:
            return
        self.pressed = True
        sys.unraisablehook = lambda _: None
        # `threading` takes locks that the interrupted code may hold.
        _thread.start_new_thread(self._leave_soon, ())
        raise KeyboardInterrupt

    def _leave_soon(self) -> None:
        time.sleep(SECONDS_TO_TIDY_UP)
        if not self.has_ended:
            report_interruption()
        _leave()


def _leave(status: int = INTERRUPTED) -> NoReturn:
    """Exit at once. A normal exit takes the libraries apart, which is slow, and unsafe under tasks that still run."""
    for stream in (sys.stderr,) if status == INTERRUPTED else (sys.stdout, sys.stderr):
        with suppress(OSError, RuntimeError):
            stream.flush()
    os._exit(status)
