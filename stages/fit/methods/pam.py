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


def _screen(d: Dissimilarity, options: FitOptions) -> Screen | None:
    from partita.stages.fit.pam import screen

    return screen(d) if options.sample_size is None or len(d) <= options.sample_size else None


def _partitions(d: Dissimilarity, ks: Sequence[int], options: FitOptions, shared: Screen | None) -> list[Partition]:
    from partita.stages.fit.pam import pam, pam_sampled

    if options.sample_size is not None and len(d) > options.sample_size:
        fits = pam_sampled(d, ks, options.sample_size, options.seed)
    else:
        fits = pam(d, ks, shared)
    return [Partition(fit.labels, fit.medoids, figures={"objective": fit.objective}) for fit in fits]


def _refit(d: Dissimilarity, drawn: Ints, k: int, options: FitOptions, shared: Screen | None) -> Partition:
    from partita.stages.fit.pam import pam

    (fit,) = pam(d, [k], shared, among=drawn)
    # A medoid stands for all that are identical to it, of which any may be the one that was drawn.
    medoids = (d.duplicate_of[drawn] == d.duplicate_of[fit.medoids, None]).argmax(axis=1)
    return Partition(fit.labels[drawn], medoids)


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    from partita.stages.fit.pam import pam_bytes, screen_bytes

    fitted = min(shape.objects, options.sample_size or shape.objects)
    # The block loops keep a copy of the features by variable, and make up to two more of those that are fitted.
    copies = 8 * (shape.objects + 2 * fitted) * shape.variables if shape.metric.block else 0
    return screen_bytes(fitted) + pam_bytes(fitted, shape.k) + copies


_REFERENCES = {
    "Kaufman & Rousseeuw 1990": (
        "Kaufman, L. & Rousseeuw, P. J. (1990). Finding Groups in Data: An Introduction to Cluster Analysis. Wiley."
    ),
}

METHOD = Method(
    "pam",
    "partitioning around medoids",
    _partitions,
    sentence="partitioning around medoids (Kaufman & Rousseeuw 1990)",
    references=_REFERENCES,
    places_by="medoids",
    takes_weights=True,
    reads=("seed", "sample_size"),
    working_bytes=_working_bytes,
    precompute=_screen,
    refit=_refit,
    rotation_invariant=True,
)
