"""A figure against k, or against another count."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import ACCENT, ALERT, FAINT, INK, SOFT, colour
from partita.pipeline.report.charts.marks import Axis, marks, plot, with_key
from partita.pipeline.report.figure import Spec
from partita.pipeline.text.formatting import amount

MOST_TICKS = 9
# None of these is a cluster's colour.
_RIVALS = ((ACCENT, "circle"), (ALERT, "square"), ("#44aa99", "triangle-up"), ("#999933", "diamond"), (SOFT, "cross"))


def curve(
    values: pd.Series,
    x_title: str,
    y_title: str,
    *,
    errors: pd.Series | None = None,
    picked: float | None = None,
    chosen: float | None = None,
    guide: float | None = None,
    beside: pd.Series | None = None,
    shares: bool = False,
    size: tuple[int, int] = (250, 150),
) -> Spec:
    """`values` over their index, ringed at `picked`, with a band at `chosen` and a fainter curve `beside`."""
    values = values[np.isfinite(values)]
    x, y, guides = values.index.to_numpy(), values.to_numpy(float), [] if guide is None else [guide]
    error = np.zeros(len(x)) if errors is None else errors.reindex(values.index).fillna(0).to_numpy(float)
    tips = [
        f"{x_title}: {at:g}\n{y_title}: {f'{mid:.1%}' if shares else amount(mid)}"
        + (f" ± {amount(off)}" if off else "")
        for at, mid, off in zip(x, y, error, strict=True)
    ]
    extent = [*(y - error), *(y + error), *guides, *[0] * shares, *([] if beside is None else beside)]
    step = float(np.diff(x).min()) if len(x) > 1 else 1
    ticks = {"values": x.tolist()} if np.ptp(x) < MOST_TICKS * step else {"tickMinStep": step, "tickCount": 6}
    across = Axis(x.min() - step / 2, x.max() + step / 2, x_title, {"format": ",~f", "grid": False, **ticks})
    form = "~%" if shares else "~s" if np.nanmax(np.abs(extent)) >= 1e4 else ",~f"
    up = Axis.around(extent, y_title, 0.1, tickCount=4, format=form, domain=False, ticks=False, labelPadding=5)
    band, ringed = x[x == chosen], x == picked
    layers = [
        marks("rect", {"color": ACCENT, "opacity": 0.09}, x=band - 0.35 * step, x2=band + 0.35 * step),
        marks("rule", {"color": SOFT, "strokeDash": [4, 3]}, y=guides),
        *([] if beside is None else [marks("line", {"color": FAINT}, x=beside.index, y=beside)]),
        marks("rule", {"color": ACCENT}, x=x[error > 0], y=(y - error)[error > 0], y2=(y + error)[error > 0]),
        marks("line", {"color": ACCENT, "strokeWidth": 1.8}, x=x, y=y),
        marks("point", {"color": ACCENT, "size": 230, "strokeWidth": 1.6}, x=x[ringed], y=y[ringed]),
        marks(
            "circle",
            {"color": ACCENT, "size": 42 if len(x) < 30 else 14, "opacity": 1},
            x=x,
            y=y,
            tooltip=tips,
        ),
    ]
    return plot(layers, across, up, size, 130, mostWidth=max(size[0], 420))


def distributions(curves: Mapping[int, pd.Series], chosen: int) -> Spec:
    """A cumulative distribution over shares for each k, with a band from 10% to 90%. The chosen k's is heavier."""
    layers = [marks("rect", {"color": ACCENT, "opacity": 0.05}, x=0.1, x2=0.9)]
    for k, shares in curves.items():
        style = {"interpolate": "step-after", "color": colour(k), "strokeWidth": 3 if k == chosen else 1.4}
        tips = [f"k = {k}\n{share:.0%} of the pairs, up to {at:.0%}" for at, share in shares.items()]
        layers.append(marks("line", style, x=shares.index, y=shares, tooltip=tips))
    shown = {"format": ".0%", "tickCount": 5}
    across, up = Axis(0, 1, "Share of resamples together", shown | {"grid": False}), Axis(0, 1, "Share of pairs", shown)
    return with_key(plot(layers, across, up, (560, 280)), list(curves), {k: f"k = {k}" for k in curves})


def rival_curves(
    values: pd.DataFrame, x_title: str, y_title: str, ring: tuple[int, float], level: float | None, level_name: str
) -> Spec:
    """A named curve for each column, where lower is better, with a `ring` and a dashed line at `level`.

    The scale suits the lowest values. A curve that is far above them leaves through the top.
    """
    lowest = values.min(axis=1)
    spread = max(lowest.max() - lowest.min(), 1)
    up = Axis.around([lowest.min(), min(values.max(axis=None), lowest.max() + spread / 2)], y_title, 0.07)
    up = replace(up, options={"tickCount": 5, "format": ",~f", "domain": False, "ticks": False, "labelPadding": 5})
    x = values.index.to_numpy(int)
    across = Axis(x.min() - 0.5, x.max() + 0.5, x_title, {"format": "d", "grid": False, "tickMinStep": 1})
    levels, named = [] if level is None else [level], {"align": "right", "dy": -8, "color": SOFT, "fontSize": 11}
    layers = [
        marks("rule", {"color": SOFT, "strokeDash": [4, 3]}, y=levels),
        marks("text", named, x=across.end, y=levels, text=level_name),
        marks("point", {"color": INK, "size": 260, "strokeWidth": 1.6}, x=ring[0], y=ring[1]),
    ]
    for place, (name, own) in enumerate(values.items()):
        own, (ink, symbol) = own.dropna(), _RIVALS[place % len(_RIVALS)]
        dots = {"color": ink, "shape": symbol, "filled": True, "size": 55, "opacity": 1}
        runs = np.cumsum(np.diff(values.index.get_indexer(own.index), prepend=0) > 1)
        seen = own[own <= up.end]
        tips = [f"{name}, {x_title} = {at}\n{y_title}: {value:,.1f}" for at, value in seen.items()]
        dx, dy = 8 + 80 * (place % 3), 16 * (place // 3 - (len(values.columns) - 1) // 3) - 12
        corner = {"x": across.start, "y": up.end}
        layers += [
            marks("line", {"color": ink, "strokeWidth": 1.6, "clip": True}, x=own.index, y=own, detail=runs),
            marks("point", dots, x=seen.index, y=seen, tooltip=tips),
            marks("point", dots | {"xOffset": dx, "yOffset": dy}, **corner),
            marks("text", {"align": "left", "dx": dx + 9, "dy": dy, "color": SOFT}, text=str(name), **corner),
        ]
    return plot(layers, across, up, (620, 270), 220)


def course(values: pd.Series, what: str, over: str = "k") -> str:
    """A curve in words."""
    values = values.dropna()
    return (
        f"{what} against {over}. It is highest, {amount(values.max())}, at {values.idxmax()} "
        f"and lowest, {amount(values.min())}, at {values.idxmin()}."
    )
