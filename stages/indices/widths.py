"""Silhouette widths, medoid sums and Dunn's extremes for many partitions in one pass over d.

scikit-learn's silhouette makes one pass for each k. Here the objects are ordered by the cells of the
partitions' common refinement, and each cell's sums go to every partition at once.
"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.indices import Widths
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.partition import labels_of
from partita.stages.kernel import kernel

COARSE, FINE, LEAST, MOST = range(4)
TARGETS_AT_ONCE = 512


@kernel()
def _accumulate(strip: Floats, cells: Ints, slots: Ints, rounders: Floats, cell: Floats, totals: Floats) -> None:
    """Add the rows of `strip` to the totals of their clusters; `slots` lists each cell's clusters."""
    coarse, fine, least, most = cell[COARSE], cell[FINE], cell[LEAST], cell[MOST]
    big, small = rounders[0], rounders[1]
    for i in range(len(strip)):
        row = strip[i]
        if i == 0 or cells[i] != cells[i - 1]:
            for t in range(len(row)):
                coarse[t], fine[t], least[t], most[t] = 0.0, 0.0, np.inf, 0.0
        for t in range(len(row)):
            rounded = (row[t] + big) - big
            coarse[t] += rounded
            fine[t] += (row[t] - rounded + small) - small
        for t in range(len(row)):
            least[t] = row[t] if row[t] < least[t] else least[t]
            most[t] = row[t] if row[t] > most[t] else most[t]
        if i == len(strip) - 1 or cells[i] != cells[i + 1]:
            for slot in slots[cells[i]]:
                total = totals[slot]
                for t in range(len(row)):
                    total[COARSE, t] += coarse[t]
                    total[FINE, t] += fine[t]
                for t in range(len(row)):
                    total[LEAST, t] = least[t] if least[t] < total[LEAST, t] else total[LEAST, t]
                    total[MOST, t] = most[t] if most[t] > total[MOST, t] else total[MOST, t]


def _rounders(d: Dissimilarity) -> Floats:
    """Adding and subtracting these splits each d into two parts whose sums are exact in any order.

    So a solution's figures have the same bits whichever other partitions share the pass.
    """
    sum_bits = len(d).bit_length() + 1
    # No d is far above the largest from one object, even where the triangle inequality fails.
    top = int(np.frexp(64 * d.block(slice(0, 1)).max())[1]) + sum_bits
    return 1.5 * np.exp2([float(top), top - 52.0 + sum_bits])


def _refinement(partitions: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Each object's cell, and one object of each cell."""
    cells = np.zeros(len(partitions[0]), dtype=np.int64)
    for labels in partitions:
        if cells.max() > 2**40:
            cells = np.unique(cells, return_inverse=True)[1]
        cells = cells * (int(labels.max()) + 1) + labels
    _, first, cells = np.unique(cells, return_index=True, return_inverse=True)
    return cells, first


def _read(totals: Floats, own: Ints, sizes: Ints) -> Floats:
    """Each target's width, summed d to its own cluster, least d to another and largest d within its own."""
    targets = np.arange(len(own))
    sums = totals[:, COARSE] + totals[:, FINE]
    within = sums[own, targets]
    elsewhere = np.arange(len(sizes))[:, None] != own
    a = within / np.maximum(sizes[own] - 1, 1)
    b = np.min(sums / sizes[:, None], axis=0, where=elsewhere, initial=np.inf)
    with np.errstate(invalid="ignore"):
        width = np.where((sizes[own] == 1) | (a == b), 0.0, (b - a) / np.maximum(a, b))
    least = np.min(totals[:, LEAST], axis=0, where=elsewhere, initial=np.inf)
    return np.array([width, within, least, totals[own, MOST, targets]])


@checked
def silhouette_widths(d: Distances, fits: Sequence[Fit], targets: Ints | None = None) -> list[Widths]:
    """The exact silhouette widths of `targets` (by default all objects) under each fit.

    References
    ----------
    Rousseeuw (1987), Journal of Computational and Applied Mathematics 20, 53–65.
    """
    targets = np.arange(len(d)) if targets is None else targets
    partitions = [fit["cluster"].values - 1 for fit in fits]
    sizes = [np.bincount(labels_of(fit, len(d))) for fit in fits]
    offsets = np.cumsum([0, *map(len, sizes)])
    cells, first = _refinement(partitions)
    slots = np.column_stack([labels[first] for labels in partitions]) + offsets[:-1]
    order = np.argsort(cells, kind="stable")
    cells, rounders = cells[order], _rounders(d)

    figures = np.empty((len(fits), 4, len(targets)))
    for start in range(0, len(targets), TARGETS_AT_ONCE):
        part = slice(start, start + TARGETS_AT_ONCE)
        totals = np.zeros((offsets[-1], 4, len(targets[part])))
        totals[:, LEAST] = np.inf
        cell = np.empty_like(totals[0])
        for rows, strip in d.strips(order, targets[part]):
            _accumulate(strip, cells[rows], slots, rounders, cell, totals)
        for f, labels in enumerate(partitions):
            figures[f, :, part] = _read(totals[offsets[f] : offsets[f + 1]], labels[targets[part]], sizes[f])
    return [
        xr.Dataset(
            {"position": ("target", targets), "width": ("target", width), "within": ("target", within)},
            attrs={"separation": float(least.min()), "diameter": float(most.max())},
        )
        for width, within, least, most in figures
    ]
