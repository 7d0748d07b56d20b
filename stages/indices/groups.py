"""Sums over the members of each cluster, on bare arrays. Noise, which has the label -1, is in none."""

from typing import Any

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.weights import among
from partita.stages.kernel import kernel

TIE = 1e-12
"""Sums that differ by less than this share are equal but for rounding."""


@kernel(_nrt=False)
def _moments(values: Floats, labels: Ints, weights: Floats, out: Floats) -> None:
    count, mean, squares, total = out[0], out[1], out[2], out[3]
    # The second pass, about the first one's means, keeps the squares exact under a large offset.
    for is_second in range(2):
        for i in range(len(values)):
            c, weight = labels[i], weights[i] if len(weights) else 1.0
            for j in range(values.shape[1] if c >= 0 else 0):
                deviation = values[i, j] - mean[c, j]
                counts, deviation = (weight, deviation) if deviation == deviation else (0.0, 0.0)
                count[c, j] += counts
                total[c, j] += weight * deviation
                squares[c, j] += weight * deviation * deviation
        for c in range(len(mean)):
            for j in range(values.shape[1]):
                shift = total[c, j] / count[c, j] if count[c, j] > 0 else np.nan if is_second else 0.0
                mean[c, j] += shift
                if not is_second:
                    count[c, j] = total[c, j] = squares[c, j] = 0
                elif count[c, j] > 0:
                    squares[c, j] = max(squares[c, j] - total[c, j] * shift, 0.0)


def moments(values: Floats, labels: Ints, weights: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """The count or weight, the mean and the sum of squares about it, by cluster and column, leaving out blanks."""
    values, labels = np.require(values, np.float64, ["C", "W"]), np.require(labels, np.int64, ["C", "W"])
    weights = np.empty(0) if weights is None else np.require(weights, np.float64, ["C", "W"])
    out = np.zeros((4, labels.max() + 1, values.shape[1]))
    _moments(values, labels, weights, out)
    return out[0], out[1], out[2]


def members(labels: Ints) -> list[Ints]:
    """The positions in each cluster, in order."""
    return list(np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels + 1))[:-1])[1:])


def crosstab(a: Ints, b: Ints, width: int | None = None, weights: Floats | None = None) -> Any:
    """How many objects have each pair of labels from 0. Add 1 to labels with noise, to give it the first line."""
    width = width or int(b.max()) + 1
    return np.bincount(a.astype(np.int64) * width + b, weights, minlength=(int(a.max()) + 1) * width).reshape(-1, width)


def jaccard(table: Ints) -> Floats:
    """The Jaccard index of each pair of clusters in a cross-table."""
    union = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    indices: Floats = table / np.where(union > 0, union, 1)
    return indices


def first_least(values: Floats) -> int:
    """The position of the first of the least values."""
    return int(np.argmax(values <= values.min() * (1 + TIE)))


def _sums_within(d: Dissimilarity, objects: Ints, weights: Floats | None) -> Floats:
    strips = (strip if weights is None else strip * weights for _, strip in d.strips(objects, objects))
    return np.concatenate([strip.sum(axis=1) for strip in strips])


def medoid(d: Dissimilarity, objects: Ints) -> int:
    """The one of `objects` with the least summed dissimilarity to the rest."""
    return int(objects[first_least(_sums_within(d, objects, among(d.weights, objects)))])
