"""summary.json of a biclustering run, as a typed model. None is an undefined figure."""

from typing import Any, Literal

from partita.schemas.notices import Notice
from partita.schemas.summary import Excluded, Part


class HeatmapFigures(Part):
    """How many rows the heatmap draws, whether its cells have tooltips, and the ends of its colour scale."""

    rows: int
    tooltips: bool
    low: float
    high: float


class SweepStatus(Part):
    """A sweep has failed if any k did, and `reason` is the first error."""

    status: Literal["ok", "failed"]
    reason: str | None


class BiclusterSummary(Part):
    """What a biclustering run found. The figures are the chosen solution's."""

    format: int
    kind: Literal["biclusters"]
    objects: int
    variables: int
    excluded: Excluded
    chosen: str
    method: str
    title: str
    scale: str
    settings: dict[str, Any]
    """The method's own settings, apart from k."""
    seed: int
    bootstrap_seed: int
    replications: int | None
    k: int | None
    suggested: int | None
    suggested_rule: str | None
    suggested_reason: str | None
    matrix_msr: float
    explained_by: Literal["blocks", "model"]
    explained: float | None
    overlap: float | None
    row_coverage: float
    column_coverage: float
    cell_coverage: float
    blocks: int
    msr_blocks: int
    """How many blocks have a mean squared residue, and so count in `msr`."""
    average_r_blocks: int
    msr: float | None
    average_r: float | None
    stability: float | None
    f_row: float | None = None
    f_column: float | None = None
    significant_row: float | None = None
    significant_column: float | None = None
    consensus: float | None = None
    stability_label: str | None
    heatmap: HeatmapFigures
    recipes: dict[str, SweepStatus]
    notes: list[str]
    withheld: dict[str, str]
    """Why each missing figure is missing."""
    warnings: list[Notice]
