"""From the candidates of a search to the distinct partitions among them, and their measures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.recipe import Value
from partita.stages.choice.points import Points
from partita.stages.choice.pool import Pool, in_order_of_appearance
from partita.stages.choice.preparations import TableKind
from partita.stages.choice.qualities import measures
from partita.stages.choice.repeats import only_repeats

LOPSIDED = 0.95
"""A partition whose largest cluster has more than this share of the rows finds no groups."""

Candidate = tuple[int, Value]
"""A recipe's position in the search, and the value that it was fitted at."""


@dataclass(frozen=True)
class Evidence:
    """What the judge knows of a sample."""

    candidates: dict[Candidate, Ints]
    """The labels of each, with −1 for noise."""
    set_aside: frozenset[Candidate]
    """Those that only repeat a category."""
    partitions: Ints
    """The distinct partitions among the others, without noise."""
    measures: Floats
    """Those partitions × the judge's measures."""


def _without_noise(labels: Ints, points: Points) -> Ints:
    """Each row of noise joins the nearest cluster, so that leaving rows out is no gain."""
    noise, kept = np.flatnonzero(labels < 0), np.flatnonzero(labels >= 0)
    if len(noise):
        labels = labels.copy()
        labels[noise] = labels[kept[points.squared_distances(noise)[:, kept].argmin(axis=1)]]
    return in_order_of_appearance(labels)


def gather(
    trials: Mapping[int, Mapping[Value, Ints]],
    columns: Sequence[Collection[str]],
    categories: Mapping[str, Ints],
    views: Sequence[Points],
    kind: TableKind,
) -> Evidence | None:
    """Measure the `candidates` of each recipe, which was fitted on its entry in `columns`. None if none has groups."""
    found = {(i, value): labels for i, own in trials.items() for value, labels in own.items() if labels.max() > 0}
    fitted_on = [[categories[name] for name in names if name in categories] for names in columns]
    set_aside = frozenset(each for each, labels in found.items() if only_repeats(labels, fitted_on[each[0]]))
    if len(set_aside) == len(found):
        set_aside = frozenset()
    distinct: dict[bytes, int] = {}
    by_recipe: dict[int, list[int]] = {}
    for candidate in (each for each in found if each not in set_aside):
        labels = _without_noise(found[candidate], views[-1])
        if np.bincount(labels).max() <= LOPSIDED * len(labels):
            by_recipe.setdefault(candidate[0], []).append(distinct.setdefault(labels.tobytes(), len(distinct)))
    if not distinct:
        return None
    pool = Pool(np.array([np.frombuffer(each, dtype=np.intp) for each in distinct]))
    on_numbers = [kind == "categories" and len(columns[i]) < max(map(len, columns)) for i in by_recipe]
    measured = measures(pool, views, [np.array(own) for own in by_recipe.values()], on_numbers, kind)
    return Evidence(found, set_aside, pool.labels.astype(np.int16), measured)
