"""How much blocks have in common, as Jaccard indices."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.biclusters import Overlaps, Solution
from partita.schemas.contracts import checked
from partita.stages.bicluster.bits import packed, sizes


class Cells(NamedTuple):
    """Blocks as sets of cells, packed for many comparisons."""

    rows: Ints
    columns: Ints
    counts: Ints

    @classmethod
    def of(cls, rows: Bools, columns: Bools) -> Self:
        return cls(packed(rows), packed(columns), rows.sum(axis=1) * columns.sum(axis=1))

    def jaccard(self, others: "Cells") -> Floats:
        """The cell Jaccard index of each of these blocks with each of `others`."""
        common = np.zeros((len(self.counts), len(others.counts)))
        for block, (rows, columns) in enumerate(zip(self.rows, self.columns, strict=True)):
            common[block] = sizes(rows & others.rows) * sizes(columns & others.columns)
        return common / (self.counts[:, None] + others.counts - common)


@checked
def overlaps(solution: Solution) -> Overlaps:
    """The Jaccard indices of the cases, the variables and the cells of each pair of blocks.

    Parameters
    ----------
    solution
        One of the results of `find_biclusters`.

    Examples
    --------
    >>> import xarray as xr
    >>> rows = ("bicluster", "object"), [[True, True, False], [False, True, True]]
    >>> columns = ("bicluster", "variable"), [[True, True], [True, False]]
    >>> overlaps(xr.Dataset({"rows": rows, "columns": columns})).round(2)
       a  b  rows  columns  cells
    0  1  2  0.33      0.5    0.2
    """
    rows, columns = solution["rows"].values, solution["columns"].values
    one = np.ones((len(rows), 1), dtype=np.bool_)
    sets = {"rows": Cells.of(rows, one), "columns": Cells.of(one, columns), "cells": Cells.of(rows, columns)}
    a, b = np.triu_indices(len(rows), 1)
    return pd.DataFrame({"a": a + 1, "b": b + 1} | {name: s.jaccard(s)[a, b] for name, s in sets.items()})
