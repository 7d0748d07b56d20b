"""Single linkage as a minimum spanning tree (Gower & Ross 1969), under any metric and with no matrix."""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.linkage.cuts import cut
from partita.stages.fit.linkage.lance_williams import join_by_matrix
from partita.stages.fit.linkage.merges import Joins, assemble
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.linkage.triangle import BAND
from partita.stages.kernel import kernel

SETTLED_MERGES = 100
"""Ties that reach into this many last merges are settled as the matrix would settle them…"""
SETTLED_CLUSTERS = 2048
"""…if they involve no more clusters than this."""


@kernel(_nrt=False)
def _insert(strip: Ints, top: int, parents: Ints, lengths: Ints, edges: Ints, offers: Ints) -> None:
    """Add each row's object to the tree of those before it, as in Sibson's (1973) SLINK. Overwrites `strip`.

    An earlier object has two ways out: to its parent, and to the newcomer. It keeps the shorter, and the
    longer becomes a way from its parent to the newcomer. `edges` and `offers` name the pair behind each way,
    and break ties, or the pairs could form a cycle. Lengths come as their bits, which sort as they do.
    """
    for i in range(top, top + len(strip)):
        row = strip[i - top]
        for j in range(i):
            offers[j] = i << 32 | j
        for j in range(i):
            length, edge, parent = row[j], offers[j], np.uint64(parents[j])
            if length < lengths[j] + (edge < edges[j]):
                length, lengths[j], edge, edges[j], parents[j] = lengths[j], length, edges[j], edge, i
            # A mask, because a branch here cannot be predicted.
            shorter = -np.int64(length < row[parent] + (edge < offers[parent]))
            offers[parent] ^= (offers[parent] ^ edge) & shorter
            row[parent] = min(row[parent], length)


def spanning_tree(d: Dissimilarity, objects: Ints) -> Joins:
    """The edges of a minimum spanning tree of `objects`, and their lengths, from one pass over the pairs."""
    n = len(objects)
    parents, lengths = np.arange(n), np.full(n, np.inf)
    edges, offers = np.zeros((2, n), dtype=np.int64)
    for top in range(0, n, BAND):
        for rows, strip in d.strips(objects[top : top + BAND], objects[: top + BAND]):
            _insert(strip.view(np.int64), top + rows.start, parents, lengths.view(np.int64), edges, offers)
    return np.column_stack([edges & 0xFFFFFFFF, edges >> 32])[:-1], lengths[:-1]


def join_along(edges: Ints, lengths: Floats, d: Dissimilarity, objects: Ints) -> Joins:
    """Single linkage from the edges of a minimum spanning tree of `objects`."""
    order = np.lexsort((edges[:, 1], edges[:, 0], lengths))
    pairs, heights = edges[order], lengths[order]
    if not np.isfinite(heights[-1]):
        return pairs, heights
    merges = assemble(pairs, heights)
    for height in np.unique(heights[-SETTLED_MERGES:]):
        tied = slice(np.searchsorted(heights, height), np.searchsorted(heights, height, side="right"))
        if tied.stop - tied.start > 1:
            labels = cut(merges, len(objects) - tied.start)
            pairs[tied] = _settled(pairs[tied], height, labels, d, objects)
    return pairs, heights


def _settled(pairs: Ints, height: float, labels: Ints, d: Dissimilarity, objects: Ints) -> Ints:
    """Equally high merges in order of first members, which may use pairs that the spanning tree left out."""
    clusters = np.unique(labels[pairs])
    if len(clusters) > SETTLED_CLUSTERS:
        return pairs
    members = np.flatnonzero(np.isin(labels, clusters))
    _, firsts, owners, sizes = np.unique_all(labels[members])
    # The largest cluster needs no rows of its own, and often it has nearly all the members.
    rows = np.flatnonzero(owners != sizes.argmax())
    apart = np.ones((len(clusters), len(clusters)), dtype=bool)
    for part, strip in d.strips(objects[members[rows]], objects[members]):
        i, j = np.divmod(np.flatnonzero(strip == height), len(members))
        apart[owners[rows[part][i]], owners[j]] = False
    condensed = (apart & apart.T)[~np.tri(len(clusters), dtype=bool)].astype(np.float64)
    joined, _ = join_by_matrix(condensed, np.ones(len(clusters)), LINKAGES["single"])
    return members[firsts[joined[: len(pairs)]]]
