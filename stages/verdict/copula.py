"""Null tables for categories and ratings: latent traits, and no classes.

Answers that share normal traits are correlated, and heap up at their floors and ceilings, but form one cloud. So the
answers are cut from a normal copula with the data's margins, correlations and blanks. Measured variables keep their
values, and the answers are drawn given them.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from partita.schemas.arrays import Bools, Floats, Ints
from partita.stages.verdict.cleaning import standardised
from partita.stages.verdict.directions import whitened

REACH, CELLS = 4, 256
"""A latent normal is looked up over so many standard deviations to either side, in so many cells."""
CALIBRATION_CASES, CALIBRATION_STEPS, CALIBRATION_RATE = 3000, 6, 1.3
STRONGEST_TRAIT = 0.8
"""The highest latent correlation of a flag with three others. Beyond it, a trait too parts the cases into two camps."""


@dataclass(frozen=True, eq=False)
class Copula:
    """What null tables take from the data. An answer is a rating, or one of a nominal variable's questions.

    Attributes
    ----------
    measured
        The measured variables, as they are.
    loadings
        For each latent variable, the weights of the whitened measured variables and then of independent normals.
    cuts
        For each answer, its value in each cell of its latent variable.
    follows
        Whether an answer's question is asked only after a no to the one above.
    blank
        For each answer, which cases lack its variable.
    """

    measured: Floats
    loadings: Floats
    cuts: Floats
    follows: Bools
    blank: Bools

    def table(self, noise: Floats) -> Floats:
        """The standardised table that normal `noise` gives: a row for each answer, and each case one or more times."""
        copies = noise.shape[1] // self.blank.shape[1]
        latent = self.loadings[len(self.measured) :] @ np.vstack([np.tile(whitened(self.measured), copies), noise])
        cells: Ints = np.clip((latent + REACH) * (CELLS / 2 / REACH), 0, CELLS - 1).astype(np.intp)
        answers, settled = np.take_along_axis(self.cuts, cells, axis=1), np.zeros(latent.shape, dtype=bool)
        for row in np.flatnonzero(self.follows):
            settled[row] = settled[row - 1] | (answers[row - 1] > 0)
        answers[settled | np.tile(self.blank, copies)] = 0
        return standardised(np.vstack([np.tile(self.measured, copies), answers]))

    def draw(self, rng: np.random.Generator) -> Floats:
        """A standardised null table."""
        return self.table(rng.standard_normal(self.blank.shape))


def _loadings(correlations: Floats) -> Floats:
    """The triangular root of the nearest correlations that can exist."""
    variances, axes = np.linalg.eigh(correlations)
    loadings = np.linalg.cholesky(axes * np.maximum(variances, 1e-4) @ axes.T)
    unit: Floats = loadings / np.linalg.norm(loadings, axis=1, keepdims=True)
    return unit


def _weakened(loadings: Floats, flags: Bools) -> Floats:
    """`loadings` with enough noise in the `flags` to hold them to the strongest trait."""
    correlations = loadings @ loadings.T
    if flags.sum() < 4:
        return loadings
    tightness = flags * np.sort(np.abs(correlations[:, flags]))[:, -4]
    kept = np.sqrt(STRONGEST_TRAIT / np.maximum(tightness, STRONGEST_TRAIT))
    return _loadings(correlations * np.outer(kept, kept) + np.diag(1 - kept**2))


def copula_of(measured: Floats, answers: Floats, follows: Bools, rng: np.random.Generator) -> Copula:
    """The copula of standardised `measured` variables and centred `answers`, which are NaN where there is none."""
    p, n = answers.shape
    grades = ndtr((np.arange(CELLS) + 0.5) * 2 * REACH / CELLS - REACH)
    cuts = np.nanquantile(answers, grades, axis=1, method="inverted_cdf").T
    first = np.flatnonzero(~follows)[np.cumsum(~follows) - 1]
    table = standardised(np.vstack([measured, np.nan_to_num(answers)]))
    target = table @ table.T / n
    copula = Copula(measured, _loadings(target), cuts, follows, np.isnan(answers[first]))
    noise = whitened(rng.standard_normal((p, n * -(-CALIBRATION_CASES // n))))
    # Cutting into levels weakens correlations, so the latent ones are raised until the tables' match the data's.
    for _ in range(CALIBRATION_STEPS):
        drawn = copula.table(noise)
        shortfall = target - drawn @ drawn.T / drawn.shape[1]
        copula = replace(copula, loadings=_loadings(copula.loadings @ copula.loadings.T + CALIBRATION_RATE * shortfall))
    is_whole = ~(follows | np.roll(follows, -1))
    flags = np.r_[np.zeros(len(measured), dtype=bool), (np.count_nonzero(np.diff(cuts), axis=1) == 1) & is_whole]
    return replace(copula, loadings=_weakened(copula.loadings, flags))
