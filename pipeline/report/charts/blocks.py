"""A table as a heatmap, with its blocks outlined and a tree along each axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from partita.pipeline.report.charts.colours import SOFT, Shades, colour
from partita.pipeline.report.charts.marks import Axis, marks, names, plot, with_key
from partita.pipeline.report.charts.matrices import raster, runs
from partita.pipeline.report.figure import Spec
from partita.pipeline.report.lettering import clipped, widest
from partita.pipeline.text.formatting import amount
from partita.schemas.arrays import Floats, Ints

MOST_OUTLINES = 4000
MOST_NAMED = 60
_MOST_VECTOR_CELLS = 20_000
_TREE_PIXELS, _LONGEST = 60, 170


@dataclass(frozen=True)
class Side:
    """The rows or the columns, in drawing order."""

    names: Sequence[str]
    members: NDArray[np.bool_]
    """A column for each block."""
    tree: pd.DataFrame | None

    def stretches(self, block: int) -> tuple[Ints, Ints]:
        inside, starts, ends = runs(self.members[:, block].astype(np.int64))
        return starts[inside == 1], ends[inside == 1]


def outlined(rows: Side, columns: Side) -> int:
    """How many of the blocks, from the first, fall into few enough pieces to be outlined."""
    blocks = range(rows.members.shape[1])
    pieces = np.cumsum([len(rows.stretches(b)[0]) * len(columns.stretches(b)[0]) for b in blocks])
    return int((pieces <= MOST_OUTLINES).sum())


def _outlines(rows: Side, columns: Side, count: int, width: float) -> list[Spec]:
    """Drawn just inside their cells, so that neighbours both show, and all over one white underlay."""
    inside = {"xOffset": width / 2, "yOffset": width / 2, "x2Offset": -width / 2, "y2Offset": -width / 2}
    under, over = [], []
    for block in range(count):
        (top, bottom), (left, right) = rows.stretches(block), columns.stretches(block)
        i, j = np.indices((len(top), len(left))).reshape(2, -1)
        corners, style = (
            {"x": left[j], "x2": right[j], "y": top[i], "y2": bottom[i]},
            {"filled": False, **inside},
        )
        under.append(marks("rect", style | {"stroke": "white", "strokeWidth": 1.8 * width}, **corners))
        over.append(marks("rect", style | {"stroke": colour(block + 1), "strokeWidth": width}, **corners))
    return under + over


def _tree(tree: pd.DataFrame | None, along: str, across: str, depth: float, foot: float = 0) -> list[Spec]:
    """Brackets on the negative side of the axis `across`, from `foot` to the highest at `depth` beyond."""
    if tree is None:
        return []
    places = tree[["left", "right"]].to_numpy() + 0.5
    heights = foot + tree[["left_height", "right_height", "height"]].to_numpy() * depth / (tree["height"].max() or 1)
    legs = {along: places.ravel(), across: heights[:, :2].ravel(), f"{across}2": heights[:, 2].repeat(2)}
    bars = {along: places[:, 0], f"{along}2": places[:, 1], across: heights[:, 2]}
    return [marks("rule", {"color": SOFT, "strokeWidth": 0.8}, **part) for part in (legs, bars)]


def _tips(values: Floats, rows: Side, columns: Side) -> list[list[str]]:
    def tip(i: int, j: int) -> str:
        blocks = np.flatnonzero(rows.members[i] & columns.members[j]) + 1
        inside = f"\nBlock {', '.join(map(str, blocks))}" if len(blocks) else ""
        return f"{clipped(rows.names[i], 50)}\n{clipped(columns.names[j], 50)}: {amount(values[i, j])}{inside}"

    return [[tip(i, j) for j in range(values.shape[1])] for i in range(len(values))]


def heatmap(values: Floats, rows: Side, columns: Side, shades: Shades, tooltips: bool) -> Spec:
    (n, p), count = values.shape, outlined(rows, columns)
    width, height = (
        float(np.clip(46 * p, 240, 760)),
        float(np.clip(13 * n, 200, 780 if n <= MOST_NAMED else 640)),
    )
    left = 0 if rows.tree is None else -_TREE_PIXELS * p / width
    top = 0 if columns.tree is None else -_TREE_PIXELS * n / height
    under = min(_LONGEST, 6.5 * widest(columns.names)) if p <= MOST_NAMED else 0
    layers = [
        raster(values, shades, _tips(values, rows, columns) if tooltips else None, 18 + under),
        *_outlines(rows, columns, count, 2 if p <= MOST_NAMED else 1),
        *_tree(rows.tree, "y", "x", left),
        *_tree(columns.tree, "x", "y", top),
    ]
    if p <= MOST_NAMED:
        layers.append(
            names(
                columns.names,
                np.arange(p) + 0.5,
                n,
                angle=270,
                align="right",
                dx=-6,
                fontSize=11,
                room=_LONGEST,
            )
        )
    if n <= MOST_NAMED:
        layers.append(names(rows.names, p, np.arange(n) + 0.5, align="left", dx=6, fontSize=11, room=120))
    size = width * (1 - left / p), height * (1 - top / n)
    least = max(240, 14 * p * (p <= MOST_NAMED))
    spec = plot(layers, Axis(left, p), Axis(n, top), size, least, dense=values.size > _MOST_VECTOR_CELLS)
    return with_key(spec, range(1, count + 1), {}) if count else spec


class Bar(NamedTuple):
    """A column of colours beside a heatmap, with the text of each row."""

    title: str
    colours: Sequence[str]
    texts: Sequence[str]


def annotated_heatmap(
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    bars: Sequence[Bar],
    row_tree: pd.DataFrame | None,
    column_tree: pd.DataFrame | None,
    shades: Shades,
) -> Spec:
    """`values` with `bars` on their left, and the trees that there are. `rows` are the rows' tooltips."""
    (n, p), height = values.shape, float(np.clip(13 * len(values), 200, 520))
    step = float(np.clip(640 / (p + len(bars)), 12, 46))
    thickness = min(1, 18 / step)
    starts = -thickness * (np.arange(len(bars))[::-1] + 1.4)
    left, top = starts[0] - (row_tree is not None) * _TREE_PIXELS / step, -(column_tree is not None) * 40 * n / height
    titles, y = [*(bar.title for bar in bars), *columns], np.arange(n)
    layers = []
    for x, bar in zip(starts, bars, strict=True):
        tips = [f"{row}\n{clipped(bar.title, 40)}: {text}" for row, text in zip(rows, bar.texts, strict=True)]
        edges = {"x": x, "x2": x + 0.9 * thickness, "y": y, "y2": y + 1}
        layers.append(
            marks("rect", {"y2Offset": 0.6}, color=bar.colours, tooltip=rows if bar is bars[0] else tips, **edges)
        )
    if p:
        layers.append(raster(values, shades, offset=18 + min(_LONGEST, 6 * widest(titles))))
        layers.append(marks("rect", {"color": "transparent"}, x=0, x2=p, y=y, y2=y + 1, tooltip=list(rows)))
    layers += [
        *_tree(row_tree, "y", "x", left - starts[0], starts[0] - 0.1 * thickness),
        *_tree(column_tree, "x", "y", top),
    ]
    middles = np.r_[starts + 0.45 * thickness, np.arange(p) + 0.5]
    layers.append(names(titles, middles, n, _LONGEST, angle=270, align="right", dx=-6, fontSize=11))
    size, least = (step * (p - left), height * (1 - top / n)), max(220, 11 * (p - left) / thickness if p > 12 else 0)
    return plot(layers, Axis(left, p), Axis(n, top), size, least, dense=values.size > 2000)
