import io
import sys

import numba

from partita.pipeline.graph import progress
from partita.pipeline.graph.nodes import task

NODES = [task("fit", abs, -number) for number in range(200)]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_off_a_terminal_progress_is_a_few_plain_lines(engine_for, capsys):
    with engine_for(quiet=False) as engine:
        engine.compute(NODES[:100])
        engine.compute([*NODES, task("indices", sum, NODES)])
    assert capsys.readouterr() == ("", "Computing fit (100)\nComputing indices (1)\n")


def test_a_long_run_says_how_far_it_is(monkeypatch, wait_until):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    shown = progress.progress_for(quiet=False)
    shown.expect({"fit": 5})
    shown.advance("fit", 2)
    wait_until(lambda: "fit 2/5\n" in sys.stderr.getvalue())
    shown.close()


def test_a_quiet_run_and_a_warm_one_say_nothing(engine_for, capsys):
    for quiet in (True, False):
        with engine_for(quiet=quiet) as engine:
            engine.compute(NODES)
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_bars_and_its_cursor_back(engine_for, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with engine_for(quiet=False) as engine:
        engine.compute(NODES)
    assert "200/200" in terminal.getvalue()
    assert terminal.getvalue().rindex("\x1b[?25h") > terminal.getvalue().rindex("\x1b[?25l")
    assert sys.stderr is terminal


def test_compiling_is_announced_once_and_only_if_it_happens(engine_for, capsys):
    kernels = [task("s", numba.njit(lambda: 1)), task("s", numba.njit(lambda: 2))]
    for times in (1, 0):
        with engine_for(quiet=False, cache=None) as engine:
            assert engine.compute(kernels) == [1, 2]
        assert capsys.readouterr().err.count(progress.COMPILING) == times
