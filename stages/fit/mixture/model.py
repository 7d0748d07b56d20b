"""A fitted mixture, and the probabilities that it gives to rows."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.mixture import em
from partita.stages.fit.mixture.features import Columns, Features


@dataclass(frozen=True)
class Mixture:
    """The parameters of a mixture of k classes, in the units of the table that it was fitted to."""

    shares: Floats
    cluster_of_class: Ints
    """Each class is a cluster of its own, unless some were merged."""
    numeric: Ints
    """The positions of the p normal columns."""
    means: Floats
    covariances: Floats
    """k × p × p, or k × p variances if the columns are independent within a class."""
    level_column: Ints
    level_value: Floats
    """The position of the column, and the value, of each level of each category."""
    level_probabilities: Floats
    """Classes × levels."""

    @classmethod
    def of(cls, classes: Floats, features: Features) -> Self:
        """From parameters that are laid out as `features` are."""
        layout, columns = features.layout, features.columns
        entries = covariances = classes[:, layout.products : layout.products + len(layout.left)]
        if features.correlated:
            covariances = np.empty((len(classes), len(columns.numeric), len(columns.numeric)))
            covariances[:, layout.left, layout.right] = covariances[:, layout.right, layout.left] = entries
        return cls(
            shares=classes[:, 0] / classes[:, 0].sum(),
            cluster_of_class=np.arange(len(classes)),
            numeric=columns.numeric,
            means=classes[:, layout.numbers : layout.products] + columns.centre,
            covariances=covariances,
            level_column=columns.level_column,
            level_value=columns.level_value,
            level_probabilities=classes[:, 1 : layout.numbers],
        )

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> Self:
        """From `parameters`, or from their lists after a trip through JSON."""
        positions = "cluster_of_class", "numeric", "level_column"
        arrays: dict[str, Any] = {
            field.name: np.asarray(parameters[field.name], np.int64 if field.name in positions else np.float64)
            for field in fields(cls)
        }
        return cls(**arrays)

    @property
    def parameters(self) -> dict[str, Any]:
        """The arrays by name."""
        return dict(vars(self))

    def evaluate(self, features: Features) -> tuple[Floats, float]:
        """Rows × clusters of probabilities, and the weighted sum of the rows' log densities."""
        layout, k, p = features.layout, len(self.shares), len(self.numeric)
        entries = self.covariances[:, layout.left, layout.right] if features.correlated else self.covariances
        given = np.column_stack([self.shares, self.level_probabilities, self.means - features.columns.centre, entries])
        classes = np.zeros((k, layout.size))
        classes[:, : layout.products + len(layout.left)] = given
        linear, _ = em.coefficients(classes, 1, features, em.Prior(np.zeros(layout.size), np.zeros(p)))
        members = np.eye(self.cluster_of_class.max() + 1)[self.cluster_of_class]
        probabilities, likelihood = np.empty((len(features.x), members.shape[1])), np.zeros(1)
        for block in features:
            weighted = em.posterior(em.log_densities(linear, block, layout), block.weights, likelihood)
            probabilities[block.rows] = (weighted / block.weights).T @ members
        return np.minimum(probabilities, 1, out=probabilities), float(likelihood[0])


def predict(parameters: Mapping[str, Any], x: Floats) -> Floats:
    """The probability of each cluster for each row of `x`, under `Mixture.parameters`.

    A blank, or a level that the mixture has not seen, is left out of its row's likelihood.
    """
    mixture = Mixture.from_parameters(parameters)
    columns = Columns(mixture.numeric, mixture.shares @ mixture.means, mixture.level_column, mixture.level_value)
    return mixture.evaluate(Features(x, np.ones(len(x)), columns, mixture.covariances.ndim == 3))[0]
