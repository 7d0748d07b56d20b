"""A decision tree from left to right, which leaves room for long conditions and many leaves."""

import re
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import FAINT, SOFT
from partita.pipeline.report.charts.marks import Axis, marks, names, plot
from partita.pipeline.report.figure import Spec
from partita.pipeline.report.lettering import end_of, letters, numbers_apart, start_of, widest
from partita.pipeline.report.parts import percent
from partita.pipeline.text.formatting import counted

MOST_DEPTH = 6
MOST_ENDS = 32
_ROOM, _LETTER = 720, 5.7
_NARROW, _INDENT = 300, 14


def top_of(nodes: pd.DataFrame) -> pd.DataFrame:
    """The nodes in as many whole levels of the tree as can be read in a drawing."""
    ends_at = (nodes["depth"].value_counts().sort_index().cumsum() + 1) // 2
    return nodes[nodes["depth"] <= min(MOST_DEPTH, ends_at.index[ends_at <= MOST_ENDS][-1])]


def _wrapped(condition: str, pixels: float) -> list[str]:
    """At most two lines. The end holds the threshold, so it is the middle that gives way."""
    room = int((pixels - 20) / _LETTER)
    if letters(condition) <= room:
        return [condition]
    words = re.sub(r"(?<=[<=]) (?=\S+$)", "\N{NO-BREAK SPACE}", condition)
    lines = textwrap.wrap(words, room * len(condition) // letters(condition), break_on_hyphens=False)
    if len(lines) <= 2 and widest(lines) <= room:
        return lines
    first = start_of(condition, room)
    rest = condition[len(first) :]
    return [first, rest if letters(rest) <= room else "…" + end_of(rest, room - 1)]


def _facts(node: Any, is_end: bool) -> str:
    right = [f"{percent(node.purity)} right"] if pd.notna(node.purity) else []
    return ", ".join([counted(node.size, "row"), *right, *["split further"] * (is_end and not node.leaf)])


def _places(nodes: pd.DataFrame) -> pd.DataFrame:
    """The nodes with their own places and their parents'. The ends stand in one column, a row each."""
    parent = pd.Index(nodes["node"]).get_indexer(nodes["parent"])
    is_end = ~np.isin(np.arange(len(nodes)), parent)
    x, y = np.where(is_end, nodes["depth"].max(), nodes["depth"]), np.cumsum(is_end) - 1.0
    for node in np.flatnonzero(~is_end)[::-1]:
        y[node] = y[parent == node].mean()
    return nodes.assign(x=x, y=y, from_x=x[parent], from_y=y[parent], is_end=is_end)


def branches(nodes: pd.DataFrame, label: Callable[[Any], str], colour: Callable[[Any], str]) -> Spec:
    """`nodes` are listed depth first, and hold a split. `label` and `colour` are those of a prediction."""
    nodes, depth = _places(nodes), int(nodes["depth"].max())
    nodes["label"] = [label(prediction) for prediction in nodes["prediction"]]
    nodes["facts"] = [_facts(node, node.is_end) for node in nodes.itertuples()]
    nodes["tip"] = (nodes["condition"] + "\n" + nodes["label"] + "\n" + nodes["facts"]).str.lstrip()
    edges, ends = nodes.iloc[1:], nodes[nodes["is_end"]]
    step = min(max(110, round(_LETTER * widest(edges["condition"])) + 30), _ROOM // depth)
    conditions = [_wrapped(numbers_apart(edge.condition), step * (edge.x - edge.from_x)) for edge in edges.itertuples()]

    line = {"color": FAINT, "strokeWidth": 1.5, "strokeCap": "round"}
    above = {
        "align": "left",
        "dx": 12,
        "dy": {"expr": "3 - 12 * length(datum.text)"},
        "fontSize": 11,
        "lineHeight": 12,
    }
    beside = {"x": depth, "y": ends["y"], "align": "left", "dx": 15}
    colours = [colour(node.prediction) if node.is_end else FAINT for node in nodes.itertuples()]
    discs = marks(
        "circle",
        {"opacity": 1, "stroke": "white"},
        color=colours,
        tooltip=nodes["tip"],
        **nodes[["x", "y", "size"]],
    )
    area = {"domain": [0, int(nodes["size"].max())], "range": [90, 440]}
    discs["encoding"]["size"] = {"field": "size", "type": "quantitative", "scale": area, "legend": None}
    layers = [
        marks("rule", line, x=edges["from_x"], y=edges["from_y"], y2=edges["y"]),
        marks("rule", line, x=edges["from_x"], x2=edges["x"], y=edges["y"]),
        marks("text", above, x=edges["from_x"], y=edges["y"], text=conditions, tooltip=edges["tip"]),
        discs,
        names(ends["label"].tolist(), dy=-7, fontWeight="bold", **beside),
        names(ends["facts"].tolist(), room=_ROOM, dy=7, fontSize=11, color=SOFT, **beside),
    ]
    down, size = Axis(len(ends) - 0.5, -0.7), (step * depth, 42 * len(ends))
    return plot(layers, Axis(0, depth), down, size, step * depth, narrow=_outline(nodes, colours))


def _outline(nodes: pd.DataFrame, colours: list[str]) -> Spec:
    """The tree for a phone: a line for each condition, indented by its depth, and under it any leaf."""
    edges, ends = nodes.iloc[1:], nodes["is_end"].to_numpy()[1:]
    x = _INDENT * edges["depth"].to_numpy()
    texts = [_wrapped(numbers_apart(text), _NARROW - at) for text, at in zip(edges["condition"], x, strict=True)]
    lines = np.array(list(map(len, texts)))
    bottoms = np.cumsum(13 * lines + 9 + 30 * ends)
    y = np.r_[0, bottoms[:-1]] + 10
    above = np.r_[0, y][pd.Index(nodes["node"]).get_indexer(edges["parent"])]
    leaf = {"x": x[ends], "y": (y + 13 * lines + 3)[ends]}
    line, beside = {"color": FAINT, "strokeWidth": 1.5}, {"align": "left", "dx": 20}
    layers = [
        marks("rule", line, x=x - _INDENT + 4, y=above + 7, y2=y),
        marks("rule", line, x=x - _INDENT + 4, x2=x - 2, y=y),
        marks("text", {"align": "left", "fontSize": 11, "lineHeight": 13}, x=x, y=y, text=texts, tooltip=edges["tip"]),
        marks(
            "circle",
            {"opacity": 1, "size": 120, "xOffset": 8},
            color=np.array(colours[1:])[ends],
            tooltip=edges["tip"][ends],
            **leaf,
        ),
        names(edges["label"][ends].tolist(), room=200, fontWeight="bold", **leaf, **beside),
        names(edges["facts"][ends].tolist(), room=_ROOM, dy=13, fontSize=11, color=SOFT, **leaf, **beside),
    ]
    return plot(layers, Axis(0, _NARROW), Axis(bottoms[-1] + 5, 0), (_NARROW, bottoms[-1] + 5), _NARROW)
