"""The plaid model: a background plus layers, each of which adds its own row and column effects.

Lazzeroni & Owen (2002), with the binary updates of Turner, Bailey & Krzanowski (2005). Every step treats
rows and columns alike, so each kernel is written for rows and is also given the transposed matrix.
"""

from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster.algorithm import Algorithm, Block, Blocks
from partita.stages.bicluster.residues import ROUNDING, additive
from partita.stages.kernel import kernel
from partita.stages.streams import stream

SEARCHES = 5
LLOYD_PASSES = 10
MOVES = 10
PRUNINGS = 5
BACKFITS = 2


class Layer(NamedTuple):
    """A block, and what has been subtracted from its cells."""

    block: Block
    fitted: Floats


def _fit(a: Floats, settings: BiclusterSettings, seed: int) -> list[Blocks]:
    z = additive(a).residues if settings.background else a.copy()
    negligible = ROUNDING * a.var() * a.size
    layers: list[Layer] = []
    while len(layers) < settings.max_layers:
        rng = stream(seed, "plaid", len(layers))
        strength, block = _candidate(z, settings, rng)
        if strength <= negligible or _arises_by_chance(strength, z, settings, rng):
            break
        layers.append(_subtract(z, block))
        for _ in range(BACKFITS):
            z = additive(z).residues if settings.background else z
            layers = [_refit(z, layer, settings) for layer in layers]
    return [Blocks.of([layer.block for layer in layers], a.shape)]


def _candidate(z: Floats, settings: BiclusterSettings, rng: np.random.Generator) -> tuple[float, Block]:
    """The strongest block that a few searches find, with its strength."""
    transposed = np.ascontiguousarray(z.T)
    starts = zip(_starts(z, rng), _starts(transposed, rng), strict=True)
    found = [_settle(z, transposed, rows, columns, settings) for rows, columns in starts]
    return max(found, key=lambda searched: searched[0])


def _settle(
    z: Floats, transposed: Floats, rows: Bools, columns: Bools, settings: BiclusterSettings
) -> tuple[float, Block]:
    strength = _search(z, transposed, rows, columns, settings.row_release, settings.column_release)
    return strength, (np.flatnonzero(rows), np.flatnonzero(columns))


def _starts(z: Floats, rng: np.random.Generator) -> list[Bools]:
    """For each search, the smaller half of a split of the rows from two random ones."""
    firsts = rng.integers(len(z), size=SEARCHES)
    seconds = (firsts + rng.integers(1, len(z), size=SEARCHES)) % len(z)
    total = z.sum(axis=0)
    halves = [_split(z, total, z[i].copy(), z[j].copy()) for i, j in zip(firsts, seconds, strict=True)]
    return [half if 2 * np.count_nonzero(half) <= len(z) else ~half for half in halves]


def _arises_by_chance(strength: float, z: Floats, settings: BiclusterSettings, rng: np.random.Generator) -> bool:
    shuffled = z.copy()
    for _ in range(settings.shuffles):
        rng.shuffle(shuffled.reshape(-1))
        if _candidate(shuffled, settings, rng)[0] >= strength:
            return True
    return False


def _subtract(z: Floats, block: Block) -> Layer:
    fit = additive(z, *block)
    z[np.ix_(*block)] = fit.residues
    return Layer(block, fit.fitted)


def _refit(z: Floats, layer: Layer, settings: BiclusterSettings) -> Layer:
    """Put a layer back into `z`, search again from its members, and subtract what comes of that.

    Rows that lie in two layers are often released from the first one found, as the second still disturbs
    them. If they could not return, they would make up a spurious layer of their own.
    """
    z[np.ix_(*layer.block)] += layer.fitted
    start = Blocks.of([layer.block], z.shape)
    strength, block = _settle(z, np.ascontiguousarray(z.T), start.rows[0], start.columns[0], settings)
    return _subtract(z, block if strength > 0 else layer.block)


