"""Values on disk by token, memoized with joblib. A cache that fails costs time and one warning, never the run."""

import hmac
import logging
import pickle
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Final

import cloudpickle
import joblib

from partita.cache import folder as layout
from partita.cache import secret
from partita.cache.backend import ByteFiles
from partita.cache.errors import UnusableCache

DEFAULT_LIMIT = 2 * 10**9
MISSING: Final = object()
_SIGNATURE_BYTES = 32

joblib.register_store_backend("partita", ByteFiles)


@dataclass(frozen=True)
class Usage:
    """How many entries a cache holds, and their size in bytes."""

    entries: int
    size: int


def _entry(token: str, content: bytes | None = None) -> bytes:
    """The function that joblib memoizes by `token`: called with content it stores, and called without it looks up."""
    if content is None:
        raise KeyError(token)
    return content


def _signature(key: bytes, token: str, payload: bytes | memoryview) -> bytes:
    """An HMAC-SHA-256, which is a checksum too. It covers the token, so an entry is worthless under another name."""
    signature = hmac.new(key, token.encode(), "sha256")
    signature.update(payload)
    return signature.digest()


class Store:
    """A cache folder, which is created at the first write. Threads and processes may share it.

    An entry is a signature and a pickle. One whose signature is wrong is never unpickled.
    Raises `UnusableCache` if the folder is none, and `SharedFolder` if other users can write to it.
    """

    def __init__(self, folder: Path, limit: int = DEFAULT_LIMIT) -> None:
        layout.check(folder)
        self.folder = folder.absolute()
        self.limit = limit
        self._memory = joblib.Memory(self.folder / layout.ENTRIES, backend="partita", verbose=0)
        self._entry = self._memory.cache(_entry, ignore=["content"])
        self._entry.check_call_in_cache("")  # joblib's first look only takes note of the function, and always misses.
        self._secret = secret.find()
        self._lock = Lock()
        self._created = self._broken = self._warned = False
        self._added = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the same folder, and does not repeat a warning."""
        return Store, (self.folder, self.limit), {"_broken": self._broken, "_warned": self._warned}

    def _read(self, token: str, touch: bool = False) -> memoryview | None:
        """The pickle, or None if the entry is absent, damaged or somebody else's."""
        with suppress(KeyError):
            if self._secret:
                shelved = self._entry.call_and_shelve(token)
                content = memoryview(shelved.get())
                signature, payload = content[:_SIGNATURE_BYTES], content[_SIGNATURE_BYTES:]
                if hmac.compare_digest(signature, _signature(self._secret, token, payload)):
                    if touch:
                        self._memory.store_backend.touch_item(shelved.args_id)
                    return payload
        return None

    def __contains__(self, token: str) -> bool:
        """Whether there is a sound entry. Asking is not a use of it."""
        return self._read(token) is not None

    def load(self, token: str, *, touch: bool = True) -> Any:
        """The value, or `MISSING` if there is no sound entry."""
        payload = self._read(token, touch)
        if payload is None:
            return MISSING
        try:
            return pickle.loads(payload)
        except Exception:  # Such as a class of the user's that has moved since.
            return MISSING

    def touch(self, token: str) -> None:
        """Note a use of the entry, which is then among the last to be dropped."""
        with suppress(KeyError):
            self._memory.store_backend.touch_item(self._entry.call_and_shelve(token).args_id)

    def save(self, token: str, value: object) -> None:
        """Store the value, unless it cannot be pickled or is larger than the limit."""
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
                self._entry.call(token, _signature(key, token, payload) + payload)
            except (FileNotFoundError, IsADirectoryError):
                # The cache was cleared or deleted under us, or a folder has this entry's name.
                self._created = False
        except (OSError, UnusableCache) as error:
            self._broken = True
            reason = getattr(error, "strerror", None) or error
            self._warn(f"the run goes on without the cache {self.folder}. {str(reason).rstrip('.')}.")
        self._added += len(payload)
        if self._added > self.limit // 4:
            self.trim()

    def _prepare(self) -> bytes:
        """Create the folder and the secret if need be, and return the secret."""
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

    def trim(self, *, always: bool = False) -> None:
        """Get back under the limit, if this process has added anything since the last time, or `always`."""
        if self._added or always:
            self._added = 0
            with suppress(OSError):
                self.prune(self.limit)

    def info(self) -> Usage:
        """The number and the size of the entries."""
        items = self._memory.store_backend.get_items()
        return Usage(len(items), sum(item.size for item in items))

    def prune(self, max_bytes: int) -> None:
        """Drop the least recently used entries until the rest fit in `max_bytes`."""
        self._memory.reduce_size(max_bytes)

    def clear(self) -> None:
        """Drop every entry."""
        self.prune(-1)
