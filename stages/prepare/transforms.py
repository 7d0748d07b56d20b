"""What is done to the values before they are scaled: transforms, and a circle for each column that wraps round."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from partita.schemas.arrays import Bools, Floats
from partita.schemas.errors import unknown
from partita.schemas.settings.cluster import Transform
from partita.stages.prepare.patterns import Names

Transforms: TypeAlias = Transform | Mapping[str, Transform]
"""One transform for all columns, or a table by column, range or pattern."""


def _hellinger(values: Floats) -> Floats:
    totals = np.nansum(values, axis=1, keepdims=True)
    shares: Floats = values / np.where(totals > 0, totals, 1)
    return np.sqrt(shares)


def _centre_rows(values: Floats) -> Floats:
    answered = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    centred: Floats = values - np.nansum(values, axis=1, keepdims=True) / np.maximum(answered, 1)
    return centred


@dataclass(frozen=True)
class TransformRecord:
    """A transform of a block of columns, with the values that lie `outside` its `domain`."""

    apply: Callable[[Floats], Floats]
    outside: Callable[[Floats], Bools] = np.isinf
    domain: str = "finite values"


TRANSFORMS: dict[str, TransformRecord] = {
    "log": TransformRecord(np.log, lambda values: values <= 0, "values above 0"),
    "log1p": TransformRecord(np.log1p, lambda values: values <= -1, "values above −1"),
    "sqrt": TransformRecord(np.sqrt, lambda values: values < 0, "values of at least 0"),
    "hellinger": TransformRecord(_hellinger, lambda values: values < 0, "values of at least 0"),
    "presence": TransformRecord(lambda values: np.sign(np.maximum(values, 0))),
    "centre_rows": TransformRecord(_centre_rows),
}


def feature_names(names: Sequence[str], periods: Sequence[float]) -> list[str]:
    """The name of each column that `transformed` gives."""
    return [*names, *(f"{names[place]} (sine)" for place in np.flatnonzero(periods).tolist())]


def columns_by_transform(transform: Transforms, applies: Bools, names: Sequence[str]) -> dict[str, Bools]:
    """Each transform in use, with its columns among those that any `applies` to."""
    if isinstance(transform, str):
        found: dict[str, Bools] = {transform: applies}
    else:
        by_name = Names(names).keyed(transform)
        each = np.array([by_name.get(name, "none") for name in names])
        found = {name: applies & (each == name) for name in by_name.values()}
    if strange := found.keys() - {"none", *TRANSFORMS}:
        raise unknown("transform", min(strange), ["none", *TRANSFORMS])
    return {name: columns for name, columns in found.items() if name != "none"}


def transformed(
    values: Floats, transform: Transforms, applies: Bools, names: Sequence[str] = (), periods: Sequence[float] = ()
) -> Floats:
    """A copy of `values` with the transform on the columns that it `applies` to. NaN outside its domain.

    A transform along rows sees only its own columns. A column with a period above 0 goes on a circle of that
    circumference instead, so that near values stay about as far apart as they were. Its cosine takes its
    place, and its sine is appended.
    """
    width, cyclic = values.shape[1], np.flatnonzero(periods).tolist()
    result = np.empty_like(values, dtype=np.float64, shape=(len(values), width + len(cyclic)))  # In the same layout
    result[:, :width] = values
    for name, columns in columns_by_transform(transform, applies[:width], names).items():
        record, places = TRANSFORMS[name], np.setdiff1d(np.flatnonzero(columns), cyclic, assume_unique=True)
        chosen = np.ascontiguousarray(values[:, places])
        result[:, places] = record.apply(np.where(record.outside(chosen), np.nan, chosen))
    for sine, place in enumerate(cyclic, width):
        radius = periods[place] / (2 * np.pi)
        angles = values[:, place] / radius
        result[:, place], result[:, sine] = radius * np.cos(angles), radius * np.sin(angles)
    return result
