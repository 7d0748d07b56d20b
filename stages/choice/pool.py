"""Many partitions of one sample as one matrix of memberships, so that each quality takes a few matrix products."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints

INSIDE = 0.9
"""The share of a cluster that must lie in another for it to be a part of that one."""
LEAST_PART, LEAST_PART_ROWS = 0.12, 8


def in_order_of_appearance(labels: Ints) -> Ints:
    """The same partition, numbered from 0 so that equal partitions have equal labels. Noise is one more cluster."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    numbered: Ints = np.argsort(np.argsort(first))[inverse]
    return numbered


class Pool:
    """Partitions of the same rows. Their clusters are laid end to end, each partition's from its entry in `starts`.

    Parameters
    ----------
    labels
        Partitions × rows, numbered from 0 without a gap.
    """

    def __init__(self, labels: Ints) -> None:
        self.labels, self.rows = labels, labels.shape[1]
        self.k = labels.max(axis=1) + 1
        self.starts = np.cumsum(self.k) - self.k
        self.partition_of = np.repeat(np.arange(len(labels)), self.k)
        self.clusters = labels + self.starts[:, None]
        self.members = np.zeros((self.k.sum(), self.rows), dtype=np.float32)
        self.members[self.clusters, np.arange(self.rows)] = 1
        self.sizes = self.members.sum(axis=1, dtype=np.float64)
        self.entropy = -self.mean(np.log(self.sizes / self.rows))

    def total(self, values: Floats) -> Floats:
        """The sum over each partition's clusters."""
        return np.add.reduceat(values, self.starts)

    def mean(self, values: Floats) -> Floats:
        """The mean over each partition's rows of a figure of their cluster."""
        return self.total(values * self.sizes / self.rows)

    def least(self, values: Floats) -> Floats:
        """The least over each partition's clusters."""
        return np.minimum.reduceat(values, self.starts)

    def sums(self, values: Floats) -> Floats:
        """Each cluster's sum of the rows of `values`."""
        return (self.members @ values.astype(np.float32)).astype(np.float64)

    def within(self, values: NDArray[Any]) -> Floats:
        """Each cluster's mean of a figure that is given for partitions × rows."""
        return np.bincount(self.clusters.ravel(), values.ravel()) / self.sizes

    def moments(self, x: Floats) -> tuple[Floats, Floats]:
        """Each cluster's mean, and its sums of squares and products about that."""
        i, j = np.triu_indices(x.shape[1])
        means = self.sums(x) / self.sizes[:, None]
        products = np.empty((len(means), x.shape[1], x.shape[1]))
        products[:, i, j] = products[:, j, i] = self.sums(x[:, i] * x[:, j])
        return means, products - self.sizes[:, None, None] * means[:, :, None] * means[:, None]

    @cached_property
    def overlaps(self) -> NDArray[np.float32]:
        """The rows that each pair of clusters has in common."""
        return self.members @ self.members.T

    @cached_property
    def _parts(self) -> tuple[Ints, Ints]:
        wholes, parts = np.nonzero(self.overlaps >= (INSIDE * self.sizes).astype(np.float32))
        share = self.sizes[parts] / self.sizes[wholes]
        sizeable = (np.minimum(share, 1 - share) >= LEAST_PART) & (self.sizes[parts] >= LEAST_PART_ROWS)
        return wholes[sizeable], parts[sizeable]

    def best_part(self, values: Floats) -> Floats:
        """For each cluster, the greatest value among the clusters that lie within it. A low one if there is none."""
        wholes, parts = self._parts
        best = np.full(len(values), np.quantile(values, 0.2))
        np.maximum.at(best, wholes, values[parts])
        return best

    def agreement(self, other: "Pool") -> Floats:
        """The adjusted Rand index of each partition with each of the other pool's."""
        overlaps, n = self.overlaps if other is self else self.members @ other.members.T, self.rows
        squares = np.add.reduceat(np.square(overlaps), other.starts, axis=1).astype(np.float64)
        both, own, others = (
            (count - n) / (n * (n - 1))
            for count in (self.total(squares), self.total(self.sizes**2)[:, None], other.total(other.sizes**2))
        )
        index: Floats = (both - own * others) / np.maximum((own + others) / 2 - own * others, 1e-12)
        return index
