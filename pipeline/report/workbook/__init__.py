"""results.xlsx: a cluster study for a reader who works in a spreadsheet. It holds no row of the table."""

from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook

from partita.pipeline.report import parts
from partita.pipeline.report.cluster import answer, methods
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Listing, Text
from partita.pipeline.report.references import methods_section
from partita.pipeline.report.workbook import segments
from partita.pipeline.report.workbook.sheet import HEADING, NOTE, TITLE, SheetWriter, Styled, figure
from partita.pipeline.text import sentences
from partita.schemas.bands import STABILITY
from partita.schemas.errors import listed
from partita.schemas.findings import Findings

_CREATED = datetime(2000, 1, 1, tzinfo=UTC)
"""A fixed date, so that the same result gives the same bytes."""


def _prose(sheet: SheetWriter, blocks: Any, columns: int) -> None:
    """The paragraphs and lists among a report's blocks."""
    for block in blocks:
        if isinstance(block, Text) and block.style != "note":
            sheet.text(block.text, columns)
        elif isinstance(block, Listing):
            sheet.line()
            sheet.text(block.title, columns, bold=True)
            for entry in block.entries:
                sheet.text(parts.sentences(*entry), columns)


def _answer(book: Workbook, view: View) -> None:
    sheet, blocks = SheetWriter(book, "Answer", [4, 28, 12, 9, 10, 16, 70]), list(answer.blocks(view))
    sheet.text(answer.headline(view), 7, **TITLE)
    _prose(sheet, (block for block in blocks if isinstance(block, Text)), 7)
    sheet.line()
    numbers = [Styled(each, {"align": "right"}) for each in ("Base", "Share", "Stability")]
    sheet.line(["", "Segment", *numbers, "", "What sets it apart" if view.of_cases else "Members"], **HEADING)
    traits, letters = sentences.traits(view), segments.letters(view)
    for line in view.own("clusters").itertuples():
        figures = (
            figure(line.size, "#,##0"),
            figure(float(view.shares[line.cluster]), "0%"),
            figure(line.stability, "0.00"),
        )
        word = Styled(
            STABILITY.word(line.stability) if line.stability >= 0 else None, NOTE | {"align": "left", "indent": 1}
        )
        own = "\n".join(traits[line.cluster]) if view.of_cases else listed(traits[line.cluster], 50)
        name = Styled(view.given_name(line.cluster) or view.name(line.cluster), {"bold": True})
        sheet.line([letters[line.cluster], name, *figures, word, own or "near the average"], bottom=4)
    _prose(sheet, (block for block in blocks if isinstance(block, Listing)), 7)


def _rules(book: Workbook, view: View) -> None:
    sheet = SheetWriter(book, "Rules", [28, 90, 10, 10])
    sheet.text("Rules that place a respondent", 4, **TITLE)
    sheet.text(f"In cross-validation they put {view.summary.rules.accuracy:.1%} in their own segment.", 4, **NOTE)
    sheet.line(["Segment", "Rule", *(Styled(each, {"align": "right"}) for each in ("Base", "Right"))], **HEADING)
    for line in view.findings.details["rules"].sort_values(["cluster", "size"], ascending=[True, False]).itertuples():
        name = view.given_name(line.cluster) or view.name(line.cluster)
        sheet.line([name, line.rule, figure(line.size, "#,##0"), figure(line.purity, "0%")])
    sheet.line()
    sheet.text(view.questions_in_rules, 4, **NOTE)


def workbook_of(findings: Findings, manifest: dict[str, Any]) -> bytes:
    """The answer, the segments side by side, their tests, their rules and the methods."""
    view, file = View(findings, manifest["settings"]), BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": answer.headline(view), "created": _CREATED})
        _answer(book, view)
        if view.of_cases:
            segments.banner(book, view)
        if "tests" in findings.tables:
            segments.tests(book, view)
        if "rules" in findings.details and view.count > 1:
            _rules(book, view)
        sheet = SheetWriter(book, "Methods", [150])
        sheet.text("Methods", 1, **TITLE)
        _prose(sheet, methods_section(partial(methods.paragraph, view), manifest, methods.rerun(view)).blocks, 1)
    return file.getvalue()
