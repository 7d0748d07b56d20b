"""The report and its figures: a view of a result, which lays it out and computes no statistic."""

from importlib import import_module
from typing import Any

from partita.pipeline.report.document import Document
from partita.schemas.findings import Findings


def document_of(findings: Findings, manifest: dict[str, Any]) -> Document:
    """What the report says and shows. Each kind of study has a module here with `compose`."""
    document: Document = import_module(f"{__name__}.{manifest['study']}").compose(findings, manifest)
    return document


def page_of(findings: Findings, manifest: dict[str, Any]) -> str:
    """report.html. The same result always gives the same text."""
    from partita.pipeline.report.page import render

    return render(document_of(findings, manifest))
