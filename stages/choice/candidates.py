"""Quick fits on a sample, which give the judge its candidates."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from partita.schemas.arrays import Ints
from partita.schemas.errors import Refusal
from partita.schemas.recipe import FitOptions, Value
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.linkage.grow import grow
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.methods import method_of
from partita.stages.fit.record import NOISE, Partition

USUAL_MOST, MOST = 12, 64
ROWS_PER_CLUSTER = 10
STRIDE = 4
"""Mixtures are fitted this many k at a time, for as long as BIC falls."""


def usual_ks(n: int) -> tuple[int, ...]:
    """The numbers of clusters that every method tries on n rows."""
    return tuple(range(2, min(USUAL_MOST, max(n // ROWS_PER_CLUSTER, 4)) + 1))


def larger_ks(d: Dissimilarity) -> tuple[int, ...]:
    """The numbers round a peak of Calinski and Harabasz's index on Ward's tree, if there is one above the usual k."""
    most = min(MOST, len(d) // ROWS_PER_CLUSTER, d.distinct - 1)
    if most <= USUAL_MOST + 1:
        return ()
    within = np.cumsum(grow(d, LINKAGES["ward"])[:, 2] ** 2)[::-1]
    ks = np.arange(USUAL_MOST, most + 1)
    peak = int(ks[np.argmax((within[0] / within[ks - 1] - 1) * (len(d) - ks) / (ks - 1))])
    return tuple(k for k in range(peak - 2, peak + 3) if USUAL_MOST < k <= most) if USUAL_MOST < peak < most else ()


def candidates(d: Dissimilarity, values: Mapping[Value, Value], options: FitOptions, rows: Ints) -> dict[Value, Ints]:
    """The labels of `rows` at each value that gives a fit. `values` has what stands for each on this sample."""
    method, found = method_of(options), list[Partition]()
    most = min(len(d) - 1, d.distinct)
    wanted = [value for value in values if not method.sweeps_k or 1 < (value or 0) <= most]
    stride = STRIDE if method.default_rule == "bic" else len(wanted)
    with suppress(Refusal):
        while len(found) < len(wanted):
            found += method.fitted(d, [values[value] for value in wanted[len(found) :][:stride]], options)
            if np.argmin([float(each.figures.get("bic") or np.inf) for each in found]) < len(found) - 2:
                break
    return {
        value: np.maximum(each.labels, NOISE).astype(np.int16)[rows]
        for value, each in zip(wanted, found, strict=False)
        if not each.failure
    }
