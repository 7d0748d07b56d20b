"""The answer to whether there are clusters at all, and the figures behind it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import xarray as xr

from partita.schemas.labelled import Array, dataset
from partita.schemas.summary import Evidence

Gains = Annotated[
    xr.Dataset,
    dataset(
        {
            "projection": Array("table", "view", kind=np.float64, required=False),
            "classes": Array("table", "k", kind=np.float64, required=False),
        }
    ),
]
"""The log likelihood that groups gain in some null tables, in each view of the searches that apply."""


@dataclass(frozen=True)
class Verdict:
    """Whether the cases show evidence of clusters, the Monte Carlo p-value behind it, and the strongest evidence.

    Where there is no verdict all are None, and `reason` is a clause that says why.
    """

    clustered: bool | None
    p: float | None
    reason: str | None = None
    evidence: Evidence | None = None
