"""A decision tree from left to right, which leaves room for long conditions and many leaves."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import FAINT, SOFT
from partita.pipeline.report.charts.marks import Axis, marks, names, plot
from partita.pipeline.report.figure import Spec
from partita.pipeline.report.parts import percent
from partita.pipeline.text.layout import counted

MOST_DEPTH = 6
MOST_ENDS = 32
_ROOM = 760


def top_of(nodes: pd.DataFrame) -> pd.DataFrame:
    """As many whole levels as can be read."""
    ends_at = (nodes["depth"].value_counts().sort_index().cumsum() + 1) // 2
    return nodes[nodes["depth"] <= min(MOST_DEPTH, ends_at.index[ends_at <= MOST_ENDS][-1])]


def _wrapped(condition: str, letters: int) -> list[str]:
    """At most two lines. The end holds the threshold, so it is the middle that gives way."""
    lines = textwrap.wrap(condition, letters, break_on_hyphens=False)
    return lines if len(lines) <= 2 else [condition[: letters - 1] + "…", "…" + condition[1 - letters :]]


def branches(nodes: pd.DataFrame, label: Callable[[Any], str], colour: Callable[[Any], str]) -> Spec:
    """`nodes` are listed depth first. `label` and `colour` are those of a prediction."""
    x, sizes = nodes["depth"].to_numpy(), nodes["size"].to_numpy()
    parent = pd.Index(nodes["node"]).get_indexer(nodes["parent"])[1:]
    is_end = ~np.isin(np.arange(len(nodes)), parent)
    y = np.cumsum(is_end) - 1.0
    for node in np.flatnonzero(~is_end)[::-1]:
        y[node] = y[1:][parent == node].mean()

    step = min(200, _ROOM // max(1, x.max()))
    labels = np.array([label(prediction) for prediction in nodes["prediction"]], dtype=object)
    facts = np.array(
        [
            counted(node.size, "row")
            + (f", {percent(node.purity)} right" if pd.notna(node.purity) else "")
            + (", split further" if end and not node.leaf else "")
            for node, end in zip(nodes.itertuples(), is_end, strict=True)
        ],
        dtype=object,
    )
    tips = ["\n".join(filter(None, parts)) for parts in zip(nodes["condition"], labels, facts, strict=True)]
    conditions = [_wrapped(condition, int((step - 16) / 5.8)) for condition in nodes["condition"].iloc[1:]]
    colours = np.array([colour(prediction) for prediction in nodes["prediction"]])
    edge = {"color": FAINT, "strokeWidth": 1.5, "strokeCap": "round"}
    layers = [
        marks("rule", edge, x=x[parent], y=y[parent], y2=y[1:]),
        marks("rule", edge, x=x[parent], x2=x[1:], y=y[1:]),
    ]
    for lines in (1, 2):
        own = [i for i, wrapped in enumerate(conditions) if len(wrapped) == lines]
        style = {"align": "left", "dx": 7, "dy": 3 - 12 * lines, "fontSize": 11, "lineHeight": 12}
        texts = [conditions[i] for i in own]
        layers.append(
            marks(
                "text", style, x=x[parent][own], y=y[1:][own], text=texts, tooltip=[tips[i + 1] for i in own]
            )
        )
    discs = marks(
        "circle", {"opacity": 1, "stroke": "white"}, x=x, y=y, color=colours, tooltip=tips, size=sizes
    )
    area = {"domain": [0, int(sizes[0])], "range": [70, 480]}
    discs["encoding"]["size"] = {"field": "size", "type": "quantitative", "scale": area, "legend": None}
    beside = {"x": x[is_end], "y": y[is_end], "align": "left", "dx": 15}
    layers += [
        discs,
        names(labels[is_end].tolist(), dy=-7, fontWeight="bold", **beside),
        names(facts[is_end].tolist(), dy=7, fontSize=11, color=SOFT, limit=0, **beside),
    ]
    width, ends = step * max(x.max(), 0.1), int(is_end.sum())
    return plot(layers, Axis(0, max(x.max(), 0.1)), Axis(ends - 0.5, -0.7), (width, 42 * ends), width)
