"""The user's columns that a study did not use. They may be emails or notes, and stand in one CSV file alone."""

from dataclasses import replace
from typing import Any

from partita.schemas.findings import Findings

# The columns of a wider table stand in the CSV file alone too, as a second copy would double the folder.
MOST_COLUMNS_COPIED = 2000


def annotated_name(findings: Findings) -> str | None:
    """The name of the table that starts with the user's own columns, if there is one."""
    if findings.summary.get("kind") in ("variables", "dissimilarity"):
        return None
    return next((name for name in ("clustered", "predicted") if name in findings.tables), None)


def used_columns(findings: Findings, manifest: dict[str, Any]) -> set[str]:
    """The columns that were analysed or described, and the id."""
    data, model = manifest["settings"]["data"], findings.model or {}
    used = {data["id"], *data["describe"], model.get("target"), *(each["name"] for each in model.get("columns", ()))}
    for name in findings.tables.keys() & {"variables", "variable_memberships"}:
        used.update(findings.tables[name]["variable"].unique())
    return {name for name in used if name is not None}


def without_unused(findings: Findings, manifest: dict[str, Any]) -> Findings:
    """The findings as results.nc holds them. Format 1 does not say which columns are the user's, and keeps all."""
    name, width = annotated_name(findings), manifest.get("input", {}).get("columns")
    if name is None or width is None:
        return findings
    table = findings.tables[name]
    kept = table.columns.isin(used_columns(findings, manifest) if width <= MOST_COLUMNS_COPIED else ())
    kept[width:] = True
    return findings if kept.all() else replace(findings, tables=findings.tables | {name: table.loc[:, kept]})
