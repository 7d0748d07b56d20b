"""Each object's nearest neighbours. Identical objects count as one, which has their number and their weight."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.neighbours.queries import BATCH, NeighbourSearch, ranked

LISTED = 15
"""The neighbours that are listed unless more are asked for. They settle most of a spanning tree."""

Lists = tuple[Ints, Floats]
"""For each distinct object, its nearest others in order and how far they are. An entry of −1 is to be skipped."""


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The distinct objects of a dissimilarity, numbered from 0, and the nearest others of each."""

    search: NeighbourSearch
    numbers: Ints
    """For every object of the dissimilarity, its number among the distinct ones."""
    indices: Ints
    """Distinct object × neighbour, the nearest first. Of equally near ones, the lowest number comes first."""
    distances: Floats
    """How far each of `indices` is."""
    core: Floats
    """The radius within which each has `min_samples` objects, counting itself and every copy."""

    def __len__(self) -> int:
        return len(self.indices)

    def among(self, objects: Ints) -> Lists:
        """What the lists tell of some of the objects, for `nearest_neighbours` of `d.take(objects)`."""
        _, firsts = np.unique(self.numbers[objects], return_index=True)
        kept = self.numbers[objects[np.sort(firsts)]]
        numbers = np.full(len(self), -1)
        numbers[kept] = np.arange(len(kept))
        return numbers[self.indices[kept]], self.distances[kept]

    @property
    def masses(self) -> Floats:
        """The total weight of the objects that each stands for."""
        return np.bincount(self.numbers, self.search.d.weights).astype(np.float64)


def nearest_neighbours(
    d: Dissimilarity, k: int = LISTED, min_samples: int = 1, known: Lists | None = None
) -> Neighbours:
    """The k nearest others of each distinct object, or all the others if there are fewer.

    Memory does not grow with `min_samples`, which sets the `core` distances. An object is not searched for if
    enough of its neighbours are `known`.
    """
    objects, numbers, counts = np.unique(d.duplicate_of, return_inverse=True, return_counts=True)
    search, n = NeighbourSearch(d, objects), len(objects)
    k, lacking = min(k, n - 1), min(min_samples, len(d)) - counts
    indices, distances, core = np.empty((n, k), dtype=np.int64), np.empty((n, k)), np.zeros(n)
    for queries, others, apart in _ranked(search, min(max(k, min_samples - 1), n - 1), known):
        indices[queries], distances[queries] = others[:, :k], apart[:, :k]
        last = (counts[others].cumsum(axis=1) < lacking[queries, None]).sum(axis=1)
        core[queries] = np.where(lacking[queries] > 0, apart[np.arange(len(queries)), last], 0.0)
    return Neighbours(search, numbers, indices, distances, core)


def neighbours_bytes(n: int, p: int, k: int = LISTED, min_samples: int = 1) -> int:
    """The peak memory of listing k neighbours each, and of growing their spanning tree."""
    return n * (40 * p + 32 * k + 300) + 80 * min(n * max(k, min_samples), BATCH) + (1 << 20)


def refuse_undefined(distances: Floats) -> None:
    """A search leaves a distance infinite if it finds too few that are defined."""
    if not np.isfinite(distances).all():
        raise Refusal(
            "Some dissimilarities are undefined or too large for neighbours to be found. "
            "Rescale the data, or use another metric."
        )


def _ranked(search: NeighbourSearch, k: int, known: Lists | None) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Batches of the objects, with the k nearest others of each in order, and how far they are."""
    if not k:
        return
    n = len(search.objects)
    everyone = wanted = np.arange(n)
    if known is not None:
        others, apart = known
        counts = (others >= 0).cumsum(axis=1, dtype=np.int32)
        enough = counts[:, -1] >= k
        taken = (others >= 0) & (counts <= k) & enough[:, None]
        yield everyone[enough], others[taken].reshape(-1, k), apart[taken].reshape(-1, k)
        wanted = everyone[~enough]
    for queries, found in search.nearest(wanted, k, everyone, np.zeros(n), np.full(n, np.inf)):
        refuse_undefined(found[:, 0, 1])
        yield queries, *ranked(found)
