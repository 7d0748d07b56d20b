"""The index page of a batch, which leads to each group's report."""

from typing import Any
from urllib.parse import quote

from partita.pipeline.files.manifest import REPORT, SUMMARY
from partita.pipeline.report.document import Cell, Document, TableBlock, section
from partita.pipeline.report.parts import listing, source_name
from partita.pipeline.text.groups import HEADER, cells, headline, name_of
from partita.schemas.findings import Findings
from partita.schemas.groups import BatchSummary


def compose(findings: Findings, manifest: dict[str, Any]) -> Document:
    groups, summary = findings.tables["groups"], BatchSummary.model_validate(findings.summary)
    target = REPORT if manifest["settings"]["output"]["report"] else SUMMARY
    rows = [
        [Cell(name, link=f"./{quote(line.folder)}/{target}" if line.status == "ok" else ""), *map(Cell, rest)]
        for line, (name, *rest) in zip(groups.itertuples(), cells(groups), strict=True)
    ]
    numeric = [heading in ("objects", "k", "stability") for heading in HEADER]
    table = TableBlock(summary.by, [Cell(heading.capitalize()) for heading in HEADER], rows, numeric)
    reasons = ((f"{name_of(line.group)}:", line.reason) for line in groups.dropna(subset="reason").itertuples())
    blocks = [table, listing("Without a result", reasons, "warnings")]
    return Document("Batch by group", source_name(manifest), headline(summary), [section("Groups", blocks)])
