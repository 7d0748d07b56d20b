"""The figures that judge a partition, and the tests of tendency."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd
import xarray as xr

from partita.schemas.labelled import Counts, Reals, dataset, table

Widths = Annotated[
    xr.Dataset,
    dataset(
        {
            "position": Counts("target"),
            "width": Reals("target", low=-1, high=1, blanks=True),
            "within": Reals("target", low=0),
        }
    ),
]
"""Some objects' silhouette widths and summed d to their own cluster. The attributes `separation` and
`diameter` are their least d to another cluster and their largest within their own."""

Indices = Annotated[
    xr.Dataset,
    dataset(
        {
            "size": Counts("group", low=1),
            "share": Reals("group", low=0, high=1),
            "medoid": Counts("group"),
            "silhouette": Reals("group", low=-1, high=1, blanks=True),
            "wss": Reals("group", low=0, blanks=True),
            "width": Reals("target", low=-1, high=1, blanks=True),
        }
    ),
]
"""Each cluster's figures and each measured object's width, with the partition's as attributes. NaN is undefined."""

Box = Annotated[
    xr.Dataset,
    dataset(
        {
            "low": Reals("axis"),
            "high": Reals("axis"),
            "axes": Reals("axis", "variable"),
            "centre": Reals("variable"),
        }
    ),
]
"""The box that gap references are drawn from: its edges along each axis, measured from `centre`."""

Dispersions = Annotated[xr.Dataset, dataset({"dispersion": Reals("replicate", "k", low=0)})]
"""V_k of each reference table."""

Gap = Annotated[xr.Dataset, dataset({"gap": Reals("k", blanks=True), "gap_se": Reals("k", low=0, blanks=True)})]

Profiles = Annotated[
    pd.DataFrame, table({"cluster": Counts(), "n": Counts(), "share": Reals(low=0, high=1, blanks=True)})
]
"""Means, standard deviations and level shares by cluster. Cluster 0 is the whole sample."""

Separation = Annotated[
    pd.DataFrame, table({"f": Reals(low=0, blanks=True), "eta_squared": Reals(low=0, high=1, blanks=True)})
]
"""How far the clusters differ on each variable."""


@dataclass(frozen=True)
class Hopkins:
    """The mean and the standard deviation of the statistic over its draws."""

    mean: float
    sd: float


@dataclass(frozen=True)
class DudaHart:
    ratio: float
    p: float
