"""What a study hands back, whatever its kind."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Findings:
    """Everything that a study found. The files, the terminal and the report are views of it.

    Attributes
    ----------
    tables
        The CSV files by name, without the extension. Every column is data; the index is not written.
    summary
        summary.json: plain JSON values, with None for an undefined figure.
    details
        Further tables that only results.nc and the report carry, such as the order of a tree's leaves.
    model
        model.json, if the study can place new rows. Arrays and tuples may stand for its lists.
    rules
        rules.txt, if there is one.
    code
        The model's metric and rule as objects, where they are the user's own. No file holds them.
    """

    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    model: dict[str, Any] | None = None
    rules: str | None = None
    code: Any = field(default=None, compare=False)
