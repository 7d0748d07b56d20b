"""Objects as points on equal axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import INK, SOFT, colour, shape
from partita.pipeline.report.charts.marks import Axis, badges, key, marks, plot
from partita.pipeline.report.figure import Spec
from partita.pipeline.report.lettering import clipped, letters
from partita.schemas.arrays import Floats, Ints

MOST_POINTS = 5000
LEAST_OF_A_CLUSTER = 20
MOST_LABELS = 40
_MOST_NAMES = 15
_WIDTH, _HEIGHTS = 760, (300, 520)
_LETTER, _LINE, _LONGEST = 6.3, 12, 24
_SIDES = np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])
_HALO = {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round", "opacity": 0.85}


class Cloud(NamedTuple):
    """The objects that are drawn."""

    points: Floats
    clusters: Ints
    labels: Sequence[str]
    titles: Mapping[int, str]
    """Each cluster's, for the tooltips."""


def evenly(clusters: Ints) -> Ints:
    """About `MOST_POINTS` positions: the same share of each cluster, or more of a small one."""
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
        options = {"tickCount": 6, "domain": False, "ticks": False, "labelPadding": 5}
        x, y = (Axis(middle[j] - half[j], middle[j] + half[j], titles[j], options) for j in range(2))
        return cls(x, y, (size[0], size[1]))

    def labels(self, points: Floats, texts: Sequence[str], gap: float = 8, **style: object) -> list[Spec]:
        """Labels on the outer side of their points if there is room, the furthest from the centre first."""
        scale = self.size[0] / (self.x.end - self.x.start)
        pixels = points * scale
        short = np.array([clipped(text, _LONGEST) for text in texts], dtype=object)
        # Boxes as a middle and half a size. The points come first, so that no label hides one.
        taken = np.column_stack([pixels, np.full_like(pixels, 3)])
        sides, y_axis = np.full(len(points), -1), self.x.start * scale
        for i in np.argsort(-np.hypot(*points.T), kind="stable")[:MOST_LABELS]:
            half = np.array([_LETTER * letters(short[i]), _LINE]) / 2
            for side in np.argsort(-_SIDES @ pixels[i], kind="stable"):
                middle = pixels[i] + _SIDES[side] * (half + gap)
                is_free = (np.abs(taken[:, :2] - middle) > taken[:, 2:] + half).any(axis=1).all()
                if is_free and middle[0] - half[0] > y_axis:
                    taken, sides[i] = np.vstack([taken, [*middle, *half]]), side
                    break
        layers = []
        for halo, (side, (dx, dy)) in product((_HALO, {}), enumerate(_SIDES.tolist())):
            place = {"dx": gap * dx, "dy": -(gap + _LINE / 2) * dy, "align": ("center", "left", "right")[dx]}
            x, y = points[sides == side].T
            layers.append(
                marks("text", {"fontSize": 11, **place, **style, **halo}, x=x, y=y, text=short[sides == side])
            )
        return layers


def _dots(cloud: Cloud, opacity: float) -> list[Spec]:
    """A layer for each cluster, so that its colour, shape and title are written once."""
    points, clusters, labels, titles = cloud
    size = float(np.clip(900 / np.sqrt(len(points)), 13, 90))
    layers, texts = [], np.array(labels, dtype=object)
    for group in np.unique(clusters).tolist():
        style = {
            "filled": True,
            "size": size,
            "opacity": opacity,
            "color": colour(group),
            "shape": shape(group),
        }
        own = clusters == group
        layer = marks("point", style, x=points[own, 0], y=points[own, 1], tooltip=texts[own])
        layer["data"]["values"][0]["title"] = titles[group]
        layer["transform"] = [
            {"window": [{"op": "first_value", "field": "title", "as": "cluster"}]},
            {"calculate": "datum.tooltip + '\\n' + datum.cluster", "as": "tooltip"},
        ]
        layers.append(layer)
    return layers


def _middles(cloud: Cloud, names: Mapping[int, str], frame: _Frame) -> list[Spec]:
    middles = pd.DataFrame(cloud.points).groupby(cloud.clusters).median().drop(0, errors="ignore")
    is_roomy = len(middles) <= _MOST_NAMES
    named = middles.loc[[group for group in middles.index if names.get(group) and is_roomy]]
    return [
        *frame.labels(named.to_numpy(), [names[group] for group in named.index], gap=14, fontWeight="bold"),
        *badges(middles.index, middles[0], middles[1], size=24 if is_roomy else 17),
    ]


def _key(cloud: Cloud, frame: _Frame) -> list[Spec]:
    return key("Clusters", np.unique(cloud.clusters).tolist(), frame.x.start, frame.y.end)


def scatter(cloud: Cloud, titles: Sequence[str], names: Mapping[int, str], labelled: bool) -> Spec:
    """With the points' labels, or else with each cluster's badge and name in its midst."""
    frame = _Frame.around(cloud.points, titles)
    layers = _dots(cloud, 0.9 if labelled else 0.7)
    if labelled:
        layers += [*frame.labels(cloud.points, cloud.labels, color=SOFT), *_key(cloud, frame)]
    else:
        layers += _middles(cloud, names, frame)
    return plot(layers, frame.x, frame.y, frame.size, equalAxes=True)


def biplot(cloud: Cloud, titles: Sequence[str], arrows: Mapping[str, Floats]) -> Spec:
    ends, texts = np.array(list(arrows.values())), list(arrows)
    frame, (x, y) = _Frame.around(np.vstack([cloud.points, ends]), titles), ends.T
    head = {"shape": "triangle-up", "filled": True, "color": INK, "opacity": 1, "size": 55}
    layers = [
        *_dots(cloud, 0.4),
        marks("rule", {"color": INK, "strokeWidth": 1.2}, x=0, y=0, x2=x, y2=y, tooltip=texts),
        marks("point", head, x=x, y=y, angle=np.degrees(np.arctan2(x, y)).round(1), tooltip=texts),
        *frame.labels(ends, texts, fontWeight="bold"),
        *_key(cloud, frame),
    ]
    return plot(layers, frame.x, frame.y, frame.size, equalAxes=True)
