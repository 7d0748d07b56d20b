"""The gap statistic's V: each cluster's sum of d² over its pairs, divided by its size."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.weights import mean_one
from partita.stages.fit.linkage.triangle import upper_strips
from partita.stages.indices.groups import moments
from partita.stages.kernel import kernel

Strips = Iterable[tuple[int, Floats]]


@runtime_checkable
class StoredPairs(Protocol):
    """What a method has precomputed, if it holds d well enough to spare a gap reference a second measuring."""

    def upper_strips(self) -> Strips:
        """New arrays, laid out as by `linkage.triangle.upper_strips`."""


@kernel(_nrt=False, fastmath={"reassoc"})
def _add_rows(strip: Floats, top: int, labels: Ints, weights: Floats, sums: Floats) -> None:
    """Set each object's weighted sum of d² to the later ones of its cluster, in each partition. Overwrites `strip`."""
    for i in range(top, top + len(strip)):
        theirs = weights[i + 1 :]
        row = strip[i - top, strip.shape[1] - len(theirs) :]
        for j in range(len(row)):
            row[j] *= row[j] * theirs[j]
        for partition in range(len(labels)):
            own, later, total = labels[partition, i], labels[partition, i + 1 :], 0.0
            for j in range(len(row)):
                square = row[j]
                total += square if later[j] == own else 0.0
            sums[partition, i] = weights[i] * total


def partition_dispersions(d: Dissimilarity, partitions: Sequence[Ints], pairs: Strips | None = None) -> list[float]:
    """V of each partition, from one pass over `pairs` or d. Under Euclidean distance that is W, and needs no pass."""
    weights = mean_one(d.weights)
    if d.metric.has_points or not partitions:
        return [float(moments(d.features, labels, weights)[2].sum()) for labels in partitions]
    labels, weights = np.array(partitions, dtype=np.int64), np.ones(len(d)) if weights is None else weights
    sums = np.empty(labels.shape)
    for top, strip in pairs or upper_strips(d, np.arange(len(d))):
        _add_rows(strip, top, labels, weights, sums)
    # Noise is counted as cluster 0, and then left out.
    return [
        float((within / np.bincount(clusters, weights)[clusters])[clusters > 0].sum())
        for within, clusters in zip(sums, labels + 1, strict=True)
    ]
