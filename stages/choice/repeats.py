"""Finds the partitions that only repeat a category that they were fitted on."""

from collections.abc import Sequence

import numpy as np

from partita.schemas.arrays import Ints
from partita.schemas.prepared import Coded, Column

FEW_VALUES = 6
"""A column of numbers with no more distinct values than this acts as a category."""
REPEATED = 0.85
"""The share of a partition's entropy that two categories must account for."""
CONFIRMED = 1.75
"""Categories that together tell this many times a partition's entropy confirm each other."""


def categories_of(cases: Coded, columns: Sequence[Column]) -> dict[str, Ints]:
    """The codes, from 0, of each column that has few values. A blank is one more."""
    coded = zip(columns, (np.unique(values, return_inverse=True)[1] for values in cases.to_numpy().T), strict=False)
    return {column.name: codes for column, codes in coded if column.type != "numeric" or codes.max() < FEW_VALUES}


def _entropy(codes: Ints) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log(shares))


def only_repeats(labels: Ints, categories: Sequence[Ints]) -> bool:
    """Whether one or two of the categories give the partition, while the others do not bear it out."""
    labels, k = labels.astype(np.intp) + 1, int(labels.max()) + 2
    whole, told = _entropy(labels), list[float]()

    def information(codes: Ints) -> float:
        return whole + _entropy(codes) - _entropy(codes * k + labels)

    for codes in categories:
        told.append(information(codes))
        if sum(told) > CONFIRMED * whole:
            return False
    if not categories:
        return False
    first, second = (categories[int(j)] for j in np.resize(np.argsort(told)[::-1], 2))
    return information(first * (second.max() + 1) + second) >= REPEATED * whole
