"""Nearest neighbours under any metric, in bounded memory. A tie goes to the first."""

from collections.abc import Callable, Iterator

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import ALL, STRIP, Dissimilarity
from partita.stages.dissimilarity.products import Products
from partita.stages.neighbours.queries import nearest_to, tree_pays

FEW = 32
"""Up to this many objects are too few for the block loops to run along."""
PRODUCTS_FROM = 1 << 26
"""The multiplications from which the set-up of a matrix product pays."""


def nearest_objects(d: Dissimilarity, points: Floats) -> tuple[Ints, Floats]:
    """For each of `points` in the space of X, the nearest object of `d` and how far it is."""
    features = d.features_of(points)
    if len(d) <= FEW:
        return nearest_centres(len(points), len(d), lambda rows: d.to_features(features[rows]))
    if tree_pays(d, len(d), len(points)) and np.abs(features).max() < 1e150:
        nearest, distance = nearest_to(d, np.arange(len(d)), features, 1)
        return nearest[:, 0], distance[:, 0]
    nearest, distance = np.empty(len(points), dtype=np.int64), np.empty(len(points))
    for rows, strip in _strips(d, features):
        nearest[rows] = strip.argmin(axis=1)
        distance[rows] = strip[np.arange(len(strip)), nearest[rows]]
    return nearest, distance


def nearest_other(d: Dissimilarity, objects: Ints) -> Floats:
    """How far each of `objects` is from its nearest other object."""
    if tree_pays(d, len(d), len(objects)):
        return nearest_to(d, np.arange(len(d)), d.features[objects], 2)[1][:, 1]
    distance = np.empty(len(objects))
    for rows, strip in _strips(d, d.features[objects]) if d.matrix is None else d.strips(objects):
        strip[np.arange(len(strip)), objects[rows]] = np.inf
        distance[rows] = strip.min(axis=1)
    return distance


def _strips(d: Dissimilarity, features: Floats) -> Iterator[tuple[slice, Floats]]:
    """d from a few rows of `features` at a time to every object."""
    pays = Products.suit(d) and len(features) > FEW and len(d) * features.size >= PRODUCTS_FROM
    products = Products(d) if pays else None
    # Wide features are read once for many rows.
    height = max(STRIP // len(d), min(d.features.shape[1], 128 if products else 32), 1)
    for start in range(0, len(features), height):
        rows = slice(start, start + height)
        yield rows, products.block(features[rows], ALL) if products else d.from_features(features[rows])


def nearest_centres(n: int, k: int, measure: Callable[[slice], Floats]) -> tuple[Ints, Floats]:
    """For each of n objects, the nearest of k centres and how far it is.

    `measure(objects)` gives d from the centres to a run of objects. A centre at no defined distance is
    nobody's nearest, and an object with none is infinitely far from centre 0.
    """
    nearest, distance = np.zeros(n, dtype=np.int64), np.full(n, np.inf)
    width, countdown = max(STRIP // k, 256), np.arange(k - 1, -1, -1, dtype=np.min_scalar_type(k))[:, None]
    for start in range(0, n, width):
        objects = slice(start, start + width)
        block = measure(objects)
        least = distance[objects] = np.fmin.reduce(block, axis=0, initial=np.inf)
        # `argmin` would first turn the block round.
        nearest[objects] = np.where(least < np.inf, k - 1 - ((block == least) * countdown).max(axis=0), 0)
    return nearest, distance
