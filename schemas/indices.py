"""The figures that judge a partition, and the tests of tendency."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd
import pandera.pandas as pa
import pandera.xarray as px
import xarray as xr

from partita.schemas.labelled import counts, reals

Widths = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "position": counts("target"),
            "width": reals("target", low=-1, high=1, blanks=True),
            "within": reals("target", low=0),
        }
    ),
]
"""Some objects' silhouette widths and summed d to their own cluster. The attributes `separation` and
`diameter` are their least d to another cluster and their largest within their own."""

Indices = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "size": counts("group", low=1),
            "share": reals("group", low=0, high=1),
            "medoid": counts("group"),
            "silhouette": reals("group", low=-1, high=1, blanks=True),
            "wss": reals("group", low=0, blanks=True),
            "width": reals("target", low=-1, high=1, blanks=True),
        }
    ),
]
"""Each cluster's figures and each measured object's width, with the partition's as attributes. NaN is undefined."""

Box = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "low": reals("axis"),
            "high": reals("axis"),
            "axes": reals("axis", "variable"),
            "centre": reals("variable"),
        }
    ),
]
"""The box that gap references are drawn from: its edges along each axis, measured from `centre`."""

Dispersions = Annotated[xr.Dataset, px.DatasetSchema({"dispersion": reals("replicate", "k", low=0)})]
"""V_k of each reference table."""

Gap = Annotated[
    xr.Dataset, px.DatasetSchema({"gap": reals("k", blanks=True), "gap_se": reals("k", low=0, blanks=True)})
]

Profiles = Annotated[
    pd.DataFrame,
    pa.DataFrameSchema(
        {
            "cluster": pa.Column(int, pa.Check.ge(0)),
            "n": pa.Column(int, pa.Check.ge(0)),
            "share": pa.Column(float, pa.Check.between(0, 1), nullable=True),
        }
    ),
]
"""Means, standard deviations and level shares by cluster. Cluster 0 is the whole sample."""

Separation = Annotated[
    pd.DataFrame,
    pa.DataFrameSchema(
        {
            "f": pa.Column(float, pa.Check.ge(0), nullable=True),
            "eta_squared": pa.Column(float, pa.Check.between(0, 1), nullable=True),
        }
    ),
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
