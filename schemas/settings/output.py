"""The `[output]` table: what is written, and what the clusters are called."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt

from partita.schemas.settings.section import Section


class OutputSettings(Section):
    """What is written, and what the clusters are called."""

    report: bool = True
    """Writes report.html."""
    netcdf: bool = True
    """Writes results.nc."""
    rules: bool = True
    """Describes the chosen clusters by a classification tree, in rules.txt."""
    dissimilarity: bool = False
    """Writes the chosen recipe's matrix as dissimilarity.csv."""
    escape_formulas: bool = True
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    match: Path | None = Field(None, examples=["last-year-results"])
    """An earlier run's folder, whose cluster numbers the chosen clusters take."""
    names: dict[PositiveInt, Annotated[str, Field(min_length=1)]] = Field({}, examples=[{"1": "Regulars"}])
    """Names for the chosen clusters. Adds the column cluster_name."""
