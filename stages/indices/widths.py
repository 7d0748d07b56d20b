"""Silhouette widths, medoid sums and Dunn's extremes for many partitions in one pass over d.

scikit-learn's silhouette makes one pass for each k. Here the objects are ordered by the cells of the
partitions' common refinement, and each cell's sums go to every partition at once.
"""

from collections.abc import Iterator, Sequence
from math import ceil, frexp

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.indices import Widths
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Distances
from partita.stages.dissimilarity.products import Products, products_bytes
from partita.stages.dissimilarity.weights import exact_weights, totals_by
from partita.stages.fit.partition import labels_of
from partita.stages.kernel import kernel
from partita.stages.vectors import opaque

LEAST, MOST, PARTS = range(3)
"""The rows of a cluster's totals: its least d, its largest, and from there on the parts of its sum."""
TARGETS_AT_ONCE = 512
ROWS_AT_ONCE = 4096
"""Of a matrix product. They are taken as they stand, and only then put in the order of the cells."""
SINGLE_FROM = 2e10
"""Multiplications from which that product is taken in float32. Its errors average out to about 1e-8 in a width."""
PROBES = 8
"""Objects whose rows of d show the range that the sums must cover."""
LEAST_BITS = 24
"""Bits that are kept of the least d in those rows."""


@kernel(_nrt=False)
def _accumulate(
    strip: Floats, weights: Floats, cells: Ints, slots: Ints, rounders: Floats, cell: Floats, totals: Floats
) -> None:
    """Add the rows of `strip`, which is overwritten, to the totals of their clusters. `slots` lists a cell's."""
    width = strip.shape[1]
    for i in range(len(strip)):
        if i == 0 or cells[i] != cells[i - 1]:
            for part in range(len(cell)):
                for t in range(width):
                    cell[part, t] = np.inf if part == LEAST else 0.0
        for t in range(width):
            value, least, most = strip[i, t], opaque(cell[LEAST, t]), opaque(cell[MOST, t])
            cell[LEAST, t], cell[MOST, t] = value if value < least else least, value if value > most else most
        weight = weights[i]
        for pair in range(len(rounders)):
            big, small, coarse, fine = rounders[pair, 0], rounders[pair, 1], PARTS + 2 * pair, PARTS + 2 * pair + 1
            for t in range(width):
                value = weight * strip[i, t]
                high = (value + big) - big
                low = (value - high + small) - small
                cell[coarse, t] += high
                cell[fine, t] += low
                strip[i, t] = value - high - low
            weight = 1.0
        if i == len(strip) - 1 or cells[i] != cells[i + 1]:
            for partition in range(slots.shape[1]):
                slot = slots[cells[i], partition]
                for part in range(PARTS, len(cell)):
                    for t in range(width):
                        totals[slot, part, t] += cell[part, t]
                for t in range(width):
                    least, most = opaque(totals[slot, LEAST, t]), opaque(totals[slot, MOST, t])
                    totals[slot, LEAST, t] = cell[LEAST, t] if cell[LEAST, t] < least else least
                    totals[slot, MOST, t] = cell[MOST, t] if cell[MOST, t] > most else most


def widths_bytes(n: int, p: int, clusters: int) -> int:
    """The working memory of the pass over n objects of p variables, for partitions with so many `clusters` in all."""
    targets = min(n, TARGETS_AT_ONCE)
    return 48 * (n + TARGETS_AT_ONCE * clusters) + products_bytes(n, p, min(n, ROWS_AT_ONCE), targets)


def _rounders(d: Dissimilarity, weights: Floats) -> Floats:
    """Adding and subtracting these in turn splits each weighted d into parts whose sums are exact in any order.

    So a solution's figures have the same bits whichever other partitions share the pass. One pair of parts
    serves an ordinary table, and a value far from the rest takes more.
    """
    sum_bits = len(d).bit_length() + 1
    part_bits = 52 - sum_bits
    probes = d.block(np.linspace(0, len(d) - 1, PROBES).astype(np.int64))
    # No d is far above the largest from one object, even where the triangle inequality fails.
    top = frexp(64 * probes[0].max() * weights.max())[1]
    bottom = frexp(np.min(probes, where=probes > 0, initial=probes[0].max()) * weights.min())[1] - LEAST_BITS
    parts = np.arange(2 * ceil((top - bottom) / (2 * part_bits))).reshape(-1, 2)
    return np.ldexp(1.5, top + sum_bits - part_bits * parts)


