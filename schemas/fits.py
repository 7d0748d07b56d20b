"""Partitions and trees."""

from typing import Annotated

import numpy as np
import pandera.xarray as px
import xarray as xr

from partita.schemas.labelled import FINITE, counts, reals


def _numbered_by_size(fit: xr.Dataset) -> bool:
    sizes = fit["weight"].values if "weight" in fit else np.bincount(fit["cluster"].values)[1:]
    return bool((np.diff(sizes) <= 0).all())


Fit = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "cluster": counts("object"),
            "weight": reals("group", low=0, required=False),
            "label": counts("group", required=False),
            "probability": reals("object", "group", low=0, high=1, required=False),
            "medoid": counts("group", required=False),
            "radius": reals("group", low=0, required=False),
        },
        checks=px.Check(_numbered_by_size, name="clusters are numbered by falling size"),
    ),
]
"""One partition, with 0 for noise. `label` is the method's own for each cluster, and `medoid` holds positions.
The attributes are `k`, the `swept` parameter with its `value`, `any_shape`, and the rest of the `Partition`."""

Merges = Annotated[
    xr.DataArray,
    px.DataArraySchema(dtype=np.float64, dims=("merge", "part"), sizes={"part": 4}, checks=FINITE),
]
"""A tree: the left, right, height and size of each merge in the order made, numbered as in SciPy."""
