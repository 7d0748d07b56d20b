"""The files that the findings alone decide, byte for byte: what is written, and what is verified."""

from collections.abc import Iterable

from partita.pipeline.files.csv_tables import csv_chunks
from partita.pipeline.files.manifest import MODEL, RULES, SUMMARY, json_bytes, model_bytes
from partita.schemas.findings import Findings


def contents(findings: Findings, escape: bool) -> dict[str, Iterable[bytes]]:
    """Each file's bytes by its name. A table is rendered only as it is read, and can be read once."""
    files: dict[str, Iterable[bytes]] = {
        f"{name}.csv": csv_chunks(table, escape=escape) for name, table in findings.tables.items()
    }
    files[SUMMARY] = [json_bytes(findings.summary)]
    if findings.model is not None:
        files[MODEL] = [model_bytes(findings.model)]
    if findings.rules is not None:
        files[RULES] = [findings.rules.encode()]
    return files
