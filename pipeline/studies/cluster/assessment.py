"""The tasks that assess a recipe's sweep and pick its finalist: indices, profiles and tests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from partita.pipeline.config.auto import is_auto
from partita.pipeline.config.grid import asked_values
from partita.pipeline.graph.nodes import Node, batched, source, task
from partita.pipeline.studies.cluster.gap import gap_task
from partita.pipeline.studies.cluster.resampling import resampling_tasks
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.cluster.verdict import verdict_task
from partita.schemas.recipe import Value
from partita.schemas.settings import Settings
from partita.stages.choice.pick import pick_solution
from partita.stages.fit.tree import judge_tree
from partita.stages.indices.artefacts import reverse_keyed
from partita.stages.indices.external import agreement_with
from partita.stages.indices.profiles import profiles
from partita.stages.indices.records import RULES
from partita.stages.indices.tendency import duda_hart, hopkins

if TYPE_CHECKING:
    from partita.pipeline.studies.cluster.search import Search

MOST_PROFILED = 1000
"""Above this many columns only a recipe's finalist is profiled: the others' lines would be most of the result."""


def _profile_tasks(sweep: Sweep, values: Sequence[Value]) -> dict[Value, Node]:
    objects, used = sweep.space.objects, {column.name for column in sweep.space.columns}
    assert objects.prepared
    roles = [c if c.name in used else c.model_copy(update={"role": "described"}) for c in objects.prepared.columns]
    columns = source(roles, (objects.columns, sweep.space.fitted_columns))
    nodes = batched(
        "indices", profiles, [sweep.fits[value] for value in values], objects.profiled, columns, weights=objects.weights
    )
    return dict(zip(values, nodes, strict=True))


def _profiles_all(sweep: Sweep, settings: Settings) -> bool:
    prepared = sweep.space.objects.prepared
    return prepared is not None and len(prepared.columns) <= MOST_PROFILED and not is_auto(settings)


def assessment_tasks(
    sweep: Sweep, settings: Settings, choose: int | str | None, given: Value, search: "Search | None"
) -> dict[str, Any]:
    """The nodes of a recipe's sweep, by the fields of `FittedRecipe`. `choose` and `given` go to `pick_solution`."""
    space, objects, method, checks = sweep.space, sweep.space.objects, sweep.recipe.method, settings.checks
    nodes: dict[str, Any] = {"fits": sweep.fits, "indices": sweep.indices}
    if method.grows_tree:
        nodes["tree"] = sweep.precomputed
        nodes["tree_figures"] = task("indices", judge_tree, space.d, sweep.precomputed, objects.measured)
    if objects.kind == "cases" and _profiles_all(sweep, settings):
        nodes["profiles"] = _profile_tasks(sweep, sweep.recipe.values)
    if objects.groups is not None:
        truth = source(objects.groups.codes.astype(np.int64))
        nodes["agreements"] = dict(
            zip(sweep.fits, batched("indices", agreement_with, list(sweep.fits.values()), truth), strict=True)
        )
    if objects.kind == "variables" and space.metric.signed and space.metric.has_means:
        nodes["reverse_keyed"] = task("indices", reverse_keyed, space.x)
    if checks.verdict and objects.kind == "cases" and sweep.census.distinct_in_sample > 1:
        nodes["verdict"] = (search and search.verdict) or verdict_task(space, settings)
    if space.sample_points and sweep.census.distinct_in_sample > 1:
        if checks.tendency and objects.kind == "cases":
            nodes["hopkins"] = task("indices", hopkins, space.sample_points, settings.seed)
            if method.sweeps_k and method.needs_metric:
                split = sweep.fits_on_sample(range(2, 3))[2]
                nodes["duda_hart"] = task("indices", duda_hart, space.sample_points, split)
        if checks.gap and method.sweeps_k and method.has_gap:
            # It takes longest, so it starts first.
            nodes = {"gap": gap_task(sweep, settings), **nodes}
    if choose in RULES and RULES[str(choose)].needs_resamples and checks.bootstrap:
        by_value = {value: resampling_tasks(sweep, value, settings) for value in sweep.fits}
        nodes["resampled"] = {value: (each["stability"], each["consensus"]) for value, each in by_value.items()}
    arguments = sweep.fits, sweep.indices, nodes.get("gap"), choose, method.default_rule, given, nodes.get("resampled")
    baseline = 1 if method.has_baseline and 1 not in asked_values(settings, method, None) else None
    return nodes | {"pick": task("choice", pick_solution, *arguments, baseline, search and search.scores(sweep))}


def finalist_tasks(sweep: Sweep, value: Value, settings: Settings, is_resampled: bool) -> dict[str, Any]:
    """The further nodes for the solution that was picked, by the fields of `FittedRecipe`."""
    nodes: dict[str, Any] = dict(resampling_tasks(sweep, value, settings)) if is_resampled else {}
    if sweep.space.objects.kind == "cases" and not _profiles_all(sweep, settings):
        nodes["profiles"] = _profile_tasks(sweep, [value])
    return nodes
