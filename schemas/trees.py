"""Decision trees: their nodes, the tables made from them, and the model that is saved."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import pandas as pd
import pandera.pandas as pa
from pydantic import BaseModel, ConfigDict, Field, model_validator

from partita.schemas.contracts import Attribute
from partita.schemas.prepared import Column


@dataclass(frozen=True, slots=True)
class Split:
    """Sends a row left or right by one variable. A blank or an unlisted level goes neither way."""

    variable: int
    """The position among the predictors."""
    threshold: float | None = None
    """None for a nominal variable."""
    below_goes_left: bool = True
    left: tuple[int, ...] = ()
    """The codes of the nominal levels that go left."""
    right: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class TreeNode:
    """The rows that reach one place in a tree, and how they are divided."""

    size: int
    risk: float
    """The cost of the mistakes, or the sum of squared errors, if the node were a leaf."""
    prediction: float
    """A class, counted from 0, or a mean."""
    counts: tuple[int, ...] = ()
    """The rows of each class."""
    complexity: float = 0.0
    """The price of a split, in units of risk, at which pruning makes the node a leaf."""
    splits: tuple[Split, ...] = ()
    """The split, then its surrogates from best to worst."""
    majority_goes_left: bool = True
    children: tuple[int, ...] = ()
    """The positions of the left and the right child."""


Tree = list[TreeNode]
"""The root comes first, and every node before its children."""


def _figure(description: str, nullable: bool = False) -> pa.Column:
    return pa.Column(float, pa.Check.ge(0), nullable=nullable, description=description)


def _count(description: str, least: int = 1) -> pa.Column:
    return pa.Column(int, pa.Check.ge(least), description=description)


def _share(description: str, *, regex: bool = False) -> pa.Column:
    return pa.Column(float, pa.Check.between(0, 1), regex=regex, required=not regex, description=description)


_RULE = pa.Column(str, description="The conditions that lead to the leaf, in the table's units.")
_SIZE = _count("The rows that reach it.")
_PREDICTION = pa.Column(description="The class of least cost, or the mean.")

PRUNING = pa.DataFrameSchema(
    {
        "cp": _figure("The least price of a split, as a share of the root's risk, that gives this subtree."),
        "splits": _count("The subtree's splits: one less than its leaves.", least=0),
        "error": _figure("Its risk on the rows that it was grown on, relative to the root's."),
        "cv_error": _figure("Its cross-validated risk, relative to the root's.", nullable=True),
        "cv_se": _figure("The standard error of cv_error.", nullable=True),
        "chosen": pa.Column(bool, description="Whether this is the subtree that `prune` keeps."),
    },
    name="pruning",
)
LEAVES = pa.DataFrameSchema(
    {
        "rule": _RULE,
        "size": _SIZE,
        "prediction": _PREDICTION,
        "sd": pa.Column(float, nullable=True, required=False, description="Regression: the target's spread."),
        "^share_": _share("Classification: the share of the leaf's rows in that class.", regex=True),
    },
    name="leaves",
)
PREDICTED = pa.DataFrameSchema(
    {
        "predicted": pa.Column(description="The pruned tree's prediction."),
        "cv_predicted": pa.Column(
            nullable=True, description="The prediction of a tree, pruned alike, that never saw the row."
        ),
    },
    name="predicted",
)
TABLES = {"pruning": PRUNING, "leaves": LEAVES, "predicted": PREDICTED}

NODES = pa.DataFrameSchema(
    {
        "node": _count("Numbered from 1, depth first and left before right, as the leaves are listed."),
        "parent": _count("The node above; 0 for the root.", least=0),
        "depth": _count("The splits above it.", least=0),
        "leaf": pa.Column(bool),
        "condition": pa.Column(str, description="What leads here from the parent; empty for the root."),
        "size": _SIZE,
        "prediction": _PREDICTION,
        "purity": pa.Column(float, nullable=True, description="The predicted class's share of the rows."),
    },
    name="nodes",
)
CLUSTER_LEAVES = pa.DataFrameSchema(
    {
        "rule": _RULE,
        "cluster": _count("The leaf's commonest cluster."),
        "size": _SIZE,
        "purity": _share("That cluster's share of the leaf's rows."),
    },
    name="cluster leaves",
)


@dataclass(frozen=True)
class Rules:
    """Rules that tell the clusters of a partition apart."""

    accuracy: float
    """The cross-validated share of cases that the rules put in their own cluster."""
    leaves: pd.DataFrame
    nodes: pd.DataFrame
    """`prediction` is the cluster."""
    grown_on: int
    """The cases that the tree was grown and cross-validated on. Sizes and purities count all cases."""
    without_rule: tuple[int, ...]
    """The clusters whose cases no variable tells from those of other clusters."""


CheckedRules = Annotated[Rules, Attribute("leaves", CLUSTER_LEAVES), Attribute("nodes", NODES)]


class TreeModel(BaseModel):
    """model.json: all that is needed to predict new rows."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    format: Literal[1] = 1
    kind: Literal["decision_tree"] = "decision_tree"
    target: str
    classes: tuple[str, ...]
    """Empty for a regression tree."""
    columns: tuple[Column, ...]
    """The predictors."""
    nodes: Tree = Field(min_length=1)

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        children = sorted(child for node in self.nodes for child in node.children)
        if children != list(range(1, len(self.nodes))):
            raise ValueError("the nodes do not form one tree")
        for position, node in enumerate(self.nodes):
            if len(node.children) != (2 if node.splits else 0) or any(c <= position for c in node.children):
                raise ValueError(f"node {position} has the wrong children")
            if self.classes and node.prediction not in range(len(self.classes)):
                raise ValueError(f"node {position} predicts a class that the model does not have")
            if not all(map(self._fits_its_column, node.splits)):
                raise ValueError(f"node {position} has a split that fits none of the columns")
        return self

    def _fits_its_column(self, split: Split) -> bool:
        if split.variable not in range(len(self.columns)):
            return False
        codes = range(len(self.columns[split.variable].levels))
        is_subset = bool(split.left and split.right)
        return is_subset == (split.threshold is None) and all(c in codes for c in split.left + split.right)


@dataclass(frozen=True)
class FittedTree:
    """A pruned tree with its tables."""

    model: TreeModel
    pruning: pd.DataFrame
    leaves: pd.DataFrame
    nodes: pd.DataFrame
    cv_predicted: pd.Series
    """A class or a number for each case that has a target; blank without cross-validation."""
    accuracy: float | None
    """The cross-validated share of cases whose class is predicted rightly."""


CheckedTree = Annotated[
    FittedTree, Attribute("pruning", PRUNING), Attribute("leaves", LEAVES), Attribute("nodes", NODES)
]
