"""Fits a tree for one column: plan it, grow it on all rows and in each fold, and prune it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal, unknown
from partita.schemas.prepared import Coded, Column
from partita.schemas.settings.decision_tree import TreeSettings
from partita.schemas.trees import CheckedTree, FittedTree, Tree, TreeModel
from partita.stages.trees.grow import Limits, grow
from partita.stages.trees.predict import named
from partita.stages.trees.problem import Problem, by_variable, is_categorical, pose
from partita.stages.trees.prune import choose, deal_folds, pruned
from partita.stages.trees.route import predictions
from partita.stages.trees.rules import node_table
from partita.stages.trees.target import target_of


@dataclass(frozen=True)
class Design:
    """What the tree on all rows and the trees of the folds share."""

    cases: pd.DataFrame
    predictors: tuple[Column, ...]
    target: Column
    problem: Problem
    """The cases that have a target."""
    limits: Limits
    cp: float
    fold: Ints

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for regression."""
        return self.target.levels if is_categorical(self.target) else ()


@checked
def design(cases: Coded, columns: Sequence[Column], settings: TreeSettings, seed: int) -> Design:
    """Check the settings against the cases, and deal the folds. The arguments are those of `fit_tree`."""
    by_name = {column.name: column for column in columns if column.name in cases.columns}
    if settings.target not in by_name:
        raise unknown("target", settings.target, by_name)
    column = by_name.pop(settings.target)
    if not by_name:
        raise Refusal(f"A tree needs at least 1 variable beside its target {column.name!r}.")
    known = cases[cases[column.name].notna()]
    target = target_of(column, known[column.name].to_numpy(), settings)
    if settings.folds > len(known):
        raise Refusal(
            f"folds = {settings.folds} is more than the {len(known)} rows that have a target. "
            f"Set folds to at most {len(known)}."
        )
    price = settings.cp * target.leaf(np.arange(len(known))).risk / len(known)
    limits = Limits(settings.min_split, settings.min_leaf, settings.max_depth, settings.surrogates, price)
    predictors = tuple(by_name.values())
    fold = deal_folds(target, max(settings.folds, 1), seed)
    return Design(cases, predictors, column, pose(known, predictors, target), limits, settings.cp, fold)


def grow_tree(design: Design, without_fold: int | None = None) -> Tree:
    """The unpruned tree on all rows, or on those outside one fold."""
    problem, limits = design.problem, design.limits
    if without_fold is None:
        return grow(problem, np.arange(len(design.fold)), limits)
    if not (problem.nominal.any() or np.isnan(problem.values).any()):
        limits = replace(limits, surrogates=0)  # No held-out row could need one.
    return grow(problem, np.flatnonzero(design.fold != without_fold), limits)


@checked
def prune_tree(design: Design, tree: Tree, fold_trees: Sequence[Tree], rule: str) -> CheckedTree:
    """The subtree that `rule` picks, given the tree of each fold, with its tables."""
    problem, target, classes = design.problem, design.target, design.classes
    choice = choose(problem, tree, fold_trees, design.fold, design.cp, rule)
    tree = pruned(tree, choice.price)
    held_out = _held_out(design, [pruned(fold_tree, choice.fold_price) for fold_tree in fold_trees])

    nodes = node_table(tree, design.predictors, by_variable(design.cases, design.predictors))
    nodes["prediction"] = named(nodes["prediction"].to_numpy(), classes)
    leaves = nodes.loc[nodes["leaf"], ["rule", "size", "prediction"]].reset_index(drop=True)
    return FittedTree(
        TreeModel(target=target.name, classes=classes, columns=design.predictors, nodes=tree),
        choice.table,
        pd.concat([leaves, _spread(tree, classes)], axis=1),
        nodes.drop(columns="rule"),
        pd.Series(named(held_out, classes), design.cases[target.name].dropna().index),
        float(np.mean(held_out == problem.target.values)) if classes and fold_trees else None,
    )


def _held_out(design: Design, fold_trees: Sequence[Tree]) -> Floats:
    predicted = np.full(len(design.fold), np.nan)
    for number, tree in enumerate(fold_trees):
        rows = design.fold == number
        predicted[rows] = predictions(tree, design.problem.values[:, rows])
    return predicted


def _spread(tree: Tree, classes: Sequence[str]) -> pd.DataFrame:
    """How the target varies within each leaf."""
    leaves = [node for node in tree if not node.children]
    if classes:
        shares = np.array([np.divide(leaf.counts, leaf.size) for leaf in leaves])
        return pd.DataFrame(shares, columns=[f"share_{name}" for name in classes])
    return pd.DataFrame({"sd": [np.sqrt(n.risk / (n.size - 1)) if n.size > 1 else np.nan for n in leaves]})


def fit_tree(cases: Coded, columns: Sequence[Column], settings: TreeSettings, seed: int = 42) -> CheckedTree:
    """Grow a classification or regression tree, and prune it by cross-validation.

    Parameters
    ----------
    cases
        The coded predictors and target. Rows with a blank target are left out; other blanks are allowed.
    columns
        The records of the variables. Those that are not in `cases` are ignored.
    settings
        The target, the limits of growth, the pruning rule, and any priors and losses.
    seed
        Drives the folds.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees.

    Examples
    --------
    >>> cases = pd.DataFrame({"age": np.arange(40.0), "spend": [5.0] * 30 + [9.0] * 10}).rename_axis("row")
    >>> fit_tree(cases, [Column(name="age"), Column(name="spend")], TreeSettings(target="spend")).leaves
              rule  size  prediction   sd
    0   age < 29.5    30         5.0  0.0
    1  age >= 29.5    10         9.0  0.0
    """
    planned = design(cases, columns, settings, seed)
    fold_trees = [grow_tree(planned, number) for number in range(settings.folds)]
    return prune_tree(planned, grow_tree(planned), fold_trees, settings.prune)
