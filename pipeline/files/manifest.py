"""manifest.json, which marks a folder as a run's and says which of its files the run wrote."""

import hashlib
import json
from operator import methodcaller
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from partita.pipeline.files.locations import resolved_from
from partita.schemas.errors import Refusal

FORMAT = 2
MANIFEST = "manifest.json"
NETCDF = "results.nc"
DETAILS = "details.h5"
REPORT = "report.html"
WORKBOOK = "results.xlsx"
INDEX = "index.html"
SUMMARY = "summary.json"
MODEL = "model.json"
RULES = "rules.txt"


def read_manifest(folder: Path) -> dict[str, Any]:
    """A finished run's manifest, with absolute paths. Refuses a folder that is missing, not a run's, or too new."""
    if not folder.is_dir():
        raise Refusal(f"There is no folder {folder}. Name the folder that a run wrote.")
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise Refusal(f"{folder} has no {MANIFEST}. Name the folder of a finished run.") from None
    except (OSError, ValueError) as error:
        raise Refusal(f"{path} cannot be read ({error}). Run the analysis again, to a new folder.") from None
    if not _is_ours(manifest):
        raise Refusal(f"{path} is damaged, or was not written by partita. Name the folder of a finished run.")
    check_format(manifest["format"], folder)
    return resolved_from(manifest, folder)


def model_file(location: Path) -> Path:
    """Where the model is, given a run's folder or the file itself."""
    return location / MODEL if location.is_dir() else location


def check_format(version: int, source: object) -> None:
    """Refuses results in a layout that this release does not know."""
    if version > FORMAT:
        raise Refusal(f"{source} is in format {version}, and this release reads up to {FORMAT}. Upgrade partita.")


def without_inventory(manifest: dict[str, Any]) -> dict[str, Any]:
    """What a manifest says about the run, without what it says about one folder's files."""
    return {key: value for key, value in manifest.items() if key not in ("files", "csv")}


def json_bytes(value: Any, *, compact: bool = False) -> bytes:
    """Strict JSON in UTF-8. NaN is an error, as no other language would read it."""
    indent, separators = (None, (",", ":")) if compact else (2, None)
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, separators=separators)
    # The undecodable bytes of a file's name are lone surrogates, which this turns into JSON's own escapes.
    return f"{text}\n".encode(errors="backslashreplace")


def model_bytes(model: dict[str, Any]) -> bytes:
    """A model as compact JSON. Its points may be the whole table, which `json` writes ten times as slowly."""
    return to_json(model, inf_nan_mode="null", fallback=methodcaller("tolist")) + b"\n"


def sha256(path: Path) -> str:
    """The digest by which a manifest knows a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_ours(manifest: Any) -> bool:
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        return False
    if manifest["format"] > FORMAT:
        return True
    files = manifest.get("files")
    return isinstance(files, dict) and SUMMARY in files and all(Path(name).name == name for name in files)
