import hashlib
import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from partita.cache import folder as cache_folder
from partita.pipeline.files import swap, workspace
from partita.pipeline.files.folder import check_destination, replace_file
from partita.pipeline.files.stored import read_folder, read_manifest
from partita.schemas.errors import Refusal
from partita.schemas.findings import Findings


@pytest.fixture(params=["exchange", "no exchange", "mount point"])
def out(request, tmp_path, monkeypatch):
    """A destination on each kind of file system."""
    if request.param == "no exchange":
        monkeypatch.setattr(swap, "exchange", lambda *_: False)
    if request.param == "mount point":
        (tmp_path / "out").mkdir()
        monkeypatch.setattr(workspace, "_is_mount_point", lambda _: True)
    return tmp_path / "out"


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_the_manifest_lists_every_file_with_its_digest(out, findings, write):
    assert write(out, findings, netcdf=True, views={"report.html": "<p>é".encode}) == []
    tables = {f"{name}.csv" for name in findings.tables}
    others = {"summary.json", "model.json", "rules.txt", "results.nc", "report.html"}
    digests = {name: hashlib.sha256((out / name).read_bytes()).hexdigest() for name in tables | others}
    assert json.loads((out / "manifest.json").read_bytes()) == {"format": 2, "seed": 42, "files": digests}
    assert names(out) == {*digests, "manifest.json"}
    assert names(out.parent) == {"out"}
    assert (out / "model.json").read_bytes() == b'{"centres":[[0.1,2]]}\n'
    assert '"é"'.encode() in (out / "summary.json").read_bytes()


def test_a_summary_with_nan_writes_nothing(tmp_path, findings, write):
    with pytest.raises(ValueError, match="JSON"):
        write(tmp_path / "out", replace(findings, summary={"gap": float("nan")}))
    assert not names(tmp_path)


def test_stale_files_go_and_the_users_stay(out, findings, write):
    write(out, findings)
    (out / "plots/old").mkdir(parents=True)
    (out / "plots/old/labels.csv").write_text("mine")
    (out / "plots/old").chmod(0o555)
    (out / "members.csv").write_text("the input")
    (out / "dangling").symlink_to("nowhere")
    mine = [out, out / "plots/old", out / "plots/old/labels.csv", out / "members.csv", out / "dangling"]
    before = [(path.lstat().st_ino, path.lstat().st_mode) for path in mine]
    assert write(out, Findings({}, {"k": 3}), inputs=[out / "members.csv", out]) == []
    assert names(out) == {"manifest.json", "summary.json", "plots", "members.csv", "dangling"}
    assert [(path.lstat().st_ino, path.lstat().st_mode) for path in mine] == before
    assert names(out.parent) == {"out"}


def test_edited_and_clashing_files_are_kept_under_other_names(out, findings, write, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "target"
    elsewhere.write_text("linked")
    write(out, replace(findings, model=None))
    for name in ("labels.csv", "labels.kept.csv", "rules.txt", "model.json"):
        (out / name).write_text(f"my {name}")
    (out / "report.html").symlink_to(elsewhere)
    (out / "results.nc").mkdir()
    (out / "results.nc/inner").write_text("inner")
    notes = write(out, replace(findings, rules=None), netcdf=True, views={"report.html": "<p>".encode})
    kept = {
        "labels.kept2.csv": "my labels.csv",
        "rules.kept.txt": "my rules.txt",
        "model.kept.json": "my model.json",
        "report.kept.html": "linked",
        "labels.kept.csv": "my labels.kept.csv",
        "results.kept.nc/inner": "inner",
    }
    assert {name: (out / name).read_text() for name in kept} == kept
    assert len(notes) == 5
    assert "labels.csv was edited or put there by you, so it is kept as labels.kept2.csv." in notes
    assert len(names(out) - set(read_manifest(out)["files"])) == len(kept) + 1


def test_a_file_that_is_saved_during_the_update_is_kept(tmp_path, findings, write, monkeypatch):
    out, update = tmp_path / "out", swap._update
    write(out, findings)
    monkeypatch.setattr(swap, "_update", lambda *args: (out / "late.txt").write_text("late") and update(*args))
    write(out, findings)
    assert (out / "late.txt").read_text() == "late"


def test_the_current_folder_and_a_link_to_a_folder_stay_what_they_are(out, findings, write, monkeypatch):
    link = out.parent / "link"
    link.symlink_to(out)
    write(link, findings)
    monkeypatch.chdir(out)
    write(Path(), Findings({}, {"k": 3}))
    assert read_folder(Path())[0].summary == {"k": 3}
    write(link, Findings({}, {"k": 4}))
    assert link.is_symlink()
    assert read_folder(Path())[0].summary == {"k": 4}


def test_permissions_follow_the_umask(tmp_path, findings, write):
    out = tmp_path / "deep" / ("n" * 255)
    previous = os.umask(0o027)
    try:
        write(out, findings, netcdf=True)
        with replace_file(out / "predicted.csv"):
            pass
    finally:
        os.umask(previous)
    assert stat.S_IMODE(out.stat().st_mode) == 0o750
    assert {stat.S_IMODE(path.stat().st_mode) for path in out.iterdir()} == {0o640}


def test_runs_that_write_at_once_take_turns(out, findings, write):
    def run(k):
        return write(out, Findings({f"table{k}": findings.tables["labels"]}, {"k": k}))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(12))) == [[]] * 12
    assert names(out) == {"manifest.json", "summary.json", f"table{read_folder(out)[0].summary['k']}.csv"}
    assert names(out.parent) == {"out"}


