"""The answer to whether there are clusters at all, and the figures behind it."""

from dataclasses import dataclass
from typing import Annotated

import pandera.xarray as px
import xarray as xr

from partita.schemas.labelled import reals

Depths = Annotated[xr.Dataset, px.DatasetSchema({"depth": reals("table", "view")})]
"""How deep the valleys of some tables are in each view of the search, in standard errors."""


@dataclass(frozen=True)
class Verdict:
    """Whether the cases show evidence of clusters, and the Monte Carlo p-value behind it.

    Where there is no verdict both are None, and `reason` is a clause that says why.
    """

    clustered: bool | None
    p: float | None
    reason: str | None = None