@kernel(fastmath={"reassoc"})
def _dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@kernel()
def _split(z: Floats, total: Floats, first: Floats, second: Floats) -> Bools:
    """Lloyd's k-means for two centres: one side of a plane, with sums updated only for rows that cross."""
    n, p = z.shape
    in_second = np.zeros(n, dtype=np.bool_)
    sums, normal = np.zeros(p), np.zeros(p)
    size = 0
    for _ in range(LLOYD_PASSES):
        for j in range(p):
            normal[j] = second[j] - first[j]
        boundary = (_dot(first, normal) + _dot(second, normal)) / 2
        moved = False
        for i in range(n):
            if (_dot(z[i], normal) > boundary) != in_second[i]:
                step = -1 if in_second[i] else 1
                in_second[i] = step > 0
                size += step
                moved = True
                for j in range(p):
                    sums[j] += step * z[i, j]
        if not moved or size == 0 or size == n:
            break
        for j in range(p):
            first[j] = (total[j] - sums[j]) / (n - size)
            second[j] = sums[j] / size
    return in_second


@kernel()
def _members(mask: Bools) -> Ints:
    positions = np.zeros(len(mask), dtype=np.intp)
    count = 0
    for i in range(len(mask)):
        positions[count] = i
        count += mask[i]
    return positions[:count]


@kernel()
def _effects(z: Floats, rows: Ints, columns: Ints) -> tuple[float, Floats, Floats]:
    """A layer's mean, and its row and column effects, which are 0 outside it."""
    row_effects, column_effects = np.zeros(z.shape[0]), np.zeros(z.shape[1])
    mean = 0.0
    for i in rows:
        total = 0.0
        for j in columns:
            total += z[i, j]
            column_effects[j] += z[i, j]
        row_effects[i] = total / len(columns)
        mean += row_effects[i]
    mean /= len(rows)
    for i in rows:
        row_effects[i] -= mean
    for j in columns:
        column_effects[j] = column_effects[j] / len(rows) - mean
    return mean, row_effects, column_effects


@kernel()
def _enlist(z: Floats, rows: Ints, mean: float, row_effects: Floats, column_effects: Floats, columns: Bools) -> bool:
    """Make `columns` those that the layer explains better than 0 does. True if that changed them."""
    gains = np.zeros(len(columns))
    for i in rows:
        level = mean + row_effects[i]
        for j in range(len(columns)):
            fitted = level + column_effects[j]
            gains[j] += fitted * (2 * z[i, j] - fitted)
    changed = False
    for j in range(len(columns)):
        changed |= columns[j] != (gains[j] > 0)
        columns[j] = gains[j] > 0
    return changed


@kernel()
def _release(z: Floats, row_mask: Bools, column_mask: Bools, release: float) -> bool:
    """Drop the rows of which the layer explains too little. True if there were any."""
    rows, columns = _members(row_mask), _members(column_mask)
    if len(rows) < 2 or len(columns) < 2:
        return False
    mean, row_effects, column_effects = _effects(z, rows, columns)
    allowed = (1 - release) * (len(rows) - 1) * (len(columns) - 1) / (len(rows) * len(columns))
    dropped = False
    for i in rows:
        left = whole = 0.0
        for j in columns:
            residue = z[i, j] - mean - row_effects[i] - column_effects[j]
            left += residue * residue
            whole += z[i, j] * z[i, j]
        if left >= allowed * whole:
            row_mask[i] = False
            dropped = True
    return dropped


@kernel()
def _search(
    z: Floats, transposed: Floats, rows: Bools, columns: Bools, row_release: float, column_release: float
) -> float:
    """Move and prune the layer in `rows` and `columns`. Gives its strength, or 0 if it fell apart."""
    for _ in range(MOVES):
        in_rows, in_columns = _members(rows), _members(columns)
        if len(in_rows) == 0 or len(in_columns) == 0:
            return 0.0
        mean, row_effects, column_effects = _effects(z, in_rows, in_columns)
        moved = _enlist(transposed, in_columns, mean, column_effects, row_effects, rows)
        moved |= _enlist(z, _members(rows), mean, row_effects, column_effects, columns)
        if not moved:
            break
    for _ in range(PRUNINGS):
        dropped = _release(z, rows, columns, row_release)
        dropped |= _release(transposed, columns, rows, column_release)
        if not dropped:
            break
    in_rows, in_columns = _members(rows), _members(columns)
    n, p = len(in_rows), len(in_columns)
    if n < 2 or p < 2:
        return 0.0
    mean, row_effects, column_effects = _effects(z, in_rows, in_columns)
    return n * p * mean * mean + p * _dot(row_effects, row_effects) + n * _dot(column_effects, column_effects)


PLAID = Algorithm(
    "plaid",
    "Plaid",
    _fit,
    loosen="lower row_release and column_release",
    cited=("Lazzeroni & Owen 2002", "Turner et al. 2005"),
)
