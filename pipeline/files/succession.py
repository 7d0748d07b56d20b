"""Whether a run may take the place of the one that its folder holds."""

from pathlib import Path
from typing import Any

from partita.pipeline.files.manifest import MANIFEST, read_manifest
from partita.schemas.errors import Refusal


def _earlier_input(folder: Path) -> dict[str, Any] | None:
    if not (folder / MANIFEST).is_file():
        return None
    given = read_manifest(folder).get("input")
    return given if isinstance(given, dict) else {}


def content_of(given: dict[str, Any]) -> object:
    """What is equal for two runs on the same rows, given their input records. None if it is not known."""
    digest = given.get("sha256") or given.get("token")
    return digest and (digest, given.get("group"))


def check_same_input(folder: Path, given: dict[str, Any]) -> None:
    """Refuse a folder that the user did not name if it holds the run of another file. `given` is an input record."""
    earlier = _earlier_input(folder)
    if earlier is None or (path := earlier.get("path")) == given["path"]:
        return
    has_moved = path and not Path(path).exists() and content_of(earlier) == content_of(given)
    if not has_moved:
        raise Refusal(
            f"{folder} holds the run of another input, {path or 'a table in memory'}. Name a new folder with "
            f"--out, or write --out {folder} to replace that run."
        )


def check_names_fit(folder: Path, output: dict[str, Any], given: dict[str, Any]) -> None:
    """Refuse names that go by size in the place of a run on other data. `output` is a record of those settings."""
    if not output["names"] or output["match"]:
        return
    if (earlier := _earlier_input(folder)) is not None and content_of(earlier) != content_of(given):
        raise Refusal(
            f"{folder} holds a run on other data. Clusters are numbered by size, so output.names could now land "
            f"on the wrong ones. To carry the names over, set output.match to {folder} and write to another "
            f"folder. To name the clusters afresh, delete {folder}."
        )
