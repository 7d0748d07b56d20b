"""A tree in words: each node's condition and each leaf's rule, in the table's own units and level names."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats
from partita.schemas.prepared import Column
from partita.schemas.trees import FittedTree, Split, Tree

LEAST_DIGITS = 4
_AMBIGUOUS = re.compile(r'[,{}"<>=]|\b(and|is|in|not|from|to)\b|^\s|\s$|^$')


@dataclass(frozen=True)
class _Range:
    low: float = -np.inf
    high: float = np.inf

    def __and__(self, other: "_Range") -> "_Range":
        return _Range(max(self.low, other.low), min(self.high, other.high))


def quoted(name: str) -> str:
    """A name as it is, or in quotes if it could be misread as part of the rule."""
    if not name.isprintable():
        return json.dumps(name)
    return json.dumps(name, ensure_ascii=False) if _AMBIGUOUS.search(name) else name


def shortened(threshold: float, ascending: Floats) -> str:
    """`threshold` with as few digits, from `LEAST_DIGITS` up, as leave every value on its side of it."""
    below = ascending.searchsorted(threshold)
    roundings = (float(f"{threshold:.{digits}g}") for digits in range(LEAST_DIGITS, 18))
    return repr(next(r for r in roundings if ascending.searchsorted(r) == below)).removesuffix(".0")


class _Wording:
    """Words the conditions on the variables of one table."""

    def __init__(self, columns: Sequence[Column], values: Floats) -> None:
        self.columns = columns
        self.ascending = cache(lambda variable: np.sort(values[variable]))

    def allowed(self, split: Split, left: bool) -> _Range | frozenset[int]:
        """The numbers, or the positions of the levels, that go one way."""
        if split.threshold is None:
            return frozenset(split.left if left else split.right)
        column, below = self.columns[split.variable], left == split.below_goes_left
        if column.levels:
            positions = range(len(column.levels))
            return frozenset(i for i in positions if (i + column.first_code < split.threshold) == below)
        return _Range(high=split.threshold) if below else _Range(low=split.threshold)

    def condition(self, variable: int, allowed: _Range | frozenset[int]) -> str:
        column = self.columns[variable]
        if not isinstance(allowed, _Range):
            return f"{quoted(column.name)} {_among(column, allowed)}"
        bounds = [
            f"{sign} {shortened(bound, self.ascending(variable))}"
            for sign, bound in ((">=", allowed.low), ("<", allowed.high))
            if np.isfinite(bound)
        ]
        return f"{quoted(column.name)} {' and '.join(bounds)}"


def _among(column: Column, allowed: frozenset[int]) -> str:
    def names(positions: Iterable[int]) -> str:
        return ", ".join(quoted(column.levels[i]) for i in sorted(positions))

    if len(allowed) == 1:
        return f"is {names(allowed)}"
    if column.type == "ordinal" and len(allowed) > 3:
        return f"from {names([min(allowed)])} to {names([max(allowed)])}"
    others = set(range(len(column.levels))) - allowed
    if len(allowed) > max(3, len(others)):
        return f"not in {{{names(others)}}}"
    return f"in {{{names(allowed)}}}"


def node_table(tree: Tree, columns: Sequence[Column], values: Floats) -> pd.DataFrame:
    """The nodes of a tree that is stored depth first, with the `rule` of each leaf.

    A rule has one condition for each variable on the way to the leaf. Its thresholds divide `values`, on
    (variable, row), just as the tree's do.
    """
    wording = _Wording(columns, values)
    paths: dict[int, dict[int, Any]] = {0: {}}
    arrivals = {0: (0, 0, "")}
    lines = []
    for position, node in enumerate(tree):
        path, (parent, depth, condition) = paths.pop(position), arrivals.pop(position)
        for child, left in zip(node.children, (True, False), strict=False):
            variable, allowed = node.splits[0].variable, wording.allowed(node.splits[0], left)
            paths[child] = path | {variable: path.get(variable, allowed) & allowed}
            arrivals[child] = (position + 1, depth + 1, wording.condition(variable, allowed))
        conditions = [] if node.children else [wording.condition(*item) for item in path.items()]
        lines.append(
            {
                "node": position + 1,
                "parent": parent,
                "depth": depth,
                "leaf": not node.children,
                "condition": condition,
                "size": node.size,
                "prediction": node.prediction,
                "purity": node.counts[int(node.prediction)] / node.size if node.counts else np.nan,
                "rule": " and ".join(conditions) or "every row",
            }
        )
    return pd.DataFrame(lines)


def rule_lines(leaves: pd.DataFrame) -> list[str]:
    """The `rule`, `size` and `purity` of the leaves of one class as lines of text, largest first."""
    ranked = leaves.sort_values("size", ascending=False, kind="stable")
    return [
        f"  {rule}  (size {size:,}, purity {purity:.1%})"
        for rule, size, purity in zip(ranked["rule"], ranked["size"], ranked["purity"], strict=True)
    ]


def tree_text(fitted: FittedTree) -> str:
    """rules.txt of a tree for one column: how well it predicts, then its rules by prediction."""
    model, leaves = fitted.model, fitted.leaves
    target = quoted(model.target)
    error = fitted.pruning.loc[fitted.pruning["chosen"], "cv_error"].item()
    if np.isnan(error):
        lines = ["The tree was not cross-validated."]
    elif model.classes:
        lines = [f"Cross-validated accuracy: {fitted.accuracy:.1%} of the rows get their own {target}."]
    else:
        lines = [f"Cross-validated error: {error:.1%} of the variance of {target}."]
    if model.classes:
        purity = fitted.nodes.loc[fitted.nodes["leaf"], "purity"].to_numpy()
        by_class = dict(list(leaves[["rule", "size"]].assign(purity=purity).groupby(leaves["prediction"])))
        for name in filter(by_class.__contains__, model.classes):
            lines += ["", f"{target} is {quoted(name)}", *rule_lines(by_class[name])]
    else:
        for leaf in leaves.sort_values("prediction", kind="stable").itertuples():
            lines += ["", f"{target} is about {leaf.prediction:.6g}", f"  {leaf.rule}  (size {leaf.size:,})"]
    return "\n".join(lines) + "\n"
