"""The peak memory of a search for a mixture."""

from partita.stages.fit.mixture.features import BLOCK_BYTES, BLOCK_ROWS, HELD_BYTES
from partita.stages.fit.mixture.race import Effort
from partita.stages.fit.mixture.rows import MOST_CORRELATED

LEVELS = 6
"""What a column that may be a category is taken to have."""


def mixture_bytes(rows: int, columns: int, k: int, effort: Effort, categories: bool) -> int:
    """The working memory of a fit to a table of this size, whose columns may be `categories`."""
    width = columns * (LEVELS if categories else 1)
    sizes = [1 + width + 2 * columns]
    if columns <= MOST_CORRELATED:
        sizes.append(1 + width + columns * (columns + 1) // 2)
    sample = (effort.for_latent_classes() if categories else effort).sample_size(rows)
    # The table's features are kept with and without rounding, and so are the sample's, unless they are too large.
    tables = [8 * size * count for size in sizes for count in (rows, rows, sample)]
    features = sum(min(each, HELD_BYTES) for each in tables if each <= HELD_BYTES * (LEVELS if categories else 2))
    block = 3 * min(8 * max(sizes) * min(rows, BLOCK_ROWS), BLOCK_BYTES)
    runs = 8 * k * max(effort.starts_at_once(k, size) * (12 * size + 3 * min(sample, BLOCK_ROWS)) for size in sizes)
    starts = 8 * sample * (14 * width + 2 * effort.starts)
    # Reading the columns takes copies of the table. After that, three fits' probabilities are held at once.
    by_row = 8 * rows * (max(5 * columns, 2 * columns + 3 * k) + 8)
    return by_row + features + block + runs + starts
