"""A new case goes to the cluster of the nearest point of a model."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.model import ClusterModel, Placed
from partita.schemas.prepared import Coded
from partita.schemas.recipe import MetricOptions
from partita.stages.dissimilarity.blocks import Dissimilarity, first_identical
from partita.stages.dissimilarity.metrics import metric_named
from partita.stages.indices.nearest import nearest_objects
from partita.stages.prepare.scaling import transformed


def _prefer_identical(points: Floats, x: Floats, nearest: Ints, distance: Floats) -> None:
    """Under some metrics different cases are at distance 0. One that equals a point stays with it."""
    if len(close := np.flatnonzero(distance == 0)):
        same = first_identical(np.vstack([points, x[close]]))[len(points) :]
        nearest[close] = np.where(same < len(points), same, nearest[close])


def placer(model: ClusterModel) -> Callable[[Coded], Placed]:
    """A function from cases, coded by `replay`, to their clusters. It can be called on chunk after chunk."""
    centres, metric = model.centres, metric_named(model.metric, MetricOptions(model.minkowski_p))
    points, clusters = np.array(centres.points, dtype=np.float64), np.array(centres.clusters)
    d = Dissimilarity(metric, points, np.arange(len(points)), learned=centres.learned).of_points(points)

    @checked
    def place(values: Coded) -> Placed:
        x = (transformed(values.to_numpy(), model.transform, np.array(centres.transformed)) - centres.centre) / (
            centres.spread
        )
        features = metric.embed(x, centres.learned) if metric.embed else x
        x = features if metric.whitens else x
        blank = np.isnan(features)
        nearest, distance = nearest_objects(d, x)
        _prefer_identical(points, x, nearest, distance)
        unplaced = (blank.all(axis=1) if model.keeps_blanks else blank.any(axis=1)) | ~np.isfinite(distance)

        placed = {"cluster": pd.arrays.IntegerArray(clusters[nearest], unplaced)}
        if model.names:
            placed["cluster_name"] = pd.Series(placed["cluster"]).map(model.names).astype("str").array
        placed["cluster_distance"] = np.where(unplaced, np.nan, distance)
        placed["cluster_unusual"] = pd.arrays.BooleanArray(distance > centres.unusual_beyond, unplaced)
        return pd.DataFrame(placed, index=values.index)

    return place
