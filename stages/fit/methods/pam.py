"""Partitioning around medoids."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from partita.stages.fit.record import Method, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.arrays import Ints
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity
    from partita.stages.fit.pam import Screen


def _groundwork(d: Dissimilarity, options: FitOptions) -> Screen | None:
    from partita.stages.fit.pam import screen

    return screen(d) if options.sample_size is None or len(d) <= options.sample_size else None


def _partitions(d: Dissimilarity, ks: Sequence[int], options: FitOptions, shared: Screen | None) -> list[Partition]:
    from partita.stages.fit.pam import pam, pam_sampled

    if options.sample_size is not None and len(d) > options.sample_size:
        fits = pam_sampled(d, ks, options.sample_size, options.seed)
    else:
        fits = pam(d, ks, shared)
    return [Partition(fit.labels, fit.medoids, fit.objective) for fit in fits]


def _refit(d: Dissimilarity, drawn: Ints, k: int, options: FitOptions, shared: Screen | None) -> Partition:
    from partita.stages.fit.pam import pam

    (fit,) = pam(d, [k], shared, among=drawn)
    # A medoid stands for all that are identical to it, of which any may be the one that was drawn.
    medoids = (d.duplicate_of[drawn] == d.duplicate_of[fit.medoids, None]).argmax(axis=1)
    return Partition(fit.labels[drawn], medoids, fit.objective)


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    from partita.stages.fit.pam import pam_bytes, screen_bytes

    fitted = min(shape.objects, options.sample_size or shape.objects)
    return screen_bytes(fitted) + pam_bytes(fitted, shape.k)


METHOD = Method(
    "pam",
    "partitioning around medoids",
    _partitions,
    _working_bytes,
    reads=("seed", "sample_size"),
    places_by="medoids",
    groundwork=_groundwork,
    refit=_refit,
)
