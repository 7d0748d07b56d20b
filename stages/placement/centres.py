"""What a model remembers of a fit."""

from typing import Literal

import numpy as np

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.geometry import Matrix
from partita.schemas.model import Centres
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.partition import labels_of
from partita.stages.indices.groups import moments
from partita.stages.indices.nearest import nearest_centres, nearest_other

USUAL = 0.99


@checked
def find_centres(
    x: Matrix, d: Distances, fit: Fit, kind: Literal["means", "medoids", "cases"], sampled: Ints | None = None
) -> Centres:
    """The means, the medoids or the distinct cases of a fit, with the distance beyond which one is unusual.

    For cases that distance is to the nearest other case, and is taken over those `sampled` if given.
    """
    labels = labels_of(fit, len(d))
    values = x.values if d.x is None else d.x
    if kind == "cases":
        kept = np.flatnonzero(d.duplicate_of == np.arange(len(d)))
        points, clusters = values[kept], labels[kept]
        distances = nearest_other(d, np.arange(len(d)) if sampled is None else sampled)
    else:
        if kind == "means":
            points, clusters = moments(values, labels)[1], np.arange(labels.max() + 1)
        else:
            # In the order of the objects, so that a tie goes where it went in the fit.
            kept = np.sort(fit["medoid"].values)
            points, clusters = values[kept], labels[kept]
        distances = nearest_centres(len(d), len(points), lambda objects: d.from_points(points, objects))[1]
    return Centres.model_construct(
        transformed=(x["type"].values == "numeric").tolist(),
        centre=x["centre"].values.tolist(),
        spread=x["spread"].values.tolist(),
        learned=d.learned,
        kind=kind,
        points=np.where(np.isnan(points), None, points).tolist(),  # type: ignore[call-overload]
        clusters=(clusters + 1).tolist(),
        unusual_beyond=float(np.quantile(distances, USUAL)),
    )
