"""The `[data]` table: where the data is, and what its columns mean."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from partita.schemas.settings.section import Section, Several

Value = str | int | float | bool


class DataSettings(Section):
    """Where the data is, and what its columns mean."""

    path: Path | None = Field(None, examples=["members.csv"])
    """The table, relative to the analysis file."""
    kind: Literal["table", "dissimilarity"] | None = Field(None, examples=["table"])
    """A table of cases (the default), or a square or triangular matrix with names in its first column."""
    columns: Several[str] | None = Field(None, examples=[["spend", "visits"]])
    """The columns to analyse. Default: every usable column."""
    exclude: Several[str] = Field((), examples=[["postcode"]])
    """Columns to leave out."""
    describe: Several[str] = Field((), examples=[["age", "region"]])
    """Columns that are profiled by cluster but never clustered. A blank there never costs a row."""
    id: str | None = Field(None, examples=["member"])
    """A column of unique names, which stands beside `row` in every output."""
    nominal: Several[str] = Field((), examples=[["branch"]])
    """Columns of categories, even if coded as numbers."""
    ordinal: dict[str, tuple[Value, ...]] = Field({}, examples=[{"size": ["S", "M", "L"], "rating": []}])
    """Ordered categories with their levels in order; [] for numeric order."""
    missing: dict[str, Several[Value]] = Field({}, examples=[{"age": [999]}])
    """Codes that mean "no value"."""
    valid: dict[str, tuple[float, float]] = Field({}, examples=[{"spend": [0, 49.99]}])
    """Closed ranges. A value outside its range is missing."""
    recode: dict[str, dict[Value, Value]] = Field({}, examples=[{"branch": {"1": "Riverside"}}])
    """Values to replace, before anything else is done."""
    incomplete: Literal["drop", "impute", "keep"] = "drop"
    """Rows with blanks are dropped, filled in with the median or commonest level, or kept (Gower only)."""
    sheet: str | int | None = Field(None, examples=["Wave 2"])
    """The workbook's sheet, by name or by number from 1."""
    separator: str | None = Field(None, min_length=1, max_length=1, examples=[";"])
    """The character between the cells of a text file. Default: found from the file."""
    decimal: Literal[".", ","] | None = Field(None, examples=[","])
    """The decimal mark of numbers written as text. Default: found from the file."""
    encoding: str = "utf-8"
    """The encoding of a text file."""
    header_row: int | None = Field(None, ge=1, examples=[3])
    """The line that holds the column names, from 1. Default: found from the file."""
