"""What the clusters are like: their profiles, the variables that separate them, and their rules."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts.bars import share_bars
from partita.pipeline.report.charts.colours import ACCENT, DIVERGING, FAINT, Shades, colour
from partita.pipeline.report.charts.matrices import MOST_WRITTEN, matrix
from partita.pipeline.report.cluster.view import ONE_CLUSTER, View
from partita.pipeline.report.decision_tree import tree_figure
from partita.pipeline.report.document import Block, Cell, TableBlock, Withheld
from partita.pipeline.report.figure import Figure
from partita.pipeline.report.lettering import clipped
from partita.pipeline.text import sentences
from partita.schemas.errors import listed

MOST_LINES = 40
MOST_BARS = 20
MOST_MEMBERS = 200
_Z = Shades("Standard deviations from all rows", -2, 2, DIVERGING)
_HEATMAPS = {
    ("profiles", "clustered", False): "Means of the clustered variables",
    ("levels", "clustered", True): "Shares of the clustered categories",
    ("described", "described", False): "Means of the described variables",
    ("described_levels", "described", True): "Shares of the described categories",
}
"""The title of the figure with each name, role, and whether it shows levels."""


def blocks(view: View) -> Iterator[Block]:
    if view.of_cases:
        yield from _profiles(view)
        yield _contributions(view)
    else:
        yield view.withheld("profiles", "The profile heatmap")
    yield _members(view)
    if view.of_cases:
        yield from _rules(view)


def _profiles(view: View) -> Iterator[Block]:
    lines = view.profiles
    lines = lines[lines["cluster"].isin(view.groups)]
    # The lines come cluster by cluster, each time in the same order.
    lines = lines.assign(line=lines.groupby("cluster").cumcount())
    for (name, role, of_levels), title in _HEATMAPS.items():
        own = lines[(lines["role"] == role) & (lines["level"].notna() == of_levels)]
        if own.empty:
            continue
        shown = _most_telling(own)
        shown = shown.assign(row=pd.factorize(shown["line"], sort=True)[0])
        what = "levels" if of_levels else "variables"
        caption = parts.sentences(
            "Colour is the distance from the whole sample, in standard deviations.",
            ("Each number is " if view.count <= MOST_WRITTEN else "Point at or tap a cell for ")
            + ("the cluster's share at that level." if of_levels else "the mean in the original units."),
            role == "described" and "These columns had no part in forming the clusters.",
            parts.thinned(
                shown["line"].nunique(),
                own["line"].nunique(),
                f"{what}, those that differ most",
                "profiles.csv",
            ),
            view.only_some,
        )
        yield _heatmap(view, shown, name, title, caption)
        if view.count <= MOST_WRITTEN:
            yield _as_table(view, shown, title)


def _most_telling(lines: pd.DataFrame) -> pd.DataFrame:
    strength = (lines["z"] ** 2).groupby(lines["line"]).mean().fillna(0)
    return lines[lines["line"].isin(strength.nlargest(MOST_LINES).index)]


def _headings(view: View, lines: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Each line's label, and the whole sample's mean or share."""
    first = list(lines.drop_duplicates("line").itertuples())
    if lines["level"].isna().all():
        return [view.label(line.variable) for line in first], [
            _value(view, line.variable, line.overall) for line in first
        ]
    return [f"{view.label(line.variable)}: {line.level}" for line in first], [
        parts.percent(line.overall) for line in first
    ]


def _value(view: View, variable: str, value: float) -> str:
    return "–" if pd.isna(value) else view.amount(variable, value, parts.value)


