"""Cost-complexity pruning, and the choice of a subtree by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.trees import Tree, TreeNode
from partita.stages.streams import stream
from partita.stages.trees.problem import TOLERANCE, Classification, Problem, Target
from partita.stages.trees.route import visits


def cut(tree: Tree, keeps_split: Callable[[int], bool]) -> Tree:
    """The subtree of the splits whose positions pass `keeps_split`, depth first and left before right."""
    kept, waiting = [], [0]
    while waiting:
        position = waiting.pop()
        children = tree[position].children if keeps_split(position) else ()
        kept.append((position, children))
        waiting += reversed(children)
    moved = {position: new for new, (position, _) in enumerate(kept)}
    return [
        replace(tree[position], children=tuple(moved[child] for child in children))
        if children
        else _as_leaf(tree[position])
        for position, children in kept
    ]


def _as_leaf(node: TreeNode) -> TreeNode:
    return TreeNode(node.size, node.risk, node.prediction, node.counts)


def pruned(tree: Tree, price: float) -> Tree:
    """The subtree whose splits each save more risk than `price` for each of the tree's rows."""
    least = price * tree[0].size * (1 + TOLERANCE)
    return cut(tree, lambda position: tree[position].complexity > least)


def deal_folds(target: Target, folds: int, seed: int) -> Ints:
    """Each row's fold, at random, with every class spread evenly over the folds."""
    shuffled = stream(seed, "folds").permutation(len(target.values))
    if isinstance(target, Classification):
        shuffled = shuffled[target.values[shuffled].argsort(kind="stable")]
    fold = np.empty_like(shuffled)
    fold[shuffled] = np.arange(len(fold)) % folds
    return fold


@dataclass(frozen=True)
class Choice:
    """The sequence of subtrees, and the prices that give the chosen one."""

    table: pd.DataFrame
    price: float
    """For the tree on all rows."""
    fold_price: float
    """For the trees of the folds: the geometric middle of the range of prices that give that subtree."""


def _sequence(tree: Tree, cp: float) -> pd.DataFrame:
    """The nested subtrees from the root alone up to `tree`."""
    inner = sorted((node for node in tree if node.children), key=lambda node: -node.complexity)
    cps = np.array([node.complexity / tree[0].risk for node in inner] + [cp])
    saved = [node.risk - sum(tree[child].risk for child in node.children) for node in inner]
    errors = np.maximum(tree[0].risk - np.cumsum([0, *saved]), 0) / tree[0].risk
    splits = np.flatnonzero(np.r_[True, cps[1:] < cps[:-1] * (1 - TOLERANCE)])
    return pd.DataFrame({"cp": cps[splits], "splits": splits, "error": errors[splits]})


def _held_out_errors(problem: Problem, tree: Tree, rows: Ints, prices: Floats) -> Floats:
    """The sum of the errors of `rows` and of their squares, at each of the falling `prices`."""
    # A node is a leaf from the price at which its parent splits to the price at which it splits itself.
    complexities = np.array([node.complexity for node in tree])
    splits_at = np.searchsorted(-prices * tree[0].size * (1 + TOLERANCE), -complexities, side="right")
    appears_at = {child: splits_at[i] for i, node in enumerate(tree) for child in node.children}
    changes = np.zeros((len(prices) + 1, 2))
    for position, reached in visits(tree, problem.values, rows):
        errors = problem.target.errors(reached, tree[position].prediction)
        sums = errors.sum(), np.square(errors).sum()
        changes[appears_at.get(position, 0)] += sums
        changes[splits_at[position]] -= sums
    return np.maximum(changes.cumsum(axis=0)[:-1].T, 0)


def choose(problem: Problem, tree: Tree, fold_trees: Sequence[Tree], fold: Ints, cp: float, rule: str) -> Choice:
    """Cross-validate the subtrees of `tree`, and pick one by `rule`: "1se", "min" or "none".

    `fold_trees[f]` was grown without the rows whose `fold` is f.
    """
    root = tree[0]
    table = _sequence(tree, cp)
    cps, to_price = table["cp"].to_numpy(), root.risk / root.size
    fold_prices = np.r_[np.inf, np.sqrt(cps[1:] * cps[:-1]) * to_price]
    sums = np.full((2, len(table)), 0.0 if fold_trees else np.nan)
    for number, fold_tree in enumerate(fold_trees):
        sums += _held_out_errors(problem, fold_tree, np.flatnonzero(fold == number), fold_prices)
    total, squares = sums
    error, se = total / root.risk, np.sqrt(np.maximum(squares - total**2 / root.size, 0)) / root.risk

    chosen = len(table) - 1
    if rule != "none":
        best = (error <= error.min() + TOLERANCE).argmax()
        chosen = int((error <= error[best] + TOLERANCE + (se[best] if rule == "1se" else 0)).argmax())
    table = table.assign(cv_error=error, cv_se=se, chosen=table.index == chosen)
    return Choice(table, cps[chosen] * to_price, fold_prices[chosen])
