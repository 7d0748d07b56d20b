"""Maps of the objects."""

from typing import Annotated

import pandera.xarray as px
import xarray as xr

from partita.schemas.labelled import reals

Axes = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {"centre": reals("variable"), "axes": reals("axis", "variable"), "variance": reals("axis", low=0)}
    ),
]
"""All the principal axes of X, by falling variance."""

Components = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "scores": reals("object", "component"),
            "loadings": reals("variable", "component"),
            "variance": reals("axis", low=0),
            "explained": reals("axis", low=0, high=1),
        }
    ),
]
"""The leading components. The attribute `arrow_scale` turns loadings into the biplot's arrows."""

Map = Annotated[xr.Dataset, px.DatasetSchema({"coordinates": reals("object", "dimension")})]
"""A scaling. The attributes are `fit`, `negative_share`, `estimated`, `additive_constant`, and `stress` or
`trustworthiness`."""
