"""Partitions and trees."""

from typing import Annotated

import numpy as np
import pandera.xarray as px
import xarray as xr

from partita.schemas.labelled import FINITE, Counts, Reals, dataset


def _numbered_by_size(fit: xr.Dataset) -> bool:
    sizes = fit["weight"].values if "weight" in fit else np.bincount(fit["cluster"].values)[1:]
    return bool((np.diff(sizes) <= 0).all())


Fit = Annotated[
    xr.Dataset,
    dataset(
        {
            "cluster": Counts("object"),
            "weight": Reals("group", low=0, required=False),
            "label": Counts("group", required=False),
            "probability": Reals("object", "group", low=0, high=1, required=False),
            "medoid": Counts("group", required=False),
            "radius": Reals("group", low=0, required=False),
        },
        px.Check(_numbered_by_size, name="clusters are numbered by falling size"),
    ),
]
"""One partition, with 0 for noise. `label` is the method's own for each cluster, and `medoid` holds positions.
The attributes are `k`, the `swept` parameter with its `value`, `any_shape`, and the rest of the `Partition`."""

Merges = Annotated[
    xr.DataArray,
    px.DataArraySchema(dtype=np.float64, dims=("merge", "part"), sizes={"part": 4}, checks=FINITE),
]
"""A tree: the left, right, height and size of each merge in the order made, numbered as in SciPy."""
