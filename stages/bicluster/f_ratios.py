"""The F ratios of a block's row and column effects, against blocks of cells drawn at random.

They only describe: the blocks were selected from the same data.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

from partita.schemas.arrays import Floats
from partita.schemas.biclusters import BlockF, RandomF, Solution
from partita.schemas.contracts import checked
from partita.schemas.geometry import Matrix
from partita.stages.bicluster.algorithm import Blocks
from partita.stages.bicluster.fit import values_of
from partita.stages.bicluster.residues import ROUNDING, Additive, additive
from partita.stages.streams import stream

TIED = 1e-9
"""Ratings give ratios that are equal but for rounding, and those count as equal."""


def _ratios(fit: Additive, negligible: float) -> tuple[float, float]:
    n, p = fit.residues.shape
    if min(n, p) < 2 or (error := fit.msr * n * p / ((n - 1) * (p - 1))) <= negligible:
        return np.nan, np.nan
    return p * fit.row_means.var(ddof=1) / error, n * fit.column_means.var(ddof=1) / error


@checked
def random_ratios(a: Matrix, solutions: Sequence[Solution], seed: int, replicates: range) -> list[RandomF]:
    """For each block and replicate, the ratios of a block of that shape drawn from all the cells of `a`.

    Parameters
    ----------
    a
        The analysis matrix.
    solutions
        Results of `find_biclusters` on it. Blocks of one shape share their draws.
    seed, replicates
        A replicate's draws depend on these two numbers alone, so replicates can be run in any batches.
    """
    cells = values_of(a).reshape(-1)
    negligible = ROUNDING * float(cells.var())

    @cache
    def of_shape(n: int, p: int, replicate: int) -> tuple[float, float]:
        rng = stream(seed, "bicluster F", n, p, replicate)
        return _ratios(additive(rng.choice(cells, (n, p))), negligible)

    def of_solution(blocks: Blocks) -> Floats:
        shapes = [(len(rows), len(columns)) for rows, columns in blocks]
        ratios = [of_shape(*shape, replicate) for replicate in replicates for shape in shapes]
        return np.array(ratios, dtype=np.float64).reshape(len(replicates), len(blocks), 2)

    dims = ("replicate", "bicluster", "axis")
    return [xr.Dataset({"f": (dims, of_solution(Blocks.bare(solution)))}) for solution in solutions]


@checked
def f_tests(a: Matrix, solution: Solution, draws: Sequence[RandomF]) -> BlockF:
    """Each block's two ratios and their p-values. A block without residues has neither.

    Parameters
    ----------
    a
        The analysis matrix.
    solution
        One of the results of `find_biclusters` on it.
    draws
        Its batches from `random_ratios`. A draw without a ratio counts as at least the observed one.

    Examples
    --------
    >>> cells = np.random.default_rng(0).normal(size=(40, 5))
    >>> cells[:10, :3] += [0, 4, 8]
    >>> a = xr.DataArray(cells, {"object": range(40), "variable": range(5)})
    >>> solution = Blocks.of([(np.arange(10), np.arange(3))], a.shape).labelled(a, k=1)
    >>> f_tests(a, solution, random_ratios(a, [solution], 42, range(99)))["p_column"].item()
    0.01
    """
    values = values_of(a)
    negligible = ROUNDING * float(values.var())
    ratios = [_ratios(additive(values, *block), negligible) for block in Blocks.bare(solution)]
    observed = np.array(ratios, dtype=np.float64).reshape(-1, 2)
    random = np.concatenate([batch["f"].values for batch in draws])
    reached = len(random) - (random < observed * (1 - TIED) - TIED).sum(axis=0)
    p_values = np.where(np.isnan(observed), np.nan, (1 + reached) / (len(random) + 1))
    return pd.DataFrame(np.hstack([observed, p_values]), columns=["f_row", "f_column", "p_row", "p_column"])
