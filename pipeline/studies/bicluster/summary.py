"""summary.json of a biclustering run, with its warnings and the reasons for any missing figure."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan
from typing import Any

import pandas as pd
import xarray as xr

from partita.pipeline.files.manifest import FORMAT
from partita.pipeline.studies.bicluster.selection import Selection
from partita.schemas.bicluster_summary import BiclusterSummary, HeatmapFigures, SweepStatus
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.schemas.prepared import Prepared
from partita.schemas.settings import BiclusterSettings, Settings
from partita.schemas.summary import Excluded
from partita.stages.bicluster.fit import ALGORITHMS
from partita.stages.bicluster.stability import stability_label
from partita.stages.bicluster.sweep import HIGH_OVERLAP

LOW_COVERAGE, HIGH_COVERAGE = 0.25, 0.9
MOST_TOOLTIPS = 8000
F_NOTE = "The F ratios and their p-values only describe: the blocks were selected from the same data."


def solution_name(options: BiclusterSettings, k: int | None) -> str:
    return f"{options.scale}-{options.method}" + (f"-k{k}" if k else "")


def summarize(
    prepared: Prepared,
    selection: Selection,
    matrix_msr: float,
    heatmap: xr.Dataset,
    options: BiclusterSettings,
    settings: Settings,
) -> BiclusterSummary:
    """The summary of a run, with the chosen solution's figures."""
    (n, p), attrs, suggestion = prepared.cases.shape, selection.chosen.solution.attrs, selection.suggestion
    figures: dict[str, Any] = {
        name: None if isnan(value) else value for name, value in selection.chosen.figures.items()
    }
    name = solution_name(options, attrs["k"])
    about_it = [replace(notice, solution=name) for notice in (*attrs["notices"], *_notices(selection, options))]
    unused = dict.fromkeys(prepared.described.columns, "only described")
    return BiclusterSummary(
        format=FORMAT,
        kind="biclusters",
        objects=n,
        variables=p,
        excluded=Excluded(rows=prepared.total_rows - n, columns=prepared.excluded_columns | unused),
        chosen=name,
        method=options.method,
        title=ALGORITHMS[options.method].title,
        scale=options.scale,
        settings=options.method_settings,
        seed=settings.seed,
        bootstrap_seed=settings.resampling_seed,
        replications=settings.checks.bootstrap if options.resampled else None,
        k=attrs["k"],
        suggested=suggestion.k if suggestion else None,
        suggested_rule=suggestion.rule if suggestion else None,
        suggested_reason=suggestion.reason if suggestion else None,
        matrix_msr=matrix_msr,
        explained_by="blocks" if attrs["explained"] is None else "model",
        **figures,
        stability_label=stability_label(selection.chosen.figures["stability"]),
        heatmap=HeatmapFigures(
            rows=heatmap.sizes["object"], tooltips=heatmap["value"].size <= MOST_TOOLTIPS, **heatmap.attrs
        ),
        recipes={solution_name(options, None): _status(selection.sweep)},
        notes=[*prepared.notes, *([F_NOTE] if options.f_statistics else [])],
        withheld={name: _why(name, figures, options) for name, value in figures.items() if value is None},
        warnings=[*prepared.notices, *about_it],
    )


def _status(sweep: pd.DataFrame | None) -> SweepStatus:
    reasons = [] if sweep is None else sweep["reason"].dropna().tolist()
    return SweepStatus(status="failed", reason=reasons[0]) if reasons else SweepStatus(status="ok", reason=None)


def _why(figure: str, figures: dict[str, Any], options: BiclusterSettings) -> str:
    if figure == "stability" and not options.stability:
        return "not asked for"
    if not figures["blocks"]:
        return "no block was found"
    return "it takes two blocks" if figure == "overlap" else "it is undefined for every block"


def _notices(selection: Selection, options: BiclusterSettings) -> Iterator[Notice]:
    algorithm, chosen, sweep = ALGORITHMS[options.method], selection.chosen, selection.sweep
    blocks, k = chosen.blocks, chosen.solution.attrs["k"]
    if blocks.empty:
        where = "" if sweep is None else " at any k"
        yield Notice("no_blocks", f"{algorithm.title} found no block{where}. To find some, {algorithm.loosen}.")
    elif k and len(blocks) < k:
        found = f"{algorithm.title} found {len(blocks)} of the {k} blocks asked for"
        yield Notice("fewer_blocks", f"{found}. Lower k, or {algorithm.loosen}.")
    if len(thin := blocks["bicluster"][(blocks["rows"] < 2) | (blocks["columns"] < 2)]):
        yield Notice(
            "degenerate",
            "A block of one row or one column has no residue, correlation or F ratio. "
            f"That applies to block {listed(thin)}.",
        )
    if options.stability and isnan(chosen.figures["stability"]):
        yield Notice("stability_unmeasured", "Stability was asked for, but there was no block to score.")
    if (overlap := chosen.figures["overlap"]) > HIGH_OVERLAP:
        everywhere = sweep is not None and sweep["high_overlap"].all()
        remedy = f"It is above {HIGH_OVERLAP} at every k: try another method" if everywhere else "Try fewer"
        yield Notice("high_overlap", f"The blocks repeat each other: their average overlap is {overlap:.2f}. {remedy}.")
    coverage = chosen.figures["cell_coverage"]
    if 0 < coverage < LOW_COVERAGE:
        yield Notice("low_coverage", f"The blocks cover {coverage:.1%} of the cells, and say nothing of the rest.")
    elif coverage > HIGH_COVERAGE:
        yield Notice(
            "high_coverage",
            f"The blocks cover {coverage:.1%} of the cells, so they divide the table more than they pick "
            "anything out. Clustering the cases and the variables may say as much.",
        )
