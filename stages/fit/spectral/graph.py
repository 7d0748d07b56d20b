"""The graph of nearest neighbours, and the clusters in its eigenvectors.

References
----------
Ng, Jordan & Weiss (2002), NIPS 14, 849–856. Zelnik-Manor & Perona (2005), NIPS 17, 1601–1608.
"""

import numpy as np
from scipy.sparse import csr_array

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import first_identical
from partita.stages.fit.kmeans import kmeans, pack
from partita.stages.neighbours.nearest import Neighbours
from partita.stages.neighbours.spanning import Edges

SHARPNESS = 7
"""Affinity falls by e to this power over a local scale. At 1, the ten neighbours of a sparse spiral join its arms."""
TAIL = 1e-4
"""The weight of a slowly falling term in the affinity, which keeps long edges from vanishing and ranks them."""
STARTS = 10


def affinity_graph(near: Neighbours, tree: Edges, neighbours: int = 10) -> csr_array:
    """The symmetric affinities of two or more distinct objects, each counted by its mass.

    Two are joined if either is among the other's nearest `neighbours`, or by the `spanning_tree` of d. That makes the
    graph connected, so that of more separate groups than are asked for, the closest stay together. An object's
    local scale is its distance to the last of those neighbours.
    """
    n, k = len(near), min(neighbours, near.indices.shape[1])
    rows = np.concatenate([np.repeat(np.arange(n), k), tree.pairs[:, 0]])
    columns = np.concatenate([near.indices[:, :k].ravel(), tree.pairs[:, 1]])
    _, once = np.unique(np.minimum(rows, columns) * n + np.maximum(rows, columns), return_index=True)
    rows, columns = rows[once], columns[once]
    lengths = np.concatenate([near.distances[:, :k].ravel(), tree.distances])[once]
    scales = np.maximum(near.distances[:, k - 1], 1e-9 * lengths.max() or 1.0)
    ratios = (lengths / scales[rows] * lengths / scales[columns]) ** (0.5 if near.search.d.metric.squared else 1)
    masses = near.masses / near.masses.mean()
    weights = (np.exp(-SHARPNESS * ratios) + TAIL / (1 + ratios)) * masses[rows] * masses[columns]
    half = csr_array((weights, (rows, columns)), shape=(n, n))
    return half + half.T


def vectors_for(k: int) -> int:
    """How many eigenvectors are computed to find k clusters. Only k decides, so no other k can change its fit."""
    return max(16, 1 << int(k).bit_length())


def spectral_labels(vectors: Floats, k: int, rng: np.random.Generator, masses: Floats | None = None) -> Ints:
    """k-means on the directions of the rows of the first k eigenvectors."""
    directions = vectors[:, :k] / np.linalg.norm(vectors[:, :k], axis=1, keepdims=True)
    return kmeans(pack(directions, first_identical(directions), masses), k, rng, starts=STARTS).labels
