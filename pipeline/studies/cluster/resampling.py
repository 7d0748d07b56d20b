"""The tasks that resample a recipe's finalist."""

from typing import Any

import numpy as np

from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.replicates import in_batches
from partita.schemas.recipe import Value
from partita.schemas.settings import Settings
from partita.stages.indices.artefacts import category_split
from partita.stages.resampling.assign import needs_neighbours, neighbours
from partita.stages.resampling.bootstrap import resample, resample_cases
from partita.stages.resampling.consensus import consensus
from partita.stages.resampling.stability import stability


def _resample_tasks(sweep: Sweep, value: Value, settings: Settings) -> list[Node]:
    space, objects, method = sweep.space, sweep.space.objects, sweep.recipe.method
    batches, seed = in_batches(settings.checks.bootstrap), settings.resampling_seed
    arguments = sweep.fits[value], sweep.options()
    if objects.kind == "variables":
        return [task("resampling", resample_cases, space.on_demand, *arguments, batch, seed) for batch in batches]
    shared: dict[str, Any] = {"sampled": objects.sampled}
    if method.refit:
        shared["groundwork"] = sweep.precomputed_on_sample
    if needs_neighbours(method):
        pool = np.arange(len(objects)) if objects.sampled is None else objects.sampled
        shared["near"] = task("resampling", neighbours, space.d, pool)
    return [task("resampling", resample, space.d, *arguments, batch, seed, **shared) for batch in batches]


def resampling_tasks(sweep: Sweep, value: Value, settings: Settings) -> dict[str, Node]:
    """The nodes that test a recipe's solution at `value`, by the fields of `FittedRecipe`."""
    objects, fit, nodes = sweep.space.objects, sweep.fits[value], {}
    if settings.checks.bootstrap:
        resamples = _resample_tasks(sweep, value, settings)
        sampled = objects.sampled if objects.kind != "variables" else None
        nodes["consensus"] = task("resampling", consensus, fit, resamples, sampled)
        nodes["stability"] = task("resampling", stability, resamples)
    if objects.kind == "cases":
        nodes["category_split"] = task("indices", category_split, objects.cases, sweep.space.fitted_columns, fit)
    return nodes
