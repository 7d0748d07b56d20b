"""The cores and the memory that this process may use.

psutil does not know of containers, and dask and joblib look only at the root of the control groups, where a
batch system or systemd sets no limit.
"""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")
# The limit, the use, and the part of it that the kernel gives back on demand, in versions 2 and 1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ("inactive_file", "active_file")),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_inactive_file", "total_active_file")),
)


def _words(path: Path) -> list[str]:
    with suppress(OSError):
        return path.read_text().split()
    return []


def _groups(controller: str) -> Iterator[Path]:
    """This process's control group and those above it, since each one's limit applies."""
    for line in _words(MEMBERSHIP):
        _, _, rest = line.partition(":")
        controllers, _, name = rest.partition(":")
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            for level in (group, *group.parents):
                yield GROUPS / (controller if controllers else "") / level


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _groups("cpu"):
        quota = _words(group / "cpu.max") or (_words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us"))
        if len(quota) == 2 and quota[0].isdigit():
            cores = min(cores, math.ceil(int(quota[0]) / int(quota[1])))
    return cores


def _room_in_groups() -> Iterator[int]:
    for group in _groups("memory"):
        for limit_file, use_file, reclaimable in _MEMORY_FILES:
            limit = "".join(_words(group / limit_file))
            if limit.isdigit():
                words = _words(group / "memory.stat")
                figures = dict(zip(words[::2], words[1::2], strict=False))
                used = int("".join(_words(group / use_file)) or 0)
                yield int(limit) - max(0, used - sum(int(figures.get(name, 0)) for name in reclaimable))


def available_memory() -> int:
    """Bytes that can still be had from the machine, the control groups and the limit on address space."""
    import psutil

    room = [psutil.virtual_memory().available, *_room_in_groups()]
    if sys.platform != "win32":
        import resource

        limit, _ = resource.getrlimit(resource.RLIMIT_AS)
        if limit != resource.RLIM_INFINITY:
            room.append(limit - psutil.Process().memory_info().vms)
    return max(0, min(room))
