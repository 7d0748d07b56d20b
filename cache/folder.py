"""The cache's place on disk.

Entries lie in a private subfolder, so the folder that the user names may hold anything else.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

from partita.cache.errors import SharedFolder, UnusableCache

ENTRIES = "partita-entries"


def is_private(status: os.stat_result) -> bool:
    """Whether nobody but this user and the administrator can write there. Windows has no such bits."""
    if not hasattr(os, "geteuid"):
        return True
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def check(folder: Path) -> None:
    """Refuse a folder that is none, or that others can write to. It need not exist yet."""
    for path, follow in ((folder, True), (folder / ENTRIES, False)):
        try:
            status = path.stat(follow_symlinks=follow)
        except OSError:
            return
        if not stat.S_ISDIR(status.st_mode):
            raise UnusableCache(f"The cache {path} is not a folder. Name another with --cache, or use --no-cache.")
        if not is_private(status):
            raise SharedFolder(
                f"Other users can write to the cache folder {path}. Make it yours alone (chmod go-w), "
                "or name one on another drive with --cache."
            )


def create(folder: Path) -> None:
    """Make the folder and its subfolder, private and hidden from git. What exists is left as it is."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    # Beside files of the user's, a .gitignore would hide those too.
    if not any(folder.iterdir()):
        _hide_from_git(folder)
    (folder / ENTRIES).mkdir(0o700, exist_ok=True)
    check(folder)
    _hide_from_git(folder / ENTRIES)


def _hide_from_git(folder: Path) -> None:
    with suppress(FileExistsError), (folder / ".gitignore").open("x") as file:
        file.write("*\n")
