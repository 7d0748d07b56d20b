"""Maps of the objects."""

from typing import Annotated

import xarray as xr

from partita.schemas.labelled import Reals, dataset

Axes = Annotated[
    xr.Dataset,
    dataset({"centre": Reals("variable"), "axes": Reals("axis", "variable"), "variance": Reals("axis", low=0)}),
]
"""All the principal axes of X, by falling variance."""

Components = Annotated[
    xr.Dataset,
    dataset(
        {
            "scores": Reals("object", "component"),
            "loadings": Reals("variable", "component"),
            "variance": Reals("axis", low=0),
            "explained": Reals("axis", low=0, high=1),
        }
    ),
]
"""The leading components. The attribute `arrow_scale` turns loadings into the biplot's arrows."""

Map = Annotated[xr.Dataset, dataset({"coordinates": Reals("object", "dimension")})]
"""A scaling. The attributes are `fit`, `negative_share`, `estimated`, `additive_constant`, and `stress` or
`trustworthiness`."""
