"""The subfolders of a batch, one for each group. A group's value is text of the user's, and is never used as a path."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from partita.cache.folder import ENTRIES
from partita.pipeline.files.manifest import MANIFEST, MODEL, read_manifest, sha256
from partita.schemas.errors import Refusal

_PLAIN = re.compile(r"[^\W_]([\w -]{0,38}\w)?")
_RESERVED = re.compile(rf"con|prn|aux|nul|(com|lpt)\w|{ENTRIES}")  # Windows keeps the first for devices.


def subfolder_names(values: Collection[str]) -> dict[str, str]:
    """A name for each value that is safe on any system, and distinct also where letter case is ignored.

    A plain value is its own name. Any other gets its letters and digits, and a checksum behind a plus sign.

    Examples
    --------
    >>> subfolder_names(["North", "../etc"])
    {'North': 'North', '../etc': 'etc+f7f9121f'}
    """
    alike = Counter(map(_folded, values))

    def name(value: str) -> str:
        if _PLAIN.fullmatch(value) and alike[_folded(value)] == 1 and not _RESERVED.fullmatch(_folded(value)):
            return value
        words = "-".join(re.findall(r"[^\W_]+", value))[:40] or "group"
        return f"{words}+{hashlib.sha256(value.encode()).hexdigest()[:8]}"

    return {value: name(value) for value in values}


def _folded(value: str) -> str:
    return unicodedata.normalize("NFKC", value).upper().casefold()


def subfolders_of(folder: Path, manifest: dict[str, Any]) -> dict[str, Path]:
    """Each group's subfolder, by the manifest in `folder`. A single run has none."""
    names = manifest.get("groups", {})
    if not isinstance(names, dict) or not all(re.fullmatch(r"[\w +-]+", str(name)) for name in names.values()):
        raise Refusal(f"{folder / MANIFEST} is damaged: it misnames a group's folder. Run the analysis again.")
    return {value: folder / str(name) for value, name in names.items()}


def groups_with_models(location: Path) -> dict[str, Path]:
    """The subfolder of each group that has a model, if `location` is the folder of a batch."""
    subfolders = subfolders_of(location, read_manifest(location)) if (location / MANIFEST).is_file() else {}
    return {value: folder for value, folder in subfolders.items() if (folder / MODEL).is_file()}


def remove_run(folder: Path) -> None:
    """Delete the files that a run wrote, if they are as it left them, and then the folder, if that empties it."""
    with suppress(Refusal):
        if not folder.is_symlink():
            for name, digest in read_manifest(folder)["files"].items():
                if (folder / name).is_file() and sha256(folder / name) == digest:
                    (folder / name).unlink()
            # With files of the user's left, the manifest tells a later run that it may still write here.
            if list(folder.iterdir()) == [folder / MANIFEST]:
                (folder / MANIFEST).unlink()
                folder.rmdir()
