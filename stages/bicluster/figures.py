"""What each block is like, and how much of the table a solution accounts for."""

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats
from partita.schemas.biclusters import BlockFigures, BlockProfiles, Solution
from partita.schemas.contracts import checked
from partita.schemas.geometry import Matrix
from partita.schemas.prepared import Coded
from partita.stages.bicluster.algorithm import Block, Blocks
from partita.stages.bicluster.fit import values_of
from partita.stages.bicluster.overlap import overlaps
from partita.stages.bicluster.residues import ROUNDING, additive

_MEASURED = ["mean", "msr", "average_r", "constant_rows", "row_variance", "column_variance"]


@checked
def matrix_msr(a: Matrix) -> float:
    """The mean squared residue of the whole matrix: what row and column effects leave unexplained.

    Examples
    --------
    >>> import xarray as xr
    >>> matrix_msr(xr.DataArray([[1.0, 0], [0, 1]], {"object": [1, 2], "variable": ["x", "y"]}))
    0.25
    """
    return additive(values_of(a)).msr


@checked
def describe_blocks(a: Matrix, solution: Solution) -> BlockFigures:
    """Each block's size, level and coherence. A block under 2 × 2 has no coherence.

    Parameters
    ----------
    a
        The analysis matrix.
    solution
        One of the results of `find_biclusters` on it.

    References
    ----------
    Cheng, Y. and Church, G. M. (2000). Biclustering of expression data. Proceedings of ISMB 8, 93–103.

    Examples
    --------
    >>> import xarray as xr
    >>> a = xr.DataArray([[1.0, 2, 4], [2, 3, 5], [9, 0, 3]], {"object": [1, 2, 3], "variable": list("xyz")})
    >>> solution = Blocks.of([([0, 1], [0, 1, 2])], a.shape).labelled(a, k=1)
    >>> describe_blocks(a, solution)[["rows", "columns", "msr", "average_r"]].round(6)
       rows  columns  msr  average_r
    0     2        3  0.0        1.0
    """
    values, blocks = values_of(a), Blocks.bare(solution)
    flat, whole = ROUNDING * np.abs(values).max(), additive(values).msr
    measured = pd.DataFrame([_measure(values, block, flat) for block in blocks], None, _MEASURED, float)
    rows, columns = blocks.rows.sum(axis=1), blocks.columns.sum(axis=1)
    figures = pd.DataFrame(
        {
            "bicluster": np.arange(1, len(blocks) + 1),
            "rows": rows,
            "columns": columns,
            "cells": rows * columns,
            **measured[["mean", "msr"]],
            "msr_ratio": measured["msr"] / whole if whole > ROUNDING * values.var() else np.nan,
            "average_r": measured["average_r"],
            "r_informative": (columns > 2) & measured["average_r"].notna(),
            "constant_rows": measured["constant_rows"].astype(np.int64),
            **measured[["row_variance", "column_variance"]],
        }
    )
    if "opposed" in solution:
        negative = solution["opposed"].values.sum(axis=1)
        return figures.assign(positive=rows - negative, negative=negative)
    return figures


def _measure(values: Floats, block: Block, flat: float) -> list[float]:
    cells = values[np.ix_(*block)]
    varying = cells[np.ptp(cells, axis=1) > flat]
    constant = len(cells) - len(varying)
    if min(cells.shape) < 2:
        return [cells.mean(), np.nan, np.nan, constant, np.nan, np.nan]
    fit = additive(values, *block)
    variances = fit.row_means.var(ddof=1), fit.column_means.var(ddof=1)
    return [fit.mean, fit.msr, _average_r(varying), constant, *variances]


def _average_r(rows: Floats) -> float:
    """The mean correlation of all pairs, in linear time: their sum follows from the unit vectors' sum."""
    if (m := len(rows)) < 2:
        return np.nan
    centred = rows - rows.mean(axis=1, keepdims=True)
    total = (centred / np.linalg.norm(centred, axis=1, keepdims=True)).sum(axis=0)
    return float(np.clip((np.square(total).sum() - m) / (m * (m - 1)), -1, 1))


@checked
def describe_solution(a: Matrix, solution: Solution) -> dict[str, float]:
    """The variance explained, the average overlap, and the shares of rows, columns and cells covered.

    A cell is predicted by the mean of the additive fits of the blocks that hold it, or else by the overall
    mean. A model with a figure of its own for the variance explained, as FABIA has, keeps that.

    Parameters
    ----------
    a
        The analysis matrix.
    solution
        One of the results of `find_biclusters` on it.

    Examples
    --------
    >>> import xarray as xr
    >>> a = xr.DataArray([[1.0, 1], [1, 1], [-2, -2]], {"object": [1, 2, 3], "variable": ["x", "y"]})
    >>> figures = describe_solution(a, Blocks.of([([0, 1], [0, 1])], a.shape).labelled(a, k=1))
    >>> round(figures["explained"], 2), round(figures["cell_coverage"], 2)
    (0.33, 0.67)
    """
    values, blocks = values_of(a), Blocks.bare(solution)
    centred = values - values.mean()
    fitted, layers = np.zeros(a.shape), np.zeros(a.shape, dtype=np.int32)
    for block in blocks:
        fitted[np.ix_(*block)] += additive(centred, *block).fitted
        layers[np.ix_(*block)] += 1
    if (explained := solution.attrs.get("explained")) is None:
        fitted /= np.maximum(layers, 1)
        explained = 1 - np.square(centred - fitted).sum() / np.square(centred).sum()
    return {
        "explained": float(explained),
        "overlap": float(overlaps(solution)["cells"].mean()),
        "row_coverage": float(blocks.rows.any(axis=0).mean()),
        "column_coverage": float(blocks.columns.any(axis=0).mean()),
        "cell_coverage": float((layers > 0).mean()),
    }


@checked
def profile_blocks(cases: Coded, solution: Solution) -> BlockProfiles:
    """The mean of each block's cases on each of its variables, beside the mean of all cases.

    Parameters
    ----------
    cases
        The analysed cases before scaling, so that the means are in the table's own units.
    solution
        One of the results of `find_biclusters` on them.

    Examples
    --------
    >>> import xarray as xr
    >>> cases = pd.DataFrame({"x": [1.0, 3, 8], "y": [0.0, 0, 3]}, pd.Index([1, 2, 3], name="row"))
    >>> a = xr.DataArray(cases.to_numpy(), {"object": cases.index.values, "variable": ["x", "y"]})
    >>> profile_blocks(cases, Blocks.of([([0, 1], [0])], a.shape).labelled(a, k=1)).round(2)
       bicluster variable  mean  overall_mean     z
    0          1        x   2.0           4.0 -0.55
    """
    values, blocks = cases.to_numpy(), Blocks.bare(solution)
    numbers, columns = np.nonzero(blocks.columns)
    overall, spread = values.mean(axis=0)[columns], values.std(axis=0, ddof=1)[columns]
    means = [mean for block in blocks for mean in values[np.ix_(*block)].mean(axis=0)]
    return pd.DataFrame(
        {
            "bicluster": numbers + 1,
            "variable": cases.columns[columns],
            "mean": np.array(means, dtype=np.float64),
            "overall_mean": overall,
            "z": (np.array(means) - overall) / np.where(spread > 0, spread, np.nan),
        }
    )
