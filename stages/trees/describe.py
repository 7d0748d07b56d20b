"""Describes the clusters of a partition by a few rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal, listed
from partita.schemas.prepared import Coded, Column
from partita.schemas.trees import CheckedRules, Rules, Tree
from partita.stages.dissimilarity.weights import among, mean_one
from partita.stages.streams import sample
from partita.stages.trees.cover import covering
from partita.stages.trees.grow import Limits, grow
from partita.stages.trees.problem import Classification, Problem, pose
from partita.stages.trees.prune import choose, deal_folds, pruned
from partita.stages.trees.route import predictions, visits
from partita.stages.trees.rules import node_table, quoted, rule_lines

DEPTH = 4
CP = 0.01
FOLDS = 10
MIN_LEAF = 7
SURROGATES = 5


def _cross_validated(problem: Problem, weights: Floats | None, surrogates: int, seed: int) -> tuple[Tree, float]:
    """The pruned and covering tree, and the accuracy of that whole procedure on held-out rows."""
    labels = problem.target.values
    rows = np.arange(len(labels))
    root = problem.target.leaf(rows)
    if not root.risk:
        return [root], 1.0
    # A small table needs small leaves.
    min_leaf = max(1, min(MIN_LEAF, root.size // 20))
    limits = Limits(3 * min_leaf - 1, min_leaf, DEPTH, surrogates, CP * root.risk / root.size)
    problem, fold = problem.presorted(), deal_folds(problem.target, FOLDS, seed)
    training = [np.flatnonzero(fold != number) for number in range(fold.max() + 1)]
    tree, *fold_trees = (grow(problem, members, limits) for members in (rows, *training))
    choice = choose(problem, tree, fold_trees, fold, CP, "1se")

    right = np.empty(root.size, bool)
    for number, (fold_tree, members) in enumerate(zip(fold_trees, training, strict=True)):
        final = covering(problem, pruned(fold_tree, choice.fold_price), members, surrogates)
        held_out = fold == number
        right[held_out] = predictions(final, problem.values[:, held_out]) == labels[held_out]
    return covering(problem, pruned(tree, choice.price), rows, surrogates), float(np.average(right, weights=weights))


def _with_every_level(tree: Tree, columns: Sequence[Column]) -> Tree:
    """Send the levels that a split has not seen with the majority, so that the rules leave no row out."""
    tree = list(tree)
    for position, node in enumerate(tree):
        if node.children and (split := node.splits[0]).threshold is None:
            minority = split.right if node.majority_goes_left else split.left
            rest = tuple(sorted(set(range(len(columns[split.variable].levels))) - set(minority)))
            split = replace(split, left=rest) if node.majority_goes_left else replace(split, right=rest)
            tree[position] = replace(node, splits=(split, *node.splits[1:]))
    return tree


@checked
def describe_clusters(
    cases: Coded,
    columns: Sequence[Column],
    labels: Ints,
    seed: int,
    sample_size: int | None,
    weights: Floats | None = None,
) -> CheckedRules:
    """Fit a small classification tree to the clusters, and word its leaves as rules.

    The tree is split by deviance, which separates many clusters in fewer levels than Gini does. It is at most
    four levels deep and pruned by the one-standard-error rule. It then grows further only where a cluster
    would have no leaf.

    Parameters
    ----------
    cases
        The coded variables in their original units. Blanks are allowed.
    columns
        The records of the variables. Those that are not in `cases` are ignored.
    labels
        Each case's cluster, from 1.
    seed
        Drives the folds and the sample.
    sample_size
        The most cases to grow and cross-validate the tree on; None for all.
    weights
        Each case's sampling weight, which enters the splits, the accuracy and the purities.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees.

    Examples
    --------
    >>> import pandas as pd
    >>> cases = pd.DataFrame({"spend": [1.0, 2, 3, 11, 12, 13]}).rename_axis("row")
    >>> describe_clusters(cases, [Column(name="spend")], np.array([1, 1, 1, 2, 2, 2]), 42, None).leaves
             rule  cluster  size  purity
    0   spend < 7        1     3     1.0
    1  spend >= 7        2     3     1.0
    """
    if len(labels) != len(cases) or np.min(labels) < 1:
        raise Refusal(f"The labels must be {len(cases)} cluster numbers from 1, one for each case.")
    columns = [column for column in columns if column.name in cases.columns]
    has_cases = np.bincount(labels) > 0
    clusters, codes = np.flatnonzero(has_cases), (has_cases.cumsum() - 1)[labels]
    target = Classification(codes, np.ones(len(clusters)), deviance=True, row_weights=mean_one(weights))
    problem = pose(cases, columns, target)
    surrogates = SURROGATES if np.isnan(problem.values).any() else 0

    some = sample(len(cases), sample_size, seed)
    sampled = Problem(
        problem.values.take(some, axis=1),
        problem.nominal,
        replace(target, values=codes[some], row_weights=mean_one(among(weights, some))),
    )
    tree, accuracy = _cross_validated(sampled, mean_one(among(weights, some)), surrogates, seed)
    if len(some) < len(cases):
        tree = covering(problem, _with_every_level(tree, columns), np.arange(len(cases)), surrogates)

    nodes = node_table(tree, columns, problem.values)
    if target.row_weights is not None:
        for position, reached in visits(tree, problem.values, np.arange(len(cases))):
            nodes.loc[position, "purity"] = np.average(
                codes[reached] == tree[position].prediction, weights=target.row_weights[reached]
            )
    nodes["prediction"] = clusters[nodes["prediction"].astype(int)]
    leaves = nodes.loc[nodes["leaf"], ["rule", "prediction", "size", "purity"]].reset_index(drop=True)
    return Rules(
        accuracy,
        leaves.rename(columns={"prediction": "cluster"}),
        nodes.drop(columns="rule"),
        len(some),
        tuple(np.setdiff1d(clusters, leaves["prediction"]).tolist()),
    )


def rules_text(description: Rules, names: Mapping[int, str]) -> str:
    """rules.txt: the accuracy, then each cluster's rules from the largest leaf down."""
    cases = description.leaves["size"].sum()
    lines = [f"Cross-validated accuracy: {description.accuracy:.1%} of the cases are put in their own cluster."]
    if description.grown_on < cases:
        lines.append(
            f"The tree was grown on a sample of {description.grown_on:,} cases. Sizes and purities count all {cases:,}."
        )
    if description.without_rule:
        lines.append(f"No rule tells these clusters from the others: {listed(description.without_rule)}.")
    for cluster, leaves in description.leaves.groupby("cluster"):
        lines += ["", f"Cluster {cluster}" + (f": {quoted(names[cluster])}" if cluster in names else "")]
        lines += rule_lines(leaves)
    return "\n".join(lines) + "\n"
