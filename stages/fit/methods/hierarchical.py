"""Agglomerative clustering: one tree, cut at each k."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from partita.stages.fit.linkage.records import LINKAGES, Update, tree_bytes
from partita.stages.fit.record import Method, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity


def _merges(d: Dissimilarity, options: FitOptions) -> Floats:
    from partita.stages.fit.linkage.grow import grow

    return grow(d, LINKAGES[options.linkage], options.gini, options.purpose)


def _partitions(d: Dissimilarity, ks: Sequence[int], options: FitOptions, merges: Floats) -> list[Partition]:
    import numpy as np

    from partita.stages.fit.linkage.cuts import cut

    return [Partition(cut(np.asarray(merges), k)) for k in ks]


def _dispersions(d: Dissimilarity, options: FitOptions) -> Floats:
    from partita.stages.fit.linkage.measures import dispersions, geometric_dispersions

    linkage = LINKAGES[options.linkage]
    if linkage.geometric and linkage.counts_members and not d.metric.squared:
        return geometric_dispersions(_merges(d, options), linkage.update is Update.WARD)
    return dispersions(d, _merges(d, options))


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    from partita.stages.neighbours.nearest import neighbours_bytes

    if LINKAGES[options.linkage].balances:
        return neighbours_bytes(shape.objects, shape.variables)
    return tree_bytes(LINKAGES[options.linkage], shape.metric, shape.objects, shape.variables, options.purpose)


def _under_linkage(method: Method, options: FitOptions) -> Method:
    linkage = LINKAGES[options.linkage]
    name, work = _NAMED_AFTER.get(linkage.name, (linkage.name, "Lance & Williams 1967"))
    title = f"agglomerative hierarchical clustering with {name} linkage"
    # Chained clusters have no centre to speak of: by their means, two perfect rings would look unstable.
    method = replace(
        method,
        title=title,
        sentence=f"{title} ({work})",
        specialise=None,
        any_shape=linkage.chains,
        resamples_by_centre=not linkage.chains,
    )
    if not linkage.balances:
        return replace(method, reads=("linkage",))
    sentence = f"{method.sentence}, at a Gini threshold of {options.gini:g}"
    return replace(method, sentence=sentence, default_rule="dbcv", has_gap=False)


_NAMED_AFTER = {
    "ward": ("Ward's", "Ward 1963"),
    "mcquitty": ("McQuitty's", "Lance & Williams 1967"),
    "genie": ("Genie", "Gagolewski et al. 2016"),
}
_REFERENCES = {
    "Gagolewski et al. 2016": (
        "Gagolewski, M., Bartoszuk, M. & Cena, A. (2016). Genie: a new, fast, and outlier-resistant hierarchical "
        "clustering algorithm. Information Sciences 363, 8–23."
    ),
    "Lance & Williams 1967": (
        "Lance, G. N. & Williams, W. T. (1967). A general theory of classificatory sorting strategies: 1. "
        "Hierarchical systems. The Computer Journal 9, 373–380."
    ),
    "Ward 1963": (
        "Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. Journal of the American "
        "Statistical Association 58, 236–244."
    ),
}

METHOD = Method(
    "hierarchical",
    "hierarchical clustering",
    _partitions,
    references=_REFERENCES,
    reads=("linkage", "gini"),
    specialise=_under_linkage,
    working_bytes=_working_bytes,
    precompute=_merges,
    dispersions=_dispersions,
    grows_tree=True,
    takes_weights=True,
    rotation_invariant=True,
)
