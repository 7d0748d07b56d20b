"""What each cluster is like, in the user's own units."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.fits import Fit
from partita.schemas.indices import Profiles, Separation
from partita.schemas.prepared import Coded, Column
from partita.stages.dissimilarity.weights import among, mean_one
from partita.stages.fit.partition import labels_of
from partita.stages.fit.record import NOISE
from partita.stages.indices.groups import crosstab, moments
from partita.stages.prepare.transforms import transformed


def _has_levels(column: Column) -> bool:
    return column.type == "ordinal" or not column.usable_by(["numeric"])


def _moments(values: Floats, labels: Ints, described: Ints, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Moments by variable, for the whole sample and then each cluster."""
    count, mean, squares = by_cluster = moments(values, labels, weights)
    # Identical cases stand in table order and may differ where described. Sorting makes those sums canonical.
    for j in described:
        order = np.argsort(values[:, j], kind="stable")
        for whole, part in zip(
            by_cluster, moments(values[order, j : j + 1], labels[order], among(weights, order)), strict=True
        ):
            whole[:, j] = part[:, 0]
    # Taken about one of the means, a constant column's grand mean is exact and leaves no variance to explain.
    least = np.fmin.reduce(mean)
    grand = least + _quotient(np.nansum(count * (mean - least), axis=0), count.sum(axis=0))
    total = squares.sum(axis=0) + np.nansum(count * (mean - grand) ** 2, axis=0)
    return np.vstack([count.sum(axis=0), count]), np.vstack([grand, mean]), np.vstack([total, squares])


def _circular_moments(values: Floats, period: float, labels: Ints, weights: Floats | None) -> tuple[Floats, Floats]:
    """The mean direction, and the sum of squared chords about the mean point, in the column's own units."""
    points = transformed(values[:, None], "none", np.zeros(1, dtype=bool), periods=[period])
    _, mean, squares = _moments(points, labels, np.arange(2), weights)
    turns = np.arctan2(mean[:, 1], mean[:, 0]) / (2 * np.pi)
    return np.round(turns, 14) % 1 * period, squares.sum(axis=1)


def level_counts(codes: Floats, column: Column, labels: Ints, weights: Floats | None = None) -> Any:
    """How many members of each cluster have each level, with the blanks in a last column."""
    blank = len(column.levels)
    return crosstab(labels, np.nan_to_num(codes - column.first_code, nan=blank).astype(np.int64), blank + 1, weights)


def _quotient(numerator: Any, denominator: Any) -> Floats:
    quotient: Floats = numerator / np.where(denominator > 0, denominator, np.nan)
    return quotient


def _cramers_v(counts: Ints) -> float:
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return np.nan
    association = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return float(np.sqrt(np.clip(association / (min(counts.shape) - 1), 0, 1)))


