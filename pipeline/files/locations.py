"""Where a run's inputs are, recorded so that a result folder can move and tells nobody an absolute path.

In memory a manifest's paths are absolute. In manifest.json they are relative to the folder. If the way there leads
through the root or the folder of all homes, it would spell out the absolute path, so the manifest has `@KEY/NAME`,
and only the user's own state folder says which folder the key stands for.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path, PureWindowsPath
from typing import Any

from partita.cache.secret import state_folder

_PATHS = (("input", "path"), ("settings", "data", "path"), ("settings", "output", "match"))
_KEY = re.compile("@[0-9a-f]{16}")


def absolute(path: Path) -> Path:
    """The path without links in its folders. The file may be one, such as a `latest.csv` that moves on each night."""
    if path.name in ("", ".."):
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


def relative_to(manifest: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The manifest as it is written to `folder`."""
    return _with_paths(manifest, lambda path: _relative(Path(path), Path(os.path.realpath(folder))))


def resolved_from(manifest: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The manifest that was read from `folder`, with paths that can be opened."""
    return _with_paths(manifest, lambda path: _resolved(Path(path), Path(os.path.realpath(folder))))


def names_only(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest for a file that stands alone. Windows paths know both kinds of separator."""
    return _with_paths(manifest, lambda path: PureWindowsPath(path).name)


def _with_paths(manifest: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    changed = deepcopy(manifest)
    for *parents, key in _PATHS:
        record: Any = changed
        for parent in parents:
            record = record.get(parent) if isinstance(record, dict) else None
        if isinstance(record, dict) and isinstance(record.get(key), str):
            record[key] = change(record[key])
    return changed


def _relative(path: Path, folder: Path) -> str:
    if not path.is_absolute():
        return path.as_posix()
    homes = Path(os.path.expanduser("~")).parents  # noqa: PTH111 (Path.home raises if there is none)
    if any(folder.is_relative_to(parent) for parent in path.parents[:-1] if parent not in homes):
        return Path(os.path.relpath(path, folder)).as_posix()
    place = os.fsencode(path.parent)
    key = f"@{hashlib.sha256(place).hexdigest()[:16]}"
    with suppress(OSError, RuntimeError):  # Without the note, `verify` asks for --table.
        if not (note := state_folder() / key).exists():
            note.parent.mkdir(0o700, parents=True, exist_ok=True)
            note.write_bytes(place)
    return f"{key}/{path.name}"


def _resolved(path: Path, folder: Path) -> str:
    if not _KEY.fullmatch(key := str(path.parent)):
        return os.path.normpath(folder / path)
    try:
        return os.fspath(Path(os.fsdecode((state_folder() / key).read_bytes()), path.name))
    except (OSError, RuntimeError):
        return path.as_posix()
