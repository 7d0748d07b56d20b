"""Giving every object a cluster after a refit on some of them."""

from dataclasses import replace

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.dissimilarity.weights import among
from partita.stages.fit.record import NOISE, Method, Partition
from partita.stages.indices.groups import medoid, members, moments
from partita.stages.indices.nearest import nearest_centres
from partita.stages.kernel import kernel
from partita.stages.neighbours.queries import nearest_to, tree_pays

# A resample leaves out all of these with probability e⁻¹⁶, and only then is a full search needed.
NEIGHBOURS = 16
NOT_DRAWN = NOISE - 1


@kernel()
def _least(strip: Floats, best: Floats, out: Ints) -> None:
    """The positions of each row's least values, in order; among equal ones, the first."""
    for i in range(len(strip)):
        best[:] = np.inf
        for j in range(strip.shape[1]):
            if strip[i, j] < best[-1]:
                place = len(best) - 1
                while place > 0 and strip[i, j] < best[place - 1]:
                    best[place], out[i, place] = best[place - 1], out[i, place - 1]
                    place -= 1
                best[place], out[i, place] = strip[i, j], j


@checked
def neighbours(d: Distances, sampled: Ints) -> Ints:
    """For every object, its nearest few among `sampled`, nearest first, as positions in `sampled`."""
    if tree_pays(d, len(sampled), len(d)):
        return nearest_to(d, sampled, d.features, NEIGHBOURS)[0].astype(np.int32)
    nearest = np.zeros((len(d), min(NEIGHBOURS, len(sampled))), dtype=np.int32)
    for rows, strip in d.strips(columns=sampled):
        _least(strip, np.empty(nearest.shape[1]), nearest[rows])
    return nearest


def _by_nearest_drawn(d: Dissimilarity, sampled: Ints, drawn: Ints, labels: Ints, near: Ints) -> Ints:
    """The label of each object's nearest drawn object. `drawn` are positions in `sampled`."""
    of_sampled = np.full(len(sampled), NOT_DRAWN)
    of_sampled[drawn] = labels
    assigned, waiting = np.empty(len(d), dtype=np.int64), np.arange(len(d))
    for rank in range(near.shape[1]):
        assigned[waiting] = of_sampled[near[waiting, rank]]
        waiting = waiting[assigned[waiting] == NOT_DRAWN]
    assigned[waiting] = labels[d.block(waiting, sampled[drawn]).argmin(axis=1)] if len(waiting) else 0
    return assigned


def _by_nearest_centre(d: Dissimilarity, drawn: Ints, refit: Partition, by_means: bool) -> Ints:
    """Each object's nearest centre of a refit on the objects `drawn`."""
    k = int(refit.labels.max()) + 1
    if k == 0:
        return np.full(len(d), NOISE)
    if refit.medoids is None and d.x is not None and d.metric.centres_are_means and by_means:
        means = moments(d.x[drawn], refit.labels, among(d.weights, drawn))[1]
        return nearest_centres(len(d), k, lambda objects: d.from_points(means, objects))[0]
    if refit.medoids is None:
        medoids = np.array([medoid(d, drawn[objects]) for objects in members(refit.labels)])
    else:
        medoids = drawn[refit.medoids]
    return nearest_centres(len(d), k, lambda objects: d.block(medoids, objects))[0]


def needs_neighbours(method: Method) -> bool:
    """Whether `assign` goes by each object's nearest drawn object."""
    return method.places_by == "cases" and not method.predict and not method.resamples_by_centre


def assign(d: Dissimilarity, method: Method, refit: Partition, sampled: Ints, drawn: Ints, near: Ints | None) -> Ints:
    """Every object's label after a `refit` on `sampled[drawn]`, by the method's own rule for placing a row."""
    if method.predict and refit.parameters and d.values is not None:
        return np.maximum(method.predict(refit.parameters, d.values).labels, NOISE)
    if near is not None:
        return _by_nearest_drawn(d, sampled, drawn, np.maximum(refit.labels, NOISE), near)
    d = d if method.takes_weights or d.weights is None else replace(d, weights=None)
    return _by_nearest_centre(d, sampled[drawn], refit, by_means=method.places_by != "medoids")
