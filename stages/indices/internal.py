"""The indices stage: the figures that judge one partition by the data alone."""

from collections.abc import Sequence
from math import nan, sqrt

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.indices import Indices, Widths
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.dissimilarity.weights import among, effective_size, mean_one
from partita.stages.fit.partition import labels_of
from partita.stages.fit.record import NOISE
from partita.stages.indices.groups import first_least, medoid, members, moments
from partita.stages.indices.records import INDICES, IndexInputs, ratio
from partita.stages.indices.widths import silhouette_widths


def _medoids(d: Dissimilarity, groups: list[Ints], labels: Ints, widths: Widths) -> Ints:
    """Each cluster's most central measured member. One with none measured is small, and is searched whole."""
    position, within = widths["position"].values, widths["within"].values
    measured = (np.flatnonzero(labels[position] == c) for c in range(len(groups)))
    return np.array(
        [
            position[inside[first_least(within[inside])]] if len(inside) else medoid(d, objects)
            for inside, objects in zip(measured, groups, strict=True)
        ],
        dtype=np.int64,
    )


def _total_squares(x: Floats | None, labels: Ints, weights: Floats | None) -> float:
    """The sum of squares of the objects that are not noise."""
    return nan if x is None else float(moments(x, np.minimum(labels, 0), weights)[2].sum(axis=1).sum())


def _width_figures(
    widths: Widths, labels: Ints, weights: Floats | None, size: float
) -> tuple[Floats, dict[str, float]]:
    """Each cluster's mean width, and the figures over all. `size` objects are in a cluster."""
    positions, k = widths["position"].values, int(labels.max()) + 1
    counted = labels[positions] != NOISE
    width, measured, weights = (
        widths["width"].values[counted],
        labels[positions[counted]],
        among(weights, positions[counted]),
    )
    if not len(width):
        return np.full(k, nan), dict.fromkeys(("silhouette", "silhouette_se", "negative_share"), nan)
    with np.errstate(invalid="ignore"):
        means = np.bincount(measured, width if weights is None else width * weights, k) / np.bincount(
            measured, weights, k
        )
    error = sqrt((1 - len(width) / size) / effective_size(weights, len(width)))
    return means.clip(-1, 1), {
        "silhouette": float(np.average(width, weights=weights)),
        "silhouette_se": float(width.std(ddof=1)) * error if 1 < len(width) < size else nan,
        "negative_share": float(np.average(width < 0, weights=weights)),
    }


def _judged(d: Dissimilarity, fit: Fit, widths: Widths, total: float, weights: Floats | None) -> Indices:
    labels = labels_of(fit, len(d))
    groups = members(labels)
    k, sizes = len(groups), np.array([len(group) for group in groups], dtype=np.int64)
    if (n := int(sizes.sum())) < len(labels):
        total = _total_squares(d.x, labels, weights)
    medoids = fit["medoid"].values if "medoid" in fit else _medoids(d, groups, labels, widths)
    means, wss = None, np.full(k, nan)
    if d.x is not None:
        _, means, squares = moments(d.x, labels, weights)
        wss = squares.sum(axis=1)

    mean_widths, figures = _width_figures(widths, labels, weights, n)
    inputs = IndexInputs(
        d=d,
        figures=fit.attrs.get("figures", {}),
        groups=groups,
        size=effective_size(among(weights, labels != NOISE), n) if n else 0,
        means=means,
        medoids=medoids,
        # Clusters with one mean, such as concentric rings, can round to a W just above T.
        wss=min(float(wss.sum()), total),
        total=total,
        silhouette=figures["silhouette"],
        separation=widths.attrs["separation"] if widths.sizes["target"] == len(d) else nan,
        diameter=widths.attrs["diameter"],
    )
    figures |= {
        index.name: index.compute(inputs) if k > index.needs_two_clusters else nan
        for index in INDICES
        if index.compute and index.applies(fit.attrs)
    }
    masses = np.bincount(labels + 1, weights)
    figures |= {
        "wss": inputs.wss if k else nan,
        "explained": 1 - ratio(inputs.wss, total),
        "noise": masses[0] / masses.sum(),
        "effective_size": inputs.size,
    }
    by_cluster = {
        "size": sizes,
        "share": masses[1:] / masses.sum(),
        "medoid": d.duplicate_of[medoids],
        "silhouette": mean_widths,
        "wss": wss,
    }
    arrays = {name: ("group", values) for name, values in by_cluster.items()}
    return xr.Dataset(arrays | {"width": ("target", widths["width"].values)}, attrs=figures)


def joined_widths(parts: Sequence[Widths]) -> Widths:
    """The widths of one fit, from those of several runs of objects."""
    arrays = {name: ("target", np.concatenate([part[name].values for part in parts])) for name in parts[0]}
    extremes = {
        "separation": min(part.attrs["separation"] for part in parts),
        "diameter": max(part.attrs["diameter"] for part in parts),
    }
    return xr.Dataset(arrays, attrs=extremes)


@checked
def indices(d: Distances, fits: Sequence[Fit], widths: Sequence[Widths] | None = None) -> list[Indices]:
    """Sums of squares, silhouette, Calinski–Harabasz, Davies–Bouldin and Dunn for each fit.

    Parameters
    ----------
    d
        The dissimilarity that was fitted.
    fits
        The result of `fit`.
    widths
        The result of `silhouette_widths`. By default they are computed for every object.

    References
    ----------
    Caliński & Harabasz (1974), Communications in Statistics 3, 1–27. Dunn (1974), Journal of Cybernetics 4,
    95–104. Davies & Bouldin (1979), IEEE Transactions on Pattern Analysis and Machine Intelligence 1,
    224–227.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> from partita.stages.fit.partition import fit
    >>> x = xr.DataArray([[0.0], [2.0], [8.0], [10.0]], coords={"object": range(4), "variable": ["a"]})
    >>> d = dissimilarity(x)
    >>> (two,) = indices(d, fit(d, [2]))
    >>> two.attrs["wss"], two.attrs["dunn"]
    (4.0, 3.0)
    """
    widths = silhouette_widths(d, fits) if widths is None else widths
    weights = mean_one(d.weights)
    total = _total_squares(d.x, np.zeros(len(d), dtype=np.int64), weights)
    return [_judged(d, fit, width, total, weights) for fit, width in zip(fits, widths, strict=True)]
