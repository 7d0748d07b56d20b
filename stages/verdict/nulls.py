"""Null tables: as flat as a single peak can be, with the data's size, correlations and rating scales."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from partita.schemas.arrays import Bools, Floats
from partita.stages.verdict.cleaning import centred, jittered
from partita.stages.verdict.directions import most_divided

MOST_VARIABLES = 4
"""How many variables are searched one by one."""
SCREENING_CASES = 1000


@dataclass(frozen=True, eq=False)
class Template:
    """What null tables take from the data.

    Attributes
    ----------
    edges
        A column for each edge of the box, along a principal axis.
    ordinal
        Which variables have few levels.
    ratings
        The ends of those variables' cells, in rising order.
    suspects
        How many of the other variables are not normal.
    """

    edges: Floats
    ordinal: Bools
    ratings: Floats
    suspects: int

    @property
    def cases(self) -> int:
        return int(self.ratings.shape[2])


def _attenuation(values: Floats) -> float:
    """The covariance of a standard normal with these sorted `values`, if they were cut from it."""
    normal, n = NormalDist(), len(values)
    steps = np.flatnonzero(np.diff(values))
    return sum((values[i + 1] - values[i]) * normal.pdf(normal.inv_cdf((i + 1) / n)) for i in steps)


def template_of(table: Floats, ordinal: Bools, ratings: Floats, suspects: int) -> Template:
    """The template of a centred `table`, whose `ordinal` variables were drawn from the cells `ratings`."""
    ratings = np.sort(ratings)
    # Cutting into levels weakens correlations, so the box starts with stronger ones.
    weakening = np.ones(len(table))
    weakening[ordinal] = [_attenuation(row) for row in ratings.mean(axis=1)]
    covariance = table @ table.T / table.shape[1]
    latent = covariance / np.outer(weakening, weakening)
    np.fill_diagonal(latent, covariance.diagonal())
    variances, axes = np.linalg.eigh(latent)
    return Template(axes * np.sqrt(12 * np.maximum(variances, 0)), ordinal, ratings, suspects)


def null_table(template: Template, rng: np.random.Generator) -> Floats:
    """Uniform in a box along the principal axes, and then cut into the levels of the ordinal variables."""
    table = template.edges @ rng.random((len(template.edges), template.cases))
    ratings = jittered(template.ratings, rng)
    for variable, values in zip(np.flatnonzero(template.ordinal), ratings, strict=True):
        table[variable, np.argsort(table[variable])] = values
    return centred(table)


def shortlist(variables: Floats) -> Floats:
    """The variables that are worth searching one by one, judged by their leading cases."""
    return variables[most_divided(variables[:, :SCREENING_CASES], MOST_VARIABLES)]


def null_shortlist(template: Template, rng: np.random.Generator) -> Floats:
    """The shortlist of as many uniform variables as there are suspects, drawing only what is looked at."""
    n = template.cases
    heads = shortlist(rng.random((template.suspects, min(n, SCREENING_CASES))))
    return np.hstack([heads, rng.random((len(heads), n - heads.shape[1]))])
