"""A mixture with the table that it was fitted to: its likelihood, BIC, ICL and entropy."""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np
from scipy.special import entr

from partita.schemas.arrays import Floats, Ints
from partita.stages.fit.mixture.model import Mixture


@dataclass(frozen=True)
class MixtureFit:
    """A mixture, and how well it fits the table. The figures count the effective number of rows."""

    mixture: Mixture
    covariance: str | None
    """The name of its shape, or None if the table has no numbers."""
    probabilities: Floats
    """Rows × clusters."""
    weights: Floats
    """Of the rows. They sum to the effective sample size."""
    log_likelihood: float
    free_parameters: int
    converged: bool

    @cached_property
    def labels(self) -> Ints:
        """The most probable cluster of each row, from 0."""
        return np.argmax(self.probabilities, axis=1)

    @property
    def bic(self) -> float:
        """Schwarz's (1978) criterion. Lower is better."""
        return -2 * self.log_likelihood + self.free_parameters * log(self.weights.sum())

    @property
    def icl(self) -> float:
        """BIC with a penalty for rows whose cluster is uncertain (Biernacki, Celeux & Govaert 2000)."""
        return self.bic - 2 * float(self.weights @ np.log(self.probabilities.max(axis=1)))

    @property
    def entropy(self) -> float | None:
        """1 if every row's cluster is certain, and 0 if all are equally likely. None for one cluster."""
        k = self.probabilities.shape[1]
        spread = float(np.average(entr(self.probabilities).sum(axis=1), weights=self.weights))
        return max(1 - spread / log(k), 0) if k > 1 else None
