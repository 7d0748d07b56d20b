"""Divides one node in two."""

from dataclasses import dataclass, replace

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.trees import Split, TreeNode
from partita.stages.trees.problem import TOLERANCE, Problem
from partita.stages.trees.route import LEFT, RIGHT, divided, goes_left, sides
from partita.stages.trees.subsets import best_subset
from partita.stages.trees.surrogates import best_surrogates
from partita.stages.trees.thresholds import X_LOG_X, best_threshold, midway


@dataclass(frozen=True)
class NodeRows:
    """The rows of a node. They are sorted once, at the root, and stay sorted as they are divided."""

    members: Ints
    order: Ints
    """For each variable, the members in the order of its values."""


def _subset(variable: int, x: Floats, right: Ints) -> Split:
    codes = np.unique(x[~np.isnan(x)]).astype(int)
    return Split(variable, left=tuple(codes[right == 0].tolist()), right=tuple(codes[right == 1].tolist()))


def best_split(problem: Problem, node: TreeNode, rows: NodeRows, min_leaf: int, force: bool = False) -> Split | None:
    """The split of greatest gain, on the first of tied variables. With `force` it may gain nothing."""
    target, order = problem.target, rows.order
    centre, scale = target.centre_and_scale(node)
    tie = TOLERANCE * scale
    search = (problem.values, order, problem.nominal, target.marks, target.classes, target.deviance, centre)
    gain, variable, below = best_threshold(*search, min_leaf, tie, X_LOG_X)
    least = -np.inf if force else tie
    if problem.nominal.any():
        subset_gain, other, right = best_subset(*search, min_leaf, tie)
        if subset_gain > max(least, gain + (tie if other > variable else -tie)):
            return _subset(other, problem.values[other][rows.members], right)
    if gain <= least:
        return None
    return Split(variable, midway(*problem.values[variable][order[variable, below - 1 : below + 1]]))


def branch(
    problem: Problem, node: TreeNode, rows: NodeRows, split: Split, surrogates: int
) -> tuple[TreeNode, list[NodeRows]]:
    """The node with `split` and its surrogates, and the rows of its left and its right child."""
    members = rows.members
    sent = sides(split, problem.values[split.variable][members])
    # The side with the lower mean, or the earlier classes, is the left one.
    weights = problem.target.marks[members, 2]
    left_weight, _, right_weight = np.bincount(sent - LEFT, weights).tolist()
    left_sum, _, right_sum = np.bincount(sent - LEFT, weights * problem.target.values[members]).tolist()
    if left_sum / left_weight >= right_sum / right_weight:
        split, sent = _mirrored(split), -sent

    side = np.empty(problem.values.shape[1], np.int8)
    side[members] = sent
    stand_ins = best_surrogates(problem, rows.order, side, split, surrogates) if surrogates else []
    node = replace(node, splits=(split, *stand_ins), majority_goes_left=bool(sent.sum() <= 0))

    left = goes_left(node, problem.values, members)
    side[members] = np.where(left, LEFT, RIGHT)
    halves = [members.compress(left), members.compress(~left)]
    return node, list(map(NodeRows, halves, divided(rows.order, side, *map(len, halves))))


def _mirrored(split: Split) -> Split:
    if split.threshold is None:
        return Split(split.variable, left=split.right, right=split.left)
    return Split(split.variable, split.threshold, not split.below_goes_left)
