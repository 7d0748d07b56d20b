"""Puts a complete set of result files in the place of an earlier one, and loses nothing else.

A folder that does not exist yet is simply renamed into place. One that exists is updated out of sight:

1. A journal in the workspace lists the digests of the old and the new results. Whatever happens next,
   only a file that matches the journal, or that has a hard link in the folder, is ever deleted.
2. A copy of the folder is made of hard links, and the two change places in one system call.
3. The real folder gets its new files, and they change places again.

So its path always shows one whole run and all the user's files, and it keeps its identity, owner and
permissions, which matters to a shell that stands in it. Where folders cannot change places (a mount point,
a network drive, Windows), step 3 is done in plain sight: a few renames, during which there is no manifest.
If one of them fails, as on a file that Excel holds open, the others are undone.
The next run clears up after one that was killed.
"""

import ctypes
import json
import os
import shutil
import sys
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from partita.pipeline.files.manifest import MANIFEST, read_manifest, sha256
from partita.pipeline.files.workspace import discard

JOURNAL = "journal.json"

# The digests under which a file of each name is a run's own.
_Journal = dict[str, list[str]]


def recover(folder: Path, workspace: Path) -> list[str]:
    """Clears up after a run, whether finished, failed or killed. Returns notes on files of the user's."""
    discard(workspace / "new")
    discard(workspace / "links")
    (workspace / "journal.part").unlink(missing_ok=True)
    aside = workspace / "aside"
    notes = []
    if aside.exists() and folder.exists():
        for name in _results_in(aside, _read_journal(workspace)):
            (aside / name).unlink()
        notes = _merge(aside, folder)
    discard(aside)  # If the user has deleted the folder since, nothing is brought back.
    if (folder / MANIFEST).exists() or not folder.exists():
        discard(workspace / "old")
        (workspace / JOURNAL).unlink(missing_ok=True)
    return notes


def install(folder: Path, workspace: Path) -> list[str]:
    """Moves the run in `workspace / "new"` to `folder`. Returns notes on files of the user's.

    `recover` must follow, whether this succeeds or not.
    """
    aside = workspace / "aside"
    if not folder.exists():
        (workspace / "new").rename(folder)
        return []
    journal = _extend_journal(workspace, [folder, workspace / "new"])
    # Subfolders give way first, as they could not be matched with their copies under another name.
    subfolders = [folder / name for name in journal if _is_folder(folder / name)]
    notes = [_kept_note(path, path.rename(_free_name(path, folder))) for path in subfolders]
    old = _results_in(folder, journal)
    if not _step_aside(folder, workspace):
        return notes + _update(folder, workspace, old, journal)
    notes += _update(aside, workspace, old, journal)
    if not exchange(folder, aside):
        raise OSError("it was moved in the meantime")
    return notes


def exchange(first: Path, second: Path) -> bool:
    """Swaps two paths atomically, if the system can. Python's library has no call for it."""
    a, b, here, swap = os.fsencode(first), os.fsencode(second), -100, 2
    libc = None if sys.platform == "win32" else ctypes.CDLL(None)
    if linux := getattr(libc, "renameat2", None):
        return linux(here, a, here, b, swap) == 0
    if macos := getattr(libc, "renamex_np", None):
        return macos(a, b, swap) == 0
    return False


def _read_journal(workspace: Path) -> _Journal:
    path = workspace / JOURNAL
    return json.loads(path.read_bytes()) if path.exists() else {}


def _extend_journal(workspace: Path, runs: list[Path]) -> _Journal:
    journal = _read_journal(workspace)
    for run in runs:
        if (run / MANIFEST).exists():
            for name, digest in {MANIFEST: sha256(run / MANIFEST), **read_manifest(run)["files"]}.items():
                journal.setdefault(name, []).append(digest)
    part = workspace / "journal.part"
    part.write_text(json.dumps(journal), encoding="ascii")
    part.replace(workspace / JOURNAL)
    return journal


def _results_in(folder: Path, journal: _Journal) -> list[str]:
    """The files that are just as a run wrote them, the manifest first."""
    paths = [folder / name for name in sorted(journal, key=lambda name: name != MANIFEST)]
    return [p.name for p in paths if p.is_file() and not p.is_symlink() and sha256(p) in journal[p.name]]


def _step_aside(folder: Path, workspace: Path) -> bool:
    """Moves the folder to `workspace / "aside"` and leaves a copy in its place, if that is possible."""
    if workspace.parent == folder or sys.platform == "win32":
        return False
    copy, aside = workspace / "links", workspace / "aside"
    try:
        shutil.copytree(folder, copy, symlinks=True, copy_function=os.link)
    except OSError:
        return False
    copy.rename(aside)
    if exchange(folder, aside):
        return True
    aside.rename(copy)
    return False


def _update(folder: Path, workspace: Path, old: list[str], journal: _Journal) -> list[str]:
    """The manifest goes first and comes last, so that a mixture of two runs never passes for a run."""
    (workspace / "old").mkdir(exist_ok=True)
    users = [folder / name for name in journal if name not in old and os.path.lexists(folder / name)]
    kept = {path: _free_name(path, folder) for path in users}
    new = sorted((workspace / "new").iterdir(), key=lambda path: path.name == MANIFEST)
    moves = [
        *((folder / name, workspace / "old" / name) for name in old),
        *kept.items(),
        *((path, folder / path.name) for path in new),
    ]
    with ExitStack() as undo:
        for source, target in moves:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()
    return [_kept_note(*move) for move in kept.items()]


def _kept_note(path: Path, kept: Path) -> str:
    return f"{path.name} was edited or put there by you, so it is kept as {kept.name}."


def _merge(source: Path, target: Path) -> list[str]:
    """Removes `source`, after moving to `target` whatever that lacks."""
    notes = []
    source.chmod(0o700)
    present = {_identity(path) for path in target.iterdir()}
    for path in list(source.iterdir()):
        other = target / path.name
        if _is_folder(path) and _is_folder(other):
            notes += _merge(path, other)
        elif _identity(path) in present:
            path.unlink()
        elif os.path.lexists(other):
            notes.append(f"Another version of {path.name} is kept as {path.rename(_free_name(path, target)).name}.")
        else:
            path.rename(other)
    source.rmdir()
    return notes


def _identity(path: Path) -> object:
    """What a file has in common with its copy, even under another name."""
    return path.readlink() if path.is_symlink() else path.lstat().st_ino


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _free_name(path: Path, folder: Path) -> Path:
    names = (f"{path.stem}.kept{number if number > 1 else ''}{path.suffix}" for number in count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))
