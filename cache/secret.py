"""The user's secret, with which entries are signed.

Loading a pickle runs code. The secret lies outside every cache, so entries that arrive with a cloned
repository or an unpacked archive cannot carry a valid signature, and are never loaded.
"""

import getpass
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from partita.cache.folder import is_private

VARIABLE = "PARTITA_CACHE_SECRET"
_FILE = "cache-secret"
_LENGTH = 32


def state_folder() -> Path:
    """Where partita keeps what is the user's alone. Raises RuntimeError if there is no home folder."""
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local" / "state") / "partita"


def _places() -> Iterator[Path]:
    """The user's state folder and, for containers with no home to write to, a temporary one."""
    with suppress(RuntimeError):
        yield state_folder()
    with suppress(OSError):
        user = os.geteuid() if hasattr(os, "geteuid") else getpass.getuser()
        yield Path(tempfile.gettempdir()) / f"partita-{user}"


def find() -> bytes | None:
    """The secret, if there is one yet."""
    if given := os.environ.get(VARIABLE):
        return os.fsencode(given)
    for place in _places():
        with suppress(OSError):
            if is_private(place.lstat()) and len(secret := (place / _FILE).read_bytes()) == _LENGTH:
                return secret
    return None


def find_or_create() -> bytes:
    """The secret, which is made if there is none. Raises `OSError` if it has nowhere to go."""
    for place in _places():
        if find() is None:
            with suppress(OSError):
                _create(place)
    if secret := find():
        return secret
    raise OSError(f"there is no place for its secret; set {VARIABLE}")


def _create(place: Path) -> None:
    place.mkdir(0o700, parents=True, exist_ok=True)
    if is_private(place.lstat()):
        with tempfile.NamedTemporaryFile(dir=place, buffering=0) as draft:
            draft.write(secrets.token_bytes(_LENGTH))
            os.fsync(draft.fileno())
            # A link appears whole and never replaces a file: of two first runs, both get the winner's secret.
            os.link(draft.name, place / _FILE)
