"""HDBSCAN: dense regions of any shape, with the rest as noise. It sweeps the least size of a cluster."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from partita.schemas.settings.density import HdbscanSettings
from partita.stages.fit.record import Method, Parameter, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats, Ints
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity
    from partita.stages.neighbours.nearest import Lists, Neighbours

LISTED = 10
"""The neighbours from which a spanning tree starts."""
SHARED = 24
"""Those that are found beforehand, so that a resample keeps enough."""


def _usual_sizes(n: int) -> list[int]:
    """Round numbers from under a hundredth of the objects to an eighth, and from 5 unless the table is tiny."""
    sizes = (step * 10**power for power in range(9) for step in (5, 10, 20))
    return [size for size in sizes if n / 125 <= size <= n / 8] or [min(max(n // 4, 2), 5)]


def _min_samples(options: FitOptions) -> int | None:
    return (options.own or HdbscanSettings()).min_samples


def _neighbours(d: Dissimilarity, options: FitOptions) -> Neighbours:
    from partita.stages.neighbours.nearest import nearest_neighbours

    return nearest_neighbours(d, SHARED)


def _fitted(d: Dissimilarity, sizes: Sequence[int], min_samples: int | None, known: Lists) -> list[Partition]:
    from partita.stages.fit.hdbscan import reachability_tree, stable_clusters
    from partita.stages.neighbours.nearest import nearest_neighbours

    @cache
    def tree(samples: int) -> Floats:
        return reachability_tree(nearest_neighbours(d, LISTED, samples, known))

    def partition(size: int) -> Partition:
        found = stable_clusters(tree(min_samples or size), size)
        return Partition(found.labels, radii=found.separations, figures={"min_samples": min_samples or size})

    return [partition(size) for size in sizes]


def _partitions(d: Dissimilarity, sizes: Sequence[int], options: FitOptions, near: Neighbours) -> list[Partition]:
    return _fitted(d, sizes, _min_samples(options), (near.indices, near.distances))


def _refit(d: Dissimilarity, drawn: Ints, size: int, options: FitOptions, near: Neighbours) -> Partition:
    # Fewer objects have fewer neighbours within the same radius.
    samples = (given := _min_samples(options)) and 1 + round((given - 1) * len(drawn) / len(d))
    return _fitted(d.take(drawn), [size], samples, near.among(drawn))[0]


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    from partita.stages.neighbours.nearest import neighbours_bytes

    return neighbours_bytes(shape.objects, shape.variables, SHARED + LISTED, _min_samples(options) or shape.objects)


def _sentence(options: FitOptions) -> str:
    samples = _min_samples(options) or "equal to the least size of a cluster"
    return f"HDBSCAN (Campello et al. 2013), with min_samples {samples} and selection by excess of mass"


METHOD = Method(
    "hdbscan",
    "HDBSCAN",
    _partitions,
    sweeps=Parameter("min_cluster_size", _usual_sizes, prefix="size", counts_objects=True),
    sentence=_sentence,
    references={
        "Campello et al. 2013": (
            "Campello, R. J. G. B., Moulavi, D. & Sander, J. (2013). Density-based clustering based on hierarchical "
            "density estimates. Advances in Knowledge Discovery and Data Mining, 160–172."
        )
    },
    any_shape=True,
    default_rule="dbcv",
    reads=("own",),
    working_bytes=_working_bytes,
    precompute=_neighbours,
    refit=_refit,
)
