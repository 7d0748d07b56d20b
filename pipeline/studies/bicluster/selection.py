"""The computed solutions, and the one among them that the run's files describe."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
import xarray as xr

from partita.pipeline.graph.engine import Failed
from partita.pipeline.studies.bicluster.graph import K
from partita.stages.bicluster.sweep import Suggestion, over_blocks, suggest_k, tabulate_sweep


@dataclass(frozen=True)
class Assessed:
    """A solution with its table of blocks and its own figures."""

    solution: xr.Dataset
    blocks: pd.DataFrame
    figures: dict[str, float]

    @classmethod
    def of(cls, values: dict[str, Any], significance: float) -> Self:
        """The solution at one k, from the values of its nodes."""
        unmeasured = {"stability": "float64", "stability_label": "str"}
        stability = values.get("stability", pd.DataFrame(columns=list(unmeasured)).astype(unmeasured))
        blocks = pd.concat([values["blocks"], stability, values.get("f_tests")], axis=1)
        consensus = {"consensus": values["consensus"]} if "consensus" in values else {}
        return cls(values["solution"], blocks, values["figures"] | over_blocks(blocks, significance) | consensus)


@dataclass(frozen=True)
class Selection:
    """The chosen solution, and the sweep that it came from if there was one."""

    chosen: Assessed
    sweep: pd.DataFrame | None = None
    suggestion: Suggestion | None = None

    @classmethod
    def of(cls, solutions: dict[K, dict[str, Any]], significance: float) -> Self:
        """A k that failed keeps its line in the sweep. If all did, the first error is raised."""
        errors = {k: v.error for k, of_k in solutions.items() for v in of_k.values() if isinstance(v, Failed)}
        assessed = {k: Assessed.of(of_k, significance) for k, of_k in solutions.items() if k not in errors}
        if not assessed:
            raise next(iter(errors.values()))
        first = next(iter(assessed.values()))
        if len(solutions) == 1:
            return cls(first)
        sweep = tabulate_sweep(
            {k: one.figures for k, one in assessed.items() if k},
            {k: f"{type(error).__name__}: {error}" for k, error in errors.items() if k},
        )
        suggestion = suggest_k(sweep)
        return cls(assessed[suggestion.k] if suggestion else first, sweep, suggestion)