def _refinement(partitions: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Each object's cell, and one object of each cell."""
    cells = np.zeros(len(partitions[0]), dtype=np.int64)
    for labels in partitions:
        if cells.max() > 2**40:
            cells = np.unique(cells, return_inverse=True)[1]
        cells = cells * (int(labels.max()) + 1) + labels
    _, first, cells = np.unique(cells, return_index=True, return_inverse=True)
    return cells, first


def _strips(products: Products, order: Ints, targets: Ints) -> Iterator[tuple[slice, Floats]]:
    """As `Dissimilarity.strips`, for an `order` that keeps each object within its `ROWS_AT_ONCE`."""
    for top in range(0, len(order), ROWS_AT_ONCE):
        block = products.block(products.features[top : top + ROWS_AT_ONCE], targets)
        for start in range(top, top + len(block), ROWS_AT_ONCE // 32):
            rows = slice(start, start + ROWS_AT_ONCE // 32)
            yield rows, block[order[rows] - top]


def _read(totals: Floats, own: Ints, sizes: Floats, unit: float) -> Floats:
    """Each target's width, summed d to its own cluster, least d to another and largest d within its own.

    Cluster 0 is noise. `unit` is the weight of the target itself, which its own cluster's mean d leaves out.
    """
    targets, clusters, is_noise = np.arange(len(own)), np.arange(len(sizes))[:, None], own == 0
    sums = totals[:, PARTS:].sum(axis=1)
    within, others = sums[own, targets], sizes[own] - unit
    elsewhere = (clusters != own) & (clusters > 0) & ~is_noise
    with np.errstate(invalid="ignore", divide="ignore"):
        a, b = within / others, np.min(sums / sizes[:, None], axis=0, where=elsewhere, initial=np.inf)
        width = np.where((others == 0) | (a == b), 0.0, (b - a) / np.maximum(a, b))
    least = np.min(totals[:, LEAST], axis=0, where=elsewhere, initial=np.inf)
    return np.where(
        is_noise, np.array([[np.nan], [0], [np.inf], [0]]), np.array([width, within, least, totals[own, MOST, targets]])
    )


@checked
def silhouette_widths(d: Distances, fits: Sequence[Fit], targets: Ints | None = None) -> list[Widths]:
    """The exact silhouette widths of `targets` (by default all objects) under each fit.

    Noise is no cluster, and has no width. With weights, the lightest object counts as one and the others as
    so many copies.

    References
    ----------
    Rousseeuw (1987), Journal of Computational and Applied Mathematics 20, 53–65.
    """
    targets, weights = np.arange(len(d)) if targets is None else targets, exact_weights(d.weights, len(d))
    partitions = [labels_of(fit, len(d)) + 1 for fit in fits]
    sizes = [totals_by(labels, weights) for labels in partitions]
    offsets = np.cumsum([0, *map(len, sizes)])
    cells, first = _refinement(partitions)
    slots = np.column_stack([labels[first] for labels in partitions]) + offsets[:-1]
    precision = np.float32 if len(d) * d.features.size > SINGLE_FROM else np.float64
    products = Products(d, precision) if Products.suit(d) else None
    order = np.lexsort((cells, np.arange(len(d)) // (ROWS_AT_ONCE if products else len(d))))
    cells, weights, rounders, unit = cells[order], weights[order], _rounders(d, weights), weights.min()

    figures = np.empty((len(fits), 4, len(targets)))
    for start in range(0, len(targets), TARGETS_AT_ONCE):
        part = slice(start, start + TARGETS_AT_ONCE)
        totals = np.zeros((offsets[-1], PARTS + rounders.size, len(targets[part])))
        totals[:, LEAST] = np.inf
        cell = np.empty_like(totals[0])
        for rows, strip in _strips(products, order, targets[part]) if products else d.strips(order, targets[part]):
            _accumulate(strip, weights[rows], cells[rows], slots, rounders, cell, totals)
        for f, labels in enumerate(partitions):
            figures[f, :, part] = _read(totals[offsets[f] : offsets[f + 1]], labels[targets[part]], sizes[f], unit)
    return [
        xr.Dataset(
            {"position": ("target", targets), "width": ("target", width), "within": ("target", within)},
            attrs={"separation": float(least.min()), "diameter": float(most.max())},
        )
        for width, within, least, most in figures
    ]
