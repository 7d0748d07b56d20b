"""What a run may use. None of it changes a result."""

import os
import re
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Self, TypedDict

from partita.pipeline.resources import machine
from partita.schemas.errors import Refusal

DEFAULT_CACHE = ".partita-cache"
MAX_WORKERS = 1024
_PREFIXES = "kmgt"
_SIZE = re.compile(r"(\d{1,30}(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i)?)?b?", re.IGNORECASE | re.ASCII)


class ResourceKeywords(TypedDict, total=False):
    """The keywords that change how the work is done, and never its result."""

    workers: int | None
    scheduler: str | None
    memory: str | int | None
    cache: str | os.PathLike[str] | bool | None
    quiet: bool


RESOURCE_KEYS = tuple(ResourceKeywords.__annotations__)


def parse_size(size: str | float) -> int:
    """Bytes from "2GB", "1.5 GiB", "500M" or a whole number. 1 GB is 10⁹ bytes and 1 GiB is 2³⁰."""
    match = _SIZE.fullmatch(str(size).strip())
    if not match:
        raise Refusal(f"{size!r} is not a size. Give a number and a unit, such as 500MB or 8GB.")
    number, prefix, binary = match.groups()
    power = _PREFIXES.index(prefix.lower()) + 1 if prefix else 0
    return round(float(number) * (1024 if binary else 1000) ** power)


def format_size(size: float) -> str:
    """Bytes to three digits, such as "1.25 GB"."""
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB" if size < 999.5 else f"{size:.0f} TB"


@dataclass(frozen=True)
class Resources:
    """Threads, a dask.distributed scheduler's address, bytes of memory, the cache folder, and silence."""

    workers: int
    scheduler: str | None
    memory: int
    cache: Path | None
    quiet: bool

    @classmethod
    def resolve(
        cls,
        workers: int | None = None,
        scheduler: str | None = None,
        memory: str | int | None = None,
        cache: str | os.PathLike[str] | bool | None = DEFAULT_CACHE,
        quiet: bool = False,
    ) -> Self:
        """Refuse bad values, and fill in the cores and 80% of the memory that this process may use.

        Parameters
        ----------
        workers
            The number of threads.
        scheduler
            The address of a dask.distributed scheduler, to compute there.
        memory
            Bytes, or a size such as "8GB".
        cache
            The cache's folder. None or False does without.
        quiet
            Show no progress.

        Examples
        --------
        >>> Resources.resolve(workers=2, memory="1.5GB").memory
        1500000000
        """
        return cls(_workers(workers), _scheduler(scheduler), _memory(memory), _cache(cache), bool(quiet))


def _workers(workers: object) -> int:
    if workers is None:
        return machine.usable_cores()
    if isinstance(workers, bool) or not isinstance(workers, Integral) or not 1 <= int(workers) <= MAX_WORKERS:
        raise Refusal(f"workers is {workers!r}, but must be a whole number from 1 to {MAX_WORKERS}.")
    return int(workers)


def _scheduler(address: object) -> str | None:
    if address is None or (isinstance(address, str) and address.strip()):
        return address
    raise Refusal(f"scheduler is {address!r}, but must be an address such as tcp://127.0.0.1:8786.")


def _memory(memory: str | float | None) -> int:
    if memory is None:
        return int(0.8 * machine.available_memory())
    if isinstance(memory, float) and memory.is_integer():
        memory = int(memory)
    if (size := parse_size(memory)) < 1000:
        raise Refusal(f"memory is {memory!r}, which is {size} bytes. Give a size with a unit, such as 8GB.")
    return size


def _cache(folder: object) -> Path | None:
    if folder is None or folder is False:
        return None
    if folder is True:
        return Path(DEFAULT_CACHE)
    if not isinstance(folder, str | os.PathLike) or not os.fspath(folder) or "\0" in os.fspath(folder):
        raise Refusal(f"cache is {folder!r}, but must be a folder's path. Use --no-cache to do without.")
    return Path(os.path.expanduser(folder))  # noqa: PTH111 (Path's version raises for an unknown ~name)
