"""Tables of shaded cells."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from partita.pipeline.report.charts.colours import SOFT, WASH, Shades, colour
from partita.pipeline.report.charts.marks import (
    WIDTH,
    Axis,
    Names,
    badges,
    headings,
    marks,
    names,
    plot,
    rounded,
    shaded,
)
from partita.pipeline.report.figure import Spec
from partita.schemas.arrays import Floats, Ints

MOST_WRITTEN = 16
"""With more columns than this, the cells are too narrow for their numbers."""
Headings = Sequence[int] | Sequence[str]
"""Numbers are those of clusters, and are drawn as badges."""


def _left(rows: Headings, titles: Names, y: ArrayLike, size: int) -> list[Spec]:
    if isinstance(rows[0], str):
        return [names([str(each) for each in rows], 0, y, align="right", dx=-8)]
    texts = [titles.get(int(group), "") for group in rows]
    named = [names(texts, 0, y, align="right", dx=-18 - size / 2, fontSize=11, fontWeight="bold")] if any(texts) else []
    return [*badges(map(int, rows), 0, y, dx=-14, size=size), *named]


def _top(columns: Headings, titles: Names, count: int, size: int) -> list[Spec]:
    x = np.arange(len(columns)) + 0.5
    if isinstance(columns[0], str):
        return [names([str(each) for each in columns], x, 0, dy=-10)]
    return headings([int(group) for group in columns], titles, x, 0, count, -14, size)


def matrix(
    cells: pd.DataFrame, rows: Headings, columns: Headings, shades: Shades, titles: Names, margin: Sequence[str] = ()
) -> Spec:
    """`cells` has the positions `row` and `column`, and `fill`, `text` and `tooltip`.

    `margin` is a last column without shades, headed "All".
    """
    cells = cells[cells["fill"].notna()]
    x, y = cells["column"].to_numpy(), cells["row"].to_numpy()
    is_written, count = len(columns) <= MOST_WRITTEN, len(columns) + bool(margin)
    step, size = (32 if len(rows) <= 12 else 24, 20) if is_written else (17, 15)
    middles = np.arange(len(rows)) + 0.5
    boxes = marks(
        "rect",
        {"stroke": "white"},
        x=x,
        x2=x + 1,
        y=y,
        y2=y + 1,
        fill=cells["fill"],
        tooltip=cells["tooltip"],
    )
    layers = [
        marks("rect", {"color": WASH}, x=0, x2=len(columns), y=0, y2=len(rows)),
        shaded(boxes, shades),
        *_left(rows, titles, middles, size),
        *_top(columns, titles, count, size),
    ]
    if is_written:
        inks = [shades.ink(fill) for fill in cells["fill"]]
        layers.append(marks("text", x=x + 0.5, y=y + 0.5, text=cells["text"], color=inks, tooltip=cells["tooltip"]))
    if margin:
        style: Spec = {"color": SOFT} if is_written else {"color": SOFT, "align": "left"}
        layers.append(marks("text", style | {"dy": -14}, x=count - 0.5, y=0, text="All"))
        layers.append(marks("text", style, x=count - 0.5, y=middles, text=list(margin)))
    longest = max(map(len, cells["text"]), default=0)
    least = count * (max(26, 7 * longest + 6) if is_written else 14)
    width = max(least, min(WIDTH - 200, 120 * count))
    return plot(layers, Axis(0, count), Axis(len(rows), 0), (width, step * len(rows)), least)


def raster(values: Floats, shades: Shades, tips: Sequence[Sequence[str]] | None = None, offset: float = 18) -> Spec:
    """A layer with a cell for each value. They travel as one list a row, which is a tenth of the bytes."""
    layer = marks("rect", None, x=0, x2=0, y=0, y2=0, **({} if tips is None else {"tooltip": ""}))
    rows = [{"y": y, "y2": y + 1, "fill": row} for y, row in enumerate(rounded(values))]
    for row, own in zip(rows, tips or (), strict=False):
        row["tooltip"] = own
    transform = [
        {"calculate": "sequence(length(datum.fill))", "as": "x"},
        {"flatten": ["x", "fill", *(["tooltip"] if tips else [])]},
        {"calculate": "datum.x + 1", "as": "x2"},
        {"filter": "isValid(datum.fill)"},
    ]
    # Cells overlap a little, or hairlines would show between them.
    mark = {"type": "rect", "x2Offset": 0.6, "y2Offset": 0.6}
    return shaded(layer | {"data": {"values": rows}, "transform": transform, "mark": mark}, shades, offset)


def runs(labels: Ints) -> tuple[Ints, Ints, Ints]:
    """The label, start and end of each stretch of equal labels."""
    starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    return labels[starts], starts, np.r_[starts[1:], len(labels)]


def coassociation(together: Floats, clusters: Ints, size: int = 380) -> Spec:
    """A square of shares, with the objects' clusters along two edges."""
    n, (groups, starts, ends) = len(together), runs(clusters)
    colours, edge, is_roomy = [colour(group) for group in groups], -n / 50, (ends - starts) >= n / 25
    middles = (starts + ends)[is_roomy] / 2
    layers = [
        raster(together.round(2), Shades("Share of resamples together", 0, 1, format=".0%")),
        marks("rect", x=starts, x2=ends, y=edge, y2=edge / 4, color=colours),
        marks("rect", y=starts, y2=ends, x=edge, x2=edge / 4, color=colours),
        *badges(groups[is_roomy], middles, edge, dy=-11, size=17),
        *badges(groups[is_roomy], edge, middles, dx=-11, size=17),
    ]
    return plot(layers, Axis(edge, n), Axis(n, edge), (size, size), min(size - 50, 200), equalAxes=True)
