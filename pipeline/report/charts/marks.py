"""The few pieces of Vega-Lite that every chart is built from.

Specifications are plain dicts, which need no import and no validation at each run. A layer's fields are
always named after its channels, and both scales are always numeric. So the user's text is only ever a
value of `text` or `tooltip`: never a field, a key, a scale's domain or an expression.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from partita.pipeline.report.charts.colours import FAINT, GRID, INK, SOFT, Shades, colour, ink_on
from partita.pipeline.report.figure import Spec
from partita.pipeline.report.lettering import clipped_apart, widest

Names = Mapping[int, str]
"""The user's names for the clusters that have one."""

WIDTH = 860

_ROOMS = (280, 200, 140, 100, 70)
"""The widths that a label is shortened for, of which it takes the largest that fits."""
_POSITIONS = ("x", "y", "x2", "y2")
_LITERAL = ("color", "shape", "angle", "opacity")
_LETTERS = {"labelColor": SOFT, "titleColor": SOFT, "labelFontSize": 11, "titleFontSize": 12}
_CONFIG = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "text": {"color": INK, "fontSize": 12},
    "axis": _LETTERS
    | {"titleFontWeight": "normal", "titlePadding": 8, "labelOverlap": True, "labelFlush": False}
    | {"domainColor": FAINT, "tickColor": FAINT, "gridColor": GRID},
    "legend": _LETTERS
    | {"titleFontWeight": "normal", "orient": "bottom", "titleLimit": 300}
    | {"gradientLength": 160, "gradientThickness": 9},
}


@dataclass(frozen=True)
class Axis:
    """A scale from `start`, at the left or the bottom, to `end`. Without a title no axis is drawn."""

    start: float
    end: float
    title: str | None = None
    options: Spec = field(default_factory=dict)

    @classmethod
    def around(cls, values: ArrayLike, title: str | None, margin: float = 0.08, **options: Any) -> "Axis":
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        room = margin * (high - low or abs(high) or 1)
        return cls(low - room, high + room, title, options)

    def encoding(self) -> Spec:
        scale = {"domain": [float(self.start), float(self.end)], "nice": False, "zero": False}
        axis = None if self.title is None else {"title": self.title or None, **self.options}
        return {"type": "quantitative", "scale": scale, "axis": axis}


def rounded(values: ArrayLike) -> Any:
    """Plain numbers with no more digits than a drawing can show, which keeps the page small."""
    array = np.asarray(values)
    if array.dtype.kind == "f" and array.size and (span := np.ptp(np.nan_to_num(array))) > 0:
        array = array.round(4 - int(np.floor(np.log10(span))))
    return (np.where(np.isnan(array), None, array) if array.dtype.kind == "f" else array).tolist()  # type: ignore[call-overload]


def _column(channel: str, values: Any) -> Any:
    if channel in (*_POSITIONS, "fill"):
        return rounded(values)
    return values.tolist() if hasattr(values, "tolist") else values


def marks(kind: str, style: Spec | None = None, **channels: Any) -> Spec:
    """A layer. Each keyword is a channel or a further field, with a value for each mark or one for all."""
    columns = {name: _column(name, values) for name, values in channels.items()}
    count = next((len(column) for column in columns.values() if isinstance(column, list)), 1)
    spread = (column if isinstance(column, list) else repeat(column, count) for column in columns.values())
    encoding: Spec = {name: {"field": name} for name in columns if name in _POSITIONS}
    for name in columns:
        if name in _LITERAL:
            encoding[name] = {"field": name, "type": "nominal", "scale": None}
        elif name in ("text", "tooltip", "detail"):
            encoding[name] = {"field": name, "type": "nominal"}
    return {
        "data": {"values": [dict(zip(columns, row, strict=True)) for row in zip(*spread, strict=True)]},
        "mark": {"type": kind, **(style or {})},
        "encoding": encoding,
    }


def shaded(layer: Spec, shades: Shades, offset: float = 18) -> Spec:
    """The layer with its field `fill` on a colour scale, and a legend `offset` pixels under the chart."""
    stops = np.linspace(shades.low, shades.high, len(shades.colours)).tolist()
    scale = {"domain": stops, "range": list(shades.colours), "clamp": True, "interpolate": "lab"}
    ticks = np.linspace(shades.low, shades.high, 3).tolist()
    legend = {"title": shades.title, "format": shades.format, "values": ticks, "offset": offset}
    fill = {"field": "fill", "type": "quantitative", "scale": scale, "legend": legend}
    return layer | {"encoding": layer["encoding"] | {"fill": fill}}


