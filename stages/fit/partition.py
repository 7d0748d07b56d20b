"""The fit stage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal
from partita.schemas.fits import Fit
from partita.schemas.recipe import FitOptions, Value
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.methods import method_of
from partita.stages.fit.record import NOISE, Method, Partition


def refuse_impossible_k(k: int, objects: int, distinct: int) -> None:
    """k must be below the number of objects, and at most the number that differ."""
    most = min(objects - 1, distinct)
    if not 1 <= k <= most:
        raise Refusal(
            f"k = {k} is not possible: k must be below the number of objects ({objects}) and at most the "
            f"number of distinct ones ({distinct}). Use a k from 1 to {most}."
        )


def labels_of(fit: Fit, objects: int | None = None) -> Ints:
    """A fit's clusters, counted from 0, with -1 for noise. Refuses a fit that is not of as many `objects`."""
    if objects not in (None, fit.sizes["object"]):
        raise Refusal(
            f"The fit is of {fit.sizes['object']} objects, and the data has {objects}. Give the data that was fitted."
        )
    labels: Ints = fit["cluster"].values.astype(np.int64) - 1
    return labels


def renumbered(labels: Ints, numbers: Ints) -> Ints:
    """The number of each label's cluster, and 0 for noise."""
    renamed: Ints = np.append(numbers, numbers.dtype.type(0))[labels]
    return renamed


def as_fit(partition: Partition, method: Method, value: Value, d: Distances) -> Fit:
    """A partition with its clusters numbered from 1 by falling size or weight, equals by their first members."""
    labels = np.maximum(np.asarray(partition.labels), NOISE)
    if labels.shape != (len(d),) or labels.dtype.kind not in "iu":
        raise Refusal(f"{method.title} must give a whole number for each of the {len(d):,} objects.")
    sizes = np.bincount(labels + 1, d.weights)[1:]
    first = np.full(len(sizes) + 1, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    order = np.lexsort((first[:-1], -sizes))[: np.count_nonzero(sizes)]
    numbers = np.zeros(len(sizes), dtype=np.min_scalar_type(-len(order) - 1))
    numbers[order] = np.arange(len(order)) + 1
    arrays: dict[str, Any] = {"cluster": ("object", renumbered(labels, numbers)), "label": ("group", order)}
    if d.weights is not None:
        arrays["weight"] = ("group", sizes[order])
    if partition.medoids is not None:
        arrays["medoid"] = ("group", partition.medoids[order])
    if partition.radii is not None:
        arrays["radius"] = ("group", partition.radii[order])
    if partition.probabilities is not None:
        arrays["probability"] = (("object", "group"), partition.probabilities[:, order].astype(np.float64))
    facts = {
        "k": value if method.sweeps_k else len(order),
        "swept": method.sweeps and method.sweeps.name,
        "value": value,
        "any_shape": method.any_shape,
    }
    own = {
        name: getattr(partition, name) for name in ("parameters", "figures", "converged", "unswapped_wss", "failure")
    }
    return xr.Dataset(arrays, attrs={**partition.figures, **facts, **own})


@checked
def precompute(d: Distances, options: FitOptions) -> Any:
    """The work on `d` that serves a method's whole sweep, if it has any."""
    work = method_of(options).precompute
    return work(d, options) if work else None


@checked
def fit(d: Distances, ks: Sequence[Value], options: FitOptions | None = None, groundwork: Any = None) -> list[Fit]:
    """Divide the objects into clusters, once for each value in `ks`.

    A fit is in the order of the objects of `d`, whose row numbers or names are its coordinate `object`.

    Parameters
    ----------
    d
        The result of `dissimilarity`.
    ks
        The numbers of clusters, or the values of whatever else the method sweeps; `[None]` if it sweeps nothing.
    options
        The method and its settings. The default is k-means.
    groundwork
        The result of `precompute` or `grow_tree`, to share it between calls.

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
    method = method_of(options)
    if reason := method.objection(d.metric):
        raise Refusal(reason)
    if method.sweeps_k:
        distinct = d.distinct
        for k in ks:
            refuse_impossible_k(int(k or 0), len(d), distinct)
    found = method.fitted(d, ks, options, groundwork)
    fits = [as_fit(partition, method, value, d) for value, partition in zip(ks, found, strict=True)]
    return fits if d.names is None else [each.assign_coords(object=d.names) for each in fits]
