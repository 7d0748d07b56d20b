"""The report of a cluster study: the answer first, then the evidence for it."""

from functools import partial
from typing import Any

from partita.pipeline.report.cluster import answer, choosing, finalists, methods, pictures, profiles, stability
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Document, section
from partita.pipeline.report.parts import source_name
from partita.pipeline.report.references import methods_section
from partita.schemas.findings import Findings


def compose(findings: Findings, manifest: dict[str, Any]) -> Document:
    view = View(findings, manifest["settings"])
    sections = [
        section("Answer", answer.blocks(view)),
        section("The clusters", profiles.blocks(view)),
        section("Choosing k", choosing.blocks(view)),
        section("Reliability", stability.blocks(view)),
        section("Pictures", pictures.blocks(view)),
    ]
    if len(view.summary.recipes) > 1:
        sections.append(section("Other recipes", finalists.blocks(view)))
    sections.append(methods_section(partial(methods.paragraph, view), manifest, methods.rerun(view)))
    return Document("Cluster study", source_name(manifest), answer.headline(view), sections)
