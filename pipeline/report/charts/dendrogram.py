"""The top of a tree of merges, with a cut that the page lets the reader drag. Colours follow the cut."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import ALERT, INK, SOFT, colour
from partita.pipeline.report.charts.marks import WIDTH, Axis, badges, marks, names, plot
from partita.pipeline.report.charts.matrices import runs
from partita.pipeline.report.figure import Spec
from partita.pipeline.text.formatting import amount
from partita.schemas.arrays import Floats, Ints

MOST_TIPS = 400
MOST_NAMED = 70
_MOST_SIZES = 12
_LEAST_HEIGHTS = 10


@dataclass(frozen=True)
class Crown:
    """A tree's last merges as a tree of their own, whose nodes are its tips in order, then its merges."""

    children: Ints
    heights: Floats
    """Of the merges."""
    sizes: Ints
    leaves: Ints
    """An object under each node."""

    @property
    def tips(self) -> int:
        return len(self.children) + 1

    def is_tied_at(self, k: int) -> bool:
        """Whether the cut into `k` undoes one merge and keeps another of the same height."""
        return 1 < k < self.tips and bool(self.heights[-k] == self.heights[1 - k])


def crown_of(merges: pd.DataFrame, order: Ints, k: int) -> Crown:
    """The top of a linkage matrix, with its tips in the `order` of all the leaves."""
    children, n = merges[["left", "right"]].to_numpy(), len(merges) + 1
    # In a large tree, identical objects would spend the tips on a flat line.
    distinct = n if n <= MOST_NAMED else int((merges["height"] > 0).sum()) + 1
    # Tied merges make a comb, and one with many teeth is a solid block.
    is_comb = merges["height"].tail(MOST_TIPS).nunique() < _LEAST_HEIGHTS
    first = 2 * n - max(min(distinct, MOST_NAMED if is_comb else MOST_TIPS), k, 2)
    ranks = np.argsort(order)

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
    # Of sizes that would run into each other, every second one is raised.
    before = {"window": [{"op": "lag", "field": "x", "as": "before"}, {"op": "row_number", "as": "place"}]}
    raised = "datum.place % 2 == 0 && scale('x', datum.x) - scale('x', datum.before) < 40 ? -21 : -9"
    counts = marks(
        "text",
        {"align": "left", "dx": 4, "dy": {"expr": raised}, "fontSize": 11, "fontWeight": "bold"},
        x=x[early],
        y=0,
        text=[f"{size:,}" for size in sizes[early]],
        appears=appears[early],
        splits=splits[early],
    )
    at_cut = {"calculate": "cut", "as": "y"}
    crossing = {"filter": f"k <= {_MOST_SIZES} && datum.appears <= k && k < datum.splits"}
    return [
        counts | {"transform": [crossing, before | {"sort": [{"field": "x"}]}, at_cut]},
        *(each | {"transform": [at_cut]} for each in (line, handle, grip)),
    ]


def _strip(groups: Ints, k: int, size: int, pixels: float) -> tuple[list[Spec], float]:
    """The clusters as a band under the tips, with one or two rows of badges; and its depth."""
    numbers, starts, ends = runs(groups)
    middles, last, rows = (starts + ends - 1) / 2, [-np.inf, -np.inf], np.full(len(numbers), -1)
    for i, middle in enumerate(middles):
        for row in range(2):
            if (middle - last[row]) * pixels >= size:
                rows[i], last[row] = row, middle
                break
    tips, placed = np.arange(len(groups)), rows >= 0
    style = {"yOffset": 4, "y2Offset": 10, "x2Offset": 0.5, "color": {"expr": "colours[datum.tip]"}}
    band = marks("rect", style, x=tips - 0.5, x2=tips + 0.5, y=0, y2=0, tip=tips)
    discs = badges(numbers[placed], middles[placed], 0, dy=22 + size * rows[placed], size=size)
    # The numbers are those of the chosen cut alone.
    shown = {"opacity": {"expr": f"k == {k} ? 1 : 0"}}
    return [band, *(each | {"mark": each["mark"] | shown} for each in discs)], 36 + size * int(rows.max())


