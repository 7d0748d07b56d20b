"""BiMax (Prelić et al. 2006): blocks in which every value is high for its column.

There can be exponentially many such blocks, so `order` picks one of two bounded searches for k of them.
"""

import numpy as np

from partita.schemas.arrays import Floats
from partita.schemas.notices import Notice
from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster.algorithm import Algorithm, Blocks
from partita.stages.bicluster.bimax.discovery import first_met
from partita.stages.bicluster.bimax.largest import largest_first

SEARCHES = {"largest": largest_first, "discovery": first_met}

FELL_BACK = Notice(
    "order_fallback",
    "The search for the largest blocks met none within min_rows and min_columns, so these are in "
    "discovery order and depend on how the rows are sorted. Lower min_columns to avoid that.",
)
CUT_SHORT = Notice(
    "search_cut_short",
    "The search reached its bound on work, so it may have missed blocks. "
    "Raise quantile or min_rows, or use fewer columns.",
)


def _fit(a: Floats, settings: BiclusterSettings, seed: int) -> list[Blocks]:
    high = a > np.quantile(a, settings.quantile, axis=0)
    wanted = settings.ks[-1], settings.min_rows, settings.min_columns
    if settings.min_rows > a.shape[0] or settings.min_columns > a.shape[1]:
        return [Blocks.of([], a.shape) for _ in settings.ks]
    found, cut_at = SEARCHES[settings.order](high, *wanted)
    notices = []
    if not found and settings.order == "largest":
        found, cut_again_at = first_met(high, *wanted)
        notices, cut_at = [FELL_BACK] if found else [], cut_at or cut_again_at
    return [
        Blocks.of(found[:k], a.shape, [*notices, CUT_SHORT] if cut_at and k >= cut_at else notices) for k in settings.ks
    ]


BIMAX = Algorithm(
    "bimax",
    "BiMax",
    _fit,
    loosen="lower min_rows, min_columns or quantile",
    cited=("Prelić et al. 2006",),
    nested=True,
    random=False,
)
