"""Values on disk by token. A cache that fails costs time and one warning, never the run."""

import logging
import pickle
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Final

import cloudpickle

from partita.cache import folder as layout
from partita.cache import secret
from partita.cache.backend import SignedFiles
from partita.cache.errors import UnusableCache

DEFAULT_LIMIT = 2 * 10**9
MISSING: Final = object()


@dataclass(frozen=True)
class Usage:
    entries: int
    size: int


class Store:
    """A cache folder, which is created at the first write. Threads and processes may share it.

    Raises `UnusableCache` if the folder is none or others can write to it.
    """

    def __init__(self, folder: Path, limit: int = DEFAULT_LIMIT) -> None:
        layout.check(folder)
        self.folder = folder.absolute()
        self.limit = limit
        self._files = SignedFiles(self.folder / layout.ENTRIES)
        self._secret = secret.find()
        self._lock = Lock()
        self._created = self._broken = self._warned = False
        self._added = 0

    def _read(self, token: str) -> bytes | None:
        return self._files.read(token, self._secret) if self._secret else None

    def __contains__(self, token: str) -> bool:
        """Whether there is a sound entry. Asking is not a use of it."""
        return self._read(token) is not None

    def load(self, token: str, *, touch: bool = True) -> Any:
        """The value, or `MISSING` if there is no sound entry."""
        payload = self._read(token)
        if payload is None:
            return MISSING
        try:
            value = pickle.loads(payload)
        except Exception:  # Such as a class of the user's that has moved since.
            return MISSING
        if touch:
            self.touch(token)
        return value

    def touch(self, token: str) -> None:
        """Note a use of the entry, which is then among the last to be dropped."""
        self._files.touch(token)

    def save(self, token: str, value: object) -> None:
        if self._broken:
            return
        try:
            payload = cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            self._warn(f"a result cannot be cached ({error}), and will be computed again next time.")
            return
        if len(payload) <= self.limit:
            self._write(token, payload)

    def _write(self, token: str, payload: bytes) -> None:
        try:
            key = self._prepare()
            try:
                self._files.write(token, key, payload)
            except (FileNotFoundError, IsADirectoryError):
                # The cache was cleared or deleted under us, or a folder has this entry's name.
                self._created = False
        except (OSError, UnusableCache) as error:
            self._broken = True
            reason = getattr(error, "strerror", None) or error
            self._warn(f"the cache {self.folder} cannot be written to ({reason}). The run goes on without it.")
        self._added += len(payload)
        if self._added > self.limit // 4:
            self.trim()

    def _prepare(self) -> bytes:
        with self._lock:
            if not (self._created and self._secret):
                layout.create(self.folder)
                self._secret = secret.find_or_create()
                self._created = True
            return self._secret

    def _warn(self, message: str) -> None:
        with self._lock:
            if not self._warned:
                logging.getLogger("partita").warning("Warning: %s", message)
            self._warned = True

    def trim(self) -> None:
        """Get back under the limit, if anything was added since the last time."""
        if self._added:
            self._added = 0
            with suppress(OSError):
                self.prune(self.limit)

    def info(self) -> Usage:
        items = self._files.get_items()
        return Usage(len(items), sum(item.size for item in items))

    def prune(self, max_bytes: int) -> None:
        """Drop the least recently used entries until the rest fit in `max_bytes`."""
        self._files.enforce_store_limits(max_bytes)

    def clear(self) -> None:
        self._files.clear()
