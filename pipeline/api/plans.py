"""What a run would do."""

from dataclasses import dataclass
from typing import Any

from partita.pipeline.files.provenance import STAGES
from partita.pipeline.graph.export import dask_graph
from partita.pipeline.resources import format_size
from partita.pipeline.studies.outline import Outline
from partita.pipeline.text.formatting import grid, page, paragraph


@dataclass(frozen=True, repr=False)
class Plan:
    """The recipes, the tasks and the memory of a run that has not been made."""

    outline: Outline
    stages: dict[str, dict[str, int]]
    """For each stage, how many tasks are `cached` and how many are `to_do`."""
    memory: int
    """The bytes that the run may use."""

    @property
    def peak_bytes(self) -> int:
        """The estimated peak memory of the whole process."""
        return self.outline.peak_bytes

    @property
    def graph(self) -> dict[str, Any]:
        """The dask graph, which any dask scheduler can run. Keys start with their stage's name.

        A task whose key ends in `-batch` gives several values at once, and each has a key of its own too.
        Resampling depends on the k that the sweep picks. Unless `choose` or the cache settles that, the graph
        resamples the smallest k.
        """
        return dask_graph(self.outline.tasks)

    def as_json(self) -> dict[str, Any]:
        return {"recipes": list(self.outline.recipes), "stages": self.stages, "peak_bytes": self.peak_bytes}

    def __repr__(self) -> str:
        order = [stage for stage in dict.fromkeys([*STAGES, *self.stages]) if stage in self.stages]
        counts = [(stage, self.stages[stage]["cached"], self.stages[stage]["to_do"]) for stage in order]
        return page(
            "\n".join(["Recipes", *(paragraph(line, "  ") for line in self.outline.recipes)]),
            "Tasks\n" + grid(["stage", "cached", "to do"], counts, left=[0]),
            f"Peak memory: about {format_size(self.peak_bytes)}, of {format_size(self.memory)} that may be used.",
        )
