"""A store backend for `joblib.Memory` that keeps each call's bytes in one file.

joblib's own backend unpickles whatever it finds, hides a full disk, writes a folder and two files for each
call, and takes any folder with a hexadecimal name for an entry that it may delete.
"""

import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from joblib import StoreBackendBase

# An entry, or the draft of one that a killed process left behind.
_OURS = re.compile(r"[0-9a-f]{32}\.entry(\.[0-9a-f]{16})?")
# Neither follow a link nor wait for a pipe that stands in an entry's place.
_CAREFULLY = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)

CallId = Sequence[str]
"""joblib's names for a function and for its arguments."""


class Item(NamedTuple):
    """A file of the store. Its modification time is that of its last use, as many disks keep no access times."""

    last_used: float
    path: str
    size: int


class ByteFiles(StoreBackendBase):
    """Serves one memoized function that returns bytes. It creates no folder, and keeps no metadata."""

    def configure(self, location: str, verbose: int = 0, backend_options: object = None) -> None:
        self.location = location

    def _path(self, call_id: CallId) -> str:
        return f"{self.location}{os.sep}{call_id[-1]}.entry"

    def _open_item(self, f: str, mode: str) -> IO[bytes]:
        return open(f, mode, opener=lambda path, flags: os.open(path, flags | _CAREFULLY, 0o600))

    _item_exists = staticmethod(os.path.isfile)
    _move_item = staticmethod(os.replace)

    def contains_item(self, call_id: CallId) -> bool:
        return self._item_exists(self._path(call_id))

    def load_item(self, call_id: CallId, **_: object) -> bytes:
        with suppress(OSError), self._open_item(self._path(call_id), "rb") as file:
            return file.read()
        return b""

    def dump_item(self, call_id: CallId, item: bytes, **_: object) -> None:
        """The entry appears whole or not at all."""
        draft = f"{self._path(call_id)}.{secrets.token_hex(8)}"
        try:
            with self._open_item(draft, "xb") as file:
                file.write(item)
            self._move_item(draft, self._path(call_id))
        except BaseException:
            with suppress(OSError):
                self.clear_location(draft)
            raise

    def touch_item(self, args_id: str) -> None:
        with suppress(OSError):
            os.utime(self._path([args_id]))

    def get_items(self) -> list[Item]:
        items = []
        with suppress(FileNotFoundError), os.scandir(self.location) as files:
            for file in files:
                if _OURS.fullmatch(file.name) and file.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):  # Another run has just dropped it.
                        status = file.stat(follow_symlinks=False)
                        items.append(Item(status.st_mtime, file.path, status.st_size))
        return items

    def enforce_store_limits(self, bytes_limit: int, *_: object) -> None:
        for item in sorted(self.get_items(), reverse=True):
            bytes_limit -= item.size
            if bytes_limit < 0:
                self.clear_location(item.path)

    def clear_location(self, location: str) -> None:
        Path(location).unlink(missing_ok=True)

    def _nothing(self, *_: object) -> dict[str, Any]:
        return {"location": self.location}

    # The function's source is not stored either: the keys cover it.
    create_location = store_metadata = get_metadata = store_cached_func_code = get_cached_func_info = _nothing

    def get_cached_func_code(self, call_id: CallId) -> str:
        raise FileNotFoundError(call_id)
