"""Partitioning around medoids: BUILD, then the best swap until none helps (Kaufman & Rousseeuw 1990).

It is written by hand because no library under a permissive licence has it, and FasterPAM, which takes the first
swap that helps, ends at other medoids. Each move is found at three precisions, every one of which discards only
moves that cannot be the best: `bounds` judges all moves on 8 bits of d and the promising ones on 16, and `exact`
decides in float64 between any that are still too close to call.
"""

from partita.stages.fit.pam.screening import Screen, screen, screen_bytes
from partita.stages.fit.pam.search import Medoids, pam, pam_bytes, pam_sampled

__all__ = ["Medoids", "Screen", "pam", "pam_bytes", "pam_sampled", "screen", "screen_bytes"]
