"""Tests of whether the clusters differ on the described columns, which had no part in forming them.

They work from the profiles' means, shares and effective sizes, so that sampling weights need no more.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats
from partita.schemas.contracts import checked
from partita.schemas.indices import Profiles

LEAST_EXPECTED, SPARSE_SHARE = 5, 0.2
"""Cochran's rule: χ² is rough if more than this share of the cells expect fewer."""


def holm(p: Floats) -> Floats:
    """p-values adjusted for their number by Holm's step-down method. NaN does not count."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def _welch(n: Floats, mean: Floats, variance: Floats) -> tuple[float, float]:
    """Welch's F and its p-value."""
    from scipy.special import fdtrc

    if (k := len(n)) < 2 or not variance.all():
        return np.nan, np.nan
    weight = n / variance
    spread = (weight * (mean - np.average(mean, weights=weight)) ** 2).sum() / (k - 1)
    correction = ((1 - weight / weight.sum()) ** 2 / (n - 1)).sum() / (k**2 - 1)
    f = spread / (1 + 2 * (k - 2) * correction)
    return f, fdtrc(k - 1, 1 / (3 * correction), f)


def _of_means(n: Floats, mean: Floats, sd: Floats, alpha: float) -> dict[str, Any]:
    from scipy.special import stdtr, stdtrit

    usable = sd >= 0
    # A cluster in which all agree is not known without error, and takes the others' variance.
    variance = np.where(sd == 0, np.sum(((n - 1) * sd**2)[usable]) / np.sum((n - 1)[usable]), sd**2)
    errors = variance / n
    both = errors[:, None] + errors
    freedom = both**2 / np.add.outer(*[errors**2 / (n - 1)] * 2)
    statistic, p = _welch(n[usable], mean[usable], variance[usable])
    if usable.sum() > 1 and not variance[usable].any() and np.ptp(mean[usable]):
        p = 0.0
    margin = stdtrit(n - 1, 1 - alpha / 2) * np.sqrt(errors)
    pairs = 2 * stdtr(freedom, -np.abs(mean[:, None] - mean) / np.sqrt(both))
    figures = {"low": mean - margin, "high": mean + margin, "pairs": [pairs]}
    return figures | {"test": "Welch's F", "statistic": statistic, "p": p}


def _of_shares(n: Floats, shares: Floats, alpha: float) -> dict[str, Any]:
    """`shares` lie on (level, cluster)."""
    from scipy.special import chdtrc, ndtr, ndtri

    counts = np.nan_to_num(shares * n)
    table = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic, freedom = ((table - expected) ** 2 / expected).sum(), (len(table) - 1) * (table.shape[1] - 1)
    is_sparse = np.count_nonzero(expected < LEAST_EXPECTED) > SPARSE_SHARE * expected.size

    z = ndtri(1 - alpha / 2)
    middle = (counts + z**2 / 2) / (n + z**2)
    margin = z * np.sqrt(counts * (1 - shares) + z**2 / 4) / (n + z**2)
    pooled = (counts[:, :, None] + counts[:, None]) / (n[:, None] + n)
    errors = np.sqrt(pooled * (1 - pooled) * (1 / n[:, None] + 1 / n))
    return {
        "low": (middle - margin).clip(0, 1),
        "high": (middle + margin).clip(0, 1),
        "pairs": 2 * ndtr(-np.abs(shares[:, :, None] - shares[:, None]) / errors),
        "test": "χ², with sparse cells" if is_sparse else "χ²",
        "statistic": statistic if freedom > 0 else np.nan,
        "p": chdtrc(freedom, statistic) if freedom > 0 else np.nan,
    }


def _lower_clusters(values: Floats, pairs: Floats, clusters: Any, alpha: float) -> list[str]:
    """For each cluster, those whose value is significantly lower, with p adjusted for the number of pairs."""
    upper, differs = np.triu_indices(len(values), 1), np.zeros(pairs.shape, bool)
    differs[upper] = holm(pairs[upper]) < alpha
    return [" ".join(map(str, clusters[lower])) for lower in (differs | differs.T) & (values[:, None] > values)]


def _tested(lines: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The lines of one variable, which come cluster by cluster, with their intervals and its test."""
    clusters = lines["cluster"].unique()

    def by_level(column: str) -> Floats:
        return np.asarray(lines[column], dtype=np.float64).reshape(len(clusters), -1).T

    n = by_level("effective_n")[0] if "effective_n" in lines else by_level("n").sum(axis=0)
    is_numeric = bool(lines["level"].isna().all())
    values = by_level("mean" if is_numeric else "share")
    with np.errstate(invalid="ignore", divide="ignore"):
        found = _of_means(n, values[0], by_level("sd")[0], alpha) if is_numeric else _of_shares(n, values, alpha)
    above = [_lower_clusters(*each, clusters, alpha) for each in zip(values, found.pop("pairs"), strict=True)]
    by_line = {"value": values, "low": found.pop("low"), "high": found.pop("high"), "above": above}
    flat = {name: np.ravel(np.transpose(each)) for name, each in by_line.items()}
    return lines[["variable", "level", "cluster", "n"]].assign(**flat, **found)


@checked
def differences(profiles: Profiles, significance: float = 0.05, skip: Collection[str] = ()) -> pd.DataFrame | None:
    """A line for each described variable, cluster and level, as in tests.csv. None if there is nothing to test.

    Parameters
    ----------
    profiles
        The first result of `profiles`, for one fit.
    significance
        The level of the tests. The intervals cover the rest.
    skip
        Variables that have no plain mean, such as cyclic ones.

    References
    ----------
    Welch (1951), Biometrika 38, 330–336. Wilson (1927), Journal of the American Statistical Association 22,
    209–212. Holm (1979), Scandinavian Journal of Statistics 6, 65–70.
    """
    lines = profiles[(profiles["role"] == "described") & (profiles["cluster"] > 0) & ~profiles["variable"].isin(skip)]
    if lines["cluster"].nunique() < 2:
        return None
    tested = [
        _tested(own.sort_values("cluster", kind="stable"), significance)
        for _, own in lines.groupby("variable", sort=False)
    ]
    adjusted = holm(np.array([each["p"].iloc[0] for each in tested]))
    table = pd.concat(tested, ignore_index=True).assign(p_adjusted=np.repeat(adjusted, list(map(len, tested))))
    # Pairs are compared only where the clusters differ at all.
    return table.assign(above=table["above"].where((table["p_adjusted"] < significance) & (table["above"] != "")))
