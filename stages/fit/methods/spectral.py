"""Spectral clustering: the parts of a graph of neighbours that few edges join."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import cbrt, ceil
from typing import TYPE_CHECKING

from partita.schemas.settings.density import SpectralSettings
from partita.stages.fit.record import Method, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.arrays import Ints
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity
    from partita.stages.neighbours.nearest import Lists, Neighbours

SHARED = 2.4
"""This many times the graph's neighbours are found beforehand, so that a resample keeps enough."""


def _count(options: FitOptions) -> int:
    return (options.own or SpectralSettings()).neighbours


def _neighbours(d: Dissimilarity, options: FitOptions) -> Neighbours:
    from partita.stages.neighbours.nearest import nearest_neighbours

    return nearest_neighbours(d, ceil(SHARED * _count(options)))


def _fitted(d: Dissimilarity, ks: Mapping[int, int], options: FitOptions, known: Lists) -> list[Partition]:
    """`ks` gives for each k the number of eigenvectors to compute."""
    import numpy as np

    from partita.stages.fit.spectral.eigenvectors import least_eigenpairs
    from partita.stages.fit.spectral.graph import affinity_graph, spectral_labels
    from partita.stages.neighbours.nearest import nearest_neighbours
    from partita.stages.neighbours.spanning import spanning_tree
    from partita.stages.streams import stream

    near = nearest_neighbours(d, _count(options), known=known)
    if len(near) == 1:
        return [Partition(near.numbers, figures={"eigengap": np.nan}) for _ in ks]
    graph = affinity_graph(near, spanning_tree(near), _count(options))
    spectra = {count: least_eigenpairs(graph, count) for count in set(ks.values())}

    def partition(k: int) -> Partition:
        values, vectors = spectra[ks[k]]
        labels = spectral_labels(vectors, k, stream(*options.stream, k), near.masses)
        # The eigenvalues of one long cluster grow as squares, and would otherwise always favour the largest k.
        gap = cbrt(values[k]) - cbrt(values[k - 1]) if k < len(values) else np.nan
        return Partition(labels[near.numbers], figures={"eigengap": gap})

    return [partition(k) for k in ks]


def _partitions(d: Dissimilarity, ks: Sequence[int], options: FitOptions, near: Neighbours) -> list[Partition]:
    from partita.stages.fit.spectral.graph import vectors_for

    return _fitted(d, {k: vectors_for(k) for k in ks}, options, (near.indices, near.distances))


def _refit(d: Dissimilarity, drawn: Ints, k: int, options: FitOptions, near: Neighbours) -> Partition:
    return _fitted(d.take(drawn), {k: k + 1}, options, near.among(drawn))[0]


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    from partita.stages.fit.spectral.eigenvectors import eigenpairs_bytes
    from partita.stages.fit.spectral.graph import vectors_for
    from partita.stages.neighbours.nearest import neighbours_bytes

    n, count = shape.objects, _count(options)
    listed = ceil((SHARED + 1) * count)
    # Only the lists outlast the search for neighbours.
    decomposing = 16 * n * listed + eigenpairs_bytes(n, n * count, vectors_for(shape.k))
    return max(neighbours_bytes(n, shape.variables, listed), decomposing)


def _sentence(options: FitOptions) -> str:
    return (
        f"spectral clustering (Ng et al. 2002) of the graph of {_count(options)} nearest neighbours, with local "
        "scaling (Zelnik-Manor & Perona 2005)"
    )


METHOD = Method(
    "spectral",
    "spectral clustering",
    _partitions,
    sentence=_sentence,
    references={
        "Ng et al. 2002": (
            "Ng, A. Y., Jordan, M. I. & Weiss, Y. (2002). On spectral clustering: analysis and an algorithm. Advances "
            "in Neural Information Processing Systems 14, 849–856."
        ),
        "Zelnik-Manor & Perona 2005": (
            "Zelnik-Manor, L. & Perona, P. (2005). Self-tuning spectral clustering. Advances in Neural Information "
            "Processing Systems 17, 1601–1608."
        ),
    },
    any_shape=True,
    default_rule="eigengap",
    takes_weights=True,
    reads=("seed", "own"),
    working_bytes=_working_bytes,
    precompute=_neighbours,
    refit=_refit,
    has_gap=False,
)
