"""The answer of a batch: a line for each group."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from partita.pipeline.text.formatting import counted, grid, number, page, paragraph
from partita.schemas.findings import Findings
from partita.schemas.groups import BatchSummary

MOST_LINES, MOST_REASONS, NAME_WIDTH = 30, 5, 30
HEADER = ("group", "status", "objects", "k", "clusters?", "stability", "warnings")


def headline(summary: BatchSummary) -> str:
    """How many groups there are, and what became of them."""
    counts = ", ".join(f"{count:,} {status}" for status, count in summary.statuses.items())
    return f"{counted(sum(summary.statuses.values()), 'group')} by {summary.by}: {counts}."


def name_of(group: Any) -> str:
    """A group's value as it is shown."""
    return "(blank)" if pd.isna(group) or not group else str(group)


def cells(groups: pd.DataFrame) -> Iterator[list[str]]:
    """The texts under `HEADER` for each line of groups.csv."""
    for line in groups.itertuples():
        verdict = "–" if pd.isna(line.clustered) else "yes" if line.clustered else "no"
        figures = number(line.objects, 0), number(line.k, 0), verdict, number(line.stability, 2)
        yield [name_of(line.group), line.status, *figures, "" if pd.isna(line.warnings) else line.warnings]


def render(findings: Findings) -> str:
    groups = findings.tables["groups"]
    lines = [[name[:NAME_WIDTH], *rest, len(codes.split()) or ""] for name, *rest, codes in cells(groups[:MOST_LINES])]
    stopped = groups.dropna(subset="reason")
    reasons = [paragraph(f"{name_of(line.group)}: {line.reason}", "  ") for line in stopped[:MOST_REASONS].itertuples()]
    return page(
        paragraph(headline(BatchSummary.model_validate(findings.summary))),
        grid(HEADER, lines, left=[0, 1]),
        "\n".join(["Without a result", *reasons]) if reasons else "",
        "groups.csv has them all." if len(groups) > MOST_LINES or len(stopped) > MOST_REASONS else "",
    )
