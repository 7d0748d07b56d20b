"""A space is one preparation and one metric: the tasks that lead to its dissimilarity, shared by its recipes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from partita.pipeline.config.grid import metric_options
from partita.pipeline.config.recipe import Recipe
from partita.pipeline.graph.nodes import Node, source, task
from partita.pipeline.studies.cluster.objects import WORTH_KEEPING, Objects
from partita.schemas.errors import Refusal, listed
from partita.schemas.prepared import Accepts, Column
from partita.schemas.recipe import MetricOptions
from partita.schemas.settings import Settings
from partita.schemas.settings.cluster import Scale
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.gower import GOWER
from partita.stages.dissimilarity.measure import census, dissimilarity, draw_sample, given_dissimilarity, hold
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.dissimilarity.record import Metric
from partita.stages.ordination.components import principal_axes
from partita.stages.ordination.reduction import leading_axes, reduced
from partita.stages.prepare.scaling import analysis_matrix

WIDE = 32
"""From this many variables on, a pair costs more to measure again than to look up."""
MOST_HELD = 5000


@dataclass(frozen=True, eq=False)
class Space:
    """The nodes of one dissimilarity. Those that would be the same are the same node."""

    objects: Objects
    """The objects in this space's own order."""
    metric: Metric
    columns: tuple[Column, ...]
    width: int
    """The number of values that describe an object."""
    census: Node
    on_demand: Node
    d: Node
    """`on_demand`, holding its matrix where that pays."""
    pool: Node
    """`d` among the sample."""
    held_bytes: int = 0
    x: Node | None = None
    sample_points: Node | None = None
    """The sample's Euclidean distances on X, if there are means."""
    plotted_points: Node | None = None
    """All objects' Euclidean distances on what the principal components are taken from."""
    reduction: Node | None = None
    """The principal axes on which d is measured, if X is reduced."""

    @cached_property
    def fitted_columns(self) -> Node:
        """`columns` as a node."""
        prepared = self.objects.prepared
        return self.objects.columns if prepared and len(prepared.columns) == len(self.columns) else source(self.columns)


def _unnamed(measure: Callable[..., Dissimilarity], *arguments: Any) -> Dissimilarity:
    """`Objects` has the names, and every fit in the cache would repeat them."""
    return replace(measure(*arguments), names=None)


def _as_points(d: Dissimilarity) -> Dissimilarity:
    """The Euclidean distance between the features of `d`."""
    return replace(d, metric=EUCLIDEAN, learned={})


def _accepts(recipe: Recipe) -> Accepts:
    """Only numbers have principal components."""
    return "numeric" if recipe.preparation.reduce else recipe.method.accepts or recipe.metric.accepts


def _needs_filling(objects: Objects, recipe: Recipe) -> bool:
    """Whether the recipe takes no blanks, or a row has nothing else in the recipe's columns."""
    assert objects.prepared
    if _accepts(recipe) != "any":
        return True
    only = recipe.preparation.columns
    return bool(only and objects.prepared.cases.filter(only).isna().all(axis=1).any())


def _usable_columns(objects: Objects, recipe: Recipe) -> tuple[Column, ...]:
    assert objects.prepared
    cases = objects.prepared.cases
    varies = cases.max().to_numpy() > cases.min().to_numpy()
    analysed = objects.prepared.columns[: len(varies)]
    metric, only = recipe.metric, frozenset(recipe.preparation.columns or cases.columns.tolist())
    presence = recipe.preparation.transform == "presence"
    accepts = _accepts(recipe)
    usable = tuple(
        column
        for column, has_spread in zip(analysed, varies, strict=True)
        if column.usable_by([accepts], presence) and (has_spread or accepts == "binary") and column.name in only
    )
    if len(usable) < len(analysed) and (objects.kind == "variables" or not usable):
        others = [column.name for column in analysed if column not in usable]
        raise Refusal(f"The {metric.name} metric cannot use {listed(others, 6)}. Give it a run of its own.")
    return usable


def with_suitable_metric(objects: Objects, recipe: Recipe) -> Recipe:
    """If its method needs no metric: under Gower's coefficient for categories or blanks, and else as it is."""
    if recipe.method.needs_metric or recipe.objection or recipe.preparation.reduce or not objects.prepared:
        return recipe
    cases = objects.prepared.cases
    only, has_blanks = frozenset(recipe.preparation.columns or cases.columns), cases.isna().any().to_numpy()
    needs_gower = any(
        (column.type != "numeric" or blank) and column.name in only
        for column, blank in zip(objects.prepared.columns, has_blanks, strict=False)
    )
    # [gower] speaks of the table's own values, and this X is scaled.
    return replace(recipe, metric=replace(GOWER, reads=())) if needs_gower else recipe


