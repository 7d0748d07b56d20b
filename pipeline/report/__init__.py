"""The report and its figures: a view of a result, which lays it out and computes no statistic."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from partita.pipeline.files.manifest import REPORT, WORKBOOK
from partita.schemas.findings import Findings

if TYPE_CHECKING:
    from partita.pipeline.report.document import Document


def document_of(findings: Findings, manifest: dict[str, Any]) -> "Document":
    """What the report says and shows. Each kind of study has a module here with `compose`."""
    document: Document = import_module(f"{__name__}.{manifest['study']}").compose(findings, manifest)
    return document


def views_of(findings: Findings, manifest: dict[str, Any]) -> dict[str, Callable[[], bytes]]:
    """What makes the report and the workbook, by their files' names, as far as the settings ask for them."""

    def workbook() -> bytes:
        from partita.pipeline.report.workbook import workbook_of

        return workbook_of(findings, manifest)

    output, views = manifest["settings"]["output"], {}
    if output["report"]:
        views[REPORT] = lambda: page_of(findings, manifest).encode()
    if output.get("workbook") and manifest["study"] == "cluster":
        views[WORKBOOK] = workbook
    return views


def fragment_of(findings: Findings, manifest: dict[str, Any]) -> str:
    """The report's first section as HTML for a notebook: its sentences, cards and tables, without a script."""
    from partita.pipeline.report.page import render_answer

    return render_answer(document_of(findings, manifest))


def page_of(findings: Findings, manifest: dict[str, Any]) -> str:
    """report.html. The same result always gives the same text."""
    from partita.pipeline.report.page import render

    return render(document_of(findings, manifest))
