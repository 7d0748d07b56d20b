"""Opens the folder of a finished run.

Folders must keep opening in later releases, so a change to this layout raises `manifest.FORMAT`.

manifest.json
    The run's own record, with `format`, and `files`: the SHA-256 of every other file by name. Without
    results.nc there is also `csv`: whether formulas were `escaped`, and the `types` of each table's columns.
NAME.csv, summary.json, model.json, rules.txt
    The tables, the summary, and the model and rules if there are any.
results.nc
    All of the above and the details, with exact dtypes, as `layout` describes. Optional.
details.h5
    The details alone, in the same layout, if there is no results.nc.
report.html
    Optional, and never read.

Any other file is the user's. Nothing is unpickled or evaluated.
"""

import json
from pathlib import Path
from typing import Any

from partita.pipeline.files.csv_reading import read_csv
from partita.pipeline.files.manifest import (
    DETAILS,
    MANIFEST,
    MODEL,
    NETCDF,
    RULES,
    SUMMARY,
    read_manifest,
    sha256,
    without_inventory,
)
from partita.pipeline.files.netcdf import read_netcdf
from partita.schemas.errors import Refusal
from partita.schemas.findings import Findings

__all__ = ["read_folder", "read_manifest"]


def read_folder(folder: Path) -> tuple[Findings, dict[str, Any]]:
    """The findings and the manifest that `write_folder` was given.

    Without results.nc, the tables' columns that are not numbers come back as text.
    """
    manifest = read_manifest(folder)
    files = manifest["files"]
    if NETCDF in files:
        findings, _ = read_netcdf(_intact(folder, NETCDF, files))
    elif "csv" in manifest:
        findings = _from_text_files(folder, files, manifest["csv"])
    else:
        raise Refusal(f"{folder / MANIFEST} is damaged: it describes no tables. Run the analysis again.")
    return findings, without_inventory(manifest)


def _from_text_files(folder: Path, files: dict[str, str], csv: dict[str, Any]) -> Findings:
    def text(name: str) -> str:
        return _intact(folder, name, files).read_bytes().decode()

    return Findings(
        tables={
            name: read_csv(_intact(folder, f"{name}.csv", files), types, escaped=csv["escaped"])
            for name, types in csv["types"].items()
        },
        details=read_netcdf(_intact(folder, DETAILS, files))[0].details if DETAILS in files else {},
        summary=json.loads(text(SUMMARY)),
        model=json.loads(text(MODEL)) if MODEL in files else None,
        rules=text(RULES) if RULES in files else None,
    )


def _intact(folder: Path, name: str, files: dict[str, str]) -> Path:
    path = folder / name
    if not path.is_file():
        raise Refusal(f"{path} is missing. Restore it, or run the analysis again.")
    if sha256(path) != files.get(name):
        raise Refusal(f"{path} is damaged or was edited after the run. Restore it, or run the analysis again.")
    return path
