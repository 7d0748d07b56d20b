"""HDBSCAN: the most stable clusters of the tree of mutual reachability.

scikit-learn's takes time in n², and fast_hdbscan takes twice as long as this and cannot read a `Dissimilarity`.
Where equally long edges offer an object to two clusters, scikit-learn lets row order decide. Here the nearer wins.

References
----------
Campello, Moulavi & Sander (2013), PAKDD, 160–172.
"""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.linkage.merges import children, node_sizes
from partita.stages.neighbours.nearest import Neighbours
from partita.stages.neighbours.spanning import merges_along, roots, spanning_tree


class DenseClusters(NamedTuple):
    labels: Ints
    """From 0, and −1 for noise."""
    separations: Floats
    """The reach at which each cluster parts from the rest. Whatever is that far from it does not belong."""


def reachability_tree(near: Neighbours) -> Floats:
    """The single-linkage tree of mutual reachability, under the core distances of `near`."""
    tree = spanning_tree(near, near.core)
    return merges_along(near, tree.pairs, tree.reaches, near.core)


def stable_clusters(merges: Floats, min_cluster_size: int) -> DenseClusters:
    """The clusters of greatest excess of mass. The root is never one, so a tree that does not split is all noise."""
    n, nodes = len(merges) + 1, np.arange(2 * len(merges) + 1)
    halves, sizes = children(merges), node_sizes(merges)
    parents = nodes.copy()
    parents[halves] = nodes[n:, None]
    heights = np.concatenate([np.zeros(n), merges[:, 2]])
    large = sizes >= max(min_cluster_size, 2)
    # A candidate is either half of a merge of two large nodes, and owns the nodes below it down to the next such.
    candidates = np.append(np.sort(halves[large[halves].all(axis=1) & (merges[:, 2] > 0)], axis=None), nodes[-1])
    chain = parents.copy()
    chain[candidates] = candidates
    owners = np.searchsorted(candidates, roots(chain))
    lasting = np.flatnonzero(large & (heights < heights[parents]))
    with np.errstate(divide="ignore"):
        lifetimes = 1 / heights[lasting] - 1 / heights[parents[lasting]]
    stabilities = np.bincount(owners[lasting], sizes[lasting] * lifetimes, len(candidates))
    chosen = _most_stable(stabilities.tolist(), owners[parents[candidates]].tolist())
    kept = np.unique(chosen[chosen >= 0])
    labels = np.where(chosen >= 0, np.searchsorted(kept, chosen), -1)[owners[:n]]
    return DenseClusters(labels, heights[parents[candidates[kept]]])


def _most_stable(stabilities: list[float], parents: list[int]) -> Ints:
    """For each candidate, the chosen one that holds it, or −1. Children come before parents, and the root last."""
    below, chosen = [0.0] * len(parents), [-1] * len(parents)
    for node, parent in enumerate(parents[:-1]):
        below[parent] += max(stabilities[node], below[node])
    for node in reversed(range(len(parents) - 1)):
        if chosen[parents[node]] >= 0:
            chosen[node] = chosen[parents[node]]
        elif stabilities[node] >= below[node]:
            chosen[node] = node
    return np.array(chosen)
