"""Seeded tables for the speed benchmarks."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

SHARES = (0.35, 0.25, 0.2, 0.12, 0.08)


def blobs(rows: int, columns: int = 8) -> pd.DataFrame:
    """Five overlapping groups of unequal size."""
    rng = np.random.default_rng(0)
    # However many columns there are, the centres lie about six standard deviations apart.
    centres = rng.normal(0, 4.5 / np.sqrt(columns), (len(SHARES), columns))
    values = rng.standard_normal((rows, columns)) + centres[rng.choice(len(SHARES), rows, p=SHARES)]
    return pd.DataFrame(values).round(6).add_prefix("v")


def mixed(rows: int) -> pd.DataFrame:
    """The groups in five numbers and three categories, of two, three and five levels."""
    table = blobs(rows)
    for name, levels in zip(table.columns[-3:], (2, 3, 5), strict=True):
        table[name] = "level " + (table[name].rank(pct=True) * levels).apply(np.ceil).astype(int).astype(str)
    return table


def wide(rows: int) -> pd.DataFrame:
    return blobs(rows, 1000)


def very_wide(rows: int) -> pd.DataFrame:
    return blobs(rows, 10_000)


def survey(rows: int) -> pd.DataFrame:
    """The groups with sampling weights in `w`, and a `known` class."""
    table = blobs(rows)
    weights = np.random.default_rng(1).uniform(0.5, 2, rows).round(3)
    return table.assign(w=weights, known=np.where(table["v0"] > 0, "high", "low"))


def likert(rows: int) -> pd.DataFrame:
    """Five answers from 1 to 5, so that most rows have duplicates."""
    return (blobs(rows, 5) / 1.5 + 3).round().clip(1, 5).astype(int)


KINDS: dict[str, Callable[[int], pd.DataFrame]] = {
    make.__name__: make for make in (blobs, mixed, wide, very_wide, survey, likert)
}


def table_file(folder: Path, kind: str, rows: int) -> Path:
    path = folder / f"{kind}-{rows}.csv"
    if not path.exists():
        KINDS[kind](rows).to_csv(path, index=False)
    return path
