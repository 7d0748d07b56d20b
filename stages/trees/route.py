"""Sends rows down a tree. Growing and predicting go the same way through here."""

from collections.abc import Iterator

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.trees import Split, Tree, TreeNode
from partita.stages.kernel import kernel

LEFT, NEITHER, RIGHT = -1, 0, 1


def sides(split: Split, x: Floats) -> Ints:
    """Where `split` sends each value of its variable."""
    if split.threshold is not None:
        upper = (x >= split.threshold).view(np.int8) - (x < split.threshold).view(np.int8)
        return upper if split.below_goes_left else -upper
    # The last entry serves the blanks, the code -1 of an unseen level, and the codes beyond those listed.
    beyond = max(split.left + split.right) + 1
    by_code = np.zeros(beyond + 1, np.int8)
    by_code[list(split.left)] = LEFT
    by_code[list(split.right)] = RIGHT
    return by_code[np.fmin(x, beyond).astype(np.intp)]


def goes_left(node: TreeNode, values: Floats, rows: Ints) -> Bools:
    """By the node's split, or else the first surrogate that can tell, or else with the majority."""
    split, *surrogates = node.splits
    side = sides(split, values[split.variable][rows])
    for surrogate in surrogates:
        if side.all():
            break
        undecided = np.flatnonzero(side == NEITHER)
        side[undecided] = sides(surrogate, values[surrogate.variable][rows[undecided]])
    return side != RIGHT if node.majority_goes_left else side == LEFT


def visits(tree: Tree, values: Floats, rows: Ints) -> Iterator[tuple[int, Ints]]:
    """The position of every node that some of `rows` reach, with those rows."""
    waiting = [(0, rows)]
    while waiting:
        position, rows = waiting.pop()
        if not len(rows):
            continue
        yield position, rows
        node = tree[position]
        if node.children:
            left = goes_left(node, values, rows)
            waiting += zip(node.children, (rows.compress(left), rows.compress(~left)), strict=True)


def predictions(tree: Tree, values: Floats) -> Floats:
    """The prediction of the leaf that each row of `values`, on (variable, row), ends in."""
    predicted = np.empty(values.shape[1])
    for position, rows in visits(tree, values, np.arange(len(predicted))):
        if not tree[position].children:
            predicted[rows] = tree[position].prediction
    return predicted


@kernel()
def _divide(order: Ints, side: Ints, left: Ints, right: Ints) -> None:
    # Writing each row to both halves spares a branch that no processor could predict.
    halves = np.empty((2, order.shape[1]), np.int32)
    for variable in range(len(order)):
        to_left = 0
        for i in range(order.shape[1]):
            row = order[variable, i]
            halves[0, np.uint64(to_left)] = halves[1, np.uint64(i - to_left)] = row
            to_left += side[np.uint64(row)] == LEFT
        for i in range(left.shape[1]):
            left[variable, i] = halves[0, i]
        for i in range(right.shape[1]):
            right[variable, i] = halves[1, i]


def divided(order: Ints, side: Ints, left: int, right: int) -> list[Ints]:
    """For each variable, the first `left` rows of its `order` that go to the left `side`, and `right` of the others."""
    halves: list[Ints] = [np.empty((len(order), count), np.int32) for count in (left, right)]
    _divide(order, side, *halves)
    return halves
