"""Objects as points on equal axes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import INK, SOFT, colour, shape
from partita.pipeline.report.charts.marks import Axis, badges, marks, plot
from partita.pipeline.report.figure import Spec
from partita.pipeline.report.lettering import clipped_apart, letters
from partita.schemas.arrays import Floats, Ints

MOST_POINTS = 5000
LEAST_OF_A_CLUSTER = 20
MOST_LABELS = 40
_MOST_BADGES = 60
_NARROWER = (480, 290)
_WIDTH, _HEIGHTS = 760, (300, 520)
_LETTER, _LINE, _LONGEST = 6.3, 12, 24
_SIDES = np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])
_HALO = {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round", "opacity": 0.85}


class DrawnObjects(NamedTuple):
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
        spans = 1.2 * np.maximum(high - low, (high - low).max() / 100 or 1)
        unit = min(_WIDTH / spans[0], _HEIGHTS[1] / spans[1])
        size = np.maximum(spans * unit, (_WIDTH * 0.75, _HEIGHTS[0])).round()
        middle, half = (low + high) / 2, size / unit / 2
        options = {"tickCount": 6, "domain": False, "ticks": False, "labelPadding": 5}
        x, y = (Axis(middle[j] - half[j], middle[j] + half[j], titles[j], options) for j in range(2))
        return cls(x, y, (size[0], size[1]))

    def at_widths(self, draw: Callable[[float], list[Spec]]) -> list[Spec]:
        """The layers that `draw(pixels per unit)` lays out for each of a few widths. The largest that fits shows."""
        widths = [self.size[0] - 1, *(width for width in _NARROWER if width < self.size[0] - 1)]
        layers = []
        for wider, width in pairwise([10**6, *widths]):
            fits = {"filter": f"width < {wider} && width >= {0 if width == widths[-1] else width}"}
            layers += [layer | {"transform": [fits]} for layer in draw(width / (self.x.end - self.x.start))]
        return layers

    def place(self, wanted: Floats, halves: Floats, offsets: Floats, points: Floats, scale: float) -> Ints:
        """For each box, the first of its `offsets` from `wanted` at which it is in the frame and covers nothing.

        -1 if there is none. `halves` and `offsets` are in pixels, and the earlier boxes go first.
        """
        low, high = (scale * np.array(corner) for corner in ((self.x.start, self.y.start), (self.x.end, self.y.end)))
        taken, chosen = np.vstack([points.T * scale, np.full_like(points.T, 4)]).copy(), np.full(len(wanted), -1)
        for i, half in enumerate(halves):
            middles, reach = wanted[i] * scale + offsets[i], taken[2:] + half[:, None]
            for choice in np.flatnonzero(((middles - half > low) & (middles + half < high)).all(axis=1)):
                if (np.abs(taken[:2] - middles[choice, :, None]) > reach).any(axis=0).all():
                    taken, chosen[i] = np.column_stack([taken, [*middles[choice], *half]]), choice
                    break
        return chosen

    def labels(self, points: Floats, texts: Sequence[str], **style: object) -> list[Spec]:
        """Labels on the outer side of their points if there is room, the furthest from the centre first."""
        order = np.argsort(-np.hypot(*points.T), kind="stable")[:MOST_LABELS]
        short = np.array(clipped_apart(texts, _LONGEST), dtype=object)[order]
        halves = np.array([[_LETTER * letters(text), _LINE] for text in short]) / 2
        sides = _SIDES[np.argsort(-points[order] @ _SIDES.T, axis=1, kind="stable")]
        offsets = sides * (halves[:, None] + 8)

        def draw(scale: float) -> list[Spec]:
            chosen = self.place(points[order], halves, offsets, points, scale)
            placed = np.flatnonzero(chosen >= 0)
            (x, y), (dx, dy) = points[order[placed]].T, offsets[placed, chosen[placed]].round().T
            moved = {"dx": {"expr": "datum.dx"}, "dy": {"expr": "-datum.dy"}, "fontSize": 11, **style}
            return [marks("text", moved | halo, x=x, y=y, dx=dx, dy=dy, text=short[placed]) for halo in (_HALO, {})]

        return self.at_widths(draw)


def _dots(cloud: DrawnObjects, opacity: float) -> list[Spec]:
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


def _badges(cloud: DrawnObjects, frame: _Frame) -> list[Spec]:
    """Each cluster's badge on the free spot nearest to its middle, with a line to there."""
    middles = pd.DataFrame(cloud.points).groupby(cloud.clusters).median().drop(0, errors="ignore").head(_MOST_BADGES)
    size, wanted = 22 if len(middles) <= 15 else 17, middles.to_numpy()
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    rings = (np.arange(0, 130, 12)[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])).reshape(-1, 2)

    def draw(scale: float) -> list[Spec]:
        # Points that fall on the same few pixels are one obstacle.
        obstacles = np.unique((cloud.points * scale / 4).round() @ [1, 1j]) * 4 / scale
        halves, offsets = np.full((len(wanted), 2), size / 2 + 1), np.tile(rings, (len(wanted), 1, 1))
        chosen = frame.place(wanted, halves, offsets, np.column_stack([obstacles.real, obstacles.imag]), scale)
        (x, y), (x2, y2) = wanted[chosen >= 0].T, (wanted + rings[chosen] / scale)[chosen >= 0].T
        line = marks("rule", {"color": INK, "opacity": 0.5}, x=x, y=y, x2=x2, y2=y2)
        return [line, *badges(middles.index[chosen >= 0], x2, y2, size=size)]

    return frame.at_widths(draw)


def scatter(cloud: DrawnObjects, titles: Sequence[str], labelled: bool) -> Spec:
    """A scatter plot with the points' labels, or else with a badge beside each cluster."""
    frame = _Frame.around(cloud.points, titles)
    written = frame.labels(cloud.points, cloud.labels, color=SOFT) if labelled else _badges(cloud, frame)
    return plot([*_dots(cloud, 0.9 if labelled else 0.7), *written], frame.x, frame.y, frame.size, equalAxes=True)


def biplot(cloud: DrawnObjects, titles: Sequence[str], arrows: Mapping[str, Floats]) -> Spec:
    ends, texts = np.array(list(arrows.values())), list(arrows)
    frame, (x, y) = _Frame.around(np.vstack([cloud.points, ends]), titles), ends.T
    head = {"shape": "triangle-up", "filled": True, "color": INK, "opacity": 1, "size": 55}
    layers = [
        *_dots(cloud, 0.4),
        marks("rule", {"color": INK, "strokeWidth": 1.2}, x=0, y=0, x2=x, y2=y, tooltip=texts),
        marks("point", head, x=x, y=y, angle=np.degrees(np.arctan2(x, y)).round(1), tooltip=texts),
        *frame.labels(ends, texts, fontWeight="bold"),
    ]
    return plot(layers, frame.x, frame.y, frame.size, equalAxes=True)
