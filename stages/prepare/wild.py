"""Finds the few rows that are so remote that they would decide any scale, and get a cluster of their own."""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from partita.schemas.arrays import Bools, Floats
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.schemas.prepared import Column

WIDE_GAP = 1.5
"""In ranges of the other values. The end of a long tail seldom leaves such a gap."""


def _few(n: int) -> int:
    """Three rows of a small table, ten of a thousand, and 333 of a million."""
    return min(n // 10, max(3, isqrt(n) // 3))


def _remoteness(values: Floats) -> Floats:
    """For each value, the widest empty gap between it and the bulk, over the range of what lies inside that gap."""
    remoteness, known = np.zeros(len(values)), values[~np.isnan(values)]
    if few := _few(len(known)):
        ends = np.partition(known, [few, -1 - few])
        if span := ends[-1 - few] - ends[few]:
            for sign, end in ((-1, ends[: few + 1]), (1, ends[-1 - few :])):
                tail = np.sort(sign * end)
                beyond = sign * values > tail[0]
                gaps = np.maximum.accumulate(np.diff(tail) / (tail[:-1] - tail[0] + span))
                remoteness[beyond] = gaps[np.searchsorted(tail[1:], sign * values[beyond])]
    return remoteness


def wild_rows(columns: Sequence[Column], block: Floats, among: Bools) -> tuple[Bools, Notice | None]:
    """The rows with a number beyond a wide gap, and a warning that names them.

    `block` has a line for each column. Only a few of the rows `among` are ever wild: the most remote.
    """
    remoteness, culprit = np.zeros(len(among)), np.zeros(len(among), dtype=np.intp)
    for j, column in enumerate(columns):
        if column.type == "numeric" and not column.period:
            own = _remoteness(np.where(among, block[j], np.nan))
            culprit[own > remoteness] = j
            np.maximum(remoteness, own, out=remoteness)
    bar = np.partition(remoteness, place := -1 - _few(int(among.sum())))[place]
    if not (wild := remoteness > max(bar, WIDE_GAP)).any():
        return wild, None
    cells = (f"row {i + 1} ({columns[culprit[i]].name} is {block[culprit[i], i]:g})" for i in np.flatnonzero(wild))
    return wild, Notice(
        "wild_rows",
        f"Far from all the others, and so placed in a cluster but not fitted: {listed(cells, 5)}. Check for typing "
        'errors. data.wild_rows = "fit" fits them too.',
    )
