"""A user's own function or `Metric` as a record that the pipeline can run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any

from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.metrics import metric_named
from partita.stages.dissimilarity.record import Metric

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats
    from partita.schemas.recipe import MetricOptions


def _pair_by_pair(
    function: Callable[[Floats, Floats], float],
    rows: Floats,
    others: Floats,
    parameters: Floats,
    out: Floats,
    start: int,
) -> None:
    # The copies protect X from a function that works in place.
    for i, row in enumerate(rows):
        for j, other in enumerate(others.T):
            value = float(function(row.copy(), other.copy()))
            # 1 − cosine and its like round to just under 0.
            if not -1e-9 < value < inf:
                raise Refusal(f"The metric gave {value:g} for a pair of rows. It must give a finite number from 0.")
            out[i, start + j] = max(value, 0)


def _custom(metric: Any) -> Metric:
    """The record of a function from two rows to a number, or a user's own record ready to be run."""
    if isinstance(metric, Metric):
        # A record that was derived from a built-in one may measure something else.
        metric = replace(metric, is_custom=True, roughen=None)
        if not metric.compiled or metric.block is None or metric.block.__module__.startswith("partita."):
            return metric
        from partita.stages.kernel import kernel

        # A new kernel for each run: Numba freezes the globals that a function reads, and the user may edit them.
        return replace(metric, block=kernel()(metric.block), compiled=False)
    if not callable(metric):
        raise Refusal(f"metric = {metric!r} is not a metric. Give a name, a Metric, or a function of two rows.")
    name = getattr(metric, "__name__", "custom").strip("<>_")
    block = partial(_pair_by_pair, metric)
    return Metric(
        name, f"the dissimilarity {name}", block, is_custom=True, compiled=False, costly=True, has_means=False
    )


def as_metric(metric: Any, options: MetricOptions) -> Metric:
    """The record of a metric's name, of a function of two rows, or of a `Metric`. None names a given matrix."""
    return metric_named(metric, options) if isinstance(metric, str | None) else _custom(metric)
