"""The order in which a heatmap draws the cases and the variables, and the trees beside it."""

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.schemas.biclusters import Heatmap
from partita.schemas.contracts import checked
from partita.schemas.geometry import Matrix
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.fit.linkage.grow import grow
from partita.stages.fit.linkage.leaf_order import leaf_order
from partita.stages.fit.linkage.records import LINKAGES, tree_bytes
from partita.stages.ordination.heatmap import CORNERS, brackets
from partita.stages.streams import evenly_spaced, sample

MOST_ROWS = 320


@checked
def arrange_heatmap(
    a: Matrix,
    *,
    row_tree: bool = True,
    column_tree: bool = True,
    standardized: bool = True,
    sample_size: int | None = 10_000,
    seed: int = 42,
) -> Heatmap:
    """Order each axis by a Ward tree, and keep at most 320 evenly spaced rows.

    Parameters
    ----------
    a
        The analysis matrix.
    row_tree, column_tree
        False leaves that axis in table order. If rows are left out, their tree orders them but is not given.
    standardized
        Makes the colour scale symmetric about 0. Otherwise it spans the values.
    sample_size, seed
        With more cases than this, the rows come from the tree of a sample.

    Examples
    --------
    >>> a = xr.DataArray([[0.0, 1], [9, 8], [1, 1]], {"object": [1, 2, 3], "variable": ["x", "y"]})
    >>> arrange_heatmap(a)["object"].values.tolist()
    [2, 3, 1]
    """
    values = a.values
    rows: Ints = np.arange(a.shape[0])
    columns: Ints = np.arange(a.shape[1])
    trees = {}
    if row_tree:
        rows = sample(len(rows), _tree_rows(len(rows), sample_size), seed)
        order, corners = _ward(values[rows])
        rows = rows[order]
        if len(values) <= MOST_ROWS:
            trees["row_tree"] = (("row_merge", "corner"), corners)
    if column_tree:
        columns, corners = _ward(values.T)
        trees["column_tree"] = (("column_merge", "corner"), corners)
    rows = rows[evenly_spaced(len(rows), MOST_ROWS)]
    low, high = float(values.min()), float(values.max())
    ends = {"low": min(low, -high), "high": max(high, -low)} if standardized else {"low": low, "high": high}
    drawn = a.reset_coords(drop=True)[rows, columns]
    return xr.Dataset({"value": drawn, **trees}, {"corner": CORNERS}, ends)


def heatmap_bytes(n: int, p: int, row_tree: bool, column_tree: bool, sample_size: int | None) -> int:
    """The working memory of the larger of the trees."""
    shapes = [(_tree_rows(n, sample_size), p)] * row_tree + [(p, n)] * column_tree
    return max((tree_bytes(LINKAGES["ward"], EUCLIDEAN, *shape) for shape in shapes), default=0)


def _tree_rows(n: int, sample_size: int | None) -> int:
    return min(n, max(sample_size or n, MOST_ROWS))


def _ward(points: Floats) -> tuple[Ints, Floats]:
    """The leaves in order, and a bracket for each merge."""
    d = Dissimilarity.between(points, EUCLIDEAN)
    merges = grow(d, LINKAGES["ward"])
    order = leaf_order(d, merges)
    return order, brackets(merges, order)
