"""joblib's file store, with signed entries.

joblib supplies the atomic writes and the eviction of the least recently used. Three things are replaced:
its loader unpickles bytes that nobody has checked, and in pure Python; its writer hides a full disk; and its
listing takes any folder with a hexadecimal name, at any depth, for an entry that it may delete.
"""

import hmac
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from joblib._store_backends import CacheItemInfo, FileSystemStoreBackend

_SUFFIX = ".entry"
# An entry, or the draft of one that joblib left behind when the process was killed.
_OURS = re.compile(r"[0-9a-f]{32}\.entry(\.[0-9a-f]{32}-\d+-\d+)?")
_SIGNATURE_BYTES = 32
# Neither follow a link nor wait for a pipe that stands in an entry's place.
_CAREFULLY = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


def _opener(path: str, flags: int) -> int:
    return os.open(path, flags | _CAREFULLY, 0o600)


def _signature(secret: bytes, token: str, payload: bytes) -> bytes:
    """Covers the token too, so that an entry is worthless under another name."""
    signature = hmac.new(secret, token.encode(), "sha256")
    signature.update(payload)
    return signature.digest()


class SignedFiles(FileSystemStoreBackend):
    """One file per entry: an HMAC-SHA-256, which is its checksum too, and then the payload."""

    def __init__(self, location: Path) -> None:
        self.location = str(location)
        self.verbose = 0

    def _path(self, token: str) -> str:
        return f"{self.location}{os.sep}{token}{_SUFFIX}"

    def read(self, token: str, secret: bytes) -> bytes | None:
        """The payload, or None if the entry is absent, damaged or somebody else's."""
        try:
            with self._open_item(self._path(token), "rb", buffering=0, opener=_opener) as file:
                signature, payload = file.read(_SIGNATURE_BYTES) or b"", file.read() or b""
        except OSError:
            return None
        return payload if hmac.compare_digest(signature, _signature(secret, token, payload)) else None

    def write(self, token: str, secret: bytes, payload: bytes) -> None:
        self._concurrency_safe_write((_signature(secret, token, payload), payload), self._path(token), _draft)

    def touch(self, token: str) -> None:
        """Note a use in the modification time, as many file systems keep no access times."""
        with suppress(OSError):
            os.utime(self._path(token))

    def get_items(self) -> list[CacheItemInfo]:
        items = []
        with suppress(FileNotFoundError), os.scandir(self.location) as files:
            for file in files:
                if _OURS.fullmatch(file.name) and file.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):  # Another run has just dropped it.
                        status = file.stat(follow_symlinks=False)
                        used = datetime.fromtimestamp(status.st_mtime, UTC)
                        items.append(CacheItemInfo(file.path, status.st_size, used))
        return items

    def clear_location(self, location: str) -> None:
        Path(location).unlink(missing_ok=True)

    def clear(self) -> None:
        for item in self.get_items():
            self.clear_location(item.path)


def _draft(parts: Sequence[bytes], path: str) -> None:
    try:
        with open(path, "xb", opener=_opener) as file:
            file.writelines(parts)
    except BaseException:
        with suppress(OSError):
            Path(path).unlink()
        raise
