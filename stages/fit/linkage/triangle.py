"""Each pair of some objects once, a strip at a time."""

from collections.abc import Iterator

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.blocks import Dissimilarity

BAND = 128
"""Rows that share one run of columns. Taller bands gather the columns less often, but overshoot more."""


def upper_strips(d: Dissimilarity, objects: Ints) -> Iterator[tuple[int, Floats]]:
    """Strips of d among `objects`, from the top down, each with the number of its first row.

    A strip ends at the last column, and starts on or a little before the diagonal.
    """
    for top in range(0, len(objects), BAND):
        for rows, strip in d.strips(objects[top : top + BAND], objects[top:]):
            yield top + rows.start, strip
