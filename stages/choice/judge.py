"""The judge: from the qualities of many candidates to a score for any partition.

Fitted weights turn each candidate's qualities into the odds that it is the true grouping. A partition's score is its
adjusted Rand index with the candidates, averaged under those odds: the agreement with the truth that is to be expected.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.fits import Fit
from partita.schemas.recipe import Value
from partita.schemas.verdict import Verdict
from partita.stages.choice.evidence import Candidate, Evidence
from partita.stages.choice.network import Network
from partita.stages.choice.pool import Pool, in_order_of_appearance
from partita.stages.choice.qualities import MEASURES, QUALITIES
from partita.stages.choice.weights import WEIGHTS
from partita.stages.fit.partition import labels_of

SHARPNESS = 1.5
"""The weights are fitted to share the odds among all candidates that are nearly right. This favours the best."""
LIKELIEST = 80
"""These many partitions hold nearly all of the odds."""
MISCOUNT_COST = 0.03
"""The adjusted Rand index hardly notices a needless cluster of a few rows, or the loss of a true one."""
LINKING_COST = 0.01
"""Taken from the score of a method that links rows. Of nearly equal partitions, that of a model places stray rows
better, and can place new ones without keeping the old."""
DIGITS = 3
"""Scores that agree this far are equal, and the earlier recipe wins."""


@dataclass(frozen=True)
class Judgement:
    """What the judge believes of a sample."""

    partitions: Ints
    probabilities: Floats
    """That each of the `partitions` is the true one."""
    merits: Floats
    """Partitions × qualities: what each adds to the log odds, beyond that of the median candidate."""
    scores: dict[Candidate, float]
    set_aside: frozenset[Candidate]
    linking: Collection[int]
    """The recipes whose methods link rows."""
    is_continuum: bool
    """The verdict found no evidence of clusters."""


def _agreements(labels: Iterable[Ints], partitions: Ints) -> Floats:
    """Of each labelling with each partition: the adjusted Rand index, less a cost if they differ in k."""
    labels = list(labels)
    own, others = Pool(np.array([in_order_of_appearance(each) for each in labels])), Pool(partitions)
    clusters = own.k - [each.min() < 0 for each in labels]
    agreements: Floats = own.agreement(others) - MISCOUNT_COST * (clusters[:, None] != others.k)
    return agreements


def _merits(network: Network, measures: Floats, typical: Floats) -> Floats:
    """Partitions × qualities: the log odds that each would lose, were that quality only `typical`."""
    without = (np.where(np.isin(MEASURES, names), typical, measures) for names in QUALITIES.values())
    return network.log_odds(measures)[:, None] - np.column_stack([network.log_odds(each) for each in without])


def judge(evidence: Evidence | None, linking: Collection[int] = (), verdict: Verdict | None = None) -> Judgement | None:
    """Score every candidate, given the recipes that are `linking`. One that is set aside gets 0."""
    if evidence is None:
        return None
    network = Network.from_text(WEIGHTS)
    log_odds = SHARPNESS * network.log_odds(evidence.measures)
    likeliest = np.argsort(-log_odds, kind="stable")[:LIKELIEST]
    odds, partitions = np.exp(log_odds[likeliest] - log_odds.max()), evidence.partitions[likeliest]
    expected = _agreements(evidence.candidates.values(), partitions) @ (odds / odds.sum())
    expected -= [LINKING_COST * (recipe in linking) for recipe, _ in evidence.candidates]
    scores = dict(zip(evidence.candidates, expected.round(DIGITS).tolist(), strict=True))
    return Judgement(
        partitions,
        odds / odds.sum(),
        _merits(network, evidence.measures[likeliest], np.median(evidence.measures, axis=0)),
        scores | dict.fromkeys(evidence.set_aside, 0.0),
        evidence.set_aside,
        linking,
        is_continuum=verdict is not None and verdict.clustered is False,
    )


def scores_of(fits: Mapping[Value, Fit], rows: Ints, judgement: Judgement, recipe: int) -> dict[Value, float]:
    """The scores of a searched `recipe`'s fits on all objects, of which those at `rows` are the judge's sample."""
    agreements = _agreements((labels_of(fit)[rows] for fit in fits.values()), judgement.partitions)
    expected = agreements @ judgement.probabilities - LINKING_COST * (recipe in judgement.linking)
    scores = zip(fits, expected.round(DIGITS).tolist(), strict=True)
    return {value: 0.0 if (recipe, value) in judgement.set_aside else score for value, score in scores}


def reasons_for(fit: Fit, rows: Ints, judgement: Judgement) -> list[str]:
    """The qualities that speak for a fit, the weightiest first."""
    nearest = _agreements([labels_of(fit)[rows]], judgement.partitions).argmax()
    merits = {name: merit for name, merit in zip(QUALITIES, judgement.merits[nearest], strict=True) if merit > 0}
    return sorted(merits, key=merits.__getitem__, reverse=True)
