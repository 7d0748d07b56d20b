"""A figure against k, or against another count."""

import numpy as np
import pandas as pd

from partita.pipeline.report.charts.colours import ACCENT, FAINT, SOFT
from partita.pipeline.report.charts.marks import Axis, marks, plot
from partita.pipeline.report.figure import Spec
from partita.pipeline.text.formatting import amount

MOST_TICKS = 12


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


def course(values: pd.Series, what: str, over: str = "k") -> str:
    """A curve in words."""
    values = values.dropna()
    return (
        f"{what} against {over}. It is highest, {amount(values.max())}, at {values.idxmax()} "
        f"and lowest, {amount(values.min())}, at {values.idxmin()}."
    )
