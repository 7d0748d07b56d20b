"""The cases that are examined, and their variables sorted into measurements, ratings and categories."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.stages.verdict import MOST_CASES, MOST_VALUES
from partita.stages.verdict.cleaning import LARGEST_HEAP, normal_scores

LEAST_CASES = 20
FEW_VALUES, FEW_EVEN_VALUES = 7, 11
"""A variable with so few values is no evidence on its own: its peaks may come from how its levels were worded."""
WIDE_GAP = 0.6
"""Two runs of values with this share of the range between them are no rating scale."""
MOST_LEVELS = 12
RARE = 0.02
"""Levels with less than this share of the cases are pooled."""


@dataclass(frozen=True)
class Variables:
    """Three tables of the same cases, with NaN for blanks.

    Attributes
    ----------
    measured
        The variables with many values.
    rated
        Those with few values in order, or with a heap at a floor or ceiling.
    nominal
        Flags, and those with levels in no order, coded from 0. A set of dummy columns is one variable.
    """

    measured: Floats
    rated: Floats
    nominal: Floats

    def __len__(self) -> int:
        return len(self.measured) + len(self.rated) + len(self.nominal)


def drawn_cases(x: xr.DataArray, rng: np.random.Generator) -> Ints:
    """The positions, in random order, of a sample that can stand for the population without weights.

    Cases are drawn without replacement in proportion to their weights (Ohlsson's sequential Poisson sampling),
    and are never more than Kish's effective sample size.
    """
    weights = x["weight"].values / x["weight"].values.max() if "weight" in x.coords else np.ones(len(x))
    expected = np.minimum(weights * weights.sum() / (weights @ weights), 1).sum()
    size = min(round(expected), MOST_CASES)
    return rng.permutation(np.sort(np.argpartition(rng.random(len(x)) / weights, size - 1)[:size]))


def indicators(codes: Floats) -> Floats:
    """A row of 0 and 1 for each level of a nominal variable. A blank has none."""
    return (codes == np.arange(np.nanmax(codes) + 1)[:, None]).astype(float)


def _rounded(x: Floats) -> Floats:
    """Each variable in units of its usual size, and to ten places: values that differ by rounding error are tied."""
    sizes, last = np.sort(np.abs(x)), np.isfinite(x).sum(axis=1, keepdims=True) - 1
    usual, largest = (np.take_along_axis(sizes, place, axis=1) for place in (9 * last // 10, last))
    return np.round(x / np.where(usual > 0, usual, np.where(largest > 0, largest, 1)), 10)


def _is_rating(levels: Floats) -> bool:
    steps = np.diff(levels)
    if steps[1:-1].max(initial=0) > WIDE_GAP * steps.sum():
        return False
    return len(levels) <= FEW_VALUES or (len(levels) <= FEW_EVEN_VALUES and steps.max() < 1.5 * steps.min())


def _is_censored(levels: Floats, counts: Ints) -> bool:
    """Whether many cases heap up at one end, with no gap between them and the rest."""
    if counts[-1] > counts[0]:
        levels, counts = levels[::-1], counts[::-1]
    gap, rest = abs(levels[1] - levels[0]), abs(levels[len(levels) // 2] - levels[1])
    return bool(counts[0] > LARGEST_HEAP * counts.sum() and gap <= rest / 2)


def _by_frequency(values: Floats) -> Floats:
    """The levels coded from 0 by falling frequency, with the rare ones as one."""
    known = ~np.isnan(values)
    _, level, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    common = min((counts >= RARE * known.sum()).sum(), MOST_LEVELS - 1)
    codes = np.full(len(values), np.nan)
    codes[known] = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), common)[level]
    return codes


def _dummies_joined(flags: list[Floats]) -> list[Floats]:
    """Flags of which no case has two, as the levels of one variable. That loses nothing, whatever their origin."""
    joined: list[Floats] = []
    for flag in flags:
        for codes in reversed(joined[-MOST_LEVELS:]):
            if not (codes * flag > 0).any() and (np.isnan(codes) == np.isnan(flag)).all():
                codes += flag * (np.nanmax(codes) + 1)
                break
        else:
            joined.append(flag)
    return joined


def _unnested(nominal: Floats) -> Floats:
    """The variables that do not follow from another, as a region does from a town."""
    codes, kept = np.nan_to_num(nominal, nan=-1), np.ones(len(nominal), dtype=bool)
    for j in np.flatnonzero(codes.max(axis=1) > 1):
        if kept[j]:
            _, first, level = np.unique(codes[j], return_index=True, return_inverse=True)
            kept &= (codes[:, first[level]] != codes).any(axis=1) | (np.arange(len(codes)) == j)
    return nominal[kept]


def variables_of(x: xr.DataArray, cases: Ints) -> Variables:
    """The variables of X that vary among these `cases`; of a huge table, an evenly spread choice of them."""
    x = x[cases, :: -(-len(cases) * x.shape[1] // MOST_VALUES)]
    types = x["type"].values if "type" in x.coords else np.full(x.shape[1], "numeric")
    table = _rounded(np.ascontiguousarray(x.values.T))
    ordered, known = np.sort(table), np.isfinite(table).sum(axis=1, keepdims=True)
    low, high, steps = ordered[:, :1], np.take_along_axis(ordered, known - 1, axis=1), np.diff(ordered)
    shares = (table - low) / np.where(high > low, high - low, 1)
    # Many values and few ties make a measurement. That spares most of a wide table a closer look.
    is_measured = ((steps > 0).sum(axis=1) >= FEW_EVEN_VALUES) & ~np.isin(types, ("nominal", "ordinal"))
    is_measured &= np.maximum((table == low).sum(axis=1), (table == high).sum(axis=1)) <= LARGEST_HEAP * known[:, 0]
    rated, nominal, flags = list[Floats](), list[Floats](), list[Floats]()
    for j in np.flatnonzero(~is_measured & (high > low)[:, 0]):
        levels, counts = np.unique(ordered[j, : known[j, 0]], return_counts=True)
        if len(levels) == 2:
            flags.append(shares[j])
        elif types[j] == "nominal":
            nominal.append(table[j])
        elif types[j] == "ordinal" or _is_rating(levels):
            rated.append(shares[j])
        elif _is_censored(levels, counts) and x.shape[1] > 1:
            rated.extend(normal_scores(table[j, None]))
        else:
            is_measured[j] = True
    nominal = [codes for codes in map(_by_frequency, nominal + _dummies_joined(flags)) if np.nanmean(codes > 0) >= RARE]
    tables = [np.reshape(rows, (-1, len(cases))) for rows in (rated, nominal)]
    return Variables(shares[is_measured], tables[0], _unnested(tables[1]))
