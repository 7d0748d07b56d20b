"""Signs that a partition reflects how the table was coded more than what it holds."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import listed
from partita.schemas.fits import Fit
from partita.schemas.geometry import Matrix
from partita.schemas.notices import Notice
from partita.schemas.prepared import Coded, Column
from partita.stages.fit.partition import labels_of
from partita.stages.fit.record import NOISE

ERRORS_REMOVED = 0.8
# Pairs are tried among this many categories, those that say most alone, so the search stays linear.
PAIRED = 20
REVERSED_BELOW = -0.3


def _errors_removed(codes: Ints, labels: Ints) -> float:
    """Goodman and Kruskal's lambda: the share of wrong guesses at the cluster that knowing `codes` saves."""
    k = int(labels.max()) + 1
    cells, counts = np.unique(codes * k + labels, return_counts=True)
    right = np.maximum.reduceat(counts, np.flatnonzero(np.diff(cells // k, prepend=-1))).sum()
    largest = np.bincount(labels).max()
    return float((right - largest) / (len(labels) - largest))


@checked
def category_split(cases: Coded, columns: Sequence[Column], fit: Fit) -> Notice | None:
    """A warning if one or two categorical variables nearly give the partition."""
    labels = labels_of(fit, len(cases))
    cases, labels = cases[labels != NOISE], labels[labels != NOISE]
    categories = {
        column.name: np.nan_to_num(cases[column.name].to_numpy() + 1).astype(np.int64)
        for column in columns
        if column.type != "numeric"
    }
    if not categories or not labels.any():
        return None
    removed: dict[tuple[str, ...], float] = {(name,): _errors_removed(c, labels) for name, c in categories.items()}
    if max(removed.values()) < ERRORS_REMOVED:
        telling = sorted(removed, key=removed.__getitem__, reverse=True)[:PAIRED]
        for (a,), (b,) in combinations(telling, 2):
            removed[a, b] = _errors_removed(categories[a] * (categories[b].max() + 1) + categories[b], labels)
    names = max(removed, key=removed.__getitem__)
    if removed[names] < ERRORS_REMOVED:
        return None
    return Notice(
        "category_split",
        f"The clusters nearly repeat {' and '.join(names)}: knowing that removes {removed[names]:.0%} of the "
        "errors in guessing a row's cluster. To find anything new, move it to data.describe, or, under Gower, "
        "lower its weight in gower.weights.",
    )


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
