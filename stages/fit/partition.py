"""The fit stage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal
from partita.schemas.fits import Fit
from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.methods import method_named
from partita.stages.fit.record import Partition


def refuse_impossible_k(k: int, objects: int, distinct: int) -> None:
    """k must be below the number of objects, and at most the number that differ."""
    most = min(objects - 1, distinct)
    if not 1 <= k <= most:
        raise Refusal(
            f"k = {k} is not possible: k must be below the number of objects ({objects}) and at most the "
            f"number of distinct ones ({distinct}). Use a k from 1 to {most}."
        )


def labels_of(fit: Fit, objects: int | None = None) -> Ints:
    """A fit's clusters, counted from 0. Refuses a fit that is not of as many `objects`."""
    if objects not in (None, fit.sizes["object"]):
        raise Refusal(
            f"The fit is of {fit.sizes['object']} objects, and the data has {objects}. Give the data that was fitted."
        )
    labels: Ints = fit["cluster"].values.astype(np.int64) - 1
    return labels


def _numbered(partition: Partition, k: int) -> Fit:
    """Clusters from 1 by falling size, equal sizes in the order of their first members."""
    labels = partition.labels
    sizes = np.bincount(labels)
    first = np.full(len(sizes), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    order = np.lexsort((first, -sizes))
    arrays = {"cluster": ("object", (np.argsort(order) + 1).astype(np.min_scalar_type(-k - 1))[labels])}
    if partition.medoids is not None:
        arrays["medoid"] = ("group", partition.medoids[order])
    facts = {name: getattr(partition, name) for name in ("converged", "objective", "unswapped_wss")}
    return xr.Dataset(arrays, attrs={"k": k} | {name: fact for name, fact in facts.items() if fact is not None})


@checked
def lay_groundwork(d: Distances, options: FitOptions) -> Any:
    """The work on `d` that serves the method at every k, if it has any."""
    groundwork = method_named(options.method).groundwork
    return groundwork(d, options) if groundwork else None


@checked
def fit(d: Distances, ks: Sequence[int], options: FitOptions | None = None, groundwork: Any = None) -> list[Fit]:
    """Divide the objects into each number of clusters in `ks`.

    Parameters
    ----------
    d
        The result of `dissimilarity`.
    ks
        The numbers of clusters.
    options
        The method and its settings. The default is k-means.
    groundwork
        The result of `lay_groundwork` or `grow_tree`, to share it between calls.

    References
    ----------
    Hartigan & Wong (1979), Applied Statistics 28, 100–108. Kaufman & Rousseeuw (1990), Finding Groups in
    Data. Lance & Williams (1967), The Computer Journal 9, 373–380.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> x = xr.DataArray([[0.0], [1.0], [8.0], [9.0], [10.0]], coords={"object": range(5), "variable": ["a"]})
    >>> (two,) = fit(dissimilarity(x), [2], FitOptions(method="pam"))
    >>> two["cluster"].values.tolist()
    [2, 2, 1, 1, 1]
    """
    options = options or FitOptions()
    method = method_named(options.method)
    if reason := method.objection(d.metric):
        raise Refusal(reason)
    for k in (min(ks), max(ks)):
        refuse_impossible_k(k, len(d), d.distinct)
    return [_numbered(found, k) for k, found in zip(ks, method.fitted(d, ks, options, groundwork), strict=True)]