@pytest.mark.parametrize("name", ["thesis.docx", "manifest.json"])
def test_someone_elses_folder_is_refused(tmp_path, findings, write, name):
    (tmp_path / name).write_text('{"format": 1, "name": "an app"}')
    with pytest.raises(Refusal, match="not empty"):
        check_destination(tmp_path, [])
    with pytest.raises(Refusal, match="not empty"):
        write(tmp_path, findings)
    assert names(tmp_path) == {name}


@pytest.mark.parametrize("place", [".", ".partita-cache", "work/cache"])
def test_the_runs_own_cache_may_lie_in_the_folder(out, findings, write, place):
    cache_folder.create(out / place)
    write(out, findings)
    assert (out / place / cache_folder.ENTRIES / ".gitignore").exists()


def test_a_file_or_an_unwritable_place_is_refused(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    for name in ("file", "file/below", "loop"):
        with pytest.raises(Refusal, match="not a folder"):
            check_destination(tmp_path / name, [])
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    with pytest.raises(Refusal, match="not writable"):
        check_destination(tmp_path / "new/deep", [])


def test_an_input_is_never_replaced(out, findings, write):
    write(out, replace(findings, rules=None))
    (out.parent / "link.csv").symlink_to(out / "clustered.csv")
    for source in (out / "clustered.csv", out.parent / "link.csv"):
        with pytest.raises(Refusal, match="would replace the input"):
            check_destination(out, [source])
    (out / "rules.txt").write_text("x,y")
    with pytest.raises(Refusal, match="would replace the input"):
        write(out, findings, inputs=[out / "rules.txt"])
    assert (out / "rules.txt").read_text() == "x,y"


def test_checking_a_destination_loads_no_numerical_library(tmp_path):
    code = (
        "import sys, pathlib; from partita.pipeline.files.folder import check_destination;"
        "check_destination(pathlib.Path(), []); print({'numpy', 'pandas', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path, link = tmp_path / "predicted.csv", tmp_path / "link"
    path.write_bytes(b"old")
    path.chmod(0o600)
    link.symlink_to(path)

    def fail():
        with replace_file(link) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    with replace_file(link) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)
    assert names(tmp_path) == {"predicted.csv", "link"}


def test_a_pipe_is_written_to_and_a_folder_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with replace_file(tmp_path / "pipe") as file:
            file.write(b"rows")
        assert reader.read() == b"rows"
    with pytest.raises(Refusal, match="it is a folder"), replace_file(tmp_path):
        pass


@pytest.mark.parametrize("locked", ["manifest.json", "labels.csv", "summary.json", "rules.txt"])
def test_a_file_that_cannot_be_replaced_leaves_the_earlier_run_whole(out, findings, write, monkeypatch, locked):
    write(out, findings)
    (out / "rules.txt").write_text("edited")
    before, move = {path.name: path.read_bytes() for path in out.iterdir()}, Path.replace

    def as_on_windows(source, target):
        if source.name == locked and source.parent.name != "new":
            raise PermissionError(13, "The file is being used by another process", str(source))
        return move(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.delattr(Path, "is_mount")
    with pytest.raises(OSError, match=f"If {locked} is open in another program"):
        write(out, replace(findings, summary={"k": 3}))
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
