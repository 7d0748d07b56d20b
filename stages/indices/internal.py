"""The indices stage: the figures that judge one partition by the data alone."""

from collections.abc import Sequence
from math import nan, sqrt

import numpy as np
import xarray as xr

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.indices import Indices, Widths
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.partition import labels_of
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
        ]
    )


def _judged(d: Dissimilarity, fit: Fit, widths: Widths, total: float) -> Indices:
    labels = labels_of(fit, len(d))
    groups, n = members(labels), len(labels)
    k = len(groups)
    medoids = fit["medoid"].values if "medoid" in fit else _medoids(d, groups, labels, widths)
    means, wss = None, np.full(k, nan)
    if d.x is not None:
        _, means, squares = moments(d.x, labels)
        wss = squares.sum(axis=1)

    width, measured = widths["width"].values, labels[widths["position"].values]
    # Clusters with one mean, such as concentric rings, can round to a W just above T.
    exact, w = len(width) == n, min(float(wss.sum()), total)
    with np.errstate(invalid="ignore"):
        mean_widths = np.bincount(measured, width, k) / np.bincount(measured, minlength=k)
    separation = widths.attrs["separation"] if exact else nan
    division = IndexInputs(d, groups, means, medoids, w, total, width, separation, widths.attrs["diameter"])
    figures = {
        index.name: nan if index.needs_two_clusters and k < 2 else index.compute(division)
        for index in INDICES
        if index.compute
    }
    figures |= {
        "explained": 1 - ratio(w, total),
        "silhouette_se": nan if exact else float(width.std(ddof=1)) * sqrt(1 / len(width) - 1 / n),
        "negative_share": float((width < 0).mean()),
    }
    by_cluster = {
        "size": np.bincount(labels),
        "medoid": d.duplicate_of[medoids],
        "silhouette": mean_widths,
        "wss": wss,
    }
    arrays = {name: ("group", values) for name, values in by_cluster.items()}
    return xr.Dataset(arrays | {"width": ("target", width)}, attrs=figures)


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
    total = nan if d.x is None else float(moments(d.x, np.zeros(len(d), dtype=np.int64))[2].sum(axis=1).sum())
    return [_judged(d, fit, width, total) for fit, width in zip(fits, widths, strict=True)]