def _entries(view: View, lines: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Each cell in short, and with its spread or its count."""
    if lines["level"].isna().all():
        means, sds = (
            [_value(view, *each) for each in zip(lines["variable"], lines[figure], strict=True)]
            for figure in ("mean", "sd")
        )
        return means, [f"{mean} ± {sd}" for mean, sd in zip(means, sds, strict=True)]
    texts = [parts.percent(share) for share in lines["share"].tolist()]
    return texts, [f"{text} ({n:,})" for text, n in zip(texts, lines["n"].tolist(), strict=True)]


def _heatmap(view: View, lines: pd.DataFrame, name: str, title: str, caption: str) -> Figure:
    (labels, overall), (texts, details) = _headings(view, lines), _entries(view, lines)
    z = lines["z"].fillna(0)
    tips = [
        f"{view.name(cluster)}\n{clipped(labels[row])}\n{detail}, z = {each:+.2f}"
        for cluster, row, detail, each in zip(lines["cluster"], lines["row"], details, z, strict=True)
    ]
    column = pd.Index(view.groups).get_indexer(lines["cluster"])
    cells = pd.DataFrame({"row": lines["row"], "column": column, "fill": z, "text": texts, "tooltip": tips})
    far = int(np.argmax(z.abs()))
    alt = (
        f"A heatmap by cluster. Furthest from the whole sample is {labels[lines['row'].iloc[far]]} "
        f"in cluster {lines['cluster'].iloc[far]}, at {texts[far]}."
    )
    return Figure(name, title, caption, alt, matrix(cells, labels, view.groups, _Z, view.titles, overall))


def _as_table(view: View, lines: pd.DataFrame, title: str) -> TableBlock:
    (labels, overall), (_, details) = _headings(view, lines), _entries(view, lines)
    by_line = np.array(details, dtype=object).reshape(len(view.groups), -1).T
    return TableBlock(
        f"As a table, with {'standard deviations' if lines['level'].isna().all() else 'counts'}",
        [Cell("Variable"), *map(view.cell, view.groups), Cell("All")],
        [list(map(Cell, [label, *own, whole])) for label, own, whole in zip(labels, by_line, overall, strict=True)],
        [False, *[True] * (len(view.groups) + 1)],
        folded=True,
    )


def _contributions(view: View) -> Figure | Withheld:
    title, variables = "What separates the clusters", view.own("variables")
    variables = variables.assign(strength=variables["eta_squared"].fillna(variables["cramers_v"]))
    shown = variables.dropna(subset="strength").nlargest(MOST_BARS, "strength")
    if view.count == 1 or shown.empty:
        return Withheld("contributions", title, ONE_CLUSTER if view.count == 1 else "no variable varies")
    measures = {"η²": shown["eta_squared"].notna().any(), "Cramér's V": shown["eta_squared"].isna().any()}
    tips = [
        f"Cramér's V = {line.strength:.3f}"
        if pd.isna(line.eta_squared)
        else f"η² = {line.strength:.3f}, F = {parts.value(line.f)}"
        for line in shown.itertuples()
    ]
    is_described = shown["role"] == "described"
    caption = parts.sentences(
        measures["η²"] and "η² is the share of a variable's variance that lies between the clusters.",
        measures["Cramér's V"] and "Categories have Cramér's V, their association with the clusters.",
        is_described.any() and "Grey bars are columns that were only described.",
        "Clustered variables get no p-values, since the clusters were chosen to differ on them.",
        "tests" in view.findings.tables and "The described ones are tested in tests.csv.",
        parts.thinned(MOST_BARS, len(variables), "variables", "variables.csv"),
    )
    spec = share_bars(
        [view.label(name) for name in shown["variable"]],
        shown["strength"].tolist(),
        np.where(is_described, FAINT, ACCENT).tolist(),
        tips,
        " or ".join(name for name, is_used in measures.items() if is_used),
    )
    return Figure("contributions", title, caption, f"A bar chart, led by {listed(shown['variable'], 3)}.", spec)


def _members(view: View) -> TableBlock:
    clusters = view.clusters.copy()
    if not view.of_cases:
        members = {cluster: listed(names, MOST_MEMBERS) for cluster, names in sentences.traits(view).items()}
        clusters["members"] = clusters["cluster"].map(members)
    columns: parts.Columns = {
        "label": ("Cluster", str),
        "size": ("Size", parts.whole),
        "share": ("Share", parts.percent),
        "wss": ("Sum of squares", parts.value),
        "medoid": ("Medoid", str),
        "members": ("Members", str),
    }
    caption = parts.sentences(
        "A medoid is its cluster's most central member.", view.sample_note("medoid"), view.only_some
    )
    labelled = clusters.assign(label=[view.cell(group) for group in view.groups])
    return parts.table("Sizes and medoids", labelled, columns, "clusters.csv", caption, view.count > MOST_WRITTEN)


def _rules(view: View) -> Iterator[Block]:
    details, accuracy = view.findings.details, view.summary.rules.accuracy
    if view.count == 1 or "rules" not in details:
        yield view.withheld("rules", "The tree of rules", otherwise=ONE_CLUSTER)
        return

    def label(cluster: int) -> str:
        """The number stands first, where the shortening of a long name spares it."""
        return f"{cluster} · {given}" if (given := view.given_name(cluster)) else view.name(cluster)

    tree = tree_figure("rules", details["rule_nodes"], label, colour, "rules.txt")
    if isinstance(tree, Withheld):
        yield tree
        return
    quality = f"In cross-validation the rules put {accuracy:.1%} of the rows in their own cluster."
    yield replace(
        tree, caption=parts.sentences(quality, view.sample_note("rules"), tree.caption, view.questions_in_rules)
    )
    columns: parts.Columns = {
        "cluster": ("Cluster", view.cell),
        "rule": ("Rule", str),
        "size": ("Rows", parts.whole),
        "purity": ("Right", parts.percent),
    }
    yield parts.table("The rules as a list", details["rules"], columns, "rules.txt", folded=True)
