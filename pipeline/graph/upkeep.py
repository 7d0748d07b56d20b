"""Opens the cache for the pipeline, and looks after it for `partita cache`."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from partita.cache.errors import SharedFolder, UnusableCache
from partita.cache.store import DEFAULT_LIMIT, Store, Usage
from partita.pipeline.resources import format_size, parse_size
from partita.schemas.errors import Refusal

LIMIT_VARIABLE = "PARTITA_CACHE_LIMIT"
Folder = str | os.PathLike[str]


def store_for_run(folder: Folder) -> Store | None:
    """The cache in `folder`, or None with a warning if other users can write to it."""
    try:
        return _open(folder)
    except Refusal as refusal:
        if not isinstance(refusal.__cause__, SharedFolder):
            raise
        logging.getLogger("partita").warning("Warning: the run goes on without the cache. %s", refusal)
        return None


def _open(folder: Folder) -> Store:
    try:
        limit = parse_size(os.environ.get(LIMIT_VARIABLE) or DEFAULT_LIMIT)
    except Refusal as refusal:
        raise Refusal(f"{LIMIT_VARIABLE}: {refusal}") from None
    try:
        return Store(Path(folder), limit)
    except UnusableCache as error:
        raise Refusal(str(error)) from error


def cache_info(folder: Folder) -> str:
    """The number and size of the entries, and the limit."""
    store = _open(folder)
    return f"{folder}: {_worded(_usage(store))}, of at most {format_size(store.limit)}."


def prune_cache(folder: Folder, max_bytes: int) -> str:
    """Drop the least recently used entries until the rest fit, and say what went."""
    return _remove(folder, lambda store: store.prune(max_bytes))


def clear_cache(folder: Folder) -> str:
    """Drop every entry and nothing else, and say what went."""
    return _remove(folder, lambda store: store.clear())


def _remove(folder: Folder, removal: Callable[[Store], None]) -> str:
    store = _open(folder)
    before = _usage(store)
    try:
        removal(store)
    except OSError as error:
        raise Refusal(f"Entries of the cache {folder} cannot be removed: {error.strerror}.") from None
    after = _usage(store)
    gone = Usage(max(0, before.entries - after.entries), max(0, before.size - after.size))
    return f"{folder}: removed {_worded(gone)}, kept {_worded(after)}."


def _usage(store: Store) -> Usage:
    try:
        return store.info()
    except OSError as error:
        raise Refusal(f"The cache {store.folder} cannot be read: {error.strerror}.") from None


def _worded(usage: Usage) -> str:
    return f"{usage.entries:,} {'entry' if usage.entries == 1 else 'entries'} ({format_size(usage.size)})"
