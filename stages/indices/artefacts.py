"""Signs that a partition reflects how the table was coded more than what it holds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import listed
from partita.schemas.fits import Fit
from partita.schemas.geometry import Matrix
from partita.schemas.notices import Notice
from partita.schemas.prepared import Coded, Column
from partita.stages.fit.partition import labels_of
from partita.stages.fit.record import NOISE
from partita.stages.indices.groups import members

ERRORS_REMOVED = 0.8
# Pairs are tried among this many categories, those that say most alone, so the search stays linear.
PAIRED = 20
MOST_CODES, ROWS_PER_CODE, BATTERY = 12, 5, 3
REVERSED_BELOW = -0.3


def _errors_removed(codes: Ints, labels: Ints) -> float:
    """Goodman and Kruskal's lambda: the share of wrong guesses at the cluster that knowing `codes` saves."""
    k = int(labels.max()) + 1
    cells, counts = np.unique(codes * k + labels, return_counts=True)
    right = np.maximum.reduceat(counts, np.flatnonzero(np.diff(cells // k, prepend=-1))).sum()
    largest = np.bincount(labels).max()
    return float((right - largest) / (len(labels) - largest))


def _coded_categories(block: Floats) -> Ints:
    """The rows of `block` that hold a few whole numbers. Three or more with one highest value are rating scales."""
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    whole = np.flatnonzero((low == np.floor(low)) & (high == np.floor(high)))
    sharing = Counter(high[whole].tolist())
    lone = (place for place in whole if sharing[high[place]] < BATTERY)
    most = min(MOST_CODES, block.shape[1] // ROWS_PER_CODE)
    found = [place for place in lone if len(codes := pd.unique(block[place])) <= most and not (codes % 1 > 0).any()]
    return np.array(found, dtype=np.int64)


def _dummy_sets(flags: Mapping[str, Bools]) -> Iterator[tuple[str, Ints]]:
    """The name and the codes of each category that was spread over yes/no columns, of which no row has two."""
    sets: list[tuple[list[str], Ints]] = []
    for name, flag in flags.items():
        if not (found := next((each for each in sets[: -PAIRED - 1 : -1] if not each[1][flag].any()), None)):
            sets.append(found := ([], np.zeros(len(flag), dtype=np.int64)))
        found[0].append(name)
        found[1][flag] = len(found[0])
    return ((f"the dummies {listed(names, 6)}", codes) for names, codes in sets if len(names) > 1)


@checked
def category_split(cases: Coded, columns: Sequence[Column], fit: Fit) -> Notice | None:
    """A warning if one or two categories nearly give the partition: as words, as codes or as a set of dummies."""
    labels = labels_of(fit, len(cases))
    block, labels = cases.to_numpy().T[:, labels != NOISE], labels[labels != NOISE]
    if not labels.any():
        return None
    values = dict(zip(cases.columns.tolist(), block, strict=True))
    categories = {c.name: pd.factorize(values[c.name])[0] + 1 for c in columns if c.type != "numeric"}
    categories.update(_dummy_sets({c.name: values[c.name] == 1 for c in columns if c.type == "binary" and c.levels}))
    removed: dict[tuple[str, ...], float] = {(name,): _errors_removed(c, labels) for name, c in categories.items()}
    # Numbers and rating scales count only alone, since any two ratings or counts may give a partition that is real.
    ordinal = [(column.name,) for column in columns if column.type == "ordinal"]
    ratings = set(ordinal if len(ordinal) >= BATTERY else ())
    telling = sorted((name for name in removed if name not in ratings), key=removed.__getitem__, reverse=True)[:PAIRED]
    numeric = [column.name for column in columns if column.type == "numeric"]
    for place in _coded_categories(np.array([values[name] for name in numeric]).reshape(-1, len(labels))):
        removed[numeric[place],] = _errors_removed(pd.factorize(values[numeric[place]])[0] + 1, labels)
    if max(removed.values(), default=0) < ERRORS_REMOVED:
        for (a,), (b,) in combinations(telling, 2):
            removed[a, b] = _errors_removed(categories[a] * (categories[b].max() + 1) + categories[b], labels)
    if max(removed.values(), default=0) < ERRORS_REMOVED:
        return None
    names = max(removed, key=removed.__getitem__)
    return Notice(
        "category_split",
        f"The clusters nearly repeat {' and '.join(names)}: knowing that removes {removed[names]:.0%} of the "
        "errors in guessing a row's cluster. To find anything new, move it to data.describe, or, under Gower, "
        "lower its weight in gower.weights.",
    )


@checked
def reversed_items(x: Matrix, fit: Fit) -> Bools:
    """In variable mode, the variables that run against most of their cluster, by its first principal component."""
    against = np.zeros(len(x), dtype=bool)
    for group in members(labels_of(fit, len(x))):
        loadings = np.linalg.svd(x.values[group], full_matrices=False)[0][:, 0]
        # If as many run each way, the first variable sets the direction.
        against[group] = loadings * (np.sign(loadings).sum() or loadings[0]) < 0
    return against


@checked
def reverse_keyed(x: Matrix) -> Notice | None:
    """In variable mode, a warning of the variables whose strongest correlation is clearly negative."""
    centred = x.values - x.values.mean(axis=1, keepdims=True)
    length = np.linalg.norm(centred, axis=1, keepdims=True)
    unit = centred / np.where(length > 0, length, 1)
    strongest, balance = np.empty((2, len(unit)))
    for start in range(0, len(unit), 256):
        r = unit[start : start + 256] @ unit.T
        np.fill_diagonal(r[:, start:], 0)
        strongest[start : start + 256] = r[np.arange(len(r)), np.abs(r).argmax(axis=1)]
        balance[start : start + 256] = np.sign(np.where(np.abs(r) > -REVERSED_BELOW, r, 0)).sum(axis=1)
    opposed = strongest < REVERSED_BELOW
    if not opposed.any():
        return None
    # A reversed item's closest partner is opposed too, but agrees with the rest of its scale.
    against_most = opposed & (balance < 0)
    names = x["object"].values[against_most if against_most.any() else opposed]
    return Notice(
        "reverse_keyed",
        f"The strongest correlation of {listed(names)} is negative, as with a reversed item, and this metric "
        'puts such variables far apart. metric = "abscorrelation" keeps them together.',
    )
