"""The least eigenvectors of a graph's normalised Laplacian, by a cascade from a coarse graph to the full one.

ARPACK stalls on the nearly equal eigenvalues of separate or long clusters, and factorising the matrix to help it takes
memory in n² beyond a few dimensions. So the graph is coarsened until it can be solved exactly, and each finer level
refines the vectors of the one before by subspace iteration with a Chebyshev filter.

References
----------
Urschel, Xu, Hu & Zikatanov (2015), Journal of Computational Mathematics 33, 209–226. Zhou, Saad, Tiago &
Chelikowsky (2006), Journal of Computational Physics 219, 172–184.
"""

from math import ceil, sqrt

import numpy as np
from scipy.sparse import csr_array, diags_array

from partita.schemas.arrays import Floats
from partita.stages.neighbours.spanning import renumbered, roots

SPARE = 6
"""Vectors that are carried beyond those wanted, which makes the last of those converge."""
COARSEST = 8
"""A graph with no more than this many nodes for each vector is solved exactly."""
DEGREE = 24
"""The highest degree of a filter."""
GAIN = 4.0
"""A filter raises the least eigenvector over the unwanted ones by the hyperbolic cosine of this."""
MOST_ROUNDS = 8
SETTLED = 0.02
"""A level is done when no eigenvalue falls by more than this share of the last."""


def least_eigenpairs(affinity: csr_array, count: int) -> tuple[Floats, Floats]:
    """The `count` least eigenvalues of I − D^−½ A D^−½ in rising order, and their vectors as columns."""
    values, vectors = _cascade(affinity, affinity.sum(axis=1), count)
    return np.maximum(values[:count], 0), vectors[:, :count]


def eigenpairs_bytes(n: int, edges: int, count: int) -> int:
    """The peak memory of building a graph and finding its eigenpairs."""
    width = count + SPARE
    return 120 * edges + 56 * n * width + 32 * min(n, COARSEST * width) ** 2


def _cascade(affinity: csr_array, volumes: Floats, count: int) -> tuple[Floats, Floats]:
    """At any level, a node's volume is the total degree of the nodes that it stands for."""
    n, width, root = len(volumes), count + SPARE, np.sqrt(volumes)
    escapes = affinity.sum(axis=1) / volumes
    laplacian = (diags_array(escapes) - affinity * (1 / root) * (1 / root[:, None])).tocsr()
    if n <= COARSEST * width:
        values, vectors = np.linalg.eigh(laplacian.toarray())
        return values[:width], vectors[:, :width]
    # Each node joins its strongest neighbour. One that is nearly cut off may be a whole cluster, so it stays.
    edges = affinity.tocoo()
    strongest = np.flatnonzero(edges.data == np.maximum.reduceat(edges.data, affinity.indptr[:-1])[edges.row])
    partners = np.full(n, n)
    np.minimum.at(partners, edges.row[strongest], edges.col[strongest])
    apart = np.argsort(escapes, kind="stable")[: 2 * width]
    partners[apart] = apart
    groups = renumbered(roots(partners))
    rows, columns = groups[edges.row], groups[edges.col]
    upper = csr_array(
        (edges.data[rows < columns], (rows[rows < columns], columns[rows < columns])), (groups.max() + 1,) * 2
    )
    totals = np.bincount(groups, volumes).astype(np.float64)
    values, vectors = _cascade(upper + upper.T, totals, count)
    vectors = vectors[groups] * (root / np.sqrt(totals)[groups])[:, None]
    for _ in range(MOST_ROUNDS):
        previous = values[:count]
        values, vectors = _refined(laplacian, vectors, values[-1], 2 * escapes.max())
        if (previous - values[:count]).max() <= SETTLED * values[count - 1]:
            break
    return values, vectors


def _refined(laplacian: csr_array, vectors: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """Damp the eigenvalues from `low` to `high` in the vectors, and take the best eigenpairs in their span."""
    low = min(max(low, high * (GAIN / 2 / DEGREE) ** 2), high / 2)
    doubled = (laplacian - diags_array(np.full(len(vectors), (high + low) / 2))) * (4 / (high - low))
    before, vectors = vectors, doubled @ vectors / 2
    for _ in range(ceil(GAIN / 2 * sqrt(high / low)) - 1):
        following = doubled @ vectors
        following -= before
        before, vectors = vectors, following
    whitening = np.linalg.inv(np.linalg.cholesky(vectors.T @ vectors))
    values, rotation = np.linalg.eigh(whitening @ (vectors.T @ (laplacian @ vectors)) @ whitening.T)
    return values, vectors @ (whitening.T @ rotation)
