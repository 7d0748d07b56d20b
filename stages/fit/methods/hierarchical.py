"""Agglomerative clustering: one tree, cut at each k."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from partita.stages.fit.linkage.records import LINKAGES, tree_bytes
from partita.stages.fit.record import Method, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity


def _merges(d: Dissimilarity, options: FitOptions) -> Floats:
    from partita.stages.fit.linkage.grow import grow

    return grow(d, LINKAGES[options.linkage])


def _partitions(d: Dissimilarity, ks: Sequence[int], options: FitOptions, merges: Floats) -> list[Partition]:
    import numpy as np

    from partita.stages.fit.linkage.cuts import cut

    return [Partition(cut(np.asarray(merges), k)) for k in ks]


def _dispersions(d: Dissimilarity, options: FitOptions) -> Floats:
    from partita.stages.fit.linkage.measures import dispersions

    # Both passes need every pair. On a wide table these are slow to measure, and take no more room than X does.
    if not d.metric.euclidean and len(d) <= d.features.shape[1]:
        d = d.held()
    return dispersions(d, _merges(d, options))


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    return tree_bytes(LINKAGES[options.linkage], shape.metric, shape.objects, shape.variables)


METHOD = Method(
    "hierarchical",
    "hierarchical clustering",
    _partitions,
    _working_bytes,
    reads=("linkage",),
    places_by="cases",
    groundwork=_merges,
    dispersions=_dispersions,
    grows_tree=True,
)
