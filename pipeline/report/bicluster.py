"""The report of a biclustering run."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts.blocks import MOST_NAMED, Side, heatmap, outlined
from partita.pipeline.report.charts.colours import DIVERGING, Shades
from partita.pipeline.report.charts.curves import course, curve
from partita.pipeline.report.document import (
    Block,
    Card,
    Cards,
    Document,
    Panels,
    Text,
    Tile,
    Tiles,
    section,
)
from partita.pipeline.report.figure import Figure
from partita.pipeline.report.parts import badge, percent, short, value, whole
from partita.pipeline.report.references import Citations, methods_section
from partita.pipeline.text.formatting import counted, number
from partita.schemas.bicluster_summary import BiclusterSummary
from partita.schemas.findings import Findings
from partita.stages.bicluster.fit import ALGORITHMS
from partita.stages.streams import evenly_spaced

MOST_COLUMNS = 320
MOST_CARDS = 24
MOST_TRAITS = 6
_BLOCKS: parts.Columns = {
    "bicluster": ("Block", badge),
    "rows": ("Cases", whole),
    "negative": ("Reversed", whole),
    "columns": ("Variables", whole),
    "mean": ("Mean", value),
    "msr": ("MSR", value),
    "msr_ratio": ("MSR ratio", number),
    "average_r": ("Mean r", short),
    "row_variance": ("Row variance", value),
    "column_variance": ("Column variance", value),
    "stability": ("Stability", short),
    "f_row": ("Row F", value),
    "p_row": ("Row p", number),
    "f_column": ("Column F", value),
    "p_column": ("Column p", number),
}
_PROFILES: parts.Columns = {
    "bicluster": ("Block", badge),
    "variable": ("Variable", str),
    "mean": ("Mean in the block", value),
    "overall_mean": ("Mean of all cases", value),
}
_OVERLAP: parts.Columns = {
    "a": ("Block", badge),
    "b": ("With", badge),
    "rows": ("Cases", short),
    "columns": ("Variables", short),
    "cells": ("Cells", short),
}
_CURVES: parts.Columns = {
    "explained": ("Variance explained", percent),
    "msr": ("Mean MSR", value),
    "average_r": ("Mean r", short),
    "cell_coverage": ("Cells covered", percent),
    "overlap": ("Overlap", short),
    "stability": ("Stability", short),
    "consensus": ("Consensus of seeds", short),
    "significant_row": ("Significant row F", percent),
    "significant_column": ("Significant column F", percent),
}
_GUIDES = {"significant_row": 0.8, "significant_column": 0.8}


def compose(findings: Findings, manifest: dict[str, Any]) -> Document:
    summary = BiclusterSummary.model_validate(findings.summary)
    count = summary.blocks
    sections = [section("Answer", _answer(findings, summary)), section("Heatmap", [_heatmap(findings, summary)])]
    if count:
        sections.append(section("The blocks", _blocks(findings, summary)))
    if "sweep" in findings.tables:
        sections.append(section("Choosing k", _sweep(findings.tables["sweep"], summary)))
    sections.append(methods_section(partial(_methods, findings, summary, manifest["settings"]["bicluster"]), manifest))
    title = f"{counted(count, 'block') if count else 'No blocks'} in {_size(summary)}"
    return Document("Biclustering", parts.source_name(manifest), title, sections)


def _size(summary: BiclusterSummary) -> str:
    return f"{counted(summary.objects, 'case')} × {counted(summary.variables, 'variable')}"


def _units(summary: BiclusterSummary) -> str:
    return "z-scores" if summary.scale == "zscore" else "unscaled values"


def _answer(findings: Findings, summary: BiclusterSummary) -> Iterator[Block | None]:
    yield Text(
        f"A block is a set of cases that are alike on some of the variables. {summary.title} found "
        f"{summary.blocks or 'none'}.",
        "lead",
    )
    if summary.blocks:
        yield Tiles(list(_tiles(summary)))
    yield parts.warnings(summary.warnings)
    if summary.blocks:
        yield Cards(list(_cards(findings, summary)))
        note = parts.thinned(MOST_CARDS, summary.blocks, "blocks", "biclusters.csv")
        yield Text(parts.sentences("The variables that stand out most have their means in the block.", note), "note")
    yield parts.left_out(summary.excluded)


def _tiles(summary: BiclusterSummary) -> Iterator[Tile]:
    by = "by the model; not comparable with other methods" if summary.explained_by == "model" else "by the blocks"
    covered = f"{percent(summary.row_coverage)} of cases, {percent(summary.column_coverage)} of variables"
    yield Tile("Variance explained", percent(summary.explained), by)
    yield Tile("Cells covered", percent(summary.cell_coverage), covered)
    for title, figure, remark in (
        ("Overlap", summary.overlap, "of two blocks' cells, on average"),
        ("Consensus", summary.consensus, "of runs under other seeds"),
        ("Stability", summary.stability, summary.stability_label or ""),
    ):
        if figure is not None:
            yield Tile(title, short(figure), remark)


def _cards(findings: Findings, summary: BiclusterSummary) -> Iterator[Card]:
    profiles = findings.tables["profiles"]
    for block in findings.tables["biclusters"].head(MOST_CARDS).itertuples():
        own = profiles[profiles["bicluster"] == block.bicluster]
        own = own.sort_values("z", key=abs, ascending=False, kind="stable") if "z" in own else own
        traits = [
            f"{line.variable}: {value(line.mean)} (all: {value(line.overall_mean)})"
            for line in own.head(MOST_TRAITS).itertuples()
        ]
        rest = [f"and {len(own) - MOST_TRAITS:,} more"] if len(own) > MOST_TRAITS else []
        facts = [("MSR ratio", number(block.msr_ratio))]
        if pd.notna(block.stability):
            facts.append(("Stability", f"{block.stability:.2f}, {block.stability_label}"))
        size = f"{counted(block.rows, 'case')} × {counted(block.columns, 'variable')}"
        share = block.rows / summary.objects
        yield Card(block.bicluster, f"Block {block.bicluster}", size, share, traits + rest, facts)


def _side(lines: pd.DataFrame, names: list[str], tree: pd.DataFrame | None) -> Side:
    return Side(names, lines.filter(regex=r"^BC\d+_k\d+$").to_numpy(bool), tree)


def _heatmap(findings: Findings, summary: BiclusterSummary) -> Figure:
    details, title = findings.details, "The table and its blocks"
    drawn, p = summary.heatmap, summary.variables
    kept = evenly_spaced(p, MOST_COLUMNS)
    cases, variables = details["heatmap_rows"], details["heatmap_columns"].iloc[kept]
    names = [str(name) for name in cases["id"]] if "id" in cases else [f"Row {row}" for row in cases["row"]]
    rows = _side(cases, names, details.get("row_tree"))
    columns = _side(variables, variables["variable"].tolist(), details.get("column_tree") if len(kept) == p else None)
    count = outlined(rows, columns)
    caption = parts.sentences(
        count and "Each block is outlined in its colour, in pieces where its members are not neighbours.",
        count < summary.blocks and f"Only the first {count} are outlined; the rest would hide the cells.",
        (rows.tree is not None or columns.tree is not None) and "Trees are by Ward's linkage.",
        len(cases) < summary.objects and f"{len(cases)} evenly spaced cases of {summary.objects:,} are shown.",
        len(kept) < p and f"{len(kept)} evenly spaced variables of {p:,} are shown.",
        len(kept) > MOST_NAMED and "There are too many variables to name.",
        not drawn.tooltips and "There are too many cells for tooltips.",
    )
    shades = Shades(_units(summary).capitalize(), drawn.low, drawn.high, DIVERGING)
    spec = heatmap(details["heatmap"].to_numpy()[:, kept], rows, columns, shades, drawn.tooltips)
    alt = f"A heatmap of {_size(summary)}, with {counted(count, 'block')} outlined."
    return Figure("heatmap", title, caption, alt, spec)


def _blocks(findings: Findings, summary: BiclusterSummary) -> Iterator[Block]:
    tables, blocks = findings.tables, findings.tables["biclusters"]
    caption = parts.sentences(
        f"Means are of the {_units(summary)}. MSR is the mean squared residue from an additive fit, "
        "and its ratio is to that of the whole table: lower is more coherent. r is the correlation between "
        "the block's cases.",
        not blocks["r_informative"].all() and "With two variables every correlation is ±1, so it says little there.",
        *summary.notes,
    )
    yield parts.table("Size and coherence", blocks, _BLOCKS, "biclusters.csv", caption)
    if "overlap" in tables:
        caption = "The Jaccard index of each pair: 0 if they share nothing, 1 if they are the same."
        yield parts.table("Overlap", tables["overlap"], _OVERLAP, "overlap.csv", caption)
    yield parts.table("Each block's variables", tables["profiles"], _PROFILES, "profiles.csv", folded=True)


def _sweep(sweep: pd.DataFrame, summary: BiclusterSummary) -> Iterator[Block]:
    k = summary.suggested
    if k:
        yield Text(f"Suggested k = {k}: {summary.suggested_reason}.", "lead")
    columns = {"k": ("k", whole), "blocks": ("Found", whole), "gain": ("Gain", percent), **_CURVES}
    yield parts.table(
        "Each k", sweep.assign(chosen=sweep["suggested"]), columns | {"reason": ("Failed", str)}, "sweep.csv"
    )
    yield Text("In the curves, a band marks the suggested k." if k else "", "note")
    figures, lines = [], sweep.set_index("k")
    for name, (title, form) in _CURVES.items():
        if name in lines and lines[name].count() > 1:
            best = lines[name].idxmax() if f"best_{name}" in lines else None
            spec = curve(
                lines[name],
                "k",
                title,
                picked=best,
                chosen=k,
                guide=_GUIDES.get(name),
                shares=form is percent,
            )
            caption = parts.sentences(
                best and "The ring marks the best.",
                name in _GUIDES and f"Share of the blocks; the line is at {percent(_GUIDES[name])}.",
            )
            figures.append(Figure(name, title, caption, course(lines[name], title), spec))
    yield Panels(figures)


def _methods(findings: Findings, summary: BiclusterSummary, options: Mapping[str, Any], cite: Citations) -> str:
    sweep, times = findings.tables.get("sweep"), summary.replications
    settings = ", ".join(f"{key} = {str(setting).lower()}" for key, setting in summary.settings.items())
    return parts.sentences(
        f"The {_units(summary)} of {_size(summary)} were biclustered by the {summary.title} algorithm"
        f"{cite(*ALGORITHMS[summary.method].cited)}, with {settings}.",
        sweep is not None
        and summary.suggested
        and f"Of k = {sweep['k'].min()} to {sweep['k'].max()}, {summary.suggested} was taken: "
        f"{summary.suggested_reason}.",
        summary.blocks and f"Coherence was measured by the mean squared residue{cite('Cheng & Church 2000')}.",
        options["stability"]
        and f"A block's stability is its mean best Jaccard index over {times} resamples of the cases"
        f"{cite('Hennig 2007')}.",
        options["f_statistics"] and f"Row and column F ratios were compared with those of {times} random blocks.",
        options["consensus"] and f"Consensus is the mean agreement of fits under {times} seeds.",
    )
