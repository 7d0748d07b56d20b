"""The judge: from the qualities of many candidates to a score for any partition.

A weighted sum of qualities gives the odds that each candidate is the true grouping. A partition's score is its adjusted
Rand index with the candidates, averaged under those odds: the agreement with the truth that is to be expected of it.

Points in a plane can be grouped in two ways, as compact heaps or as connected shapes. Each such account has weights of
its own, and their odds add up.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.fits import Fit
from partita.schemas.recipe import Value
from partita.schemas.verdict import Verdict
from partita.stages.choice.evidence import Candidate, Evidence
from partita.stages.choice.pool import Pool, in_order_of_appearance
from partita.stages.choice.qualities import QUALITIES
from partita.stages.choice.weights import WEIGHTS
from partita.stages.fit.partition import labels_of

LIKELIEST = 80
"""These many partitions hold nearly all of the odds."""
DIGITS = 3
"""Scores that agree this far are equal, and the earlier recipe wins."""


@dataclass(frozen=True)
class Judgement:
    """What the judge believes of a sample."""

    partitions: Ints
    probabilities: Floats
    """That each of the `partitions` is the true one."""
    merits: Floats
    """Partitions × qualities: what each adds to the log odds, beyond what it adds to the median candidate's."""
    scores: dict[Candidate, float]
    set_aside: frozenset[Candidate]
    is_continuum: bool
    """The verdict found no evidence of clusters."""


def _agreements(labels: Iterable[Ints], partitions: Ints) -> Floats:
    return Pool(np.array([in_order_of_appearance(each) for each in labels])).agreement(Pool(partitions))


def _merits(evidence: Evidence, account: Mapping[str, float]) -> Floats:
    """Qualities × partitions."""
    return np.array([sum(account.get(m, 0) * evidence.measures[m] for m in names) for names in QUALITIES.values()])


def judge(evidence: Evidence | None, verdict: Verdict | None = None) -> Judgement | None:
    """Score every candidate. One that is set aside gets 0."""
    if evidence is None:
        return None
    accounts = WEIGHTS[evidence.kind]
    merits = np.array([_merits(evidence, account) for account in accounts])
    by_account = merits.sum(axis=1) + [[account["constant"]] for account in accounts]
    log_odds = np.logaddexp.reduce(by_account)
    likeliest = np.argsort(-log_odds, kind="stable")[:LIKELIEST]
    odds, partitions = np.exp(log_odds[likeliest] - log_odds.max()), evidence.partitions[likeliest]
    merits -= np.median(merits, axis=2, keepdims=True)
    expected = _agreements(evidence.candidates.values(), partitions) @ (odds / odds.sum())
    scores = dict(zip(evidence.candidates, expected.round(DIGITS).tolist(), strict=True))
    return Judgement(
        partitions,
        odds / odds.sum(),
        merits[by_account.argmax(axis=0)[likeliest], :, likeliest],
        scores | dict.fromkeys(evidence.set_aside, 0.0),
        evidence.set_aside,
        is_continuum=verdict is not None and verdict.clustered is False,
    )


def scores_of(fits: Mapping[Value, Fit], rows: Ints, judgement: Judgement, recipe: int) -> dict[Value, float]:
    """The scores of a searched `recipe`'s fits on all objects, of which those at `rows` are the judge's sample."""
    agreements = _agreements((labels_of(fit)[rows] for fit in fits.values()), judgement.partitions)
    scores = zip(fits, (agreements @ judgement.probabilities).round(DIGITS).tolist(), strict=True)
    return {value: 0.0 if (recipe, value) in judgement.set_aside else score for value, score in scores}


def reasons_for(fit: Fit, rows: Ints, judgement: Judgement) -> list[str]:
    """The qualities that speak for a fit, the weightiest first."""
    nearest = _agreements([labels_of(fit)[rows]], judgement.partitions).argmax()
    merits = {name: merit for name, merit in zip(QUALITIES, judgement.merits[nearest], strict=True) if merit > 0}
    return sorted(merits, key=merits.__getitem__, reverse=True)
