"""The function from a partition's measures to the log odds that it is the true grouping.

It is a weighted sum of the measures, plus one layer of rectified units, by which the kind of table and the other
measures change how much each counts.
"""

from typing import NamedTuple, Self

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.choice.qualities import MEASURES

FURTHEST = 5
"""A measure counts as no more than this many standard deviations from those that the weights were fitted to."""


class Network(NamedTuple):
    """The weights. Those of a measure apply to its z-score."""

    centre: Floats
    spread: Floats
    direct: Floats
    hidden: Floats
    """Measures × units."""
    bias: Floats
    output: Floats

    def standardized(self, measures: Floats) -> Floats:
        """The z-scores of partitions × measures."""
        return np.clip((measures - self.centre) / self.spread, -FURTHEST, FURTHEST)

    def log_odds(self, measures: Floats) -> Floats:
        """Of each row of partitions × measures. Only their differences mean anything."""
        z = self.standardized(measures)
        return z @ self.direct + np.maximum(z @ self.hidden + self.bias, 0) @ self.output

    def as_text(self) -> str:
        """A line of thousandths for each measure, in the order of the fields, and then for `bias` and `output`."""
        by_measure = np.column_stack([self.centre, self.spread, self.direct, self.hidden])
        lines = *zip(MEASURES, by_measure, strict=True), ("bias", self.bias), ("output", self.output)
        return "\n".join(" ".join([name, *(str(round(1000 * float(v))) for v in values)]) for name, values in lines)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """The inverse of `as_text`."""
        lines = {name: np.array(values, dtype=float) / 1000 for name, *values in map(str.split, text.splitlines())}
        by_measure = np.array([lines[name] for name in MEASURES])
        centre, spread, direct = by_measure.T[:3]
        return cls(centre, spread, direct, by_measure[:, 3:], lines["bias"], lines["output"])
