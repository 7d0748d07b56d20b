"""The user's table, as a reader hands it on."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class Declared:
    """What an SPSS or Stata file says about one column. Codes are spelt as text: 1.0 is "1"."""

    labels: dict[str, str] = field(default_factory=dict)
    """The label of each code."""
    missing: tuple[str, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    measure: Literal["nominal", "ordinal", "scale"] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Every data row in order, before any cleaning."""

    cells: pd.DataFrame
    """The columns under unique text names, on a RangeIndex from 0. A text file gives Arrow-backed text as
    typed, with empty cells missing; other sources keep their types. The one change is that numbers written
    with a decimal comma have a decimal point, so that they read back rightly from a comma-separated file."""
    as_typed: dict[str, pd.Series] = field(default_factory=dict)
    """The columns that this changed, as they were. One that is not used is handed back so."""
    declared: dict[str, Declared] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    """The wording behind a column's name: an SPSS or Stata variable label, or a survey export's question."""
    weight: str | None = None
    """The column that an SPSS file is weighted by."""
    notes: tuple[str, ...] = ()
    """What the reader did that the user may want to know, one sentence each."""
    first_row: int = 1
    """The number of the first row, which is above 1 in the later chunks of a file."""
