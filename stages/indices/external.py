"""How well partitions agree with known groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.stages.fit.partition import labels_of
from partita.stages.indices.groups import crosstab
from partita.stages.resampling.agreement import adjusted_rand


@dataclass(frozen=True)
class Agreement:
    """The adjusted Rand index, the adjusted mutual information, and the objects by cluster and known group."""

    ari: float
    ami: float
    table: Ints
    """Its first line is the noise."""


@checked
def agreement_with(truth: Ints, fits: Sequence[Fit]) -> list[Agreement]:
    """Each fit's agreement with `truth`, which counts the groups from 0 and is -1 where none is known.

    Objects without a group do not count, and noise counts as one more cluster.

    References
    ----------
    Hubert & Arabie (1985), Journal of Classification 2, 193–218. Vinh, Epps & Bailey (2010), Journal of Machine
    Learning Research 11, 2837–2854.
    """
    from sklearn.metrics import adjusted_mutual_info_score

    def agreement(fit: Fit) -> Agreement:
        clusters, groups = labels_of(fit, len(truth))[truth >= 0] + 1, truth[truth >= 0]
        table = crosstab(clusters, groups)
        table = np.pad(table, ((0, int(fit["cluster"].max()) + 1 - len(table)), (0, 0)))
        return Agreement(adjusted_rand(table), float(adjusted_mutual_info_score(groups, clusters)), table)

    return [agreement(fit) for fit in fits]
