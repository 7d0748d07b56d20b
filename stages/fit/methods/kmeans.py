"""k-means: the least within-cluster sum of squares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from partita.stages.fit.record import Method, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity


def _partitions(d: Dissimilarity, ks: Sequence[int], options: FitOptions, groundwork: None) -> list[Partition]:
    from partita.stages.fit.kmeans import kmeans, kmeans_sampled, pack
    from partita.stages.streams import sample, stream

    tuning: dict[str, Any] = {name: getattr(options, name) for name in _TUNING}
    streams = {k: stream(options.seed, options.purpose, options.replicate, k) for k in ks}
    drawn = sample(len(d), options.sample_size, options.seed)
    if len(drawn) < len(d):
        fits = [kmeans_sampled(d.features, d.duplicate_of, k, streams[k], drawn, **tuning) for k in ks]
    else:
        packed = pack(d.features, d.duplicate_of)
        fits = [kmeans(packed, k, streams[k], **tuning) for k in ks]
    return [Partition(fit.labels, converged=fit.converged, unswapped_wss=fit.unswapped_wss) for fit in fits]


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    from partita.stages.fit.kmeans import kmeans_bytes

    return kmeans_bytes(shape.objects, shape.variables, shape.k, options.sample_size)


_TUNING = ("algorithm", "starts", "iterations", "swaps")

METHOD = Method(
    "kmeans",
    "k-means",
    _partitions,
    _working_bytes,
    reads=(*_TUNING, "seed", "sample_size"),
    places_by="means",
    euclidean_only=True,
)
