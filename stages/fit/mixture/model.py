"""A fitted mixture, and the probabilities that it gives to rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import starmap
from typing import Any, Self

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.mixture import em
from partita.stages.fit.mixture.features import Block, Columns, Features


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
        """A mixture from parameters that are laid out as `features` are."""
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
        """A mixture from `parameters`, or from their lists after a trip through JSON."""
        positions = "cluster_of_class", "numeric", "level_column"
        arrays: dict[str, Any] = {
            field.name: np.asarray(parameters[field.name], np.int64 if field.name in positions else np.float64)
            for field in fields(cls)
        }
        found = cls(**arrays)
        # The kernels trust these shapes, and a stored model may be damaged.
        k, p, levels = len(found.shares), len(found.numeric), len(found.level_column)
        shapes = found.cluster_of_class, found.means, found.level_value, found.level_probabilities, found.covariances
        expected = (k,), (k, p), (levels,), (k, levels), (k, p, p)[: max(found.covariances.ndim, 2)]
        if tuple(array.shape for array in shapes) != expected:
            raise ValueError("the mixture's parameters do not agree in size")
        return found

    @property
    def parameters(self) -> dict[str, Any]:
        """The arrays by name."""
        return dict(vars(self))

    def features(self, x: Floats) -> Features:
        """The features of any rows with the columns of the fitted table."""
        columns = Columns(self.numeric, self.shares @ self.means, self.level_column, self.level_value)
        return Features(x, np.ones(len(x)), columns, correlated=self.covariances.ndim == 3)

    def evaluate(self, features: Features) -> tuple[Floats, float]:
        """Rows × clusters of probabilities, and the weighted sum of the rows' log densities."""
        return self._posterior(self._log_densities(features), len(features.x))

    def measure(self, x: Floats) -> tuple[Floats, Floats]:
        """Each row's probabilities, and its distance from the mode of its likeliest class.

        That is the root of twice the fall in log density. For numbers alone it is Mahalanobis distance.
        """
        features, falls, modes = self.features(x), np.empty(len(x)), np.zeros((len(self.shares), x.shape[1]))
        modes[:, self.numeric] = self.means
        categories = np.unique(self.level_column)
        for column in categories:
            own = self.level_column == column
            modes[:, column] = self.level_value[own][self.level_probabilities[:, own].argmax(axis=1)]
        peaks = self._at_modes(modes, np.arange(len(modes)))

        def measured(block: Block, scores: Floats) -> tuple[Block, Floats]:
            likeliest, rows = scores.argmax(axis=0), x[block.rows]
            tops, blank = peaks[likeliest], np.isnan(rows)
            blank[:, categories] = True
            level, row = np.nonzero(block.features[1 : features.layout.numbers])
            blank[row, self.level_column[level]] = False
            # What a row lacks does not count at the mode either.
            if blank.any():
                some = np.flatnonzero(blank.any(axis=1))
                tops[some] = self._at_modes(np.where(blank[some], np.nan, modes[likeliest[some]]), likeliest[some])
            falls[block.rows] = tops - scores.max(axis=0)
            return block, scores

        probabilities, _ = self._posterior(starmap(measured, self._log_densities(features)), len(x))
        return probabilities, np.sqrt(2 * np.maximum(falls, 0))

    def _at_modes(self, modes: Floats, classes: Ints) -> Floats:
        scores = np.hstack([scores for _, scores in self._log_densities(self.features(modes))])
        return scores[classes, np.arange(len(modes))]

    def _posterior(self, log_densities: Iterable[tuple[Block, Floats]], rows: int) -> tuple[Floats, float]:
        members, likelihood = np.eye(self.cluster_of_class.max() + 1)[self.cluster_of_class], np.zeros(1)
        # Clusters × rows, along which sums and maxima over the clusters are many times quicker.
        probabilities = np.empty((members.shape[1], rows))
        for block, scores in log_densities:
            probabilities[:, block.rows] = members.T @ (em.posterior(scores, block.weights, likelihood) / block.weights)
        return np.minimum(probabilities, 1, out=probabilities).T, float(likelihood[0])

    def _log_densities(self, features: Features) -> Iterator[tuple[Block, Floats]]:
        layout = features.layout
        entries = self.covariances[:, layout.left, layout.right] if features.correlated else self.covariances
        given = np.column_stack([self.shares, self.level_probabilities, self.means - features.columns.centre, entries])
        classes = np.zeros((len(given), layout.size))
        classes[:, : given.shape[1]] = given
        linear, _ = em.coefficients(classes, 1, features, em.Prior(np.zeros(layout.size), np.zeros(len(self.numeric))))
        return ((block, em.log_densities(linear, block, layout)) for block in features)


def predict(parameters: Mapping[str, Any], x: Floats) -> Floats:
    """The probability of each cluster for each row of `x`, under `Mixture.parameters`.

    A blank, or a level that the mixture has not seen, is left out of its row's likelihood.
    """
    mixture = Mixture.from_parameters(parameters)
    return mixture.evaluate(mixture.features(x))[0]
