"""What a study would do, for `partita plan` and for the refusal of a job that cannot fit in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from partita.schemas.table import Table

LIBRARY_BYTES = 300 * 2**20
"""The resident size of Python with the libraries and compiled kernels loaded."""


@dataclass(frozen=True)
class Outline:
    """The plan of a run.

    Attributes
    ----------
    recipes
        One line of text for each recipe.
    tasks
        Every node that the run would ask for, in any nesting. Where a node depends on an answer that is not
        known yet, one of the same kind stands in for it.
    peak_bytes
        The estimated peak memory of the whole process.
    """

    recipes: Sequence[str]
    tasks: Any
    peak_bytes: int


def resting_bytes(table: Table) -> int:
    """What the process holds before any analysis: the libraries, and the table with its working copies."""
    return LIBRARY_BYTES + 40 * table.cells.size
