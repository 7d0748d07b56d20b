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


def _total_squares(x: Floats | None, labels: Ints) -> float:
    """The sum of squares of the objects that are not noise."""
    return nan if x is None else float(moments(x, np.minimum(labels, 0))[2].sum(axis=1).sum())


def _judged(d: Dissimilarity, fit: Fit, widths: Widths, total: float) -> Indices:
    labels = labels_of(fit, len(d))
    groups = members(labels)
    k, sizes = len(groups), np.array([len(group) for group in groups], dtype=np.int64)
    if (n := int(sizes.sum())) < len(labels):
        total = _total_squares(d.x, labels)
    medoids = fit["medoid"].values if "medoid" in fit else _medoids(d, groups, labels, widths)
    means, wss = None, np.full(k, nan)
    if d.x is not None:
        _, means, squares = moments(d.x, labels)
        wss = squares.sum(axis=1)

    measured = labels[widths["position"].values]
    width, measured = widths["width"].values[measured != NOISE], measured[measured != NOISE]
    # Clusters with one mean, such as concentric rings, can round to a W just above T.
    exact, w = len(width) == n, min(float(wss.sum()), total)
    with np.errstate(invalid="ignore"):
        mean_widths = np.bincount(measured, width, k) / np.bincount(measured, minlength=k)
    separation = widths.attrs["separation"] if exact else nan
    inputs = IndexInputs(
        d, fit.attrs.get("figures", {}), groups, means, medoids, w, total, width, separation, widths.attrs["diameter"]
    )
    figures = {
        index.name: index.compute(inputs) if k > index.needs_two_clusters else nan
        for index in INDICES
        if index.compute and index.applies(fit.attrs)
    }
    figures |= {
        "explained": 1 - ratio(w, total),
        "silhouette_se": nan if exact or len(width) < 2 else float(width.std(ddof=1)) * sqrt(1 / len(width) - 1 / n),
        "negative_share": ratio(int((width < 0).sum()), len(width)),
        "noise": 1 - n / len(labels),
    }
    by_cluster = {"size": sizes, "medoid": d.duplicate_of[medoids], "silhouette": mean_widths, "wss": wss}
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
    total = _total_squares(d.x, np.zeros(len(d), dtype=np.int64))
    return [_judged(d, fit, width, total) for fit, width in zip(fits, widths, strict=True)]
