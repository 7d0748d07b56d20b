"""The answer in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Block, Card, Cards, TableBlock, Text, Tile, Tiles
from partita.pipeline.report.lettering import clipped
from partita.pipeline.text import sentences
from partita.pipeline.text.formatting import counted
from partita.schemas.bands import AGREEMENT, ENTROPY, SILHOUETTE, STABILITY
from partita.schemas.errors import listed

MOST_CARDS = 12
MOST_MEMBERS = 12
_FACTS = {"stability": STABILITY, "silhouette": SILHOUETTE}


def headline(view: View) -> str:
    objects = counted(view.summary.objects, view.noun)
    if view.summary.verdict.clustered is False:
        return f"No evidence of clusters in {objects}"
    return f"{objects} in {counted(view.count, 'cluster')}"


def _how(view: View) -> Iterator[Block | None]:
    """What was clustered, by which method, and why this solution is the answer."""
    summary = view.summary
    if summary.judge and summary.answer:
        yield Text(parts.sentences(sentences.clustered(summary), sentences.described(view)))
        yield Text(parts.sentences(*summary.answer[1:3]))
        yield Text(parts.sentences(*summary.answer[3:], sentences.against_truth(summary)))
    else:
        using = ". Its silhouettes and map use" if view.is_mixture else ", using"
        method = f"The method was {view.account.method}{using} {view.units}."
        yield Text(parts.sentences(sentences.clustered(summary), method))
        yield Text(sentences.choice(summary))


def blocks(view: View) -> Iterator[Block | None]:
    summary = view.summary
    if summary.answer:
        yield Text(summary.answer[0], "lead")
    else:
        yield Text(sentences.verdict(summary), "" if summary.verdict.clustered is None else "lead")
    yield _clusters(view)
    if view.of_cases and view.count > 1:
        yield Text("In brackets is the cluster's mean or, for a category, its share.", "note")
    if view.stems:
        asked = (f"{listed(items, 6)}: {stem}" for stem, items in view.stems.items())
        yield Text(f"The items follow these questions. {' · '.join(asked)}", "note")
    yield from _how(view)
    # An automatic study's first line has already spoken of the boundaries.
    yield Text(parts.sentences(not summary.answer and sentences.boundaries(summary), sentences.matching(summary)))
    yield Tiles(list(_tiles(view)))
    yield parts.warnings(summary.own_warnings)
    yield parts.left_out(summary.excluded)
    notes = filter(None, [sentences.sampling(summary), *summary.notes])
    yield parts.listing("Notes", (("", note) for note in notes))


def _tiles(view: View) -> Iterator[Tile]:
    solution, picks = view.solution, [k for index in view.indices if (k := view.summary.suggested[index.rule])]
    agreeing = f"picked by {picks.count(view.value or 0) or 'none'} of {counted(len(picks), 'rule')}"
    only = "the only k tried" if view.summary.swept == "k" else "found by the method"
    how = "by the best score" if view.summary.k_rule == "score" else agreeing if len(view.sweep) > 1 else only
    yield Tile("Clusters", f"{view.count:,}", how)
    if view.summary.noise:
        yield Tile("Noise", parts.percent(view.summary.noise / view.summary.objects), "in no cluster")
    if view.count > 1 and pd.notna(solution["explained"]):
        yield Tile("Variance explained", parts.percent(solution["explained"]), "between the clusters")
    for label, figure, bands in (
        ("Entropy", solution.get("entropy"), ENTROPY),
        ("Silhouette", solution["silhouette"] if view.is_round else None, SILHOUETTE),
        ("Stability", solution["stability"], STABILITY),
        ("Consensus", view.summary.consensus.ari, AGREEMENT),
    ):
        if view.count > 1 and figure is not None and pd.notna(figure):
            yield Tile(label, bands.figure(figure), bands.word(figure))


def _clusters(view: View) -> Cards | TableBlock:
    clusters, traits = view.clusters, sentences.traits(view)
    if view.count <= MOST_CARDS:
        return Cards([_card(view, line, traits[line["cluster"]]) for line in clusters.to_dict("records")])
    lines = clusters.assign(
        label=[view.cell(group) for group in view.groups],
        traits=["; ".join(clipped(each, 60) for each in _first(view, traits[group], 3)) for group in view.groups],
    )
    columns: parts.Columns = {
        "label": ("Cluster", str),
        "size": ("Size", parts.whole),
        "share": ("Share", parts.percent),
        **{figure: (figure.capitalize(), parts.short) for figure in _FACTS},
        "traits": ("What most sets it apart" if view.of_cases else "Members", str),
    }
    caption = view.only_some
    return parts.table("The clusters at a glance", lines, columns, "clusters.csv", caption)


def _first(view: View, traits: list[str], most: int) -> list[str]:
    """The leading traits, or the first members and how many are left."""
    rest = [f"and {len(traits) - most:,} more"] if len(traits) > most and not view.of_cases else []
    return [*map(str, traits[:most]), *rest] or ["near the average"]


def _card(view: View, line: dict[str, float], traits: list[str]) -> Card:
    cluster, size = int(line["cluster"]), int(line["size"])
    share, shown = line["share"], _first(view, traits, MOST_MEMBERS)
    facts = [
        (figure.capitalize(), f"{bands.figure(line[figure])}, {bands.word(line[figure])}")
        for figure, bands in _FACTS.items()
        if view.count > 1 and pd.notna(line[figure]) and (view.is_round or figure != "silhouette")
    ]
    title = view.given_name(cluster) or view.name(cluster)
    return Card(cluster, title, f"{counted(size, view.noun)}, {parts.percent(share)}", share, shown, facts)
