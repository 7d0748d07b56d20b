"""What a study would do, for `partita plan` and for the refusal of a job that cannot fit in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from partita.pipeline.graph import nesting
from partita.pipeline.graph.engine import Engine
from partita.pipeline.graph.nodes import Node
from partita.schemas.table import Table

LIBRARY_BYTES = 340 * 10**6
"""The resident size of Python with the libraries and compiled kernels loaded."""
COMPILER_BYTES = 100 * 10**6
"""What compiling adds to that. Any run may meet a kernel that is not in the cache."""
CELL_BYTES, COLUMN_BYTES = 40, 12_000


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


class DryRun:
    """Stands in for the engine in a plan. It lists the nodes that are asked for, and gives None for them.

    The exception is a node of the stage "choice" whose inputs are all cached: the later rounds depend on it.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.tasks: list[Any] = []

    def compute(self, nested: Any, *, tolerate: bool = False, workers: int | None = None) -> Any:
        self.tasks.append(nested)
        return nesting.replace(nested, Node, self._known)

    trial = compute

    def _known(self, node: Node) -> Any:
        if node.stage != "choice":
            return None
        to_do = {stage for stage, count in self.engine.survey(node).items() if count["to_do"]}
        return self.engine.trial(node, tolerate=True) if to_do <= {"choice"} else None


def resting_bytes(table: Table) -> int:
    """What the process holds before any analysis: the libraries, and the table with its working copies."""
    return LIBRARY_BYTES + COMPILER_BYTES + CELL_BYTES * table.cells.size + COLUMN_BYTES * table.cells.shape[1]
