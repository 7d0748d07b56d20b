"""The fit stage's trees, and what is read from a whole tree."""

from dataclasses import dataclass

import xarray as xr

from partita.schemas.arrays import Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal, unknown
from partita.schemas.fits import Merges
from partita.schemas.limits import MAX_K
from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.measure import Distances
from partita.stages.fit.linkage.cuts import clusters_at, count_inversions
from partita.stages.fit.linkage.leaf_order import leaf_order
from partita.stages.fit.linkage.measures import cophenetic_correlation
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.partition import precompute


@dataclass(frozen=True)
class TreeFigures:
    cophenetic: float
    inversions: int


@checked
def grow_tree(d: Distances, linkage: str = "ward") -> Merges:
    """Join the objects, two clusters at a time, into one tree.

    Parameters
    ----------
    d
        The dissimilarity between the objects.
    linkage
        How the dissimilarity between two clusters is measured: a value of `cluster.linkage`.

    Examples
    --------
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> x = xr.DataArray([[0.0], [1.0], [5.0]], coords={"object": range(3), "variable": ["a"]})
    >>> grow_tree(dissimilarity(x), "single").sel(part="height").values.tolist()
    [1.0, 4.0]
    """
    if linkage not in LINKAGES:
        raise unknown("linkage", linkage, LINKAGES)
    return tree_of(d, FitOptions("hierarchical", linkage))


@checked
def tree_of(d: Distances, options: FitOptions) -> Merges:
    """The tree of any method that grows one."""
    merges = precompute(d, options)
    return xr.DataArray(merges, dims=("merge", "part"), coords={"part": ["left", "right", "height", "size"]})


@checked
def k_at_height(tree: Merges, height: float) -> int:
    """The number of clusters that a cut at `height` leaves."""
    if (k := clusters_at(tree.values, height)) > MAX_K:
        raise Refusal(f"height = {height:g} leaves {k:,} clusters, and the limit is {MAX_K:,}. Cut higher.")
    return k


@checked
def judge_tree(d: Distances, tree: Merges, among: Ints | None = None) -> TreeFigures:
    """The cophenetic correlation, over the pairs `among` some objects if given, and the inversions."""
    return TreeFigures(cophenetic_correlation(d, tree.values, among), count_inversions(tree.values))


@checked
def order_leaves(d: Distances, tree: Merges) -> Ints:
    """The objects in the dendrogram's order, which keeps neighbouring leaves as close as the tree allows."""
    return leaf_order(d, tree.values)
