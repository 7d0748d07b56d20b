"""k-means: the least within-cluster sum of squares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from partita.stages.fit.record import Method, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity


def _partitions(d: Dissimilarity, ks: Sequence[int], options: FitOptions, precomputed: None) -> list[Partition]:
    from partita.stages.fit.kmeans import kmeans, kmeans_sampled, pack
    from partita.stages.streams import sample, stream

    tuning: dict[str, Any] = {name: getattr(options, name) for name in _TUNING}
    streams = {k: stream(*options.stream, k) for k in ks}
    drawn = sample(len(d), options.sample_size, options.seed)
    if len(drawn) < len(d):
        fits = [kmeans_sampled(d.features, d.duplicate_of, k, streams[k], drawn, d.weights, **tuning) for k in ks]
    else:
        packed = pack(d.features, d.duplicate_of, d.weights)
        fits = [kmeans(packed, k, streams[k], **tuning, purpose=options.purpose) for k in ks]
    return [Partition(fit.labels, converged=fit.converged, unswapped_wss=fit.unswapped_wss) for fit in fits]


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    from partita.stages.fit.kmeans import kmeans_bytes

    return kmeans_bytes(shape.objects, shape.variables, shape.k, options.sample_size)


def _sentence(options: FitOptions) -> str:
    starts = f"{options.starts:,} k-means++ start{'s' * (options.starts > 1)} (Arthur & Vassilvitskii 2007)"
    swaps = f" followed by {options.swaps:,} random swap{'s' * (options.swaps > 1)} (Fränti 2018)"
    return f"k-means ({_ALGORITHMS[options.algorithm]}), keeping the best of {starts}{swaps if options.swaps else ''}"


_TUNING = ("algorithm", "starts", "iterations", "swaps")
_ALGORITHMS = {
    "hartigan": "Hartigan & Wong 1979",
    "lloyd": "Lloyd 1982",
    "forgy": "Lloyd 1982",
    "macqueen": "MacQueen 1967",
}
_REFERENCES = {
    "Arthur & Vassilvitskii 2007": (
        "Arthur, D. & Vassilvitskii, S. (2007). k-means++: the advantages of careful seeding. Proceedings of the "
        "18th ACM-SIAM Symposium on Discrete Algorithms, 1027–1035."
    ),
    "Fränti 2018": ("Fränti, P. (2018). Efficiency of random swap clustering. Journal of Big Data 5, 13."),
    "Hartigan & Wong 1979": (
        "Hartigan, J. A. & Wong, M. A. (1979). Algorithm AS 136: a k-means clustering algorithm. Applied "
        "Statistics 28, 100–108."
    ),
    "Lloyd 1982": (
        "Lloyd, S. P. (1982). Least squares quantization in PCM. IEEE Transactions on Information Theory 28, 129–137."
    ),
    "MacQueen 1967": (
        "MacQueen, J. (1967). Some methods for classification and analysis of multivariate observations. "
        "Proceedings of the 5th Berkeley Symposium on Mathematical Statistics and Probability 1, 281–297."
    ),
}

METHOD = Method(
    "kmeans",
    "k-means",
    _partitions,
    sentence=_sentence,
    references=_REFERENCES,
    places_by="means",
    euclidean_only=True,
    takes_weights=True,
    reads=(*_TUNING, "seed", "sample_size"),
    working_bytes=_working_bytes,
    rotation_invariant=True,
)