def _sorted_by(objects: Objects, columns: tuple[Column, ...], settings: Settings) -> Objects:
    """The cases sorted by these columns alone, so that a mixed grid changes no tie or draw."""
    prepared = objects.prepared
    assert prepared
    if len(columns) == prepared.cases.shape[1]:
        return objects
    weights = [] if prepared.weights is None else [prepared.weights]
    order = np.lexsort([objects.names, *weights, *(prepared.cases[column.name] for column in reversed(columns))])
    return objects.take(order, settings)


def _given_space(objects: Objects, metric: Metric, settings: Settings) -> Space:
    # The matrix came with the table, so a copy in the cache would save nothing.
    d = task("dissimilarity", _unnamed, given_dissimilarity, objects.matrix, keep=False)
    counted = task("dissimilarity", census, d, None, settings.sample_limit, settings.seed)
    return Space(objects, metric, (), len(objects), counted, d, d, _among_sample(d, objects, settings, keep=False))


def _among_sample(d: Node, objects: Objects, settings: Settings, keep: bool) -> Node:
    if objects.sampled is None:
        return d
    return task("dissimilarity", draw_sample, d, objects.sample_size, settings.seed, keep=keep)


def space_of(objects: Objects, recipe: Recipe, settings: Settings) -> Space:
    """The space of a recipe. Refuses a metric that can use too little of the table."""
    metric, cluster, n = recipe.metric, settings.cluster, len(objects)
    if objects.prepared is None:
        return _given_space(objects, metric, settings)

    filled = objects.filled if objects.filled and _needs_filling(objects, recipe) else None
    columns = _usable_columns(filled or objects, recipe)
    if filled:
        objects = objects.filled_in({column.name for column in columns})
    objects = _sorted_by(objects, columns, settings)
    assert objects.prepared
    frame = objects.prepared.cases
    cases = objects.cases if len(columns) == frame.shape[1] else source(frame[[c.name for c in columns]])
    width = sum(2 if column.period else 1 for column in columns) if objects.kind == "cases" else len(frame)
    keep = 8 * n * width <= WORTH_KEEPING
    transform = objects.by_column(recipe.preparation.transform)
    tells_types = _accepts(recipe) == "any" or (_accepts(recipe) == "binary" and transform != "presence")
    types = [column.type for column in columns] if tells_types else None
    periods = {column.name: column.period for column in columns if column.period}
    all_options = replace(metric_options(settings), gower=objects.gower)

    def matrix(scale: Scale) -> Node:
        return task(
            "prepare",
            analysis_matrix,
            cases,
            scale,
            transform,
            cluster.mode,
            types,
            periods=periods,
            weights=objects.weights,
            keep=keep,
        )

    def distances(x: Node, by: Metric) -> Node:
        options = MetricOptions(**{key: getattr(all_options, key) for key in by.reads})
        return task("dissimilarity", _unnamed, dissimilarity, x, by if by.is_custom else by.name, options, keep=keep)

    x = measured = matrix(recipe.preparation.scale)
    unreduced = reduction = None
    if components := recipe.preparation.reduce:
        unreduced = distances(x, EUCLIDEAN)
        reduction = task("prepare", leading_axes, task("ordination", principal_axes, unreduced), components)
        measured = task("prepare", reduced, x, unreduced, reduction, keep=keep)
        width = min(width, n, int(components) or width)
    d = on_demand = distances(measured, metric)
    held_bytes = 8 * n * n if (width >= WIDE or metric.costly) and n <= MOST_HELD else 0
    if held_bytes:
        d = task("dissimilarity", hold, on_demand, keep=held_bytes <= WORTH_KEEPING)
    sample_points = plotted_points = None
    if metric.has_means:
        points = on_demand if metric.euclidean else distances(measured, EUCLIDEAN)
        if metric.normalises:
            points = task("dissimilarity", _as_points, on_demand, keep=False)
        sample_points = _among_sample(points, objects, settings, keep)
        plotted_points = unreduced or (distances(matrix("zscore"), EUCLIDEAN) if metric.whitens else points)
    return Space(
        objects,
        metric,
        columns,
        width,
        task("dissimilarity", census, on_demand, measured, settings.sample_limit, settings.seed),
        on_demand,
        d,
        _among_sample(d, objects, settings, keep and not held_bytes),
        held_bytes,
        x,
        sample_points,
        plotted_points,
        reduction,
    )
