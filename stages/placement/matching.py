"""Keeping cluster numbers from one wave of data to the next."""

from collections.abc import Sequence

import numpy as np

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.summary import Pairing
from partita.stages.fit.partition import labels_of
from partita.stages.indices.groups import crosstab


@checked
def match_clusters(fit: Fit, earlier: Ints, known: Sequence[int]) -> list[Pairing]:
    """Pair each of a fit's clusters with one of the `known` numbers, one to one, for the greatest overlap.

    `earlier` is each object's cluster under the earlier model, or 0 if it gave none. A cluster that is left
    over, or shares no row with its partner, takes a number above all the known ones.
    """
    from scipy.optimize import linear_sum_assignment

    table = crosstab(labels_of(fit) + 1, earlier, max(known) + 1)[1:]
    sizes, table = table.sum(axis=1), table[:, 1:]
    partners = {c: e for c, e in zip(*linear_sum_assignment(table, maximize=True), strict=True) if table[c, e]}
    fresh = iter(np.arange(len(table)) + max(known) + 1)
    return [
        Pairing(int(partners[c]) + 1, int(size), int(table[c, partners[c]]), int(table[:, partners[c]].sum()))
        if c in partners
        else Pairing(int(next(fresh)), int(size), 0, 0)
        for c, size in enumerate(sizes)
    ]
