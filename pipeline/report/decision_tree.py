"""The report of a decision tree."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts.branches import branches, top_of
from partita.pipeline.report.charts.colours import ACCENT, colour
from partita.pipeline.report.charts.curves import course, curve
from partita.pipeline.report.document import Block, Document, TableBlock, Text, Tile, Tiles, Withheld, section
from partita.pipeline.report.figure import Figure
from partita.pipeline.report.references import Citations, methods_section
from partita.pipeline.text.formatting import counted, number
from partita.schemas.errors import listed
from partita.schemas.findings import Findings
from partita.schemas.tree_summary import TreeSummary

MOST_CLASSES = 8
_PRUNED = {
    "1se": "pruned to the smallest subtree within one standard error of the least cross-validated error",
    "min": "pruned to the subtree with the least cross-validated error",
    "none": "not pruned",
}
_IMPURITIES = {"gini": "the Gini index", "deviance": "the deviance"}
_SUBTREES: parts.Columns = {
    "splits": ("Splits", parts.whole),
    "cp": ("cp", parts.value),
    "error": ("Error", number),
    "cv_error": ("Cross-validated", number),
    "cv_se": ("Standard error", number),
}


def compose(findings: Findings, manifest: dict[str, Any]) -> Document:
    summary, pruning = TreeSummary.model_validate(findings.summary), findings.tables["pruning"]
    grown = (
        f"A {summary.tree} tree from {counted(summary.objects, 'row')} and "
        f"{counted(summary.variables, 'variable')}, {_PRUNED[summary.prune]}."
    )
    answer: list[Block | None] = [
        Text(_predictors(findings), "lead"),
        Text(grown),
        _tiles(summary),
        parts.warnings(summary.warnings),
    ]
    subtrees = parts.table("Subtrees", pruning, _SUBTREES, "pruning.csv", "Errors are relative to the root's.")
    sections = [
        section(
            "Answer",
            [
                *answer,
                parts.left_out(summary.excluded, f"no {summary.target}, or nothing to predict it from"),
                parts.listing("Notes", (("", note) for note in summary.notes)),
            ],
        ),
        section("The tree", [_tree(findings, summary), _leaves(findings, summary)]),
        section("Pruning", [_pruning(pruning, summary), subtrees]),
        methods_section(partial(_methods, summary, manifest["settings"]["decision_tree"]), manifest),
    ]
    return Document("Decision tree", parts.source_name(manifest), f"What predicts {summary.target}", sections)


def _predictors(findings: Findings) -> str:
    assert findings.model
    columns, nodes = findings.model["columns"], findings.model["nodes"]
    used = dict.fromkeys(columns[node["splits"][0]["variable"]]["name"] for node in nodes if node["children"])
    return f"The tree splits on {listed(used, 8)}." if used else "The tree has no split."


def _tiles(summary: TreeSummary) -> Tiles:
    tiles = [Tile("Leaves", f"{summary.splits + 1:,}", f"at most {counted(summary.depth, 'split')} deep")]
    if summary.accuracy is not None:
        tiles.append(Tile("Accuracy", f"{summary.accuracy:.1%}", "cross-validated"))
        tiles.append(Tile("Guessing", f"{summary.commonest_share:.1%}", "always the commonest class"))
    elif summary.cv_error is not None:
        tiles.append(Tile("Variance explained", f"{1 - summary.cv_error:.1%}", "cross-validated"))
    return Tiles(tiles)


def tree_figure(
    name: str,
    nodes: pd.DataFrame,
    label: Callable[[Any], str],
    colour_of: Callable[[Any], str],
    file: str,
) -> Figure | Withheld:
    """The drawn tree, given a prediction's label and colour, and the `file` that lists all its leaves."""
    title = "The tree of rules"
    if len(nodes) == 1:
        return Withheld(name, title, "it has no split")
    top, leaves = top_of(nodes), int(nodes["leaf"].sum())
    caption = parts.sentences(
        "Start at the left and follow the conditions that a row meets. Larger discs hold more rows.",
        len(top) < len(nodes)
        and f"Only the first {top['depth'].max()} splits on each path are drawn. All {leaves:,} leaves are in {file}.",
    )
    alt = f"A tree with {leaves:,} leaves, which first splits at {nodes['condition'].iloc[1]}."
    return Figure(name, title, caption, alt, branches(top, label, colour_of))


def _tree(findings: Findings, summary: TreeSummary) -> Figure | Withheld:
    nodes = findings.details["nodes"]
    colours = {name: colour(place) for place, name in enumerate(summary.classes, start=1)}
    if colours:
        return tree_figure("tree", nodes, str, colours.__getitem__, "leaves.csv")
    return tree_figure("tree", nodes, lambda mean: f"mean {parts.value(mean)}", lambda _: ACCENT, "leaves.csv")


def _leaves(findings: Findings, summary: TreeSummary) -> TableBlock:
    classes = summary.classes
    columns: dict[str, tuple[str, parts.Format]] = {
        "rule": ("Rule", str),
        "prediction": ("Prediction", str) if classes else ("Mean", parts.value),
        "sd": ("SD", parts.value),
        "size": ("Rows", parts.whole),
    }
    if len(classes) <= MOST_CLASSES:
        columns |= {f"share_{name}": (name, parts.percent) for name in classes}
    return parts.table("Leaves", findings.tables["leaves"], columns, "leaves.csv")


def _pruning(pruning: pd.DataFrame, summary: TreeSummary) -> Figure | Withheld:
    title, lines = "The pruning curve", pruning.set_index("splits")
    if len(lines) < 2 or summary.cv_error is None:
        return Withheld("pruning", title, "no split was found" if len(lines) < 2 else "cross-validation is off")
    best = lines.loc[lines["cv_error"].idxmin()]
    spec = curve(
        lines["cv_error"],
        "Splits",
        "Error relative to the root's",
        errors=lines["cv_se"],
        picked=summary.splits,
        guide=best["cv_error"] + best["cv_se"],
        beside=lines["error"],
        size=(620, 240),
    )
    caption = (
        "The cross-validated error of each subtree, ± one standard error, with a ring on the one that was "
        "kept. The dashed line is one standard error above the least, and the grey one is the error on the "
        "rows that the tree was grown on."
    )
    return Figure("pruning", title, caption, course(lines["cv_error"], "Cross-validated error", "splits"), spec)


def _methods(summary: TreeSummary, tree: Mapping[str, Any], cite: Citations) -> str:
    impurity = _IMPURITIES[tree["split"]] if summary.classes else "the squared error"
    return parts.sentences(
        f"A {summary.tree} tree{cite('Breiman et al. 1984')} for {summary.target} was grown on "
        f"{counted(summary.objects, 'case')} and {counted(summary.variables, 'predictor')}, choosing "
        f"splits by {impurity}, with at least {tree['min_split']} cases in a node to split and "
        f"{tree['min_leaf']} in a leaf, a depth of at most {tree['max_depth']} and a complexity parameter of "
        f"{tree['cp']:g}.",
        tree["priors"] and "Class priors were set in advance.",
        tree["loss"] and "Mistakes were weighted by a loss matrix.",
        tree["surrogates"] and f"Blanks were routed by up to {counted(tree['surrogates'], 'surrogate split')}.",
        tree["folds"] and f"Errors were estimated by {tree['folds']}-fold cross-validation.",
        f"The tree was {_PRUNED[tree['prune']]}, which left {counted(summary.splits, 'split')}.",
    )
