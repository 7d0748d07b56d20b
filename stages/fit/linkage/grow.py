"""From a dissimilarity to its tree, by whichever algorithm suits the linkage and the shape of the table."""

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.schemas.recipe import FitOptions, Purpose
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.weights import exact_weights, totals_by
from partita.stages.fit.linkage.genie import genie
from partita.stages.fit.linkage.lance_williams import condensed, join_by_matrix
from partita.stages.fit.linkage.merges import Joins, assemble
from partita.stages.fit.linkage.neighbours import join_by_centres, spanning_tree_of_points
from partita.stages.fit.linkage.reciprocal import join_in_rounds
from partita.stages.fit.linkage.records import Linkage, Update, in_single_precision
from partita.stages.fit.linkage.spanning_tree import join_along, spanning_tree
from partita.stages.fit.linkage.wide import squared_distances
from partita.stages.neighbours import spanning
from partita.stages.neighbours.nearest import nearest_neighbours


def grow(d: Dissimilarity, linkage: Linkage, gini: float = FitOptions.gini, purpose: Purpose = "fit") -> Floats:
    """The (n − 1) × 4 table of merges, in the order made, with the heights of R's `hclust`.

    Identical objects merge first, at height 0. The bits are the same whether or not d holds its matrix.
    An object with a weight counts as that many identical ones. Ward's heights take the mean weight as 1.
    Only a linkage that balances the sizes reads `gini`. The tree of a gap reference may be grown on d to seven digits.
    """
    if linkage.balances:
        near = nearest_neighbours(d)
        return genie(near, spanning.spanning_tree(near), gini)
    is_first = d.duplicate_of == np.arange(len(d))
    objects, copies = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    copies = copies[np.argsort(d.duplicate_of[copies], kind="stable")]
    weights = exact_weights(d.weights, len(d))
    pairs, heights = _join(d, objects, totals_by(d.duplicate_of, weights)[objects], linkage, purpose)
    if linkage.update == Update.WARD:
        heights /= weights.mean() if d.metric.squared else np.sqrt(weights.mean())
    if not np.isfinite(heights).all():
        raise Refusal(
            f"Some dissimilarities are undefined or too large for {linkage.name} linkage to work with. "
            "Rescale the data, or use another metric."
        )
    if linkage.monotone:
        # Any dip is rounding error.
        heights = np.maximum.accumulate(heights)
    return assemble(
        np.concatenate([np.column_stack([d.duplicate_of[copies], copies]), objects[pairs]]),
        np.concatenate([np.zeros(len(copies)), heights]),
    )


def _join(d: Dissimilarity, objects: Ints, weights: Floats, linkage: Linkage, purpose: Purpose) -> Joins:
    square = linkage.geometric and not d.metric.squared
    join = join_in_rounds if linkage.merges_in_rounds(len(objects), purpose) else join_by_matrix
    match linkage.route(d.metric, len(objects), d.features.shape[1]):
        case "stream":
            return join_along(*spanning_tree(d, objects), d, objects)
        case "boxes" if linkage.chains:
            return join_along(*spanning_tree_of_points(d.features[objects]), d, objects)
        case "boxes":
            pairs, heights = join_by_centres(d.features[objects], weights, linkage)
            heights /= 2 if d.metric.normalises else 1
        case "wide":
            apart = squared_distances(d.features[objects])
            if d.metric.normalises:
                apart /= 2
            elif not square:
                np.sqrt(apart, out=apart)
            pairs, heights = join(apart, weights, linkage)
        case "matrix" if in_single_precision(len(objects), purpose):
            # Its range is narrow, so the entries are brought near 1.
            unit = d.block(objects[:1], objects).max() or 1.0
            pairs, heights = join(condensed(d, objects, square, np.float32, unit), weights, linkage)
            heights *= unit**2 if square else unit
        case "matrix":
            pairs, heights = join(condensed(d, objects, square), weights, linkage)
    return pairs, np.sqrt(heights) if square else heights
