"""Bars: of a share for each name, and of each cluster against the bands of a figure."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import INK, SOFT, WASH, colour
from partita.pipeline.report.charts.marks import WIDTH, Axis, Names, badges, headings, marks, names, plot
from partita.pipeline.report.figure import Spec
from partita.schemas.arrays import Floats
from partita.schemas.bands import Bands

MOST_WIDTHS = 800
MOST_WRITTEN = 10
_PLAIN = {"domain": False, "ticks": False, "labelPadding": 5}


def share_bars(
    labels: Sequence[str], shares: Sequence[float], colours: Sequence[str], tips: Sequence[str], title: str
) -> Spec:
    y = np.arange(len(labels))
    layers = [
        marks("rect", x=0, x2=shares, y=y - 0.32, y2=y + 0.32, color=colours, tooltip=tips),
        marks(
            "text",
            {"align": "left", "dx": 5, "color": SOFT},
            x=shares,
            y=y,
            text=[f"{s:.2f}" for s in shares],
        ),
        names(labels, 0, y, align="right", dx=-8),
    ]
    across = Axis(0, 1, title, {"tickCount": 5})
    return plot(layers, across, Axis(len(y) - 0.4, -0.6), (480, 23 * len(y)), 150)


def banded_bars(values: pd.Series, bands: Bands, tips: Sequence[str], title: str, titles: Names) -> Spec:
    """A bar for each cluster in the index of `values`, before the named bands."""
    x, count = np.arange(len(values)), len(values)
    edges = np.array([1, *(bound for bound, _ in bands.steps), 0])
    words = [*(word for _, word in bands.steps), bands.below]
    word = {"align": "left", "dx": 6, "color": SOFT, "fontSize": 11}
    colours = [colour(group) for group in values.index]
    texts, written = [f"{value:.2f}" for value in values], slice(count if count <= MOST_WRITTEN else 0)
    layers = [
        marks("rect", {"color": WASH}, y=edges[:-1:2], y2=edges[1::2]),
        marks("text", word, x=count - 0.4, y=(edges[:-1] + edges[1:]) / 2, text=words),
        marks("rect", x=x - 0.28, x2=x + 0.28, y=0, y2=values, color=colours, tooltip=tips),
        marks("text", {"dy": -8, "fontSize": 11}, x=x[written], y=values.iloc[written], text=texts[written]),
        *headings(values.index.tolist(), titles, x, 0, count, 14, 20 if count <= 30 else 16),
    ]
    up = Axis(0, 1, title, {"values": edges.tolist(), "format": ".2f", **_PLAIN})
    return plot(layers, Axis(-0.6, count - 0.4), up, (min(WIDTH, 240 + 80 * count), 230), max(150, 15 * count))


def sorted_by_cluster(widths: Mapping[int, Floats], mean: float, tips: Sequence[str], title: str) -> Spec:
    """Each cluster's widths or probabilities from the highest down. Of many, evenly spaced ranks with both ends."""
    total, start, middles = sum(map(len, widths.values())), 0.0, []
    outlines = []
    for (group, own), tip in zip(widths.items(), tips, strict=True):
        # A small cluster gets room for its badge.
        share = len(own) / total
        room = max(share, 0.025)
        ranks = np.linspace(0, len(own) - 1, min(len(own), max(2, round(MOST_WIDTHS * share))))
        y = np.sort(own)[::-1][ranks.round().astype(int)]
        x = start + (room - share) / 2 + np.linspace(0, share, len(y) + 1)
        outlines.append(
            pd.DataFrame({"x": x, "y": [*y, y[-1]], "detail": group, "color": colour(group), "tooltip": tip})
        )
        middles.append(start + room / 2)
        start += room + 0.008
    steps = pd.concat(outlines)
    low = min(0, steps["y"].min() - 0.03)
    layers = [
        marks("area", {"interpolate": "step-after"}, y2=0, **steps),
        marks("rule", {"color": INK, "strokeDash": [4, 3]}, y=mean),
        marks("text", {"align": "left", "dx": 5, "fontSize": 11}, x=start, y=mean, text=f"mean {mean:.2f}"),
        *badges(widths, middles, low, dy=14, size=20 if len(widths) <= 30 else 16),
    ]
    up = Axis(low, 1, title, {"tickCount": 5, **_PLAIN})
    return plot(layers, Axis(0, start), up, (WIDTH - 20, 230), max(200, 16 * len(widths)))
