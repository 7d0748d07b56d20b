"""A clustered heatmap: which rows and variables it draws, in what order, and the trees beside them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit, Merges
from partita.schemas.prepared import Coded, Column
from partita.stages.fit.linkage.lance_williams import average_linkage
from partita.stages.fit.linkage.merges import children
from partita.stages.indices.groups import moments
from partita.stages.streams import evenly_spaced

MOST_ROWS, MOST_COLUMNS, MOST_BARS = 200, 60, 8
CORNERS = ["left", "left_height", "right", "right_height", "height"]
CENTRAL_SPAN = 3.29
"""The central 90% of a normal variable, in standard deviations."""


@dataclass(frozen=True)
class ClusteredHeatmap:
    """What is drawn, in drawing order."""

    positions: Ints
    values: pd.DataFrame
    """Robust z-scores of the clustered variables that have an order."""
    bars: pd.DataFrame
    """The values or the levels of the other variables, the described ones among them."""
    row_tree: Floats | None
    column_tree: Floats | None


def brackets(merges: Floats, order: Ints) -> Floats:
    """The `CORNERS` of each merge of a tree whose leaves stand at 0, 1, … in that `order`."""
    nodes, places = children(merges), np.argsort(order).astype(np.float64).tolist()
    for left, right in nodes.tolist():
        places.append((places[left] + places[right]) / 2)
    tops = np.column_stack([places, np.concatenate([np.zeros(len(order)), merges[:, 2]])])
    return np.column_stack([tops[nodes[:, 0]], tops[nodes[:, 1]], merges[:, 2]])


def _subtree(merges: Floats, leaves: Ints, kept: Ints) -> Floats:
    """The brackets of a tree among some of its `leaves`, whose places in that order are `kept`."""
    last, steps = np.argsort(leaves).tolist(), np.empty(len(leaves) - 1, dtype=np.int64)
    for step, (left, right) in enumerate(children(merges).tolist()):
        # Two halves meet after the last leaf of the one that is drawn first.
        steps[min(last[left], last[right])] = step
        last.append(max(last[left], last[right]))
    meetings = np.maximum.reduceat(steps[: kept[-1]], kept[:-1])
    tops, joins = np.arange(len(kept)), []
    for gap in np.argsort(meetings).tolist():
        joins.append([tops[gap], tops[gap + 1], merges[meetings[gap], 2], 0])
        tops[(tops == tops[gap]) | (tops == tops[gap + 1])] = len(kept) + len(joins) - 1
    return brackets(np.array(joins, dtype=np.float64), np.arange(len(kept)))


def _column_tree(values: Floats) -> tuple[Ints, Floats]:
    """The variables in the order of their average-linkage tree, and its brackets."""
    apart = np.linalg.norm(values.T[:, None] - values.T, axis=2)[np.triu_indices(values.shape[1], 1)]
    merges = average_linkage(apart.astype(np.float32), np.ones(values.shape[1]))
    members = [[leaf] for leaf in range(values.shape[1])]
    for left, right in children(merges).tolist():
        members.append(members[left] + members[right])
    return np.array(members[-1]), brackets(merges, np.array(members[-1]))


def _evenly(clusters: Ints) -> Ints:
    """About `MOST_ROWS` evenly spaced places in a run of clusters, with one at least in each of the first."""
    spaced = evenly_spaced(len(clusters), MOST_ROWS)
    return np.union1d(spaced, np.unique(clusters, return_index=True)[1][:MOST_ROWS])


def _robust_scores(values: pd.DataFrame) -> pd.DataFrame:
    """Scaled by the central 90%, which neither a few wild values nor many tied ones can spoil."""
    low, middle, high = values.quantile([0.05, 0.5, 0.95]).to_numpy()
    spread = np.where(high > low, (high - low) / CENTRAL_SPAN, values.std())
    return (values - middle) / np.where(spread > 0, spread, 1)


def _most_telling(values: pd.DataFrame, clusters: Ints) -> pd.DataFrame:
    within, total = (moments(values.to_numpy(), labels)[2].sum(axis=0) for labels in (clusters, 0 * clusters))
    return values.iloc[
        :, np.sort(np.argsort(within / np.where(total > 0, total, np.nan), kind="stable")[:MOST_COLUMNS])
    ]


def _as_shown(codes: Floats, column: Column) -> Floats | pd.Series:
    if not column.levels:
        return codes
    return pd.Series(codes - column.first_code).map(dict(enumerate(column.levels))).astype("str")


@checked
def clustered_heatmap(
    cases: Coded,
    columns: Sequence[Column],
    clustered: Sequence[str],
    fit: Fit,
    tree: Merges | None = None,
    leaves: Ints | None = None,
) -> ClusteredHeatmap:
    """Evenly spaced rows, by cluster or else in the order of the `leaves` of the fit's `tree`.

    `cases` has the `clustered` and the described `columns`. Of many variables, those that differ most are drawn.
    """
    clusters = fit["cluster"].values.astype(np.int64)
    # Noise comes last.
    order = np.argsort(np.where(clusters, clusters, clusters.max() + 1), kind="stable") if leaves is None else leaves
    kept = _evenly(clusters[order])
    shown = cases.iloc[order[kept]].reset_index(drop=True)
    names = set(clustered)
    is_drawn = np.array([column.type != "nominal" and column.name in names for column in columns])
    values = shown.loc[:, is_drawn]
    values = _robust_scores(_most_telling(values, clusters[order[kept]]) if is_drawn.sum() > MOST_COLUMNS else values)
    others = [columns[j] for j in np.flatnonzero(~is_drawn)[: MOST_BARS if is_drawn.any() else MOST_COLUMNS]]
    bars = pd.DataFrame({column.name: _as_shown(shown[column.name].to_numpy(), column) for column in others})
    column_tree = None
    if values.shape[1] > 2:
        by_tree, column_tree = _column_tree(values.fillna(0).to_numpy().clip(-3, 3))
        values = values.iloc[:, by_tree]
    row_tree = None if tree is None or leaves is None else _subtree(tree.values, leaves, kept)
    return ClusteredHeatmap(order[kept], values, bars, row_tree, column_tree)
