"""For a grid: the finalists side by side, and how far the answer depends on the recipe."""

from collections.abc import Iterator
from itertools import product
from string import ascii_uppercase

import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts.colours import Shades
from partita.pipeline.report.charts.matrices import matrix
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Block, Listing, TableBlock, Text
from partita.pipeline.report.figure import Figure
from partita.pipeline.report.lettering import clipped
from partita.pipeline.text.formatting import counted, joined
from partita.schemas.bands import AGREEMENT, STABILITY
from partita.schemas.errors import listed

SURVIVES = STABILITY.steps[1][0]
"""The Jaccard index from which a cluster counts as found again, as in a resample."""


def blocks(view: View) -> Iterator[Block | None]:
    agreement = view.findings.tables.get("agreement")
    if agreement is not None:
        ranked = view.finalists
        shown = ranked.head(len(ascii_uppercase))
        shown = shown.assign(letter=list(ascii_uppercase[: len(shown)]))
        ari = {pair: value for a, b, value in agreement.to_numpy().tolist() for pair in ((a, b), (b, a))}
        with_chosen = [ari[view.summary.chosen, name] for name in ranked["solution"].iloc[1:]]
        good = sum(value >= AGREEMENT.steps[1][0] for value in with_chosen)
        yield Text(
            f"The chosen solution agrees well with {good} of the {counted(len(with_chosen), 'other finalist')}.",
            "lead",
        )
        yield _table(view, shown, ari, parts.thinned(len(shown), len(ranked), "finalists", "solutions.csv"))
        yield _agreement(shown, ari)
        yield _survival(view, shown.iloc[1:])
    yield _dropped(view)


def _table(view: View, finalists: pd.DataFrame, ari: dict[tuple[str, str], float], note: str) -> TableBlock:
    chosen, notices = view.summary.chosen, view.summary.warnings
    lines = finalists.assign(
        ari=[ari.get((chosen, name)) for name in finalists["solution"]],
        sizes=parts.sizes(finalists["sizes"]),
        warnings=[
            ", ".join(each.code.replace("_", " ") for each in notices if each.solution == name) or None
            for name in finalists["solution"]
        ],
    )
    columns: parts.Columns = {
        "letter": ("", clipped),
        "solution": ("Finalist", str),
        "sizes": ("Sizes", str),
        **({"score": ("Score", parts.short)} if "score" in lines else {}),
        "stability": ("Stability", parts.short),
        "ari": ("Agreement with A", parts.short),
        "warnings": ("Warnings", str),
    }
    caption = "Each recipe at its own pick of k. A is the chosen one."
    return parts.table("The finalists", lines, columns, "solutions.csv", parts.sentences(caption, note))


def _labels(finalists: pd.DataFrame) -> list[str]:
    return [f"{line.letter} · {line.solution}" for line in finalists.itertuples()]


def _agreement(finalists: pd.DataFrame, ari: dict[tuple[str, str], float]) -> Figure:
    names = finalists["solution"].tolist()
    cells = pd.DataFrame(
        [
            (i, j, ari[a, b], f"{ari[a, b]:.2f}", f"{a}\n{b}\n{ari[a, b]:.3f}, {AGREEMENT.word(ari[a, b])}")
            for (i, a), (j, b) in product(enumerate(names), repeat=2)
            if a != b
        ],
        columns=["row", "column", "fill", "text", "tooltip"],
    )
    spec = matrix(cells, _labels(finalists), finalists["letter"].tolist(), Shades("Adjusted Rand index", 0, 1), {})
    caption = "The adjusted Rand index of each pair: 1 for the same partition, 0 for chance, and good from 0.80."
    alt = f"A heatmap of agreement, which runs from {cells['fill'].min():.2f} to {cells['fill'].max():.2f}."
    return Figure("agreement", "Agreement between the finalists", caption, alt, spec)


def _found_again(survival: pd.DataFrame) -> str:
    times = (survival["jaccard"] >= SURVIVES).groupby(survival["cluster"]).sum()
    others = counted(survival["solution"].nunique(), "other finalist")
    phrases = [
        f"{count or 'None'} of the {others} find{'s' * (count < 2)} cluster{'s' * (len(own) > 1)} "
        f"{joined(own.index)} again."
        for count, own in times.groupby(times)
    ]
    return parts.sentences(f"A cluster counts as found again at an overlap of {SURVIVES}.", *reversed(phrases))


def _survival(view: View, others: pd.DataFrame) -> Figure:
    title, survival = "Which clusters survive the other recipes", view.findings.details["survival"]
    found = _found_again(survival)
    lines = survival[survival["solution"].isin(others["solution"]) & survival["cluster"].isin(view.groups)]
    cells = lines.assign(
        row=pd.Index(others["solution"]).get_indexer(lines["solution"]),
        column=pd.Index(view.groups).get_indexer(lines["cluster"]),
        fill=lines["jaccard"],
        text=[parts.short(value) for value in lines["jaccard"]],
        tooltip=[f"{view.name(line.cluster)}\n{line.solution}\n{line.jaccard:.3f}" for line in lines.itertuples()],
    )
    caption = parts.sentences(
        "Each chosen cluster's overlap with its best match in another finalist.", found, view.only_some
    )
    spec = matrix(cells, _labels(others), view.groups, Shades("Jaccard index", 0, 1), view.titles)
    return Figure("survival", title, caption, f"A heatmap of recipes by clusters. {found}", spec)


def _dropped(view: View) -> Listing | None:
    dropped = view.summary.dropped.items()
    causes = dict.fromkeys((each.status, each.reason) for _, each in dropped)
    entries = (
        (
            f"{status.capitalize()}: {listed(name for name, each in dropped if each.reason == reason)}.",
            reason,
        )
        for status, reason in causes
    )
    return parts.listing("Recipes without a result", entries)
