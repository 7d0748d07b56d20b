"""What a model remembers of a fit."""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.geometry import Matrix
from partita.schemas.model import Centres
from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.methods import method_of
from partita.stages.fit.partition import labels_of
from partita.stages.indices.groups import medoid, members, moments
from partita.stages.indices.nearest import nearest_centres, nearest_other
from partita.stages.placement.rule import Rule

USUAL = 0.99


def _distances(d: Dissimilarity, points: Floats, kind: str, sampled: Ints | None) -> Floats:
    if kind == "cases":
        return nearest_other(d, np.arange(len(d)) if sampled is None else sampled)
    return nearest_centres(len(d), len(points), lambda objects: d.from_points(points, objects))[1]


@checked
def find_centres(x: Matrix, d: Distances, fit: Fit, options: FitOptions, sampled: Ints | None = None) -> Centres:
    """The means, the medoids or the distinct cases of a fit, with the distance beyond which one is unusual.

    For cases that distance is to the nearest other case, and is taken over those `sampled` if given.
    """
    method, labels = method_of(options), labels_of(fit, len(d))
    values, kind = x.values if d.values is None else d.values, method.places_by
    if kind == "means":
        points, clusters = (
            moments(values, labels, d.weights if method.takes_weights else None)[1],
            np.arange(labels.max() + 1),
        )
    elif kind == "cases":
        kept = np.flatnonzero(d.duplicate_of == np.arange(len(d)))
        points, clusters = values[kept], labels[kept]
    else:
        # In the order of the objects, so that a tie goes where it went in the fit.
        kept = np.sort(fit["medoid"].values if "medoid" in fit else [medoid(d, group) for group in members(labels)])
        points, clusters = values[kept], labels[kept]
    rule = Rule.of(method, fit)
    if rule is None or (distances := rule(values).distance) is None:
        distances = _distances(d, points, kind, sampled)
    return Centres.model_construct(
        transformed=(x["type"].values == "numeric").tolist(),
        centre=x["centre"].values.tolist(),
        spread=x["spread"].values.tolist(),
        learned=d.learned,
        kind=kind,
        points=points,
        clusters=(clusters + 1).tolist(),
        radii=np.append(fit["radius"].values, 0.0)[clusters].tolist() if "radius" in fit else None,
        unusual_beyond=float(np.quantile(distances, USUAL)),
    )
