"""Progress on standard error: bars on a terminal, a few plain lines elsewhere."""

import sys
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from threading import Event, Thread
from typing import Any

COMPILING = "Compiling kernels. This happens once per installation."
SECONDS_BETWEEN_LINES = 30.0
_TICK = 0.2


class Progress:
    """Counts tasks per stage and shows nothing."""

    def __init__(self) -> None:
        self.total: Counter[str] = Counter()
        self.done: Counter[str] = Counter()

    def expect(self, tasks: Mapping[str, int]) -> None:
        """Add to the tasks that each stage has to do."""
        self.total.update(tasks)

    def advance(self, stage: str, tasks: int) -> None:
        """Count tasks of a stage as done."""
        self.done[stage] += tasks

    def close(self) -> None:
        """Take down whatever is shown."""


class _Shown(Progress):
    """Progress that is displayed. A thread refreshes it, and says once if kernels are being compiled."""

    def __init__(self) -> None:
        super().__init__()
        self._cleanup = ExitStack()
        self._listening = self._said_compiling = False

    def expect(self, tasks: Mapping[str, int]) -> None:
        self._listen_to_numba()
        if not self.total:
            self._start()
        super().expect(tasks)

    def _start(self) -> None:
        closed = Event()

        def watch() -> None:
            while not closed.wait(_TICK):
                self._listen_to_numba()
                self._tick()

        watcher = Thread(target=watch, name="partita-progress", daemon=True)
        watcher.start()
        self._cleanup.callback(watcher.join)
        self._cleanup.callback(closed.set)

    def _tick(self) -> None:
        """Refresh the display. Called a few times a second."""

    def _say(self, line: str) -> None:
        # A closed pipe must not cost the run.
        with suppress(OSError):
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()

    def _listen_to_numba(self) -> None:
        """Numba is not imported for this: a task may load it at any time, or never."""
        events: Any = sys.modules.get("numba.core.event")
        if self._listening or not hasattr(events, "trigger_event"):
            return
        self._listening = True
        methods = dict.fromkeys(("on_start", "on_end"), lambda *_: self._say_compiling())
        listener = type("CompileListener", (events.Listener,), methods)()
        self._cleanup.enter_context(events.install_listener("numba:compile", listener))

    def _say_compiling(self) -> None:
        if not self._said_compiling:
            self._said_compiling = True
            self._say(COMPILING)

    def close(self) -> None:
        self._cleanup.close()


class _Lines(_Shown):
    """A line when a stage first has work, and one now and then while it lasts."""

    _last_line = 0.0

    def expect(self, tasks: Mapping[str, int]) -> None:
        if new := [stage for stage in tasks if stage not in self.total]:
            self._say("Computing " + ", ".join(f"{stage} ({tasks[stage]:,})" for stage in new))
            self._last_line = time.monotonic()
        super().expect(tasks)

    def _tick(self) -> None:
        if time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self._say(", ".join(f"{stage} {self.done[stage]:,}/{n:,}" for stage, n in dict(self.total).items()))


class _Bars(_Shown):
    """A bar per stage. They vanish at the end."""

    def _start(self) -> None:
        from rich import progress
        from rich.console import Console

        self._rows: dict[str, progress.TaskID] = {}
        self._bars = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=1 / _TICK,
        )
        self._cleanup.enter_context(self._bars)
        super()._start()

    def expect(self, tasks: Mapping[str, int]) -> None:
        super().expect(tasks)
        for stage in tasks:
            if stage not in self._rows:
                self._rows[stage] = self._bars.add_task(stage, total=self.total[stage])
            self._bars.update(self._rows[stage], total=self.total[stage])

    def advance(self, stage: str, tasks: int) -> None:
        super().advance(stage, tasks)
        self._bars.advance(self._rows[stage], tasks)


def progress_for(quiet: bool) -> Progress:
    """Bars if standard error is a terminal, lines if it is not, and nothing if `quiet`."""
    if quiet or sys.stderr is None:
        return Progress()
    return _Bars() if sys.stderr.isatty() else _Lines()
