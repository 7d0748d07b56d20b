"""Turns the target column, the priors and the losses into a tree's target, or refuses them."""

from collections.abc import Iterable

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal, listed, unknown
from partita.schemas.limits import MAX_K
from partita.schemas.prepared import Column
from partita.schemas.settings.decision_tree import TreeSettings
from partita.stages.trees.problem import Classification, Regression, Target, is_categorical

# Within these, the squares of squared errors neither overflow nor vanish.
_LEAST_RANGE, _MOST_RANGE = 1e-60, 1e60


def target_of(column: Column, values: Floats, settings: TreeSettings) -> Target:
    """The target for `values`, which have no blanks."""
    if not len(values) or values.min() == values.max():
        raise Refusal(
            f"The target {column.name!r} has fewer than 2 different values, so there is nothing to predict. "
            "Choose another column."
        )
    if not is_categorical(column):
        return _regression(column, values, settings)
    if len(column.levels) > MAX_K:
        raise Refusal(
            f"The target {column.name!r} has {len(column.levels):,} classes, and the limit is {MAX_K:,}. "
            "Merge some with `recode`, or choose another column."
        )
    codes = values.astype(np.int64) - column.first_code
    weights = _weights(column, np.bincount(codes, minlength=len(column.levels)), settings.priors)
    target = Classification(codes, weights, _loss(column, settings.loss), settings.split == "deviance")
    if not (root := target.leaf(np.arange(len(codes)))).risk:
        free = column.levels[int(root.prediction)]
        raise Refusal(f"Under `loss`, always predicting {free!r} costs nothing. Give that mistake a cost.")
    return target


def _regression(column: Column, values: Floats, settings: TreeSettings) -> Regression:
    given = {
        "`priors`": settings.priors,
        "`loss`": settings.loss,
        'split = "deviance"': settings.split != "gini",
    }
    if for_classes := [name for name, value in given.items() if value]:
        raise Refusal(
            f"The target {column.name!r} holds numbers, and a regression tree has no use for "
            f"{' or '.join(for_classes)}. If they are categories, list the column in `nominal` under [data]."
        )
    if not _LEAST_RANGE < (span := float(values.max()) - float(values.min())) < _MOST_RANGE:
        raise Refusal(
            f"The target {column.name!r} spans {span:.3g}, and must span from {_LEAST_RANGE:g} to "
            f"{_MOST_RANGE:g}. Change its unit."
        )
    return Regression(values)


def _positions(column: Column, names: Iterable[str], setting: str) -> list[int]:
    for name in names:
        if name not in column.levels:
            raise unknown(f"class in `{setting}`:", name, column.levels)
    return [column.levels.index(name) for name in names]


def _weights(column: Column, counts: Ints, priors: dict[str, float]) -> Floats:
    if not priors:
        return np.ones(len(counts))
    shares = np.zeros(len(counts))
    shares[_positions(column, priors, "priors")] = list(priors.values())
    if lacking := [repr(column.levels[i]) for i in np.flatnonzero((counts > 0) & (shares == 0))]:
        raise Refusal(f"`priors` has no share for {listed(lacking)}. Give every class one.")
    return shares * counts.sum() / np.maximum(counts, 1)


def _loss(column: Column, costs: dict[str, dict[str, float]]) -> Floats | None:
    if not costs:
        return None
    loss = 1 - np.eye(len(column.levels))
    for true, (name, by_prediction) in zip(_positions(column, costs, "loss"), costs.items(), strict=True):
        loss[true, _positions(column, by_prediction, "loss")] = list(by_prediction.values())
        if not loss[true].any():
            raise Refusal(f"Under `loss`, no mistake about {name!r} costs anything. Give at least one a cost.")
    return loss
