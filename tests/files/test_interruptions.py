"""Real processes that are killed at every step of writing, or that run out of space."""

import multiprocessing
import os
import resource
import signal
import sys
from itertools import count

import numpy as np
import pandas as pd
import pytest

from partita.pipeline.files import swap, workspace
from partita.pipeline.files.folder import WriteFailure
from partita.pipeline.files.stored import read_folder
from partita.schemas.findings import Findings

TABLE = pd.DataFrame({"row": [1, 2]})
OLD = Findings({"stale": TABLE, "edited": TABLE}, {"run": "old"})
NEW = Findings({"fresh": TABLE, "edited": TABLE + 1}, {"run": "new"})
LAST = Findings({"edited": TABLE + 2}, {"run": "last"})
CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "exchange"}


def in_child(function, *arguments):
    child = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    child.start()
    child.join()
    return child.exitcode


def snapshot(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def killed_at(write, monkeypatch):
    """Writes NEW in a process that gets SIGKILL before its nth change to the disk. False if it finishes."""
    exchange = swap.exchange
    monkeypatch.setattr(swap, "exchange", lambda *paths: sys.audit("exchange") or exchange(*paths))
    monkeypatch.setattr(os, "fsync", lambda _: None)

    def run(out, step):
        steps = count()

        def hook(event, arguments):
            creates = event == "open" and arguments[2] & os.O_CREAT
            if (creates or event in CHANGES) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(hook)
        write(out, NEW)

    def killed_at(out, step):
        status = in_child(run, out, step)
        assert status in (0, -signal.SIGKILL)
        return status != 0

    return killed_at


def test_a_new_folder_appears_whole_or_not_at_all(tmp_path, write, killed_at):
    write(tmp_path / "whole", NEW)
    for step in count():
        out = tmp_path / str(step) / "out"
        if not killed_at(out, step):
            break
        assert not out.exists() or snapshot(out) == snapshot(tmp_path / "whole")
        write(out, LAST)
        assert list(out.parent.iterdir()) == [out]
    assert step > 8


@pytest.mark.parametrize("mount_point", [False, True])
def test_a_kill_leaves_one_whole_run_and_the_users_files(tmp_path, write, killed_at, monkeypatch, mount_point):
    monkeypatch.setattr(workspace, "_is_mount_point", lambda _: mount_point)
    mine = {"plots/a.png": b"plot", "edited.kept.csv": b"my edit"}
    write(tmp_path / "new", NEW)
    write(tmp_path / "last", LAST)
    for step in count():
        out = tmp_path / str(step) / "out"
        write(out, OLD)
        (out / "plots").mkdir()
        (out / "plots/a.png").write_bytes(b"plot")
        (out / "edited.csv").write_bytes(b"my edit")
        old = snapshot(out)
        if not killed_at(out, step):
            break
        left = {name: data for name, data in snapshot(out).items() if not name.startswith(".partita-writing")}
        assert set(mine.values()) <= set(left.values())
        if not mount_point or "manifest.json" in left:
            assert left in (old, snapshot(tmp_path / "new") | mine)
        write(out, LAST)
        assert snapshot(out) == snapshot(tmp_path / "last") | mine
        assert list(out.parent.iterdir()) == [out]
    assert step > 20


@pytest.mark.parametrize("limit", [0, 300, 3_000, 20_000, 50_000, 100_000])
def test_a_full_disk_is_a_clear_error_and_leaves_the_old_run(tmp_path, write, capfd, limit):
    out = tmp_path / "out"
    write(out, OLD, netcdf=True)
    old = snapshot(out)
    details = {f"text{i}": pd.DataFrame({"name": np.arange(1000).astype(str), "x": 0.5}) for i in range(4)}

    def run():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        with pytest.raises(WriteFailure, match=r"Could not write .*out: .* Free some space"):
            write(out, Findings(NEW.tables, NEW.summary, details), netcdf=True)
        # HDF5 is still sound afterwards, as a notebook needs it to be.
        assert read_folder(out)[0].summary == OLD.summary

    assert in_child(run) == 0
    assert capfd.readouterr().err == ""
    assert snapshot(out) == old
    assert list(tmp_path.iterdir()) == [out]
