"""What the prepare stage hands on: cleaned cases, or a checked dissimilarity matrix."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pandera.xarray as px
import xarray as xr
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from partita.schemas.arrays import Ints
from partita.schemas.contracts import Attribute, OrPlain
from partita.schemas.notices import Notice
from partita.schemas.plain import NUMBERS, as_cases

Accepts = Literal["numeric", "binary", "any"]
ColumnType = Literal["numeric", "ordinal", "nominal", "binary"]
CATEGORY_TYPES = ("nominal", "binary")


class Column(BaseModel):
    """One variable, with all that is needed to clean it the same way in a new table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    role: Literal["clustered", "described"] = "clustered"
    type: ColumnType = "numeric"
    levels: tuple[str, ...] = ()
    """The text of each code, from `first_code` up. Binary: absent, present. None for a column that keeps its
    own numbers: a numeric one, or a binary one whose two numbers are not 0 and 1."""
    worded: bool = False
    """A binary column that holds words or categories, not the numbers 0 and 1."""
    recode: dict[str, str] = Field(default_factory=dict)
    missing: tuple[str, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    valid: tuple[float, float] | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    """The level that each code of an SPSS or Stata file stands for."""
    fill: float | None = None
    """The coded value that replaces a blank, if the analysis imputes."""
    literal: bool = False
    """The settings say that what looks like a code for "no value" is a value here."""
    match_case: bool = False
    """Levels that differ only by letter case are different levels."""
    period: PositiveFloat | None = None
    """The length of a full turn, if the numbers wrap round."""
    question: str | None = None
    """The wording behind the name, such as an SPSS variable label."""
    unit: str | None = None
    """The currency sign or the "%" that the cells carried. 12% is held as 0.12."""
    is_year: bool = False
    """The numbers are calendar years, which are shown without a thousands mark."""

    @property
    def first_code(self) -> int:
        """The code of `levels[0]`: ordinal levels count from 1, the others from 0."""
        return 1 if self.type == "ordinal" else 0

    @property
    def keeps_numbers(self) -> bool:
        """Whether the cases hold the column's own numbers, and not the codes of levels."""
        return self.type in ("numeric", "binary") and not self.levels

    def usable_by(self, accepts: Collection[Accepts], presence: bool = False) -> bool:
        """Whether a metric of one of these kinds can use it. `presence` makes numbers binary."""
        is_number = self.type != "nominal" and not self.worded
        has_two_levels = self.type == "nominal" and len(self.levels) == 2
        is_binary = self.type == "binary" or has_two_levels or (presence and self.type == "numeric" and not self.period)
        return "any" in accepts or ("numeric" in accepts and is_number) or ("binary" in accepts and is_binary)


# The checks look at the frame as one array: pandera's column by column checks are slow on wide frames.
CODED = pa.DataFrameSchema(
    checks=[
        pa.Check(lambda frame: set(frame.dtypes) <= {np.dtype(np.float64)}, name="float64 only"),
        pa.Check(lambda frame: not np.isinf(frame.to_numpy()).any(), name="no infinity"),
        pa.Check(lambda frame: frame.columns.is_unique, name="unique names"),
        pa.Check(lambda frame: (frame.index.name, frame.index.dtype) == ("row", np.int64), name="row index"),
    ],
    name="coded cases",
)
Coded = Annotated[pd.DataFrame, CODED, OrPlain(as_cases, NUMBERS)]
"""One float64 column per variable on the int64 index `row`, which counts the table's data rows from 1.

Numbers are as they are, ordinal levels count from 1, nominal levels from 0, yes/no is 0 or 1, blank is NaN.
"""


@dataclass(frozen=True)
class Prepared:
    """The cases of an analysis, sorted by their values, and an account of what was left out."""

    cases: Coded
    """The analysed variables, in the table's column order."""
    described: Coded
    """The variables that are only profiled, on the same index."""
    columns: tuple[Column, ...]
    """The analysed variables, then the described ones."""
    ids: pd.Series | None
    """The id column as typed, on the same index."""
    total_rows: int
    excluded_columns: dict[str, str]
    """Why each column was left out."""
    imputed: dict[str, int]
    """How many cells were filled in, for each column that had any."""
    notices: tuple[Notice, ...]
    notes: tuple[str, ...] = ()
    """How cells were read, where the user may want to know, one sentence each."""
    weights: pd.Series | None = None
    """The sampling weights, all above 0, on the same index."""
    truth: pd.Series | None = None
    """The known groups as text, on the same index. A row may lack one."""
    unfitted: Coded = field(default_factory=pd.DataFrame)
    """The rows of weight 0, coded like `cases`. They can be placed, but take no part in a fit."""

    def take(self, positions: Ints) -> Self:
        """The cases at these positions, each with all that belongs to it."""
        parts = {name: getattr(self, name) for name in ("cases", "described", "ids", "weights", "truth")}
        return replace(self, **{name: part.take(positions) for name, part in parts.items() if part is not None})


PreparedCases = Annotated[Prepared, Attribute("cases", CODED), Attribute("described", CODED)]


@dataclass(frozen=True)
class Replayed:
    """A new table, cleaned and coded as an earlier one was."""

    values: Coded
    """Every row in table order. An unseen nominal level is -1; an unseen ordinal or binary one is blank."""
    unseen: dict[str, dict[str, int]]
    """The number of cells with each unseen level, for each column that had any."""


ReplayedCases = Annotated[Replayed, Attribute("values", CODED)]

MATRIX = px.DataArraySchema(
    dtype=np.float64,
    dims=("object", "other"),
    checks=[
        px.Check(lambda d: d.shape[0] == d.shape[1], name="square"),
        px.Check(lambda d: bool(0 <= d.values.min() <= d.values.max() < np.inf), name="finite, not negative"),
    ],
    nullable=True,  # The range check refuses NaN without a second array of the matrix's size.
)


@dataclass(frozen=True)
class GivenMatrix:
    """A dissimilarity matrix that the user supplied, sorted by name."""

    matrix: Annotated[xr.DataArray, MATRIX]
    """On (object, other); the coordinate `object` holds the names."""
    order: np.ndarray[tuple[int], np.dtype[np.int64]]
    """The line of each sorted object among the table's data rows, from 0."""
    notices: tuple[Notice, ...]


CheckedMatrix = Annotated[GivenMatrix, Attribute("matrix", MATRIX)]
