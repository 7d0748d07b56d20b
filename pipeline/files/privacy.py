"""File modes that let nobody read a result who could not read its input."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

_GROUP, _OTHERS = stat.S_IRWXG, stat.S_IRWXO


def withheld_bits(inputs: Iterable[Path], output: Path, group: int) -> int:
    """The mode bits that `output` must lack, given the `group` that it belongs to.

    An input is also private if a folder above it is, unless the output lies in that folder too.
    """
    bits, above = 0, Path(os.path.realpath(output)).parents
    for real in (Path(os.path.realpath(path)) for path in inputs if path.exists()):
        for path in (real, *(parent for parent in real.parents if parent not in above)):
            status = path.stat()
            needed = stat.S_IROTH if path == real else stat.S_IXOTH
            if not status.st_mode & needed:
                group_may = status.st_gid == group and status.st_mode & needed << 3
                bits |= _OTHERS if group_may else _GROUP | _OTHERS
    return bits


def withhold(path: Path, bits: int) -> None:
    """Take `bits` from a file's mode."""
    if (mode := stat.S_IMODE(path.stat().st_mode)) & bits:
        path.chmod(mode & ~bits)
