"""The answer in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Block, Card, Cards, Text, Tile, Tiles
from partita.pipeline.text import sentences
from partita.pipeline.text.layout import counted
from partita.schemas.bands import AGREEMENT, SILHOUETTE, STABILITY

MOST_MEMBERS = 12


def headline(view: View) -> str:
    objects = counted(view.summary["objects"], view.noun)
    if view.summary["verdict"]["clustered"] is False:
        return f"No evidence of clusters in {objects}"
    return f"{objects} in {counted(view.k, 'cluster')}"


def blocks(view: View) -> Iterator[Block | None]:
    summary = view.summary
    has_verdict = summary["verdict"]["clustered"] is not None
    yield Text(sentences.verdict(summary), "lead" if has_verdict else "")
    yield Text(parts.sentences(sentences.subject(summary), sentences.choice(summary), sentences.matching(summary)))
    yield Tiles(list(_tiles(view)))
    yield parts.warnings(each for each in summary["warnings"] if each["solution"] in (None, summary["chosen"]))
    traits = sentences.traits(view.findings)
    yield Cards([_card(view, line, traits[line["cluster"]]) for line in view.clusters.to_dict("records")])
    yield Text(view.only_some, "note")
    yield parts.left_out(summary["excluded"])
    notes = filter(None, [sentences.sampling(summary), *summary["notes"]])
    yield parts.listing("Notes", (("", note) for note in notes))


def _tiles(view: View) -> Iterator[Tile]:
    solution, picks = view.solution, [k for k in view.summary["suggested"].values() if k]
    agreeing = f"picked by {picks.count(view.k) or 'none'} of {counted(len(picks), 'rule')}"
    yield Tile("Clusters", f"{view.k:,}", agreeing if len(view.sweep) > 1 else "the only k tried")
    if view.k > 1 and pd.notna(solution["explained"]):
        yield Tile("Variance explained", parts.percent(solution["explained"]), "between the clusters")
    for label, figure, bands in (
        ("Silhouette", solution["silhouette"], SILHOUETTE),
        ("Stability", solution["stability"], STABILITY),
        ("Consensus", view.summary["consensus"]["ari"], AGREEMENT),
    ):
        if view.k > 1 and pd.notna(figure):
            yield Tile(label, parts.short(figure), bands.word(figure))


def _card(view: View, line: dict[str, float], traits: list[str]) -> Card:
    cluster, size = int(line["cluster"]), int(line["size"])
    share = size / view.summary["objects"]
    shown = [str(trait) for trait in traits[:MOST_MEMBERS]] or ["near the average"]
    if len(traits) > MOST_MEMBERS:
        shown.append(f"and {len(traits) - MOST_MEMBERS:,} more")
    facts = [
        (figure.capitalize(), f"{line[figure]:.2f}, {bands.word(line[figure])}")
        for figure, bands in (("stability", STABILITY), ("silhouette", SILHOUETTE))
        if view.k > 1 and pd.notna(line[figure])
    ]
    title = view.given_name(cluster) or view.name(cluster)
    return Card(cluster, title, f"{counted(size, view.noun)}, {parts.percent(share)}", share, shown, facts)
