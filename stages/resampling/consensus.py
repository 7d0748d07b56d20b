"""The consensus partition: a tree over how often the resamples put two objects together."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.resampling import Consensus, Resamples
from partita.stages.fit.linkage.cuts import cut
from partita.stages.fit.linkage.lance_williams import average_linkage
from partita.stages.fit.partition import labels_of
from partita.stages.fit.record import NOISE
from partita.stages.indices.groups import crosstab
from partita.stages.kernel import kernel
from partita.stages.resampling.agreement import adjusted_rand, pairs
from partita.stages.streams import evenly_spaced

SHOWN = 100
"""Objects in the co-association map."""


@kernel()
def _count_apart(assigned: Ints, weights: Floats, row: Ints, apart: NDArray[np.float32], histogram: Floats) -> None:
    """Fill the condensed counts of resamples that part two objects, and the number of pairs with each count."""
    refits, n = assigned.shape
    filled = 0
    for i in range(n - 1):
        counts, later_weights = row[i + 1 :], weights[i + 1 :]
        counts[:] = 0
        for r in range(refits):
            own, later = assigned[r, i], assigned[r, i + 1 :]
            for j in range(len(counts)):
                counts[j] += later[j] != own
        for j in range(len(counts)):
            apart[filled + j] = counts[j]
            histogram[counts[j]] += weights[i] * later_weights[j]
        filled += len(counts)


def coassociation(assigned: Ints) -> Floats:
    """The share of the resamples, one in each row of `assigned`, that give two objects the same label."""
    together = np.zeros((assigned.shape[1],) * 2, dtype=np.int16)
    for labels in assigned:
        together += labels[:, None] == labels
    return together / len(assigned)


def _named_after(table: Ints) -> Ints:
    """For each column of a square cross-table, the row whose name it takes, largest overlap first."""
    names, open_cells = np.empty(len(table), dtype=np.int64), table.copy()
    for _ in range(len(table)):
        row, column = np.unravel_index(open_cells.argmax(), table.shape)
        names[column] = row
        open_cells[row, :] = open_cells[:, column] = -1
    return names


def _partition(assigned: Ints, k: int) -> tuple[Ints, Floats]:
    """The consensus labels, and the pairs that are together in 0, 1, … resamples.

    Objects with the same label in every resample count as a heavier one.
    """
    histories = np.ascontiguousarray(assigned.T).view(f"V{assigned.itemsize * len(assigned)}").ravel()
    _, first, history, counts = np.unique(histories, return_index=True, return_inverse=True, return_counts=True)
    in_order = np.argsort(first)
    m, weights = len(first), counts[in_order].astype(np.float64)
    apart = np.empty(m * (m - 1) // 2, dtype=np.float32)
    histogram = np.zeros(len(assigned) + 1)
    histogram[0] = pairs(counts).sum()
    _count_apart(np.ascontiguousarray(assigned[:, first[in_order]]), weights, np.empty(m, np.int16), apart, histogram)
    labels = cut(average_linkage(apart, weights), min(k, m)) if m > 1 else np.zeros(1, dtype=np.int32)
    return labels[np.argsort(in_order)[history]], histogram[::-1]


@checked
def consensus(fit: Fit, batches: Sequence[Resamples], sampled: Ints | None = None) -> Consensus | None:
    """Compare a fit with the consensus of its resamples. Noise is left out. None if every refit failed.

    Parameters
    ----------
    fit
        The result of `fit`.
    batches
        Results of `resample` for that fit.
    sampled
        The positions that they were drawn from. By default all.

    References
    ----------
    Fred & Jain (2005), IEEE Transactions on Pattern Analysis and Machine Intelligence 27, 835–850.

    Examples
    --------
    >>> from partita.schemas.recipe import FitOptions
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> from partita.stages.fit.partition import fit
    >>> from partita.stages.resampling.bootstrap import resample
    >>> values = np.r_[0:20, 100:120][:, None] * 1.0
    >>> d = dissimilarity(xr.DataArray(values, coords={"object": range(40), "variable": ["a"]}))
    >>> (two,) = fit(d, [2])
    >>> consensus(two, [resample(d, two, FitOptions(), range(10))]).attrs
    {'ari': 1.0, 'pac': 0.0}
    """
    assigned = np.concatenate([batch["assigned"].values for batch in batches])
    own = labels_of(fit)
    k, sampled = int(own.max()) + 1, np.arange(len(own)) if sampled is None else sampled
    is_clustered = own[sampled] != NOISE
    assigned, sampled = assigned[:, is_clustered], sampled[is_clustered]
    if not len(assigned) or len(sampled) < 2:
        return None
    own = own[sampled]

    def square_table(other: Ints, width: int | None = None) -> Ints:
        table = crosstab(own, other, width)
        return np.pad(table, ((0, k - len(table)), (0, 0)))

    labels, histogram = _partition(assigned, k)
    times = 10 * np.arange(len(histogram))
    pac = histogram[(times > len(assigned)) & (times < 9 * len(assigned))].sum() / histogram.sum()
    labels = _named_after(square_table(labels, k))[labels]
    table = square_table(labels, k)
    together = sum(pairs(square_table(new + 1)[:, 1:]).sum(axis=1) for new in assigned)
    possible = pairs(table.sum(axis=1)) * len(assigned)

    order = np.lexsort((*assigned[:8], labels, own))
    shown = order[evenly_spaced(len(order), SHOWN)]
    arrays = {
        "crosstab": (("group", "consensus_group"), table),
        "consensus": ("group", together / np.where(possible > 0, possible, np.nan)),
        "pairs": ("times", histogram / histogram.sum()),
        "assigned": (("replicate", "sampled"), assigned),
        "position": ("sampled", sampled),
        "shown": ("a", sampled[shown]),
        "together": (("a", "b"), coassociation(assigned[:, shown])),
    }
    return xr.Dataset(arrays, attrs={"ari": adjusted_rand(table), "pac": float(pac)})