def names(texts: Sequence[str], x: Any, y: Any, room: float | str = "labelWidth", **style: Any) -> Spec:
    """Labels that are shortened to fit in about `room` pixels, and are whole in their tooltips.

    `room` may be an expression. The default is a parameter, which the page narrows on a phone.
    """
    letter, rooms = 0.5 * style.get("fontSize", 12), _ROOMS if isinstance(room, str) else (room,)
    versions = [list(each) for each in zip(*(clipped_apart(texts, int(r / letter)) for r in rooms), strict=True)]
    if all(each[-1] == text for each, text in zip(versions, texts, strict=True)):
        return marks("text", style, x=x, y=y, text=list(texts), tooltip=list(texts))
    layer = marks("text", style, x=x, y=y, text="", tooltip=list(texts), versions=versions)
    narrower = " + ".join(f"({room} < {each})" for each in rooms[:-1]) or "0"
    return layer | {"transform": [{"calculate": f"datum.versions[{narrower}]", "as": "text"}]}


def headings(groups: Sequence[int], titles: Names, x: Any, y: float, columns: int, dy: int, size: int) -> list[Spec]:
    """Each cluster's badge, `dy` pixels from `y`, and its name beyond. The names turn if `columns` leave no room."""
    texts, up = [titles.get(group, "") for group in groups], dy < 0
    level = f"(width / {columns} >= {min(6.5 * widest(texts) + 8, _ROOMS[-2])})"
    style = {
        "angle": {"expr": f"{level} ? 0 : 270"},
        "align": {"expr": f"{level} ? 'center' : '{'left' if up else 'right'}'"},
        "yOffset": {"expr": f"{dy} + {-1 if up else 1} * ({size / 2} + ({level} ? 10 : 4))"},
        "fontSize": 11,
        "fontWeight": "bold",
    }
    room = f"({level} ? max(width / {columns} - 8, {_ROOMS[-1] + 1}) : {_ROOMS[-3]})"
    if 6.5 * widest(texts) <= _ROOMS[-2]:
        room = str(_ROOMS[-2])
    return [*badges(groups, x, y, dy=dy, size=size), *([names(texts, x, y, room, **style)] if any(texts) else [])]


def badges(groups: Iterable[int], x: Any, y: Any, dx: Any = 0, dy: Any = 0, size: int = 20) -> list[Spec]:
    """Each cluster's number on a disc of its colour. `dx`, `dy` and `size` are in pixels."""
    numbers = [int(group) for group in groups]
    colours = [colour(number) for number in numbers]
    place = {"x": x, "y": y, "dx": dx, "dy": dy}
    moved = {"xOffset": {"expr": "datum.dx"}, "yOffset": {"expr": "datum.dy"}}
    disc = {"size": size**2, "opacity": 1, "stroke": "white", **moved}
    digits = {"fontWeight": "bold", "fontSize": round(0.58 * size), "dy": 0.5, **moved}
    return [
        marks("circle", disc, color=colours, **place),
        marks("text", digits, text=numbers, color=[ink_on(each) for each in colours], **place),
    ]


def with_key(spec: Spec, groups: Sequence[int], titles: Names, above: float = 0) -> Spec:
    """The chart under a legend of badges and names, in as many rows as its width needs, `above` pixels over it."""
    texts = [titles.get(group, "" if group else "Noise") for group in groups]
    pitch = 24 + bool(widest(texts)) * min(6.2 * widest(texts) + 10, _ROOMS[-3] + 10)
    across = f"max(1, floor(width / {pitch}))"
    place = {
        "x": {"expr": f"9 + datum.place % {across} * {pitch}"},
        "y": {"expr": f"{-16 - above} - 21 * (floor({len(groups) - 1} / {across}) - floor(datum.place / {across}))"},
    }
    layers = [*badges(groups, 0, 0, size=18), names(texts, 0, 0, _ROOMS[-3], align="left", dx=13, fontSize=11)]
    for layer in layers:
        layer["mark"] |= place
        layer["encoding"] = {name: each for name, each in layer["encoding"].items() if name not in _POSITIONS}
        for position, values in enumerate(layer["data"]["values"]):
            values["place"] = position
    return spec | {"layer": spec["layer"] + layers[: 2 + any(texts)]}


def plot(
    layers: Sequence[Spec],
    x: Axis,
    y: Axis,
    size: tuple[float, float],
    least_width: float = 200,
    **page: Any,
) -> Spec:
    """Layers on shared axes. The page narrows it down to `least_width`, and then lets it scroll.

    `page` goes to the page's script: `mostWidth`, `equalAxes`, `dense`, `cuts`, or a `narrow` chart for phones.
    """
    width, height = map(round, size)
    drawn = [layer for layer in layers if layer["data"]["values"]]
    for layer in drawn:
        for channel, axis in (("x", x), ("y", y)):
            if channel in layer["encoding"]:
                layer["encoding"][channel] |= axis.encoding()
    return {
        "width": width,
        "height": height,
        "layer": drawn,
        "params": [{"name": "labelWidth", "value": 280}],
        "config": _CONFIG,
        "usermeta": {"leastWidth": min(round(least_width), width), "mostWidth": width, **page},
    }