def _branches(
    crown: Crown, x: Floats, parent: Ints, first: Ints, splits: Ints, labels: list[str], clusters: list[str]
) -> list[Spec]:
    m, (left, right) = crown.tips, crown.children.T
    y, inverted = np.r_[np.zeros(m), crown.heights], m + 1 + np.flatnonzero(np.diff(crown.heights) < 0)
    tips = [
        f"{label if size == 1 else f'{size:,} members'}\n{cluster}"
        for label, size, cluster in zip(labels, crown.sizes[:m], clusters, strict=True)
    ]
    joins = [f"{size:,} members\njoined at {amount(h)}" for size, h in zip(crown.sizes[m:], crown.heights, strict=True)]
    stroke = {
        "strokeWidth": 1.5 if m <= 150 else 1,
        "strokeCap": "square",
        "color": {"expr": f"datum.splits > k ? colours[datum.tip] : '{SOFT}'"},
    }
    ring = {"color": ALERT, "size": 22, "strokeWidth": 1.2}
    return [
        marks("rule", stroke, x=x, y=y, y2=y[parent], tip=first, splits=splits, tooltip=tips + joins),
        marks("rule", stroke, x=x[left], x2=x[right], y=y[m:], tip=first[m:], splits=splits[m:], tooltip=joins),
        marks("point", ring, x=x[inverted], y=y[inverted], tooltip="Inversion"),
    ]


def dendrogram(crown: Crown, clusters: Ints, k: int, labels: list[str], title: str, name: Callable[[int], str]) -> Spec:
    """`clusters` are all objects' at the cut into `k`, and `labels` name the object under each tip."""
    m, groups = crown.tips, clusters[crown.leaves]
    x, parent, first = np.arange(2 * m - 1.0), np.full(2 * m - 1, 2 * m - 2), np.arange(2 * m - 1)
    for node, pair in enumerate(crown.children, start=m):
        x[node], parent[pair], first[node] = x[pair].mean(), node, first[pair].min()
    # Undoing the last k − 1 merges gives k clusters. A node is one of them while appears <= k < splits.
    splits = np.r_[np.full(m, m + 1), np.arange(m, 1, -1)]
    appears = np.r_[splits[parent[:-1]], 1]
    # A cut must pass over every earlier merge, which under inversions may be higher than a later one.
    levels = np.maximum.accumulate(crown.heights)[::-1]
    top = 1.08 * levels[0] or 1.0
    heights = (np.r_[top, levels] + np.r_[levels, 0]) / 2

    width, is_named = min(WIDTH, 200 + 40 * m), m <= MOST_NAMED and crown.sizes[-1] == m
    strip, depth = _strip(groups[:m], k, 19 if k <= 20 else 15, width / m)
    layers = [
        *_branches(crown, x, parent, first, splits, labels, list(map(name, groups[:m].tolist()))),
        *strip,
        *_cut(x, crown.sizes, appears, splits),
    ]
    if is_named:
        layers.append(names(labels, x[:m], 0, angle=270, align="right", dx=-depth, fontSize=11, room=150))
    cuts = {
        "levels": levels.tolist(),
        "heights": heights.tolist(),
        "branches": np.column_stack([appears, splits, crown.sizes, first]).tolist(),
        "palette": [colour(rank + 1) for rank in range(40)],
    }
    up = Axis(0, top, title, {"grid": False, "tickCount": 5})
    least = max(220, 12 * (m if is_named else k))
    spec = plot(layers, Axis(-1, m - 0.5), up, (width, 330), least, cuts=cuts)
    spec["params"] += [{"name": "k", "value": k}, {"name": "cut", "value": float(heights[k - 1])}]
    spec["params"].append({"name": "colours", "value": [colour(group) for group in groups[:m]]})
    return spec
