"""k-means on a table with values so far from the rest, such as 1e30, that rounding hides all else.

A cluster that spans a gap in some column has a W of at least half the gap's square times the least weight.
So once a partition is known, gaps that are far wider than the root of its W can be narrowed: the optimum
spans none of them before or after, and no partition that does not changes its W.
"""

from collections.abc import Callable
from dataclasses import replace
from math import sqrt

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.fit.kmeans.packing import KMeansFit, Packed

RESOLVES = 2.0**-34
"""The least W, as a share of the squared norms, that float32 can tell from its rounding errors."""


def resolved(packed: Packed, fit: KMeansFit, refit: Callable[[Floats], KMeansFit]) -> KMeansFit:
    """`fit`, or if rounding may have misled it, the better of it and a `refit` of the cases with narrower gaps."""
    if fit.wss >= RESOLVES * packed.unpacked(packed.squares):
        return fit
    x, weights = packed.x[packed.chosen], packed.cases.weights[: packed.distinct] / packed.mean_weight

    def measured(fit: KMeansFit) -> KMeansFit:
        labels = np.empty(len(x), dtype=np.int64)
        labels[slice(None) if packed.case_of_row is None else packed.case_of_row] = fit.labels
        # Offsets from one of a cluster's own cases keep their digits, wherever the cluster lies.
        origins = x[np.unique(labels, return_index=True)[1]]
        offsets, shifts = x - origins[labels], np.zeros_like(origins)
        np.add.at(shifts, labels, offsets * (weights / np.bincount(labels, weights)[labels])[:, None])
        wss = float((weights * np.square(offsets - shifts[labels]).sum(axis=1)).sum())
        return replace(fit, means=origins + shifts, wss=wss, unswapped_wss=max(wss, fit.unswapped_wss))

    fit = measured(fit)
    widest = 4 * sqrt(fit.wss / weights.min())
    if not 0 < 16 * widest < np.diff(np.sort(x, axis=0), axis=0).max(initial=0):
        return fit
    again = measured(refit(np.column_stack([_narrowed(column, widest) for column in x.T])))
    return again if again.wss <= fit.wss else fit


def _narrowed(values: Floats, widest: float) -> Floats:
    """`values`, with each run of them moved as a whole until no gap is above `widest`."""
    ordered = np.sort(values)
    ends = np.flatnonzero(np.diff(ordered) > widest)
    lows, highs = ordered[np.append(0, ends + 1)], ordered[np.append(ends, -1)]
    starts = np.append(0, np.cumsum(highs - lows + widest))
    run = np.searchsorted(highs, values)
    return values - lows[run] + starts[run]
