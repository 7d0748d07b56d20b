"""The gap statistic: the data's dispersion against that of structureless tables of the same extent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import log

import numpy as np
import xarray as xr

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.indices import Box, Dispersions, Gap
from partita.schemas.ordination import Axes
from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.methods import method_of
from partita.stages.fit.partition import labels_of
from partita.stages.indices.dispersion import StoredPairs, Strips, partition_dispersions
from partita.stages.streams import stream


@checked
def reference_box(points: Distances, principal: Axes | None) -> Box:
    """The box around Euclidean `points` along their `principal` axes, or along X's own if there are none."""
    x = points.features
    axes = np.eye(x.shape[1]) if principal is None else principal["axes"].values
    centre = x.mean(axis=0)
    scores = (x - centre) @ axes.T
    edges = {"low": ("axis", scores.min(axis=0)), "high": ("axis", scores.max(axis=0))}
    return xr.Dataset(edges | {"axes": (("axis", "variable"), axes), "centre": ("variable", centre)})


def _reference(d: Dissimilarity, box: Box, rng: np.random.Generator, rotate: bool) -> Dissimilarity:
    low, high = box["low"].values, box["high"].values
    points = rng.random((len(d), len(low)))
    points *= high - low
    points += low
    if rotate:
        points = points @ box["axes"].values + box["centre"].values
    reference = d.of_points(d.metric.embed(points, d.learned) if d.metric.embed and d.metric.normalises else points)
    reference = d.metric.roughen(reference) if d.metric.roughen else reference
    # A fit needs some pairs twice. On a wide table they are slow to measure, and take no more room than X does.
    return reference if d.metric.has_points or len(d) > d.features.shape[1] else reference.held()


def _dispersions(
    d: Dissimilarity, known: Sequence[float | None], partitions: Sequence[Ints], pairs: Strips | None = None
) -> list[float]:
    """V of each partition, unless its method has given one."""
    unknown = [labels for value, labels in zip(known, partitions, strict=True) if not value]
    measured = iter(partition_dispersions(d, unknown, pairs))
    return [value or next(measured) for value in known]


def _bracket(k: int, n: int) -> tuple[int, int]:
    """The numbers of clusters at which a reference of n objects is fitted for its V_k.

    Above 20 clusters, log V_k of a uniform table is so nearly straight in log k that interpolating it moves the
    gap by under a tenth of its standard error, which is the noise of 100 references.
    """
    step = 1 if k <= 20 or 5 * k > n else 5 if k <= 50 else 10
    return k - k % step, k + -k % step


def _interpolated(values: Mapping[int, float], k: int, low: int, high: int) -> float:
    share = log(k / low) / log(high / low) if low < high else 0.0
    return float(values[low] ** (1 - share) * values[high] ** share)


def _refitted(reference: Dissimilarity, ks: Sequence[int], options: FitOptions) -> list[float]:
    """One reference's V at each of `ks`."""
    method, n = method_of(options), len(reference)
    if method.dispersions:
        return list(method.dispersions(reference, options)[np.array(ks) - 1])
    fitted = sorted({end for k in ks for end in _bracket(k, n)})
    precomputed = method.precompute and method.precompute(reference, options)
    fits = method.fitted(reference, fitted, options, precomputed)
    pairs = precomputed.upper_strips() if isinstance(precomputed, StoredPairs) else None
    known, labels = [each.unswapped_wss for each in fits], [np.asarray(each.labels) for each in fits]
    values = dict(zip(fitted, _dispersions(reference, known, labels, pairs), strict=True))
    return [_interpolated(values, k, *_bracket(k, n)) for k in ks]


@checked
def reference_dispersions(
    d: Distances, box: Box, ks: Sequence[int], options: FitOptions, replicates: Sequence[int], seed: int
) -> Dispersions:
    """V_k of uniform tables drawn in `box`, each fitted as `d` was but without random swaps."""
    method = method_of(options)
    # Turning the points back changes no Euclidean distance.
    rotate = not (d.metric.euclidean and method.rotation_invariant)
    found = []
    for replicate in replicates:
        refit = replace(options, swaps=0, purpose="reference fit", replicate=replicate)
        found.append(_refitted(_reference(d, box, stream(seed, "reference", replicate), rotate), ks, refit))
    return xr.Dataset({"dispersion": (("replicate", "k"), np.array(found))}, coords={"k": list(ks)})


@checked
def observed_dispersions(d: Distances, fits: Sequence[Fit]) -> list[float]:
    """The data's V_k under each fit, before any random swaps, since the references get none."""
    return _dispersions(d, [fit.attrs.get("unswapped_wss") for fit in fits], [labels_of(fit, len(d)) for fit in fits])


@checked
def gap_statistic(observed: Sequence[float], references: Dispersions) -> Gap:
    """Gap(k) and its standard error, from the data's V_k and the references' at the same k.

    References
    ----------
    Tibshirani, Walther & Hastie (2001), Journal of the Royal Statistical Society B 63, 411–423.
    """
    table = np.vstack([observed, references["dispersion"].values])
    logs = np.log(np.where(table > 0, table, np.nan))
    # By columns of their own, a k's figures do not depend on which other ks there are.
    null = np.ascontiguousarray(logs[1:].T)
    se = null.std(axis=1, ddof=1) * np.sqrt(1 + 1 / null.shape[1])
    gap = null.mean(axis=1) - logs[0]
    figures = {"gap": ("k", gap), "gap_se": ("k", np.where(np.isnan(gap), np.nan, se))}
    return xr.Dataset(figures, coords={"k": references["k"].values})
