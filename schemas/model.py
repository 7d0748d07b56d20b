"""model.json: all that a chosen solution needs to place a new case, as plain JSON."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import pandera.pandas as pa
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PlainSerializer,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from partita.schemas.arrays import Floats
from partita.schemas.prepared import Column
from partita.schemas.settings.cluster import Transform

MODEL_FORMAT = 2


class Reduction(BaseModel):
    """The principal components on which a case is scored, after scaling."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    origin: list[float]
    axes: list[list[float]] = Field(min_length=1)


def _as_points(rows: Any) -> Floats:
    try:
        points = np.asarray(rows, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("the points are not rows of numbers, all of one length") from None
    if points.ndim != 2 or not len(points):
        raise ValueError("the points are not one or more rows of numbers")
    if np.isinf(points).any():
        raise ValueError(f"point {np.isinf(points).any(axis=1).argmax() + 1} has an infinite value")
    return points


class Centres(BaseModel):
    """The points that new cases are compared with, and how a case is brought into their space."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    transformed: list[bool]
    """For each column, whether the transform applies to it."""
    centre: list[float]
    spread: list[PositiveFloat]
    reduction: Reduction | None = None
    learned: dict[str, Any]
    """What the metric took from the data, such as Gower's ranges and weights."""
    kind: Literal["means", "medoids", "cases"]
    points: Annotated[Floats, PlainValidator(_as_points), PlainSerializer(np.ndarray.tolist)]
    """After transform, scaling and any reduction or whitening. A blank is NaN here, and null in the file."""
    clusters: list[NonNegativeInt]
    """The cluster of each point. 0 is noise."""
    radii: list[NonNegativeFloat] | None = None
    """For each point, the distance beyond which a case that is nearest to it is noise, if the method sets one."""
    unusual_beyond: float = Field(ge=0)
    """The distance that 99% of the clustered cases are within."""


class StoredRule(BaseModel):
    """A method's own rule for placing a row."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    method: str
    parameters: dict[str, Any] | None
    """None if the rule is the user's own code, or if JSON cannot hold them."""
    labels: list[NonNegativeInt]
    """The method's own label for each of the `clusters`."""
    clusters: list[PositiveInt] = Field(min_length=1)


class ClusterModel(BaseModel):
    """The model of a clustering."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format: Literal[1, 2] = 2
    kind: Literal["clusters"] = "clusters"
    solution: str
    columns: list[Column]
    keeps_blanks: bool
    least_values: NonNegativeInt = 0
    """A row with fewer values than this in the `columns` gets no cluster."""
    transform: Transform | dict[str, Transform]
    metric: str
    own_metric: bool = False
    """The metric is the user's own code, which the file cannot hold."""
    minkowski_p: float = Field(ge=1)
    names: dict[PositiveInt, str]
    centres: Centres
    rule: StoredRule | None = None
    """The method's own rule for placing a row. Without one, a row goes to the nearest of the points."""

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        c = self.centres
        width = sum(2 if column.period else 1 for column in self.columns)  # A cosine and a sine
        by_column = [c.reduction.origin, *c.reduction.axes] if c.reduction else c.points[:1]
        if {len(c.transformed), len(c.centre), len(c.spread), *map(len, by_column)} != {width}:
            raise ValueError("the scaling and the points do not have one value for each column")
        if c.reduction and c.points.shape[1] != len(c.reduction.axes):
            raise ValueError("the points do not have one value for each component")
        if {len(c.clusters), len(c.radii or c.clusters)} != {len(c.points)}:
            raise ValueError("the points do not have one cluster each")
        if np.isnan(c.points).all(axis=1).any() if self.keeps_blanks else np.isnan(c.points).any():
            raise ValueError("a point lacks its values")
        return self

    def as_json(self) -> dict[str, Any]:
        """What model.json holds. Its columns and points may be very many, and are shared rather than copied."""
        content = self.model_dump(mode="json", exclude={"columns": {"__all__"}, "centres": {"points"}})
        content["columns"], content["centres"]["points"] = list(map(vars, self.columns)), self.centres.points
        return content


Placed = Annotated[
    pd.DataFrame,
    pa.DataFrameSchema(
        {
            "cluster": pa.Column("Int64", pa.Check.ge(0), nullable=True),
            "cluster_probability": pa.Column(float, pa.Check.between(0, 1), nullable=True, required=False),
            "cluster_distance": pa.Column(float, pa.Check.ge(0), nullable=True),
            "cluster_unusual": pa.Column("boolean", nullable=True),
        }
    ),
]
"""Where each new row goes. All is missing for a row that cannot be placed."""
