"""The search for latent classes in categories, ratings and mixed tables: mixtures in their leading components."""

from dataclasses import dataclass

import numpy as np

from partita.schemas.arrays import Bools, Floats
from partita.stages.verdict.cleaning import completed, normal_scores, standardised
from partita.stages.verdict.copula import Copula, copula_of
from partita.stages.verdict.directions import principal_axes, stacked
from partita.stages.verdict.mixtures import k_means, refined
from partita.stages.verdict.variables import Variables, indicators

CLASSES = (2, 3, 4, 5)
"""The views: so many classes, in one component fewer."""
MOST_CASES, MOST_ANSWERS, MOST_MEASURED = 800, 200, 16
HARD_STEPS, STEPS = 4, 5


@dataclass(frozen=True, eq=False)
class Survey:
    """A standardised table, the widest step between two values of each of its rows, and its null model."""

    table: Floats
    steps: Floats
    copula: Copula


def _questions(codes: Floats, others: Floats) -> Floats:
    """For each level of a nominal variable but the last, whether a case has it; NaN if it has an earlier one.

    The levels go in the order in which they follow the `others`, so that bands of one trait are cut from it in turn.
    """
    levels = indicators(codes)
    roots = np.sqrt(levels.sum(axis=1, keepdims=True))
    profiles = levels @ others.T / roots
    rank = np.argsort(np.linalg.eigh(profiles @ profiles.T)[1][:, -1] / roots[:, 0]).argsort()
    ranks, asked = np.where(np.isnan(codes), -1, rank @ levels), np.arange(len(levels) - 1)[:, None]
    return np.where(ranks >= asked, ranks == asked, np.nan)


def _answers(measured: Floats, rated: Floats, nominal: Floats) -> tuple[Floats, Bools]:
    """Ratings and nominal variables' questions, centred, and which of them follow on from the one above."""
    rated = rated - np.nanmean(rated, axis=1, keepdims=True)
    blocks = [measured, np.nan_to_num(rated), *map(indicators, nominal)]
    everything, ends = standardised(np.vstack(blocks)), np.cumsum([len(block) for block in blocks])
    questions = [
        _questions(codes, np.delete(everything, slice(start, end), axis=0))
        for codes, start, end in zip(nominal, ends[1:], ends[2:], strict=False)
    ]
    follows = np.concatenate([np.zeros(len(rated), dtype=bool), *(np.arange(len(rows)) > 0 for rows in questions)])
    answers = np.vstack([rated, *questions])[:MOST_ANSWERS]
    return answers - np.nanmean(answers, axis=1, keepdims=True), follows[:MOST_ANSWERS]


def survey_of(variables: Variables, rng: np.random.Generator) -> Survey:
    """The table in which classes are looked for. Measured variables enter by their ranks."""
    measured = standardised(normal_scores(completed(variables.measured, rng)))
    if len(measured) > MOST_MEASURED:
        measured = standardised(principal_axes(measured)[:MOST_MEASURED] @ measured)
    answers, follows = _answers(measured, variables.rated[:MOST_ANSWERS], variables.nominal[:MOST_ANSWERS])
    copula, known = copula_of(measured, answers, follows, rng), np.nan_to_num(answers)
    steps = np.r_[np.zeros(len(measured)), np.diff(copula.cuts).max(axis=1) / (known.std(axis=1) + 1e-12)]
    return Survey(standardised(np.vstack([measured, known])), steps, copula)


def class_gains(table: Floats, steps: Floats, rng: np.random.Generator) -> Floats:
    """For each number of `CLASSES`, the log likelihood per case that they gain over a single normal."""
    axes, n = principal_axes(table)[: max(CLASSES) - 1], table.shape[1]
    # Noise fills the widest step that one answer makes in each component, so that no answer is a class on its own.
    scores = axes @ table + np.abs(axes * steps).max(axis=1, keepdims=True) * rng.uniform(-0.5, 0.5, (len(axes), n))
    spaces = stacked([scores[: k - 1] for k in CLASSES])
    # Classes add variance, so k-means on the components as they are is the better start.
    unscaled = spaces * scores.std(axis=1, keepdims=True, dtype=np.float32)
    starts = k_means(unscaled, CLASSES, HARD_STEPS, rng)
    sums = starts @ unscaled.mT
    best = (np.vecdot(sums, sums) / np.maximum(starts.sum(axis=-1), 1)).sum(axis=-1).argmax(axis=0)
    return refined(spaces, starts[best, np.arange(len(CLASSES))], STEPS).gain(spaces) / n
