"""Objects as points on equal axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import INK, SOFT, colour, shape
from partita.pipeline.report.charts.marks import Axis, badges, marks, plot
from partita.pipeline.report.figure import Spec
from partita.pipeline.report.parts import clipped
from partita.schemas.arrays import Floats, Ints

MOST_POINTS = 5000
LEAST_OF_A_CLUSTER = 20
MOST_LABELS = 40
_WIDTH, _HEIGHTS = 760, (300, 520)
_LETTER, _LINE, _LONGEST = 6.3, 13, 26


def evenly(clusters: Ints) -> Ints:
    """The positions of about `MOST_POINTS` objects: the same share of each cluster, but no small one is lost."""
    if len(clusters) <= MOST_POINTS:
        return np.arange(len(clusters))
    kept = []
    for members in pd.Series(clusters).groupby(clusters).indices.values():
        count = min(len(members), max(LEAST_OF_A_CLUSTER, len(members) * MOST_POINTS // len(clusters)))
        kept.append(members[np.linspace(0, len(members) - 1, count).astype(int)])
    return np.sort(np.concatenate(kept))


@dataclass(frozen=True)
class _Frame:
    """Axes on which a unit has the same length both ways."""

    x: Axis
    y: Axis
    size: tuple[float, float]

    @classmethod
    def around(cls, points: Floats, titles: Sequence[str]) -> "_Frame":
        low, high = points.min(axis=0), points.max(axis=0)
        spans = 1.14 * np.maximum(high - low, (high - low).max() / 100 or 1)
        unit = min(_WIDTH / spans[0], _HEIGHTS[1] / spans[1])
        size = np.maximum(spans * unit, (_WIDTH * 0.75, _HEIGHTS[0])).round()
        middle, half = (low + high) / 2, size / unit / 2
        options = {"tickCount": 6, "domain": False, "ticks": False, "labelPadding": 5, "format": "~g"}
        x, y = (Axis(middle[j] - half[j], middle[j] + half[j], titles[j], options) for j in range(2))
        return cls(x, y, (size[0], size[1]))

    def labels(self, points: Floats, texts: Sequence[str], **style: object) -> list[Spec]:
        """Labels over or under their points, furthest from the centre first. One with no room is left off."""
        pixels = points * self.size[0] / (self.x.end - self.x.start)
        short = np.array([clipped(text, _LONGEST) for text in texts], dtype=object)
        taken: list[tuple[float, float, float]] = []
        sides = np.zeros(len(points))
        for i in np.argsort(-np.hypot(*points.T), kind="stable")[:MOST_LABELS]:
            (x, y), half, outward = pixels[i], _LETTER * len(short[i]) / 2, 1 if points[i, 1] >= 0 else -1
            for side in (outward, -outward):
                if all(abs(x - a) > half + h or abs(y + 11 * side - b) > _LINE for a, b, h in taken):
                    taken.append((x, y + 11 * side, half))
                    sides[i] = side
                    break
        halo = {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round", "opacity": 0.85}
        return [
            marks(
                "text",
                {"dy": -11 * side, "fontSize": 11, **style, **extra},
                x=x,
                y=y,
                text=short[sides == side],
            )
            for extra in (halo, {})
            for side in (1, -1)
            for x, y in [points[sides == side].T]
        ]


def _dots(points: Floats, clusters: Ints, tips: Sequence[str], opacity: float) -> list[Spec]:
    """A layer for each cluster, so that its colour and shape are written once."""
    size = float(np.clip(900 / np.sqrt(len(points)), 13, 90))
    layers, texts = [], np.array(tips, dtype=object)
    for group in np.unique(clusters).tolist():
        style = {
            "filled": True,
            "size": size,
            "opacity": opacity,
            "color": colour(group),
            "shape": shape(group),
        }
        own = clusters == group
        layers.append(marks("point", style, x=points[own, 0], y=points[own, 1], tooltip=texts[own]))
    return layers


def _middles(points: Floats, clusters: Ints) -> list[Spec]:
    middles = pd.DataFrame(points).groupby(clusters).median()
    return badges(middles.index, middles[0], middles[1], size=24 if len(middles) <= 15 else 17)


def _key(clusters: Ints, frame: _Frame) -> list[Spec]:
    """The clusters' badges above the chart, for when a badge amid a few points would pass for one."""
    groups = np.unique(clusters)
    x = frame.x.start + (frame.x.end - frame.x.start) * (np.arange(len(groups)) + 0.5) / max(14, len(groups))
    return badges(groups, x, frame.y.end, dy=-14)


def scatter(
    points: Floats, clusters: Ints, tips: Sequence[str], titles: Sequence[str], labels: Sequence[str] | None
) -> Spec:
    frame = _Frame.around(points, titles)
    layers = _dots(points, clusters, tips, 0.7 if labels is None else 0.9)
    if labels is None:
        layers += _middles(points, clusters)
    else:
        layers += [*frame.labels(points, labels, color=SOFT), *_key(clusters, frame)]
    return plot(layers, frame.x, frame.y, frame.size, equalAxes=True)


def biplot(
    points: Floats, clusters: Ints, tips: Sequence[str], titles: Sequence[str], arrows: Mapping[str, Floats]
) -> Spec:
    ends, texts = np.array(list(arrows.values())), list(arrows)
    frame, (x, y) = _Frame.around(np.vstack([points, ends]), titles), ends.T
    head = {"shape": "triangle-up", "filled": True, "color": INK, "opacity": 1, "size": 55}
    layers = [
        *_dots(points, clusters, tips, 0.4),
        marks("rule", {"color": INK, "strokeWidth": 1.2}, x=0, y=0, x2=x, y2=y, tooltip=texts),
        marks("point", head, x=x, y=y, angle=np.degrees(np.arctan2(x, y)).round(1), tooltip=texts),
        *frame.labels(ends, texts, fontWeight="bold"),
        *_key(clusters, frame),
    ]
    return plot(layers, frame.x, frame.y, frame.size, equalAxes=True)
