"""The resampling stage: refit on bootstrap draws, and give every object its new cluster."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.recipe import FitOptions
from partita.schemas.resampling import Resamples
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.methods import method_of
from partita.stages.fit.partition import labels_of
from partita.stages.fit.record import NOISE
from partita.stages.indices.groups import crosstab, jaccard
from partita.stages.resampling.assign import assign, needs_neighbours, neighbours
from partita.stages.streams import stream

LEAST_COUNT = 3
"""A parameter that counts objects shrinks no further than this in a resample."""


def _refit_options(options: FitOptions, fit: Fit, replicate: int, seed: int) -> FitOptions:
    if adapted := method_of(options).for_resamples:
        options = adapted(options, fit.attrs["figures"])
    return replace(options, swaps=0, sample_size=None, seed=seed, purpose="refit", replicate=replicate)


def _scored(own: Ints, weights: Floats | None, sampled: Ints, assignments: Sequence[Ints | None]) -> Resamples:
    done = [assigned for assigned in assignments if assigned is not None]
    kept = np.zeros(len(own), dtype=np.min_scalar_type(len(done)))
    jaccards = np.empty((len(done), own.max() + 1))
    for r, assigned in enumerate(done):
        # Noise counts in the clusters' sizes, and is the match of noise alone.
        overlaps = jaccard(crosstab(own + 1, assigned + 1, max(int(assigned.max()), 0) + 2, weights))[1:, 1:]
        jaccards[r] = overlaps.max(axis=1)
        kept += assigned == np.append(overlaps.argmax(axis=1), NOISE)[own]
    among_sampled = np.array([assigned[sampled] for assigned in done], dtype=np.int16).reshape(-1, len(sampled))
    arrays = {
        "assigned": (("replicate", "sampled"), among_sampled),
        "jaccard": (("replicate", "group"), jaccards),
        "kept": ("object", kept),
    }
    return xr.Dataset(arrays, attrs={"failed": len(assignments) - len(done)})


@checked
def resample(
    d: Distances,
    fit: Fit,
    options: FitOptions,
    replicates: Sequence[int] = range(100),
    seed: int = 42,
    *,
    sampled: Ints | None = None,
    groundwork: Any = None,
    near: Ints | None = None,
) -> Resamples:
    """Draw objects with replacement, refit on those drawn, and place every object by the method's own rule.

    Parameters
    ----------
    d, fit, options
        A dissimilarity, one of its fits, and the options that gave it.
    replicates, seed
        Which resamples to draw. Each is the same whatever others are drawn with it.
    sampled
        The positions to draw from. By default all.
    groundwork, near
        The results of `precompute` on the sampled objects and of `neighbours`, to share between calls.

    References
    ----------
    Hennig (2007), Computational Statistics & Data Analysis 52, 258–271.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> from partita.stages.fit.partition import fit
    >>> from partita.stages.resampling.stability import stability
    >>> values = np.r_[0:20, 100:120][:, None] * 1.0
    >>> d = dissimilarity(xr.DataArray(values, coords={"object": range(40), "variable": ["a"]}))
    >>> stability([resample(d, fit(d, [2])[0], FitOptions(), range(10))])["stability"].values.tolist()
    [1.0, 1.0]
    """
    method, value = method_of(options), fit.attrs.get("value", fit.attrs["k"])
    own = labels_of(fit, len(d))
    sampled = np.arange(len(d)) if sampled is None else sampled
    # Each resample would otherwise copy its share of a matrix that the method never reads.
    pool = replace(d, matrix=None) if method.euclidean_only else d
    pool = pool if len(sampled) == len(d) else pool.take(sampled)
    if near is None and needs_neighbours(method):
        near = neighbours(d, sampled)

    def assignment(replicate: int) -> Ints | None:
        if fit.attrs["failure"]:
            return None
        draws = stream(seed, "resample", replicate).integers(len(pool), size=len(pool))
        drawn = np.flatnonzero(np.bincount(draws))
        if method.sweeps_k and np.count_nonzero(np.bincount(pool.duplicate_of[drawn])) < value:
            return None
        refit_options = _refit_options(options, fit, replicate, seed)
        wanted = value
        if method.sweeps and method.sweeps.counts_objects:
            wanted = max(round(value * len(drawn) / len(d)), min(value, LEAST_COUNT))
        try:
            if method.refit:
                refit = method.refit(pool, drawn, wanted, refit_options, groundwork)
            else:
                (refit,) = method.fitted(pool.take(drawn), [wanted], refit_options)
        except method.gives_up_with:
            return None
        return assign(d, method, refit, sampled, drawn, near).astype(np.int16)

    return _scored(own, d.weights, sampled, [assignment(replicate) for replicate in replicates])


@checked
def resample_cases(
    d: Distances, fit: Fit, options: FitOptions, replicates: Sequence[int] = range(100), seed: int = 42
) -> Resamples:
    """`resample` for variable mode: draw the cases, z-score again, and take the refit as the assignment."""
    method, value = method_of(options), fit.attrs.get("value", fit.attrs["k"])
    own, x = labels_of(fit, len(d)), d.features if d.x is None else d.x

    def assignment(replicate: int) -> Ints | None:
        drawn = x[:, stream(seed, "resample", replicate).integers(x.shape[1], size=x.shape[1])]
        if d.metric.default_scale is not None:
            if (np.ptp(drawn, axis=1) == 0).any():
                return None
            drawn = (drawn - drawn.mean(axis=1, keepdims=True)) / drawn.std(axis=1, ddof=1, keepdims=True)
        redrawn = Dissimilarity.between(drawn, d.metric, d.learned)
        if method.sweeps_k and redrawn.distinct < value:
            return None
        return np.maximum(
            method.fitted(redrawn, [value], _refit_options(options, fit, replicate, seed))[0].labels, NOISE
        )

    return _scored(own, d.weights, np.arange(len(d)), [assignment(replicate) for replicate in replicates])
