"""How a tree fits its dissimilarity, without the n × n arrays that SciPy's `cophenet` needs."""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity, middle
from partita.stages.dissimilarity.weights import exact_weights
from partita.stages.fit.linkage.cuts import TIED
from partita.stages.fit.linkage.merges import children, node_sizes, node_starts, plain_order
from partita.stages.fit.linkage.triangle import upper_strips
from partita.stages.kernel import kernel


@kernel()
def _next_later(joints: Ints, later: Ints) -> None:
    for i in range(len(joints) - 1, -1, -1):
        j = i + 1
        while j < len(joints) and joints[j] < joints[i]:
            j = later[j]
        later[i] = j


@kernel(_nrt=False, fastmath={"reassoc"})
def _tally(strip: Floats, top: int, joints: Ints, later: Ints, weights: Floats, shift: float, sums: Floats) -> None:
    """Leaves i < j first meet at the latest of `joints[i:j]`, so each row falls into a few runs."""
    for i in range(top, top + len(strip)):
        row, start = strip[i - top], i
        column = strip.shape[1] - len(joints)
        while start < len(joints):
            run = row[column + start : column + later[start]]
            theirs, total, squares = weights[start + 1 :], 0.0, 0.0
            for j in range(len(run)):
                total += theirs[j] * (run[j] - shift)
                squares += theirs[j] * (run[j] - shift) * (run[j] - shift)
            sums[joints[start], 0] += weights[i] * total
            sums[joints[start], 1] += weights[i] * squares
            start = later[start]


@kernel()
def _rises_by_pairs(nodes: Ints, sizes: Floats, within: Floats, rises: Floats) -> None:
    """`within` starts as each node's sum of d² across its two halves."""
    for step in range(len(nodes)):
        a, b, node = nodes[step, 0], nodes[step, 1], len(nodes) + 1 + step
        within[node] += within[a] + within[b]
        rises[step] = within[node] / sizes[node] - within[a] / sizes[a] - within[b] / sizes[b]


@kernel()
def _rises_by_means(nodes: Ints, sizes: Floats, rows: Ints, means: Floats, rises: Floats) -> None:
    """A node's mean takes over the row of its first child."""
    for step in range(len(nodes)):
        a, b, node = nodes[step, 0], nodes[step, 1], len(nodes) + 1 + step
        rows[node] = rows[a]
        share, squares = sizes[b] / sizes[node], 0.0
        for j in range(means.shape[1]):
            difference = means[rows[b], j] - means[rows[a], j]
            squares += difference * difference
            means[rows[node], j] += share * difference
        rises[step] = squares * share * sizes[a]


def cophenetic_correlation(d: Dissimilarity, merges: Floats, among: Ints | None = None) -> float:
    """Pearson's r between d and the height at which each pair first joins; NaN if either is constant.

    With `among`, only the pairs of those objects count. A pair has the product of its objects' weights.
    """
    objects = np.arange(len(d)) if among is None else np.unique(among)
    if len(objects) < 3:
        return np.nan
    # Sums about a typical d do not cancel.
    few = objects[:: max(len(objects) // 32, 1)]
    shift = float(np.median(d.block(few, few)[np.triu_indices(len(few), 1)]))
    weights = np.zeros(len(d))
    weights[objects] = exact_weights(d.weights, len(d))[objects]
    counts = _node_weights(merges, weights)[children(merges)].prod(axis=1)
    totals, squares = _sums_by_merge(d, merges, weights, shift).T
    pairs = counts.sum()
    level = (counts * merges[:, 2]).sum() / pairs
    heights = merges[:, 2] - level
    of_heights = (counts * heights**2).sum()
    of_d = squares.sum() - totals.sum() ** 2 / pairs
    if of_heights <= pairs * (TIED * level) ** 2 or of_d <= pairs * (TIED * shift) ** 2:
        return np.nan
    joint = (heights * (totals - counts * totals.sum() / pairs)).sum()
    return float(np.clip(joint / np.sqrt(of_heights) / np.sqrt(of_d), -1, 1))


def dispersions(d: Dissimilarity, merges: Floats) -> Floats:
    """The gap statistic's V_k = Σ_c (Σ_{i<j in c} d_ij²) / n_c, at index k − 1, for every k from 1 to n.

    An object with a weight counts as that many, the mean weight being 1.
    """
    n, weights = len(d), exact_weights(d.weights, len(d))
    nodes, sizes, rises = children(merges), _node_weights(merges, weights), np.empty(n - 1)
    if d.metric.has_points:
        _rises_by_means(nodes, sizes, np.arange(2 * n - 1), d.features - middle(d.features), rises)
    else:
        across = _sums_by_merge(d, merges, weights, 0.0)[:, 1]
        _rises_by_pairs(nodes, sizes, np.concatenate([np.zeros(n), across]), rises)
    return np.append(np.cumsum(rises)[::-1], 0.0) / weights.mean()


def geometric_dispersions(merges: Floats, is_ward: bool) -> Floats:
    """`dispersions` of Ward's or the centroid tree on the squares of any d, whose heights give each rise in V."""
    a, b = node_sizes(merges)[children(merges)].T
    return np.append(np.cumsum(merges[:, 2] ** 2 * (0.5 if is_ward else a * b / (a + b)))[::-1], 0.0)


def _node_weights(merges: Floats, weights: Floats) -> Floats:
    """The sum of the exact `weights` under each node."""
    running, starts = np.append(0.0, np.cumsum(weights[plain_order(merges)])), node_starts(merges)
    return running[starts + node_sizes(merges)] - running[starts]


def _sums_by_merge(d: Dissimilarity, merges: Floats, weights: Floats, shift: float) -> Floats:
    """For each merge, the weighted Σ(d − shift) and Σ(d − shift)² over the pairs that it joins."""
    # A joint is the merge between two neighbouring leaves.
    joints = np.empty(len(merges), dtype=np.int64)
    joints[node_starts(merges)[children(merges)[:, 1]] - 1] = np.arange(len(merges))
    leaves = plain_order(merges)
    positions = np.flatnonzero(weights[leaves])
    joints, leaves = np.maximum.reduceat(joints[: positions[-1]], positions[:-1]), leaves[positions]
    later, sums, weights = np.empty_like(joints), np.zeros((len(merges), 2)), weights[leaves]
    _next_later(joints, later)
    for top, strip in upper_strips(d, leaves):
        _tally(strip, top, joints, later, weights, shift, sums)
    return sums
