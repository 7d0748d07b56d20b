"""model.json: all that a chosen solution needs to place a new case, as plain JSON."""

from typing import Annotated, Any, Literal, Self

import pandas as pd
import pandera.pandas as pa
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

from partita.schemas.prepared import Column
from partita.schemas.settings.cluster import Transform

MODEL_FORMAT = 1


class Centres(BaseModel):
    """The points that new cases are compared with, and how a case is brought into their space."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    transformed: list[bool]
    """For each column, whether the transform applies to it."""
    centre: list[float]
    spread: list[PositiveFloat]
    learned: dict[str, Any]
    """What the metric took from the data, such as Gower's ranges and weights."""
    kind: Literal["means", "medoids", "cases"]
    points: list[list[float | None]] = Field(min_length=1)
    """After transform, scaling and any whitening. null is a blank."""
    clusters: list[PositiveInt]
    """The cluster of each point."""
    unusual_beyond: float = Field(ge=0)
    """The distance that 99% of the clustered cases are within."""


class ClusterModel(BaseModel):
    """The model of a clustering."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format: Literal[1] = 1
    kind: Literal["clusters"] = "clusters"
    solution: str
    columns: list[Column]
    keeps_blanks: bool
    transform: Transform
    metric: str
    minkowski_p: float = Field(ge=1)
    names: dict[PositiveInt, str]
    centres: Centres

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        c = self.centres
        if {len(c.transformed), len(c.centre), len(c.spread), *map(len, c.points)} != {len(self.columns)}:
            raise ValueError("the scaling and the points do not have one value for each column")
        if len(c.clusters) != len(c.points):
            raise ValueError("the points do not have one cluster each")
        if any(all(value is None for value in point) if self.keeps_blanks else None in point for point in c.points):
            raise ValueError("a point lacks its values")
        return self


Placed = Annotated[
    pd.DataFrame,
    pa.DataFrameSchema(
        {
            "cluster": pa.Column("Int64", pa.Check.ge(1), nullable=True),
            "cluster_distance": pa.Column(float, pa.Check.ge(0), nullable=True),
            "cluster_unusual": pa.Column("boolean", nullable=True),
        }
    ),
]
"""Where each new row goes. All is missing for a row that cannot be placed."""
