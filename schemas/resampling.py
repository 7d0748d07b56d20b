"""Resamples, and what is read from them."""

from typing import Annotated

import xarray as xr

from partita.schemas.labelled import Counts, Reals, dataset

Resamples = Annotated[
    xr.Dataset,
    dataset(
        {
            "assigned": Counts("replicate", "sampled", low=-1),
            "jaccard": Reals("replicate", "group", low=0, high=1, blanks=True),
            "kept": Counts("object"),
        }
    ),
]
"""For each refit that succeeded, the sampled objects' new clusters and each cluster's best Jaccard index.
`kept` counts the refits that put an object in the match of its own cluster. The attribute `failed` counts the rest."""

Stability = Annotated[
    xr.Dataset,
    dataset(
        {
            "stability": Reals("group", low=0, high=1, blanks=True),
            "recovered": Counts("group"),
            "dissolved": Counts("group"),
            "confidence": Reals("object", low=0, high=1, blanks=True),
        }
    ),
]

Consensus = Annotated[
    xr.Dataset,
    dataset(
        {
            "crosstab": Counts("group", "consensus_group"),
            "consensus": Reals("group", low=0, high=1, blanks=True),
            "pairs": Reals("times", low=0, high=1),
            "assigned": Counts("replicate", "sampled", low=-1),
            "position": Counts("sampled"),
            "shown": Counts("a"),
            "together": Reals("a", "b", low=0, high=1),
        }
    ),
]
"""The cross-table against the consensus partition, each cluster's mean co-association, the share of pairs that are
together in 0, 1, … resamples, the labels that these `assigned` to the objects at `position`, and the co-association
of a few evenly spaced objects, whose positions are `shown`. The attributes are `ari` and `pac`."""
