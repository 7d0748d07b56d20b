"""Extends a classification tree until every class is some leaf's prediction."""

from dataclasses import replace

import numpy as np

from partita.schemas.arrays import Bools, Ints
from partita.schemas.trees import Tree
from partita.stages.trees.branch import NodeRows, best_split, branch
from partita.stages.trees.problem import Classification, Problem
from partita.stages.trees.prune import cut
from partita.stages.trees.route import visits


def _sought_against_rest(problem: Problem, sought: Bools) -> Problem:
    """The problem of telling the `sought` classes from each other and from all the rest as one."""
    merged = (sought.cumsum() * sought)[problem.target.values]
    assert isinstance(problem.target, Classification)
    return replace(problem, target=replace(problem.target, values=merged, weights=np.ones(sought.sum() + 1)))


def _without_idle_splits(tree: Tree) -> Tree:
    """Cut the branches whose leaves all predict the same."""
    predicted: dict[int, set[float]] = {}
    for position, node in reversed(list(enumerate(tree))):
        predicted[position] = set().union(*(predicted[c] for c in node.children)) or {node.prediction}
    return cut(tree, lambda position: len(predicted[position]) > 1)


def covering(problem: Problem, tree: Tree, members: Ints, surrogates: int) -> Tree:
    """`tree` counted anew on `members`, which reach all its leaves, and grown until no class lacks a leaf.

    Each round splits the leaves that hold the most rows of a class without a leaf. A class stays without one
    only if its rows are outnumbered wherever nothing is left to split on.
    """
    tree, target = list(tree), problem.target
    splittable: dict[int, Ints] = {}
    orders: dict[int, Ints] = {}
    for position, reached in visits(tree, problem.values, members):
        node = tree[position]
        tree[position] = replace(
            target.leaf(reached),
            splits=node.splits,
            majority_goes_left=node.majority_goes_left,
            children=node.children,
        )
        if not node.children:
            splittable[position] = reached

    counts = {position: np.array(tree[position].counts) for position in splittable}
    while splittable:
        leaves = np.array(list(splittable))
        by_leaf = np.array([counts[position] for position in leaves])
        sought = by_leaf.sum(axis=0) > 0
        sought[[int(node.prediction) for node in tree if not node.children]] = False
        if not sought.any():
            break
        focused = _sought_against_rest(problem, sought)
        for position in np.unique(leaves[by_leaf.argmax(axis=0)[sought]]).tolist():
            reached = splittable.pop(position)
            rows = NodeRows(reached, orders.pop(position) if position in orders else problem.sorted_rows(reached))
            if (split := best_split(focused, focused.target.leaf(reached), rows, 1, force=True)) is None:
                continue
            node, halves = branch(problem, tree[position], rows, split, surrogates)
            tree[position] = replace(node, children=(len(tree), len(tree) + 1))
            for child, half in enumerate(halves, len(tree)):
                tree.append(target.leaf(half.members))
                splittable[child], orders[child] = half.members, half.order
                counts[child] = np.array(tree[child].counts)
    return _without_idle_splits(tree)
