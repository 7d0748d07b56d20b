"""Nearest neighbours under any metric, in bounded memory. A tie goes to the first."""

from collections.abc import Callable

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import STRIP, Dissimilarity


def nearest_objects(d: Dissimilarity, points: Floats) -> tuple[Ints, Floats]:
    """For each of `points` in the space of X, the nearest object of `d` and how far it is."""
    nearest, distance = np.empty(len(points), dtype=np.int64), np.empty(len(points))
    height = max(STRIP // len(d), 16)
    for start in range(0, len(points), height):
        rows = slice(start, start + height)
        strip = d.from_points(points[rows])
        nearest[rows] = strip.argmin(axis=1)
        distance[rows] = strip[np.arange(len(strip)), nearest[rows]]
    return nearest, distance


def nearest_other(d: Dissimilarity, objects: Ints) -> Floats:
    """How far each of `objects` is from its nearest other object."""
    distance = np.empty(len(objects))
    for rows, strip in d.strips(objects):
        strip[np.arange(len(strip)), objects[rows]] = np.inf
        distance[rows] = strip.min(axis=1)
    return distance


def nearest_centres(n: int, k: int, measure: Callable[[slice], Floats]) -> tuple[Ints, Floats]:
    """For each of n objects, the nearest of k centres and how far it is.

    `measure(objects)` gives d from the centres to a run of objects. A centre at no defined distance is
    nobody's nearest, and an object with none is infinitely far from centre 0.
    """
    nearest, distance = np.zeros(n, dtype=np.int64), np.full(n, np.inf)
    width = max(4 * STRIP // k, 256)
    for start in range(0, n, width):
        objects = slice(start, start + width)
        block = measure(objects)
        block[np.isnan(block)] = np.inf
        distance[objects] = block.min(axis=0)
        nearest[objects] = (block == distance[objects]).argmax(axis=0)
    return nearest, distance
