"""How the clusters at one k pass into those at the next, as ribbons."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import FAINT, colour
from partita.pipeline.report.charts.marks import WIDTH, Axis, badges, marks, plot
from partita.pipeline.report.figure import Spec

_GAPS = 0.16
"""The share of the height that lies between the clusters of a column."""
_HALF_BAR = 0.05
_BEND = np.array([_HALF_BAR, 0.4, 0.6, 1 - _HALF_BAR])

Key = tuple[int, int]
"""A k and a cluster."""


class _Bar(NamedTuple):
    column: int
    top: float
    size: int
    colour: str


def _bars(flows: pd.DataFrame, ks: list[int], chosen: int, total: int) -> dict[Key, _Bar]:
    """Each cluster stands level with those that its objects come from, which keeps crossings few."""
    sources: dict[Key, dict[Key, int]] = defaultdict(dict)
    for flow in flows.itertuples():
        sources[flow.next_k, flow.next_cluster][flow.k, flow.cluster] = flow.n
    first = flows[flows["k"] == ks[0]].groupby(["k", "cluster"])["n"].sum().to_dict()
    sizes = first | {key: sum(counts.values()) for key, counts in sources.items()}
    bars: dict[Key, _Bar] = {}

    def level(key: Key) -> float:
        return sum((bars[each].top + bars[each].size / 2) * n / sizes[key] for each, n in sources[key].items())

    def shade(key: Key) -> str:
        if key[0] > chosen:
            return bars[max(sources[key], key=sources[key].__getitem__)].colour
        return colour(key[1]) if key[0] == chosen else FAINT

    for column, k in enumerate(ks):
        keys = sorted((key for key in sizes if key[0] == k), key=level)
        gap = _GAPS * total / len(keys)
        top = gap / 2
        for key in keys:
            bars[key] = _Bar(column, top, sizes[key], shade(key))
            top += sizes[key] + gap
    return bars


def _ribbons(flows: pd.DataFrame, bars: dict[Key, _Bar], chosen: int) -> Spec:
    ends = [((f.k, f.cluster), (f.next_k, f.next_cluster), f.n) for f in flows.itertuples()]
    leaving = {key: bar.top for key, bar in bars.items()}
    arriving, tops, columns, sizes, colours, tips = dict(leaving), [], [], [], [], []
    for source, target, n in sorted(ends, key=lambda flow: (bars[flow[0]].top, bars[flow[1]].top)):
        tops.append([leaving[source]] * 2 + [arriving[target]] * 2)
        leaving[source] += n
        arriving[target] += n
        columns.append(bars[source].column)
        sizes.append(n)
        colours.append(bars[source if source[0] >= chosen else target].colour)
        tips.append(f"{n:,} from cluster {source[1]} at k = {source[0]}\nto cluster {target[1]} at k = {target[0]}")
    return marks(
        "area",
        {"interpolate": "basis", "opacity": 0.28},
        x=np.add.outer(columns, _BEND).ravel(),
        y=np.ravel(tops),
        y2=np.ravel(tops) + np.repeat(sizes, 4),
        detail=np.repeat(np.arange(len(tops)), 4),
        color=np.repeat(colours, 4),
        tooltip=np.repeat(tips, 4),
    )


def ribbons(flows: pd.DataFrame, chosen: int) -> Spec:
    """`flows` has the objects `n` that go from `cluster` at `k` to `next_cluster` at `next_k`."""
    ks = sorted({*flows["k"].tolist(), *flows["next_k"].tolist()})
    total = int(flows["n"].sum()) // (len(ks) - 1)
    bars = _bars(flows, ks, chosen, total)
    k, cluster = np.array(list(bars)).T
    x, top, size, colours = map(np.array, zip(*bars.values(), strict=True))
    height, middle, is_chosen = float(np.clip(20 * ks[-1], 280, 900)), top + size / 2, k == chosen
    is_labelled = size * height / total > 13
    tips = [f"Cluster {c} at k = {at}\n{bar.size:,} members" for (at, c), bar in bars.items()]
    counts = {"align": "left", "dx": {"expr": "datum.dx"}, "fontSize": 10}
    layers = [
        _ribbons(flows, bars, chosen),
        marks("rect", x=x - _HALF_BAR, x2=x + _HALF_BAR, y=top, y2=top + size, color=colours, tooltip=tips),
        marks(
            "text",
            counts,
            x=x[is_labelled] + _HALF_BAR,
            dx=np.where(is_chosen, 9, 3)[is_labelled],
            y=middle[is_labelled],
            text=[f"{n:,}" for n in size[is_labelled]],
        ),
        marks("text", {"dy": -10}, x=np.arange(len(ks)), y=0, text=[f"k = {each}" for each in ks]),
        *badges(cluster[is_chosen], x[is_chosen], middle[is_chosen], size=20 if chosen <= 20 else 15),
    ]
    width = min(WIDTH + 40, 170 * len(ks))
    return plot(layers, Axis(-0.2, len(ks) - 0.8), Axis((1 + _GAPS) * total, 0), (width, height), 40 * len(ks))
