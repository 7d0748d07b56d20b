"""Partitioning around medoids: BUILD, then the best swap until none helps (Kaufman & Rousseeuw 1990).

It is written by hand because the fast libraries are GPL, and their FasterPAM takes the first swap that
helps, which ends at other medoids. Each move is found at three precisions, and each discards only moves
that cannot be the best: `table` bounds the cost of every move on 8 bits of d, `moves` costs the promising
ones on 16, and `exact` decides in float64 between any that are still too close to call.
"""

from partita.stages.fit.pam.fitting import Medoids, pam, pam_bytes, pam_sampled
from partita.stages.fit.pam.screening import Screen, screen, screen_bytes

__all__ = ["Medoids", "Screen", "pam", "pam_bytes", "pam_sampled", "screen", "screen_bytes"]
