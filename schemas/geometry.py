"""The analysis matrix and the dissimilarity that is taken from it."""

from typing import Annotated

import numpy as np
import pandera.xarray as px
import xarray as xr

from partita.schemas.contracts import Attribute, OrPlain
from partita.schemas.labelled import FINITE, Array, Counts, Reals, dataset
from partita.schemas.plain import NUMBERS, as_matrix, as_square
from partita.schemas.prepared import MATRIX

Matrix = Annotated[
    xr.DataArray,
    px.DataArraySchema(
        dtype=np.float64,
        dims=("object", "variable"),
        coords=["object", "variable"],
        nullable=True,
        checks=FINITE,
    ),
    OrPlain(as_matrix, NUMBERS),
]
"""X. Along `variable` lie each column's `type`, and the `centre` and `spread` that scaled it."""

Square = Annotated[xr.DataArray, MATRIX, OrPlain(as_square, "a matrix of dissimilarities")]
"""All of a dissimilarity."""

DISSIMILARITY = Attribute(
    "labelled",
    dataset(
        {
            "features": Reals("object", "feature", blanks=True),
            "duplicate_of": Counts("object"),
            # Only its layout is checked here, or every task would scan n² numbers.
            "matrix": Array("object", "other", kind=np.float64, required=False),
        }
    ),
)
