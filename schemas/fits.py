"""Partitions and trees."""

from typing import Annotated

import numpy as np
import pandera.xarray as px
import xarray as xr

from partita.schemas.labelled import FINITE, counts


def _numbered_by_size(fit: xr.Dataset) -> bool:
    return bool((np.diff(np.bincount(fit["cluster"].values)[1:]) <= 0).all())


Fit = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "cluster": counts("object", low=1),
            "medoid": counts("group", required=False),
        },
        checks=px.Check(_numbered_by_size, name="clusters are numbered by falling size"),
    ),
]
"""One partition. `medoid` holds positions, where the method has them. The attributes are `k`, `converged`,
and where they apply `objective` and `unswapped_wss`."""

Merges = Annotated[
    xr.DataArray,
    px.DataArraySchema(dtype=np.float64, dims=("merge", "part"), sizes={"part": 4}, checks=FINITE),
]
"""A tree: the left, right, height and size of each merge in the order made, numbered as in SciPy."""
