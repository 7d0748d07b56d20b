"""A decision tree's answer on one screen."""

import pandas as pd

from partita.pipeline.text.formatting import (
    WIDTH,
    amount,
    counted,
    grid,
    left_out,
    number,
    page,
    paragraph,
    warnings,
)
from partita.schemas.findings import Findings
from partita.schemas.tree_summary import TreeSummary

MOST_SUBTREES = 8
MOST_NODES = 24
_WIDEST_CONDITION = WIDTH - 40
_CHOICES = {
    "1se": "the smallest within a standard error of the best",
    "min": "the one with the least cross-validated error",
    "none": "not pruned",
}


def render(findings: Findings) -> str:
    summary = TreeSummary.model_validate(findings.summary)
    return page(
        _headline(summary),
        _pruning(findings.tables["pruning"], summary),
        _tree(findings.details["nodes"], summary),
        warnings(summary.warnings),
    )


def _headline(summary: TreeSummary) -> str:
    lines = [
        paragraph(
            f"A {summary.tree} tree for {summary.target}, from {counted(summary.objects, 'row')} "
            f"and {counted(summary.variables, 'variable')}."
        ),
        left_out(summary.excluded),
        *map(paragraph, summary.notes),
    ]
    if summary.accuracy is not None:
        lines.append(
            f"Cross-validated accuracy: {summary.accuracy:.1%}, "
            f"against {summary.commonest_share:.1%} for always guessing the commonest class."
        )
    elif summary.cv_error is not None:
        lines.append(f"Cross-validated, it explains {1 - summary.cv_error:.1%} of the variance.")
    return "\n".join(filter(None, lines))


def _pruning(pruning: pd.DataFrame, summary: TreeSummary) -> str:
    """The subtrees around the chosen one."""
    first = max(0, min(pruning["chosen"].argmax() - MOST_SUBTREES // 2, len(pruning) - MOST_SUBTREES))
    shown = pruning.iloc[first : first + MOST_SUBTREES]
    rows = [
        (
            "*" if s.chosen else "",
            s.splits,
            f"{s.cp:.3g}",
            number(s.error),
            number(s.cv_error),
            number(s.cv_se),
        )
        for s in shown.itertuples()
    ]
    lines = [
        f"Subtrees, with errors relative to the root's (* {_CHOICES[summary.prune]})",
        grid(["", "splits", "cp", "error", "cv_error", "cv_se"], rows),
    ]
    if len(shown) < len(pruning):
        lines.append(f"  All {len(pruning):,} are in pruning.csv.")
    return "\n".join(lines)


def _tree(nodes: pd.DataFrame, summary: TreeSummary) -> str:
    """As many levels of the tree as fit."""
    depth = int((nodes["depth"].value_counts().sort_index().cumsum() <= MOST_NODES).sum()) - 1
    has_classes = bool(summary.classes)
    rows = [
        (
            _clipped("  " * node.depth + (node.condition or "every row"), _WIDEST_CONDITION),
            f"{node.size:,}",
            *((_clipped(node.prediction, 16), f"{node.purity:.0%}") if has_classes else [amount(node.prediction)]),
            "leaf" if node.leaf else "…" if node.depth == depth else "",
        )
        for node in nodes[nodes["depth"] <= depth].itertuples()
    ]
    header = ["The tree", "size", *(("class", "purity") if has_classes else ["mean"]), ""]
    text = grid(header, rows, left=(0, 2, 4) if has_classes else (0, 3))
    if len(rows) < len(nodes):
        text += f"\n  All {summary.splits + 1:,} leaves are in leaves.csv."
    return text


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
