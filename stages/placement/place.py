"""A new case goes where its method's rule says, or else to the cluster of the nearest point of the model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.model import ClusterModel, Placed
from partita.schemas.prepared import Coded
from partita.schemas.recipe import MetricOptions
from partita.stages.dissimilarity.blocks import Dissimilarity, first_identical
from partita.stages.dissimilarity.metrics import metric_named
from partita.stages.dissimilarity.record import Metric
from partita.stages.fit.record import Assignment
from partita.stages.indices.nearest import nearest_objects
from partita.stages.placement.rule import EMPTY, Rule
from partita.stages.prepare.transforms import transformed


def _prefer_identical(points: Floats, x: Floats, nearest: Ints, distance: Floats) -> None:
    """Under some metrics different cases are at distance 0. One that equals a point stays with it."""
    if len(close := np.flatnonzero(distance == 0)):
        same = first_identical(np.vstack([points, x[close]]))[len(points) :]
        nearest[close] = np.where(same < len(points), same, nearest[close])


@dataclass(frozen=True)
class OwnCode:
    """A run's own metric and rule, which may be more than model.json can hold."""

    metric: Metric
    rule: Rule | None


def _code_of(model: ClusterModel) -> OwnCode:
    return OwnCode(
        metric_named(model.metric, MetricOptions(model.minkowski_p)), Rule.restored(model.rule) if model.rule else None
    )


def placer(model: ClusterModel, code: OwnCode | None = None) -> Callable[[Coded], Placed]:
    """A function from cases, coded by `replay`, to their clusters. It can be called on chunk after chunk."""
    code = code or _code_of(model)
    centres, metric, rule = model.centres, code.metric, code.rule
    points, clusters = centres.points, np.array(centres.clusters)
    d = Dissimilarity(metric, points, np.arange(len(points)), learned=centres.learned).of_points(points)
    if centres.reduction:
        origin, axes = np.array(centres.reduction.origin), np.array(centres.reduction.axes).T
    radii = np.array(centres.radii or [np.inf] * len(points))
    names = {0: "Noise"} | model.names
    applies, centre, spread = map(np.array, (centres.transformed, centres.centre, centres.spread))
    column_names, periods = [c.name for c in model.columns], [c.period or 0.0 for c in model.columns]

    def by_nearest_point(x: Floats) -> Assignment:
        nearest, distance = nearest_objects(d, x)
        _prefer_identical(points, x, nearest, distance)
        return Assignment(np.where(distance > radii[nearest], 0, clusters[nearest]), None, distance)

    def assignment(x: Floats) -> Assignment:
        if rule is None:
            return by_nearest_point(x)
        own = rule(x)
        if own.distance is not None and (own.labels != EMPTY).all():
            return own
        near = by_nearest_point(x)
        distance = near.distance if own.distance is None else own.distance
        return Assignment(np.where(own.labels == EMPTY, near.labels, own.labels), own.probabilities, distance)

    @checked
    def place(values: Coded) -> Placed:
        x = transformed(values.to_numpy(), model.transform, applies, column_names, periods)
        x -= centre
        x /= spread
        x = np.ascontiguousarray(x)
        if centres.reduction:
            x = (x - origin) @ axes
        features = metric.embed(x, centres.learned) if metric.embed else x
        x = features if metric.has_points else x
        blank = ~np.isfinite(features)
        unplaced: Any = np.zeros(len(x), dtype=bool)
        if blank.any():
            unplaced = blank.all(axis=1) if model.keeps_blanks else blank.any(axis=1)
        # A method's own rule need not cope with such rows, so a point stands in for each.
        found = assignment(np.where(unplaced[:, None], points[0], x) if unplaced.any() else x)
        assert found.distance is not None
        unplaced |= ~np.isfinite(found.distance)
        placed = {"cluster": pd.arrays.IntegerArray(found.labels, unplaced)}
        if model.names:
            placed["cluster_name"] = pd.Series(placed["cluster"]).map(names).astype("str").array
        if found.probabilities is not None:
            placed["cluster_probability"] = np.where(unplaced, np.nan, found.probabilities.max(axis=1).clip(0, 1))
        placed["cluster_distance"] = np.where(unplaced, np.nan, found.distance)
        placed["cluster_unusual"] = pd.arrays.BooleanArray(found.distance > centres.unusual_beyond, unplaced)
        return pd.DataFrame(placed, index=values.index)

    return place
