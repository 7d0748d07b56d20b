"""The clustered heatmap of rows by variables."""

import numpy as np
import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts.blocks import Bar, annotated_heatmap
from partita.pipeline.report.charts.colours import DIVERGING, SEQUENTIAL, WASH, Shades, colour, level_colour
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Withheld
from partita.pipeline.report.figure import Figure

_SCORES = Shades("Robust z-score", -2.5, 2.5, DIVERGING)


def _bar(view: View, name: str, values: pd.Series) -> Bar:
    """Numbers are shaded by their rank, and levels get a colour each."""
    if pd.api.types.is_numeric_dtype(values):
        fifths = np.ceil(values.rank(pct=True) * len(SEQUENTIAL)) - 1
        colours = fifths.map(dict(enumerate(SEQUENTIAL)))
        texts = values.map(lambda value: view.amount(name, value), na_action="ignore")
    else:
        levels = sorted(values.dropna().unique())
        colours, texts = values.map({level: level_colour(place) for place, level in enumerate(levels)}), values
    return Bar(
        view.label(name), colours.astype(object).fillna(WASH).tolist(), texts.astype(object).fillna("blank").tolist()
    )


def figure(view: View) -> Figure | Withheld:
    title, details = "The rows and their values", view.findings.details
    if "heatmap_rows" not in details:
        return view.withheld("heatmap", title, "profiles", "it is made only with the report")
    lines, values = details["heatmap_rows"]["line"].to_numpy(), details.get("heatmap", pd.DataFrame())
    clusters = view.findings.tables["labels"][view.summary.chosen].to_numpy()[lines].tolist()
    bars = [Bar("Cluster", [colour(each) for each in clusters], [view.name(each) for each in clusters])]
    bars += [_bar(view, str(name), own) for name, own in details.get("heatmap_bars", pd.DataFrame()).items()]
    rows = [f"{row}\n{cluster}" for row, cluster in zip(view.object_names(lines), bars[0].texts, strict=True)]
    trees = details.get("row_tree"), details.get("column_tree")
    caption = parts.sentences(
        values.size and "Each variable is scaled by its central 90%, and values beyond the scale take its last colour.",
        len(bars) > 1 and "The bars show the cluster, then categories and described columns; darker is higher.",
        trees[0] is not None and "The rows follow the chosen tree.",
        len(lines) < view.summary.objects and f"Shown are {len(lines)} evenly spaced rows.",
    )
    labels = [view.label(name) for name in values.columns]
    spec = annotated_heatmap(values.to_numpy(float).reshape(len(lines), -1), rows, labels, bars, *trees, _SCORES)
    alt = f"A heatmap of {len(lines)} rows, ordered by cluster."
    return Figure("heatmap", title, caption, alt, view.with_key(spec, always=True, above=trees[1] is None and 6))
