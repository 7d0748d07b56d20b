"""The gap statistic as tasks: references in fixed batches, with one cache entry for each batch and k."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from partita.pipeline.graph.nodes import Node, batched, task
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.replicates import in_batches
from partita.schemas.indices import Box, Gap
from partita.schemas.limits import MAX_K
from partita.schemas.recipe import FitOptions
from partita.schemas.settings import Settings
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.indices.gap import (
    gap_statistic,
    observed_dispersions,
    reference_box,
    reference_dispersions,
)
from partita.stages.ordination.components import principal_axes


def _references(
    d: Dissimilarity, box: Box, options: FitOptions, replicates: range, seed: int, ks: Sequence[int]
) -> list[list[float]]:
    """For each k, its V in each reference."""
    return list(reference_dispersions(d, box, ks, options, replicates, seed)["dispersion"].values.T.tolist())


def _gap(observed: Sequence[float], batches: Sequence[Sequence[list[float]]]) -> Gap:
    ks = np.arange(len(observed)) + 1
    table = np.vstack([np.column_stack(batch[: len(ks)]) for batch in batches])
    return gap_statistic(observed, xr.Dataset({"dispersion": (("replicate", "k"), table)}, coords={"k": ks}))


def gap_task(sweep: Sweep, settings: Settings) -> Node:
    """Gap(k) from k = 1, where its rule starts to search, up to the largest k that was asked for."""
    space, sample_size = sweep.space, sweep.space.objects.sample_size
    ks = range(1, min(int(sweep.recipe.values[-1] or 0), sweep.census.distinct_in_sample, sample_size - 1) + 1)
    axes = None if space.metric.whitens else task("ordination", principal_axes, space.sample_points)
    box = task("indices", reference_box, space.sample_points, axes)
    options = sweep.options(swaps=0, sample_size=None)
    # A reference needs the metric and the number of objects, never the matrix.
    template = space.pool if sweep.is_sampled else space.on_demand

    def references(replicates: range) -> Node | list[Node]:
        arguments = template, box, options, replicates, settings.seed
        if sweep.recipe.method.dispersions:
            return task("indices", _references, *arguments, range(1, min(sample_size, MAX_K) + 1))
        return batched("indices", _references, ks, *arguments)

    observed = batched("indices", observed_dispersions, list(sweep.fits_on_sample(ks).values()), space.pool)
    return task("indices", _gap, observed, [references(batch) for batch in in_batches(settings.checks.gap)])