def _sizes(values: Floats, labels: Ints, total: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The respondents behind each of the `total` weights, and their effective number."""
    if weights is None:
        return total, total
    counts, squares = (moments(values, labels, each)[0] for each in (None, weights**2))
    counts, squares = (np.vstack([each.sum(axis=0), each]) for each in (counts, squares))
    return counts, np.nan_to_num(_quotient(total**2, squares))


def _profile(
    values: Floats, columns: Sequence[Column], labels: Ints, weights: Floats | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    names, roles = (np.array([getattr(c, field) for c in columns], dtype=object) for field in ("name", "role"))
    total, mean, squares = _moments(values, labels, np.flatnonzero(roles == "described"), weights)
    for j, column in enumerate(columns):
        if column.period:
            mean[:, j], squares[:, j] = _circular_moments(values[:, j], column.period, labels, weights)
    count, effective = _sizes(values, labels, total, weights)
    levelled = np.array([_has_levels(column) for column in columns])

    # A line for each numeric variable and each level of the others.
    levels = [column.levels if has else (None,) for column, has in zip(columns, levelled, strict=True)]
    starts = np.cumsum([0, *map(len, levels)])
    variable = np.repeat(np.arange(len(columns)), np.diff(starts))
    n, share = count[:, variable], np.full((len(count), len(variable)), np.nan)
    association = np.full(len(columns), np.nan)
    for j in np.flatnonzero(levelled).tolist():
        counts, lines = level_counts(values[:, j], columns[j], labels)[:, :-1], slice(starts[j], starts[j + 1])
        masses = counts if weights is None else level_counts(values[:, j], columns[j], labels, weights)[:, :-1]
        n[:, lines], masses_with_all = (np.vstack([each.sum(axis=0), each]) for each in (counts, masses))
        share[:, lines] = _quotient(masses_with_all, masses_with_all.sum(axis=1, keepdims=True))
        association[j] = _cramers_v(masses)

    sd = np.sqrt(_quotient(squares, np.where(count > 1, total - _quotient(total, effective), 0)))
    by_cluster = {
        "cluster": np.repeat(np.arange(len(count)), len(variable)),
        "variable": np.tile(names[variable], len(count)),
        "role": np.tile(roles[variable], len(count)),
        "level": pd.array([level for some in levels for level in some] * len(count), dtype="str"),
        "n": n.astype(np.int64).ravel(),
        "mean": np.where(levelled, np.nan, mean)[:, variable].ravel(),
        "sd": np.where(levelled, np.nan, sd)[:, variable].ravel(),
        "share": share.ravel(),
        **({} if weights is None else {"effective_n": effective[:, variable].ravel()}),
    }

    within, k = squares[1:].sum(axis=0), (count[1:] > 0).sum(axis=0)
    between = np.where([column.usable_by(["numeric"]) for column in columns], squares[0] - within, np.nan)
    by_variable = {
        "variable": names,
        "role": roles,
        "type": [column.type for column in columns],
        "f": _quotient(between * np.maximum(effective[0] - k, 0), within * (k - 1)),
        "eta_squared": _quotient(between, squares[0]),
        "cramers_v": association,
    }
    return pd.DataFrame(by_cluster), pd.DataFrame(by_variable)


def _profile_without_noise(
    values: Floats, columns: Sequence[Column], labels: Ints, weights: Floats | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Noise is part of the whole sample, but has no lines of its own and no part in how the clusters differ."""
    k, is_noise = int(labels.max()) + 1, labels == NOISE
    lines, separation = _profile(values, columns, np.where(is_noise, k, labels), weights)
    if k and is_noise.any():
        _, separation = _profile(values[~is_noise], columns, labels[~is_noise], among(weights, ~is_noise))
    return lines[lines["cluster"] <= k] if is_noise.any() else lines, separation


@checked
def profiles(
    values: Coded, columns: Sequence[Column], fits: Sequence[Fit], weights: Floats | None = None
) -> list[tuple[Profiles, Separation]]:
    """For each fit, the clusters' means or level shares, and how far they differ on each variable.

    F gets no p-value, because the clusters were chosen to separate these variables.

    Parameters
    ----------
    values
        Prepared cases, with any described variables beside them.
    columns
        The record of each column of `values`.
    fits
        The result of `fit`.
    weights
        Each case's sampling weight. Means and shares are then weighted, and `n` still counts respondents.

    Examples
    --------
    >>> import xarray as xr
    >>> from partita.stages.prepare.cases import prepare
    >>> prepared = prepare(pd.DataFrame({"spend": [1.5, 2.5, 3.5, 9.5], "age": [20, 40, 30, 70]}))
    >>> fit = xr.Dataset({"cluster": ("object", [1, 1, 1, 2])})
    >>> ((means, separation),) = profiles(prepared.cases, prepared.columns, [fit])
    >>> means.query("cluster == 1")["mean"].tolist()
    [2.5, 30.0]
    """
    array, weights = np.require(values.to_numpy(), requirements=["C", "W"]), mean_one(weights)
    return [_profile_without_noise(array, columns, labels_of(fit, len(array)), weights) for fit in fits]
