"""Resamples, and what is read from them."""

from typing import Annotated

import pandera.xarray as px
import xarray as xr

from partita.schemas.labelled import counts, reals

Resamples = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "assigned": counts("replicate", "sampled", low=-1),
            "jaccard": reals("replicate", "group", low=0, high=1, blanks=True),
            "kept": counts("object"),
        }
    ),
]
"""For each refit that succeeded, the sampled objects' new clusters and each cluster's best Jaccard index.
`kept` counts the refits that put an object in the match of its own cluster. The attribute `failed` counts the rest."""

Stability = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "stability": reals("group", low=0, high=1, blanks=True),
            "recovered": counts("group"),
            "dissolved": counts("group"),
            "confidence": reals("object", low=0, high=1, blanks=True),
        }
    ),
]

Consensus = Annotated[
    xr.Dataset,
    px.DatasetSchema(
        {
            "crosstab": counts("group", "consensus_group"),
            "consensus": reals("group", low=0, high=1, blanks=True),
            "pairs": reals("times", low=0, high=1),
            "assigned": counts("replicate", "sampled", low=-1),
            "position": counts("sampled"),
            "shown": counts("a"),
            "together": reals("a", "b", low=0, high=1),
        }
    ),
]
"""The cross-table against the consensus partition, each cluster's mean co-association, the share of pairs that are
together in 0, 1, … resamples, the labels that these `assigned` to the objects at `position`, and the co-association
of a few evenly spaced objects, whose positions are `shown`. The attributes are `ari` and `pac`."""
