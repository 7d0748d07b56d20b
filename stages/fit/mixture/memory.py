"""The peak memory of a search for a mixture."""

from partita.stages.fit.mixture.features import BLOCK_BYTES, BLOCK_ROWS, HELD_BYTES
from partita.stages.fit.mixture.race import Effort
from partita.stages.fit.mixture.table import MOST_CORRELATED

LEVELS = 6
"""What a column that may be a category is taken to have."""


def mixture_bytes(rows: int, columns: int, k: int, effort: Effort, categories: bool) -> int:
    """For a table of this size, whose columns may be `categories`."""
    width = columns * (LEVELS if categories else 1)
    sizes = [1 + width + 2 * columns]
    if columns <= MOST_CORRELATED:
        sizes.append(1 + width + columns * (columns + 1) // 2)
    sample = (effort.for_latent_classes() if categories else effort).sample_size(rows)
    # The whole table's features are kept with and without rounding, and a block is made beside them.
    features = sum(min(8 * size * count, HELD_BYTES) for size in sizes for count in (rows, rows, sample))
    block = 3 * min(8 * max(sizes) * rows, BLOCK_BYTES)
    runs = 8 * k * max(effort.starts_at_once(k, size) * (12 * size + 3 * BLOCK_ROWS) for size in sizes)
    starts = 8 * sample * (14 * width + 2 * effort.starts)
    return 8 * rows * (5 * columns + 4 * k + 10) + features + block + runs + starts
