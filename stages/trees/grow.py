"""Grows a tree from the root down, and prices each split on the way back up.

The prices are rpart's (Therneau and Atkinson, "An introduction to recursive partitioning using the RPART
routines"). They look at a node's children only, so they approximate weakest-link pruning, and they let growth
stop in a branch that could not repay its splits.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from partita.schemas.arrays import Ints
from partita.schemas.trees import Tree, TreeNode
from partita.stages.trees.branch import NodeRows, best_split, branch
from partita.stages.trees.problem import TOLERANCE, Problem


@dataclass(frozen=True)
class Limits:
    """Where growth stops."""

    min_split: int
    min_leaf: int
    max_depth: int
    surrogates: int
    price: float
    """The risk that a split must save, for each row that the tree is grown on."""


class _Subtree(NamedTuple):
    root: TreeNode
    risk: float
    splits: int


def _priced(node: TreeNode, children: list[_Subtree]) -> _Subtree:
    """The node with the risk that its subtree saves per split, without the children pruned before it."""
    risk = sum(child.risk for child in children)
    splits = sum(child.splits for child in children) + 1
    for child in sorted(children, key=lambda child: child.root.complexity):
        if (node.risk - risk) / splits > child.root.complexity * (1 + TOLERANCE):
            risk += child.root.risk - child.risk
            splits -= child.splits
    return _Subtree(replace(node, complexity=(node.risk - risk) / splits), risk, splits)


def grow(problem: Problem, members: Ints, limits: Limits) -> Tree:
    """The largest tree on the rows `members` whose splits are worth their price."""
    tree: Tree = []
    price = limits.price * len(members)

    def extend(rows: NodeRows, depth: int, ceiling: float) -> _Subtree:
        """Append the subtree of `rows`, whose complexity cannot be above `ceiling`."""
        leaf = problem.target.leaf(rows.members)
        position, unsplit = len(tree), _Subtree(leaf, leaf.risk, 0)
        tree.append(leaf)
        worthless = price + TOLERANCE * leaf.risk
        if leaf.size < limits.min_split or depth >= limits.max_depth or min(leaf.risk, ceiling) <= worthless:
            return unsplit
        if (split := best_split(problem, leaf, rows, limits.min_leaf)) is None:
            return unsplit
        node, halves = branch(problem, leaf, rows, split, limits.surrogates)
        del rows  # Or a lopsided tree would hold the sorted rows once for every level.

        left = extend(halves.pop(0), depth + 1, min(node.risk, ceiling) - price)
        saving = max((node.risk - left.risk) / (left.splits + 1), node.risk - left.root.risk)
        node = replace(node, children=(position + 1, len(tree)))
        right = extend(halves.pop(), depth + 1, min(saving, ceiling) - price)

        subtree = _priced(node, [left, right])
        if subtree.root.complexity <= worthless:
            del tree[position + 1 :]
            return unsplit
        tree[position] = subtree.root
        return subtree

    extend(NodeRows(members, problem.sorted_rows(members)), 0, float("inf"))
    return _nested(tree)


def _nested(tree: Tree) -> Tree:
    """No split outlasts the one above it."""
    for node in tree:
        for child in node.children:
            if tree[child].complexity > node.complexity:
                tree[child] = replace(tree[child], complexity=node.complexity)
    return tree
