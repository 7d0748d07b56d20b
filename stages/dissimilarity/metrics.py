"""The metrics, one record each. To add one, write its block loop and list it in `METRICS`.

The loops are written by hand because SciPy's `cdist` is several times slower, has no Gower, and differs from
R under Canberra. Each sums over the variables in order, so a pair's d has the same bits in any block.
NumPy is imported where it is used, so that settings can be checked against the records without it.
"""

from __future__ import annotations

from dataclasses import replace
from math import sqrt
from typing import TYPE_CHECKING

from partita.schemas.errors import Refusal, listed, unknown
from partita.schemas.notices import Notice
from partita.stages.dissimilarity.gower import GOWER
from partita.stages.dissimilarity.record import Learned, Metric

if TYPE_CHECKING:
    import xarray as xr

    from partita.schemas.arrays import Floats
    from partita.schemas.recipe import MetricOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity

FLAT = 1e-12
"""A spread below this share of the values' size is rounding error."""


def _euclidean(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    """The Euclidean distance, or with a parameter that multiple of its square."""
    p, width = others.shape
    # A run of the variables stays in the cache while the rows pass by.
    for first in range(0, p, 256):
        stop = first + 256 if first + 256 < p else p
        for i in range(len(rows)):
            d, x = out[i, start : start + width], rows[i]
            # Four variables at a time spare three loads and stores of the running sum.
            for j in range(first, stop - 3, 4):
                x0, x1, x2, x3 = x[j], x[j + 1], x[j + 2], x[j + 3]
                y0, y1, y2, y3 = others[j], others[j + 1], others[j + 2], others[j + 3]
                for o in range(width):
                    a, b, c, e = x0 - y0[o], x1 - y1[o], x2 - y2[o], x3 - y3[o]
                    d[o] = d[o] + a * a + b * b + c * c + e * e
            for j in range(stop - stop % 4, stop):
                x0, y0 = x[j], others[j]
                for o in range(width):
                    d[o] += (x0 - y0[o]) * (x0 - y0[o])
            multiple = parameters[0] if len(parameters) else 0.0
            for o in range(width if stop == p else 0):
                d[o] = d[o] * multiple if multiple else sqrt(d[o])


def _manhattan(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    """The sum of absolute differences, divided by the parameter if there is one."""
    for i in range(len(rows)):
        d = out[i, start : start + others.shape[1]]
        for j in range(0, len(others) - 3, 4):
            x0, x1, x2, x3 = rows[i, j], rows[i, j + 1], rows[i, j + 2], rows[i, j + 3]
            y0, y1, y2, y3 = others[j], others[j + 1], others[j + 2], others[j + 3]
            for o in range(len(d)):
                d[o] = d[o] + abs(x0 - y0[o]) + abs(x1 - y1[o]) + abs(x2 - y2[o]) + abs(x3 - y3[o])
        for j in range(len(others) // 4 * 4, len(others)):
            x0, y0 = rows[i, j], others[j]
            for o in range(len(d)):
                d[o] += abs(x0 - y0[o])
        divisor = parameters[0] if len(parameters) else 0.0
        for o in range(len(d) if divisor else 0):
            d[o] /= divisor


def _maximum(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    for i in range(len(rows)):
        d = out[i, start : start + others.shape[1]]
        for j in range(0, len(others), 2):
            k = min(j + 1, len(others) - 1)
            x0, x1, y0, y1 = rows[i, j], rows[i, k], others[j], others[k]
            for o in range(len(d)):
                # The last `abs` keeps LLVM from storing only the lanes that change, which is slow.
                a, b, most = abs(x0 - y0[o]), abs(x1 - y1[o]), abs(d[o])
                a = a if a > b else b
                d[o] = most if most > a else a


def _minkowski(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    from partita.stages.dissimilarity.minkowski import block_loop

    block_loop(float(parameters[0]))(rows, others, out, start)


def _rough_minkowski(d: Dissimilarity) -> Dissimilarity:
    from partita.stages.dissimilarity.rough_minkowski import roughened

    return roughened(d)


def _canberra(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    for i in range(len(rows)):
        d = out[i, start : start + others.shape[1]]
        both_zero = d.copy()
        for j in range(len(others)):
            x, y = rows[i, j], others[j]
            for o in range(len(d) if x else 0):
                d[o] += abs(x - y[o]) / (abs(x) + abs(y[o]))
            for o in range(0 if x else len(d)):
                d[o] += abs(y[o]) / (abs(y[o]) if y[o] else 1.0)
                both_zero[o] += y[o] == 0
        for o in range(0 if rows[i].all() else len(d)):
            d[o] /= max(len(others) - both_zero[o], 1.0) / len(others)


def _unsigned(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    """1 − |r| between unit profiles: half the squared distance to the other or to its mirror image."""
    for i in range(len(rows)):
        d = out[i, start : start + others.shape[1]]
        mirrored = d.copy()
        for j in range(0, len(others) - 3, 4):
            x0, x1, x2, x3 = rows[i, j], rows[i, j + 1], rows[i, j + 2], rows[i, j + 3]
            for o in range(len(d)):
                y0, y1, y2, y3 = others[j, o], others[j + 1, o], others[j + 2, o], others[j + 3, o]
                d[o] = d[o] + (x0 - y0) ** 2 + (x1 - y1) ** 2 + (x2 - y2) ** 2 + (x3 - y3) ** 2
                mirrored[o] = mirrored[o] + (x0 + y0) ** 2 + (x1 + y1) ** 2 + (x2 + y2) ** 2 + (x3 + y3) ** 2
        for j in range(len(others) // 4 * 4, len(others)):
            for o in range(len(d)):
                d[o] += (rows[i, j] - others[j, o]) ** 2
                mirrored[o] += (rows[i, j] + others[j, o]) ** 2
        for o in range(len(d)):
            d[o] = (mirrored[o] if mirrored[o] < d[o] else d[o]) / 2


def _share_unmatched(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    """Σ|x − y| over Σ(x + y − parameter · min(x, y)): Bray–Curtis at 0, and Jaccard at 1."""
    overlap = parameters[0]
    for i in range(len(rows)):
        d = out[i, start : start + others.shape[1]]
        total = d.copy()
        for j in range(len(others)):
            x, y = rows[i, j], others[j]
            for o in range(len(d)):
                d[o] += abs(x - y[o])
                total[o] += x + y[o] - overlap * min(x, y[o])
        for o in range(len(d)):
            d[o] /= total[o] if total[o] > 0 else 1.0


def _learn_power(x: xr.DataArray, options: MetricOptions) -> Learned:
    return {"parameters": [options.minkowski_p]}


def _minkowski_sentence(options: MetricOptions) -> str:
    return f"Minkowski distance of power {options.minkowski_p:g}"


def _euclidean_at_two(options: MetricOptions) -> Metric | None:
    return replace(EUCLIDEAN, name="minkowski") if options.minkowski_p == 2 else None


def _warn_of_signs(x: xr.DataArray) -> Notice | None:
    if x.values.min() >= 0 or x.values.max() <= 0:
        return None
    return Notice(
        "canberra_signs",
        "Canberra distance scores 1 for any two values of opposite sign, however close, and these values "
        'have both signs. Use scale = "range" or another metric.',
    )


def _learn_whitening(x: xr.DataArray, options: MetricOptions) -> Learned:
    import numpy as np

    spread = x.values.std(axis=0, ddof=1)
    weights = x["weight"].values / x["weight"].values.mean() if "weight" in x.coords else None
    centre = np.average(x.values, axis=0, weights=weights)
    if (constant := np.ptp(x.values, axis=0) <= 1e-15 * np.abs(centre)).any():
        raise Refusal(
            f"Mahalanobis distance needs columns that vary, but {listed(x['variable'].values[constant])} is "
            "constant. Exclude it, or drop the transform that made it so."
        )
    if len(x) <= x.shape[1]:
        raise Refusal(
            f"Mahalanobis distance needs more rows than columns, or the covariance cannot be inverted, "
            f"and there are {len(x)} rows and {x.shape[1]} columns. Use fewer columns, or another metric."
        )
    # Working from the z-scores keeps columns of very different units from looking singular.
    scores = (x.values - centre) / spread
    _, roots, axes = np.linalg.svd(
        np.linalg.qr(scores if weights is None else scores * np.sqrt(weights)[:, None], mode="r")
    )
    roots /= sqrt(len(x) - 1)
    if (vanishing := roots < 1e-7 * roots[0]).any():
        dependent = x["variable"].values[np.abs(axes[vanishing]).max(axis=0) > 1e-4]
        raise Refusal(
            f"Mahalanobis distance needs a covariance that can be inverted, but on these {len(x)} rows the "
            f"columns {listed(dependent)} depend on each other exactly. Exclude one of them."
        )
    # Of all whitenings, the symmetric one is this one turned by the polar factor of its inverse.
    left, _, right = np.linalg.svd(roots[:, None] * axes * spread)
    whitening = (axes.T / roots / spread[:, None]) @ left @ right
    return {"centre": centre.tolist(), "whitening": whitening.tolist()}


def _whiten(x: Floats, learned: Learned) -> Floats:
    import numpy as np

    # BLAS may round equal rows differently; einsum does not.
    whitened: Floats = np.einsum("ij,jk->ik", x - learned["centre"], np.array(learned["whitening"]))
    return whitened


def _learn_profiles(x: xr.DataArray, options: MetricOptions) -> Learned:
    import numpy as np

    if x.shape[1] < 3:
        raise Refusal(
            f"A correlation between two objects needs at least 3 values each, and there are {x.shape[1]}. "
            "Add columns, or use another metric."
        )
    if (flat := np.isnan(_unit_profiles(x.values, {})[:, 0])).any():
        kind = "row" if x["object"].dtype.kind in "iu" else "column"
        raise Refusal(
            f"A flat profile has no correlation with any other, and every value is the same in {kind} "
            f"{listed(np.sort(x['object'].values[flat]), 5)}. Remove such {kind}s, or use another metric."
        )
    return {"parameters": [0.5]}


def _unit_profiles(x: Floats, learned: Learned) -> Floats:
    """Centred rows of length 1, between which half the squared distance is 1 − r. NaN for a flat row."""
    import numpy as np

    centred = x - x.mean(axis=1, keepdims=True)
    length = np.sqrt((centred**2).sum(axis=1, keepdims=True))
    profiles: Floats = centred / np.where(length > FLAT * np.abs(x).max(axis=1, keepdims=True), length, np.nan)
    return profiles


def _learn_directions(x: xr.DataArray, options: MetricOptions) -> Learned:
    if (zero := ~x.values.any(axis=1)).any():
        kind = "row" if x["object"].dtype.kind in "iu" else "column"
        raise Refusal(
            f"A cosine needs a direction, and every value is 0 in {kind} "
            f"{listed(sorted(x['object'].values[zero]), 5)}. Remove such {kind}s, or use another metric."
        )
    return {"parameters": [0.5]}


def _unit_rows(x: Floats, learned: Learned) -> Floats:
    """Rows of length 1, between which half the squared distance is 1 − cosine. NaN for a row of zeros."""
    import numpy as np

    # Dividing by the largest value first keeps the squares within range.
    largest = np.maximum(x.max(axis=1), -x.min(axis=1))
    rows: Floats = np.divide(x, np.where(largest > 0, largest, np.nan)[:, None], order="C")
    rows /= np.sqrt(np.square(rows).sum(axis=1, keepdims=True))
    return rows


def _learn_abundances(x: xr.DataArray, options: MetricOptions) -> Learned:
    if (least := x.values.min()) < 0:
        i, j = divmod(int(x.values.argmin()), x.shape[1])
        raise Refusal(
            f"Bray–Curtis needs values of at least 0, but {x['variable'].values[j]} is {least:g} in row "
            f'{x["object"].values[i]} after scaling. Use scale = "none" or "range" on counts, or '
            "another metric."
        )
    return {"parameters": [0.0]}


def _blank_if_negative(x: Floats, learned: Learned) -> Floats:
    """A new row with a negative count cannot be measured."""
    import numpy as np

    return np.where(x < 0, np.nan, x)


def _learn_union(x: xr.DataArray, options: MetricOptions) -> Learned:
    return {"parameters": [1.0]}


def _learn_count(x: xr.DataArray, options: MetricOptions) -> Learned:
    return {"parameters": [float(x.shape[1])]}


EUCLIDEAN = Metric("euclidean", "Euclidean distance", _euclidean, euclidean=True)
CORRELATION = Metric(
    "correlation", "1 − r", _euclidean, _learn_profiles, _unit_profiles, squared=True, compares_shapes=True
)
JACCARD = Metric(
    "jaccard",
    "Jaccard distance",
    _share_unmatched,
    _learn_union,
    accepts="binary",
    default_scale=None,
    has_means=False,
)
GIVEN = Metric("given", "the given dissimilarities", None, default_scale=None, has_means=False)
_BRAY_CURTIS = {
    "Bray & Curtis 1957": (
        "Bray, J. R. & Curtis, J. T. (1957). An ordination of the upland forest communities of southern Wisconsin. "
        "Ecological Monographs 27, 325–349."
    ),
}

METRICS = {
    metric.name: metric
    for metric in (
        EUCLIDEAN,
        Metric("manhattan", "Manhattan distance", _manhattan),
        Metric("maximum", "maximum distance", _maximum),
        Metric("canberra", "Canberra distance", _canberra, warn=_warn_of_signs, default_scale="none"),
        Metric(
            "minkowski",
            "Minkowski distance",
            _minkowski,
            _learn_power,
            reduces_to=_euclidean_at_two,
            reads=("minkowski_p",),
            sentence=_minkowski_sentence,
            compiled=False,
            costly=True,
            roughen=_rough_minkowski,
        ),
        Metric(
            "mahalanobis",
            "Mahalanobis distance",
            _euclidean,
            _learn_whitening,
            _whiten,
            default_scale=None,
            euclidean=True,
            whitens=True,
            cases_only=True,
        ),
        CORRELATION,
        replace(
            CORRELATION,
            name="abscorrelation",
            title="1 − |r|",
            block=_unsigned,
            medoid_centres=True,
            signed=False,
        ),
        Metric(
            "cosine",
            "1 − cosine",
            _euclidean,
            _learn_directions,
            _unit_rows,
            default_scale="none",
            normalises=True,
            squared=True,
        ),
        GOWER,
        JACCARD,
        replace(JACCARD, name="matching", title="simple matching", block=_manhattan, learn=_learn_count),
        Metric(
            "braycurtis",
            "Bray–Curtis dissimilarity",
            _share_unmatched,
            _learn_abundances,
            _blank_if_negative,
            references=_BRAY_CURTIS,
            default_scale="none",
            has_means=False,
            needs_counts=True,
        ),
    )
}


def metric_named(name: str | None, options: MetricOptions) -> Metric:
    """The record of a metric under `options`. None names a given matrix."""
    if name is None:
        return GIVEN
    if name not in METRICS:
        raise unknown("metric", name, METRICS)
    metric = METRICS[name]
    return (metric.reduces_to(options) if metric.reduces_to else None) or metric
