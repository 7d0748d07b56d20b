"""DBCV: whether the sparsest place inside each cluster is denser than the densest way out of it.

Distances are squared, as in the authors' experiments.

References
----------
Moulavi, Jaskowiak, Campello, Zimek & Sander (2014), SIAM International Conference on Data Mining, 839–847.
"""

from math import ceil, nan

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.indices.groups import members
from partita.stages.neighbours.queries import NeighbourSearch

SAMPLE = 2000
"""Above this many objects, each cluster is measured on its share of them…"""
LEAST = 25
"""…but on no fewer than this."""


def dbcv(d: Dissimilarity, labels: Ints) -> float:
    """The index, from −1 to 1, of clusters numbered from 0. NaN unless two of them have several objects.

    Noise, which is −1, and a cluster of one object score 0 for their share. Identical objects are measured as one.
    """
    return dbcv_of_groups(d, members(labels))


def dbcv_of_groups(d: Dissimilarity, groups: list[Ints]) -> float:
    """`dbcv`, given the members of each cluster."""
    groups = [group for group in groups if len(group) > 1]
    if len(groups) < 2:
        return nan
    power = 1 if d.metric.squared else 2
    distinct = d.distinct
    inner, cores, sparseness = zip(
        *(_interior(d, _sample(np.unique(d.duplicate_of[group]), distinct), power) for group in groups),
        strict=True,
    )
    owners = np.repeat(np.arange(len(groups)), [len(objects) for objects in inner])
    separation = np.full(len(groups), np.inf)
    search = NeighbourSearch(d, np.concatenate(inner))
    for _ in search.nearest(np.arange(len(owners)), 1, owners, np.concatenate(cores), separation):
        pass  # The search leaves each group's least reach in its limits.
    apart, sparse = separation**power, np.array(sparseness) ** power
    validity = (apart - sparse) / np.maximum(np.maximum(apart, sparse), np.finfo(float).tiny)
    weights = np.ones(len(d)) if d.weights is None else d.weights
    return float(validity @ [weights[group].sum() for group in groups] / weights.sum())


def _sample(objects: Ints, total: int) -> Ints:
    """Cases are sorted, so evenly spaced ones are a stratified sample."""
    size = min(len(objects), max(ceil(len(objects) * SAMPLE / total), LEAST))
    return objects[np.arange(size) * len(objects) // size]


def _interior(d: Dissimilarity, objects: Ints, power: int) -> tuple[Ints, Floats, float]:
    """The objects that are not leaves of a cluster's tree, their core distances, and the longest edge among them."""
    apart = d.block(objects, objects)
    core = _all_points_core(apart.copy(), power * (2 if d.values is None else d.values.shape[1]))
    parents, reaches = _prim(np.maximum(apart, np.maximum.outer(core, core)), int(core.argmin()))
    children = np.flatnonzero(parents != np.arange(len(objects)))
    inner = np.bincount(np.r_[children, parents[children]], minlength=len(objects)) > 1
    between = children[inner[children] & inner[parents[children]]]
    inner |= not inner.any()
    return objects[inner], core[inner], reaches[between if len(between) else children].max(initial=0.0)


def _prim(reach: Floats, root: int) -> tuple[Ints, Floats]:
    """Each object's parent in a minimum spanning tree, and the reach to it.

    Reaches often tie, and which objects are leaves turns on how the ties fall. As in the authors' program, an object
    takes the parent that joined the tree first, so that outlying objects hang from central ones.
    """
    parents, lengths = np.full(len(reach), root), np.zeros(len(reach))
    offers, waiting, newest = np.full(len(reach), np.inf), np.ones(len(reach), dtype=bool), root
    for _ in range(len(reach) - 1):
        waiting[newest], offers[newest] = False, np.inf
        better = (reach[newest] < offers) & waiting
        offers[better], parents[better] = reach[newest][better], newest
        newest = int(offers.argmin())
        lengths[newest] = offers[newest]
    return parents, lengths


def _all_points_core(apart: Floats, exponent: int) -> Floats:
    """Each object's power mean, of order −`exponent`, of its distances to the others. `apart` is overwritten."""
    apart[apart == 0] = np.inf
    nearest = apart.min(axis=1)
    if np.isinf(nearest).any():
        return np.zeros(len(apart))
    # Relative to the nearest, no power overflows.
    ratios = np.divide(nearest[:, None], apart, out=apart)
    powers = ratios.copy()
    # Squaring takes a tenth of the time of `**`.
    for digit in f"{exponent:b}"[1:]:
        powers *= powers
        if digit == "1":
            powers *= ratios
    means = powers.sum(axis=1) / (len(apart) - 1)
    core: Floats = nearest * means ** (-1 / exponent)
    return core
