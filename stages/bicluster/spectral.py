"""Spectral biclustering (Kluger et al. 2003): a checkerboard read from singular vectors.

scikit-learn's `SpectralBiclustering` shifts and balances the matrix differently, cannot make do with fewer
groups or vectors than were asked for, and takes a second to import.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.schemas.notices import Notice
from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster.algorithm import Algorithm, Block, Blocks
from partita.stages.bicluster.residues import additive
from partita.stages.dissimilarity.blocks import first_identical
from partita.stages.fit.kmeans import KMeansFit, kmeans, pack
from partita.stages.streams import stream

STARTS = 10
BEST_VECTORS = 3
NEGLIGIBLE = 1e-10
BALANCED = 1e-9
MAX_BALANCINGS = 1000


def _rescaled(y: Floats) -> Floats:
    return y / np.sqrt(y.sum(axis=1, keepdims=True)) / np.sqrt(y.sum(axis=0))


def _balanced(y: Floats) -> Floats:
    for _ in range(MAX_BALANCINGS):
        before, y = y, _rescaled(y)
        if np.abs(y - before).max() <= BALANCED * y.max():
            break
    return y


NORMALIZATIONS: dict[str, tuple[Callable[[Floats], Floats], int]] = {
    "log": (lambda y: additive(np.log(y)).residues, 0),
    "irrc": (_rescaled, 1),
    "bistochastic": (_balanced, 1),
}
"""Each one's function, and the number of leading singular vectors that only reflect the totals."""


def _check(n: int, p: int, settings: BiclusterSettings) -> None:
    most = min(n - settings.min_rows, p - settings.min_columns)
    if settings.groups > most:
        remedy = f"Set groups to {most} or less" if most >= 2 else "Use a larger table or another method"
        raise Refusal(
            f"groups = {settings.groups} is too many: {n:,} cases and {p:,} variables allow at most "
            f"{max(most, 0)} at min_rows = {settings.min_rows} and min_columns = {settings.min_columns}. "
            f"{remedy}, or lower those."
        )


def _fit(a: Floats, settings: BiclusterSettings, seed: int) -> list[Blocks]:
    normalize, trivial = NORMALIZATIONS[settings.normalization]
    normalized = normalize(a if a.min() >= 1 else a - a.min() + 1)
    left, values, right = np.linalg.svd(normalized, full_matrices=False)
    usable = np.flatnonzero(values > NEGLIGIBLE * values[0])[trivial:][: settings.vectors]
    notices = [_fewer_vectors(len(usable), settings.vectors)] if len(usable) < settings.vectors else []
    if not len(usable):
        return [Blocks.of([], a.shape, notices)]
    rng = stream(seed, "spectral")
    best_left, best_right = (_most_stepped(side[usable], settings.groups, rng) for side in (left.T, right))
    tiles = product(
        _groups(normalized @ best_right.T, settings.groups, rng),
        _groups(normalized.T @ best_left.T, settings.groups, rng),
    )
    limit = settings.max_spread * _spread(a)
    found: list[Block] = [
        (rows, columns)
        for rows, columns in tiles
        if len(rows) > settings.min_rows
        and len(columns) > settings.min_columns
        and _spread(a[np.ix_(rows, columns)]) < limit
    ]
    return [Blocks.of(found, a.shape, notices)]


def _fewer_vectors(usable: int, wanted: int) -> Notice:
    return Notice(
        "fewer_vectors",
        f"vectors = {wanted}, but the table has only {usable} to offer. Lower vectors, or add variables.",
    )


def _cluster(points: Floats, groups: int, rng: np.random.Generator) -> KMeansFit:
    # Points that differ by rounding error are one point, or k-means would split a group on that error.
    points = np.round(points / np.abs(points).max(), 10) * np.abs(points).max() + 0.0
    packed = pack(points, first_identical(points))
    return kmeans(packed, min(groups, packed.distinct), rng, starts=STARTS)


def _most_stepped(vectors: Floats, groups: int, rng: np.random.Generator) -> Floats:
    """The few `vectors` that a step function of so many levels fits best."""
    if len(vectors) <= BEST_VECTORS:
        return vectors
    misfits = [_cluster(vector[:, None], groups, rng).wss for vector in vectors]
    return vectors[np.argsort(misfits, kind="stable")[:BEST_VECTORS]]


def _groups(points: Floats, groups: int, rng: np.random.Generator) -> list[Ints]:
    """The members of each group, in the order of their first ones."""
    labels = _cluster(points, groups, rng).labels
    return [np.flatnonzero(labels == label) for label in dict.fromkeys(labels.tolist())]


def _spread(tile: Floats) -> float:
    return float(np.sqrt(np.square(tile - tile.mean(axis=0)).mean(axis=1)).mean())


SPECTRAL = Algorithm(
    "spectral",
    "Spectral",
    _fit,
    loosen="raise max_spread, or lower groups, min_rows or min_columns",
    cited=("Kluger et al. 2003",),
    check=_check,
)
