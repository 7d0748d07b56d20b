"""The hidden, locked folder in which a run's files are written before anyone can see them."""

import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_INSIDE = ".partita-writing"


def workspace_of(folder: Path) -> Path:
    """Beside the folder, or else inside it: no file can be renamed across a mount point."""
    if folder.exists() and (_is_mount_point(folder) or not os.access(folder.parent, os.W_OK)):
        return folder / _INSIDE
    # The checksum stands for the rest of a name that is too long to add to.
    return folder.parent / f".{folder.name[:48]}.{zlib.crc32(os.fsencode(folder.name)):08x}{_INSIDE}"


@contextmanager
def occupied(workspace: Path) -> Iterator[None]:
    """Waits until no other run uses the workspace, and removes it afterwards if it is empty."""
    descriptor = _lock(workspace)
    try:
        yield
    finally:
        (workspace / "lock").unlink(missing_ok=True)
        with suppress(OSError):  # The next run has moved in, or there is something for it to recover.
            workspace.rmdir()
        if descriptor is not None:
            os.close(descriptor)


def discard(folder: Path) -> None:
    """Deletes a part of a workspace, read-only subfolders too, if it is there."""
    if not folder.exists():
        return
    for parent, _, _ in os.walk(folder):
        Path(parent).chmod(0o700)
    shutil.rmtree(folder)


def _lock(workspace: Path) -> int | None:
    """The system drops the lock when its holder dies, so that a killed run blocks nobody."""
    if sys.platform == "win32":
        workspace.mkdir(parents=True, exist_ok=True)
        return None
    import fcntl

    workspace.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            workspace.mkdir(mode=0o700)
        # The previous holder removes the file and the workspace at any moment; then start again.
        try:
            if workspace.is_symlink():
                raise FileExistsError(f"{workspace} is in the way")
            descriptor = os.open(workspace / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        except FileNotFoundError:
            continue
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), (workspace / "lock").stat()):
                return descriptor
        os.close(descriptor)


def _is_mount_point(folder: Path) -> bool:
    import psutil

    # ismount misses a folder that is bound to another on the same device, as containers do.
    return os.path.ismount(folder) or any(Path(m.mountpoint) == folder for m in psutil.disk_partitions(all=True))
