"""The `[output]` table: what is written, and what the clusters are called."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, InstanceOf, PositiveInt, field_serializer, field_validator

from partita.schemas.settings.section import Section


@dataclass(frozen=True, repr=False)
class EarlierResult:
    """What `match` needs of a result in memory: its model, and any code of the user's that goes with it."""

    model: dict[str, Any] | None
    code: Any

    def __repr__(self) -> str:
        return "a result in memory"


class OutputSettings(Section):
    """What is written, and what the clusters are called."""

    report: bool = True
    """Writes report.html."""
    workbook: bool = True
    """Writes results.xlsx for a cluster study: the answer, the segments side by side, tests, rules and methods."""
    netcdf: bool = True
    """Writes results.nc."""
    rules: bool = True
    """Describes the chosen clusters by a classification tree, in rules.txt."""
    dissimilarity: bool = False
    """Writes the chosen recipe's matrix as dissimilarity.csv."""
    escape_formulas: bool = True
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    match: Path | InstanceOf[EarlierResult] | None = Field(None, examples=["last-year-results"])
    """An earlier run's folder, or in Python its result, whose cluster numbers the chosen clusters take."""
    names: dict[PositiveInt, Annotated[str, Field(min_length=1)]] = Field({}, examples=[{"1": "Regulars"}])
    """Names for the chosen clusters. Adds the column cluster_name."""

    @field_validator("match", mode="before")
    @classmethod
    def _model_of_result(cls, match: Any) -> Any:
        return EarlierResult(match.findings.model, match.findings.code) if hasattr(match, "findings") else match

    @field_serializer("match", when_used="json-unless-none")
    def _described(self, match: Path | EarlierResult) -> str | bool:
        """A result cannot be stored, so all that is recorded is that there was one."""
        return str(match) if isinstance(match, Path) else True
