"""The top of a tree of merges, with a cut that the page lets the reader drag."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import ALERT, INK, SOFT, colour
from partita.pipeline.report.charts.marks import WIDTH, Axis, badges, marks, names, plot, rounded
from partita.pipeline.report.charts.matrices import runs
from partita.pipeline.report.figure import Spec
from partita.pipeline.text.layout import amount
from partita.schemas.arrays import Floats, Ints

MOST_TIPS = 400
MOST_NAMED = 70
_MOST_SIZES = 12


@dataclass(frozen=True)
class Crown:
    """The last merges of a tree, as a tree of their own. Its nodes are its tips, left to right, then its merges."""

    children: Ints
    heights: Floats
    """Of the merges."""
    sizes: Ints
    leaves: Ints
    """An object under each node."""

    @property
    def tips(self) -> int:
        return len(self.children) + 1


def crown_of(merges: pd.DataFrame, order: Ints | None, k: int) -> Crown:
    """The top of a linkage matrix, with its tips in the `order` of the whole tree's leaves, if there is one."""
    children, n = merges[["left", "right"]].to_numpy(), len(merges) + 1
    first = 2 * n - min(n, max(MOST_TIPS, k))
    ranks = np.arange(n) if order is None else np.argsort(order)

    def leaf_under(node: int) -> int:
        while node >= n:
            node = children[node - n, 0]
        return node

    tips, stack = [], [2 * n - 2]
    while stack:
        if (node := stack.pop()) < first:
            tips.append(node)
        else:
            stack += sorted(children[node - n].tolist(), key=lambda child: -ranks[leaf_under(child)])
    nodes = [*tips, *range(first, 2 * n - 1)]
    renumbered = {node: position for position, node in enumerate(nodes)}
    return Crown(
        np.array([[renumbered[child] for child in pair] for pair in children[first - n :].tolist()]),
        merges["height"].to_numpy()[first - n :],
        np.r_[np.ones(n, np.int64), merges["size"]][nodes],
        np.array([leaf_under(node) for node in nodes]),
    )


def _cut(x: Floats, sizes: Ints, appears: Ints, splits: Ints) -> list[Spec]:
    """The line at the parameter `cut`, and the sizes of the `k` branches that cross it."""
    line = marks("rule", {"color": INK, "strokeDash": [6, 4], "strokeWidth": 1.4}, y=0)
    grip = marks("rule", {"color": "transparent", "strokeWidth": 22}, y=0) | {"name": "cut"}
    handle = marks("text", {"align": "left", "dx": 5, "fontWeight": "bold"}, x=x.max() + 0.5, y=0, text="cut")
    early = appears <= _MOST_SIZES
    counts = marks(
        "text",
        {"align": "left", "dx": 4, "dy": -9, "fontSize": 11, "fontWeight": "bold"},
        x=x[early],
        y=0,
        text=[f"{size:,}" for size in sizes[early]],
        appears=appears[early],
        splits=splits[early],
    )
    at_cut = {"calculate": "cut", "as": "y"}
    crossing = {"filter": f"k <= {_MOST_SIZES} && datum.appears <= k && k < datum.splits"}
    return [
        counts | {"transform": [crossing, at_cut]},
        *(each | {"transform": [at_cut]} for each in (line, handle, grip)),
    ]


def dendrogram(
    crown: Crown, clusters: Ints, k: int, name_of: Callable[[Ints], list[str]], title: str
) -> Spec:
    """`clusters` are those of all objects at the cut into `k`, and `name_of` names objects by position."""
    m, (left, right), groups = crown.tips, crown.children.T, clusters[crown.leaves]
    x, y, merged = np.arange(2 * m - 1.0), np.r_[np.zeros(m), crown.heights], np.arange(m, 2 * m - 1)
    parent = np.full(2 * m - 1, 2 * m - 2)
    for node, pair in zip(merged, crown.children, strict=True):
        x[node], parent[pair] = x[pair].mean(), node
    # Undoing the last k − 1 merges gives k clusters. A node is one of them while appears <= k < splits.
    splits = np.r_[np.full(m, m + 1), np.arange(m, 1, -1)]
    appears = np.r_[splits[parent[:-1]], 1]
    levels = np.maximum.accumulate(crown.heights)[::-1]
    top = 1.06 * levels[0] or 1.0
    cuts = (np.r_[top, levels] + np.r_[levels, 0]) / 2

    colours = np.array(
        [colour(group) if split > k else SOFT for group, split in zip(groups, splits, strict=True)]
    )
    labels = name_of(crown.leaves[:m])
    tips = [
        name if size == 1 else f"{size:,} members" for name, size in zip(labels, crown.sizes, strict=False)
    ]
    joins = [f"{crown.sizes[node]:,} members\njoined at {amount(y[node])}" for node in merged]
    inverted = merged[1:][np.diff(crown.heights) < 0]
    strips, starts, ends = runs(groups[:m])
    stroke = {"strokeWidth": 1.5 if m <= 150 else 1, "strokeCap": "square"}
    strip = {"yOffset": 4, "y2Offset": 10}
    layers = [
        marks("rule", stroke, x=x, y=y, y2=y[parent], color=colours, tooltip=tips + joins),
        marks("rule", stroke, x=x[left], x2=x[right], y=y[m:], color=colours[m:], tooltip=joins),
        marks(
            "point",
            {"color": ALERT, "size": 22, "strokeWidth": 1.2},
            x=x[inverted],
            y=y[inverted],
            tooltip="Inversion",
        ),
        marks("rect", strip, x=starts - 0.45, x2=ends - 0.55, y=0, y2=0, color=[colour(g) for g in strips]),
    ]
    is_named, is_roomy = m <= MOST_NAMED and crown.sizes[-1] == m, ends - starts >= m / 60
    layers += badges(
        strips[is_roomy], (starts + ends - 1)[is_roomy] / 2, 0, dy=22, size=19 if k <= 20 else 15
    )
    if is_named:
        layers.append(names(labels, x[:m], 0, angle=270, align="right", dx=-36, fontSize=11, limit=170))
    layers += _cut(x, crown.sizes, appears, splits)

    up = Axis(0, top, title, {"grid": False, "tickCount": 5, "format": "~g"})
    for_page = {
        "levels": levels.tolist(),
        "heights": cuts.tolist(),
        "branches": rounded(np.column_stack([appears, splits, crown.sizes])),
    }
    size = min(WIDTH, 200 + 40 * m), 330
    spec = plot(layers, Axis(-1, m - 0.5), up, size, max(220, 12 * m * is_named), cuts=for_page)
    spec["params"] += [{"name": "k", "value": k}, {"name": "cut", "value": float(cuts[k - 1])}]
    return spec
