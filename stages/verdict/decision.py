"""The verdict: the data's best evidence of three kinds, against that of null tables which were searched alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal
from partita.schemas.geometry import Matrix
from partita.schemas.summary import Evidence
from partita.schemas.verdict import Gains, Verdict
from partita.stages.streams import stream
from partita.stages.verdict import classes
from partita.stages.verdict.arcs import is_arc
from partita.stages.verdict.cleaning import completed, jittered, standardised, trimmed
from partita.stages.verdict.neighbourhoods import deepest_valley
from partita.stages.verdict.projections import ALLOWANCES, Cloud, search
from partita.stages.verdict.variables import FEW_VALUES, LEAST_CASES, drawn_cases, variables_of

CLASS_ALLOWANCE, LEAST_SPREAD = 2.6, 0.005
"""The standard deviations by which classes must outdo the null tables, and the least that one is taken to be."""


@dataclass(frozen=True, eq=False)
class Examination:
    """The data's gains in each view, and the models of its null tables; or the reason why there is to be no verdict."""

    gains: dict[Evidence, Floats] = field(default_factory=dict)
    cloud: Cloud | None = None
    survey: classes.Survey | None = None
    reason: str | None = None


@checked
def examine(x: Matrix, seed: int) -> Examination:
    """Search X for groups, and note what null tables must share with it."""
    rng = stream(seed, "verdict")
    cases = drawn_cases(x, rng)
    if len(cases) < LEAST_CASES:
        counted = "there are" if len(cases) == len(x) else "their weights leave the worth of"
        return Examination(reason=f"it needs at least {LEAST_CASES} cases, and {counted} {len(cases)}")
    gains: dict[Evidence, Floats] = {}
    cloud = survey = None
    variables = variables_of(x, cases)
    if len(table := trimmed(completed(variables.measured, rng))):
        table = standardised(jittered(table, rng))
        gains["neighbourhood"] = np.array([deepest_valley(table)])
        # Gains within their allowances score 0 whatever the null tables gain, so none need be drawn.
        if ((found := search(table, rng)) > ALLOWANCES).any() and not is_arc(table, rng):
            gains["projection"], cloud = found, Cloud.like(table)
    if len(cases) > classes.MOST_CASES:
        variables = variables_of(x, cases[: classes.MOST_CASES])
    if len(variables) > max(len(variables.measured), 1):
        survey = classes.survey_of(variables, rng)
        gains["classes"] = classes.class_gains(survey.table, survey.steps, rng)
    if not gains:
        needs = f"two variables that vary, or one with more than {FEW_VALUES} values"
        return Examination(reason=f"it needs {needs}, apart from a few extreme cases")
    return Examination(gains, cloud, survey)


@checked
def null_gains(examination: Examination, replicates: Sequence[int], seed: int) -> Gains:
    """The same searches in the null tables of these `replicates`."""
    streams, found = [stream(seed, "verdict null", replicate) for replicate in replicates], {}
    if cloud := examination.cloud:
        found["projection"] = (("table", "view"), np.array([search(cloud.draw(rng), rng) for rng in streams], float))
    if survey := examination.survey:
        gains = [classes.class_gains(survey.copula.draw(rng), survey.steps, rng) for rng in streams]
        found["classes"] = (("table", "k"), np.array(gains, float))
    return xr.Dataset(found, coords={"table": list(replicates)})


def _scores(evidence: Evidence, observed: Floats, nulls: xr.Dataset) -> Floats:
    """By how much the best view of each table, the data first, exceeds its allowance."""
    if evidence == "neighbourhood":
        # Its allowance comes from the Poisson law of counts, and needs no null tables.
        return np.r_[observed, np.zeros(nulls.sizes["table"])]
    gains = np.vstack([observed, nulls[evidence].values])
    gains -= gains.mean(axis=0)
    if evidence == "projection":
        return np.max(gains - ALLOWANCES, axis=1)
    return np.max(gains / np.hypot(gains.std(axis=0), LEAST_SPREAD) - CLASS_ALLOWANCE, axis=1)


@checked
def decide(examination: Examination, batches: Sequence[Gains], significance: float) -> Verdict:
    """p is the share of all tables, the data included, whose best score is at least as high as the data's."""
    if examination.reason:
        return Verdict(None, None, examination.reason)
    nulls = xr.concat(batches, "table")
    scores = {evidence: _scores(evidence, gains, nulls) for evidence, gains in examination.gains.items()}
    best = np.max([*scores.values()], axis=0, initial=0)
    p = float((best >= best[0]).mean())
    evidence = max(scores, key=lambda evidence: scores[evidence][0])
    return Verdict(p <= significance, p, evidence=evidence if p <= significance else None)


@checked
def verdict(x: Matrix, draws: int = 39, significance: float = 0.05, seed: int = 42) -> Verdict:
    """Whether the cases fall into groups, or may be one cloud of any shape.

    Parameters
    ----------
    x
        The result of `analysis_matrix`, with any blanks, and the coordinates `type` and `weight` if it has them.
        The units of the variables do not matter.
    draws
        The number of null tables. p is a multiple of 1 / (`draws` + 1).
    significance
        The largest p that counts as evidence.
    seed
        Fixes the sample of cases, the jitter of tied values, the search and the null tables.

    References
    ----------
    Hope (1968), Journal of the Royal Statistical Society B 30, 582–598, for Monte Carlo tests.

    Examples
    --------
    >>> values = np.random.default_rng(0).normal(size=(200, 2))
    >>> values[:100, 0] += 6
    >>> verdict(xr.DataArray(values, coords={"object": range(200), "variable": ["a", "b"]}))
    Verdict(clustered=True, p=0.025, reason=None, evidence='projection')
    """
    if not 0 < significance < 1:
        raise Refusal(f"significance = {significance:g} must lie between 0 and 1.")
    if draws < 1 or 1 / (draws + 1) > significance:
        least = int(np.ceil(1 / significance - 1e-9)) - 1
        raise Refusal(f"draws = {draws} is too few: a significance of {significance:g} needs at least {least}.")
    examination = examine(x, seed)
    return decide(examination, [null_gains(examination, range(draws), seed)], significance)
