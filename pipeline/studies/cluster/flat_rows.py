"""Leaves out the rows that a metric cannot measure, so that one of them does not stop a study."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from partita.pipeline.config.recipe import Recipe
from partita.pipeline.graph.engine import Engine, Failed
from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.studies.cluster.objects import LEAST_OBJECTS, Objects
from partita.pipeline.studies.cluster.spaces import space_of
from partita.schemas.arrays import Ints
from partita.schemas.errors import Refusal, listed
from partita.schemas.geometry import Matrix
from partita.schemas.notices import Notice
from partita.schemas.settings import Settings
from partita.stages.dissimilarity.record import Metric


def _unmeasurable(x: Matrix, metric: Metric) -> Ints:
    assert metric.embed
    rows: Ints = x["object"].values[np.isnan(metric.embed(x.values, {})).all(axis=1)]
    return rows


def _searches(objects: Objects, recipes: Sequence[Recipe], settings: Settings) -> list[Node]:
    nodes = []
    for recipe in recipes:
        if (recipe.metric.compares_shapes or recipe.metric.normalises) and not recipe.objection:
            with suppress(Refusal):  # The recipe is skipped later, with its reason.
                nodes.append(task("prepare", _unmeasurable, space_of(objects, recipe, settings).x, recipe.metric))
    return nodes


def without_flat_rows(objects: Objects, recipes: Sequence[Recipe], settings: Settings, engine: Engine) -> Objects:
    """The cases without those that have no correlation, or no cosine, with any other under one of the recipes."""
    left = objects
    # Leaving rows out moves the scaling, which may flatten others.
    while left.kind == "cases" and (nodes := _searches(left, recipes, settings)):
        found = (rows for rows in engine.trial(nodes, tolerate=True) if not isinstance(rows, Failed))
        flat = [rows for rows in found if len(rows) <= min(len(left) // 2, len(left) - LEAST_OBJECTS)]
        if not any(map(len, flat)):
            break
        left = left.take(np.flatnonzero(~np.isin(left.names, np.concatenate(flat))), settings)
    if left is objects:
        return objects
    gone = np.setdiff1d(objects.names, left.names)
    message = (
        f"Left out {'row' if len(gone) == 1 else f'{len(gone):,} rows:'} {listed(gone, 8)}. A row whose values are all "
        'alike has no correlation with another, and one of zeros has no cosine. metric = "euclidean" keeps them.'
    )
    return replace(left, flat=len(gone), notices=(*left.notices, Notice("flat_rows", message)))
