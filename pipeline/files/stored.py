"""Opens the folder of a finished run.

Folders must keep opening in later releases, so a change to this layout raises `manifest.FORMAT`.

manifest.json
    The run's own record, with `format`, and `files`: the SHA-256 of every other file by name. For the
    tables that results.nc lacks, in whole or in part, there is also `csv`: whether formulas were `escaped`, and the
    `types` of each table's columns. Paths are as `locations` describes; in format 1 they are absolute.
NAME.csv, summary.json, model.json, rules.txt
    The tables, the summary, and the model and rules if there are any.
results.nc
    All of the above and the details, with exact dtypes, but for the user's unused columns (from format 2). Optional.
details.h5
    The details alone, in the same layout, if there is no results.nc.
report.html, results.xlsx
    Optional, and never read.

Any other file is the user's. Nothing is unpickled or evaluated.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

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

    A column that only a CSV file holds comes back as numbers, dates, categories of text, or text.
    """
    manifest = read_manifest(folder)
    files = manifest["files"]
    if NETCDF in files:
        findings, _ = read_netcdf(_intact(folder, NETCDF, files))
        for name in manifest.get("csv", {}).get("types", ()):
            findings.tables[name] = _with_unused(findings.tables[name], folder, name, manifest)
    elif "csv" in manifest:
        findings = _from_text_files(folder, files, manifest["csv"])
    else:
        raise Refusal(f"{folder / MANIFEST} is damaged: it describes no tables. Run the analysis again.")
    return findings, without_inventory(manifest)


def _with_unused(used: pd.DataFrame, folder: Path, name: str, manifest: dict[str, Any]) -> pd.DataFrame:
    """The whole table. A CSV file that was saved from a spreadsheet costs only the columns that it alone held."""
    try:
        path = _intact(folder, f"{name}.csv", manifest["files"])
    except Refusal as refusal:
        warnings.warn(f"The columns that the run did not use are left out: {refusal}", stacklevel=4)
        manifest["input"]["columns"] = None
        return used
    whole = read_csv(path, manifest["csv"]["types"][name], escaped=manifest["csv"]["escaped"])
    return pd.concat([whole.drop(columns=used.columns), used], axis=1)[whole.columns]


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
