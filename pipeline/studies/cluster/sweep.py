"""The tasks that fit one recipe at each of its values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from partita.pipeline.config.recipe import Recipe
from partita.pipeline.graph.nodes import Node, batched, source, task
from partita.pipeline.studies.cluster.spaces import Space
from partita.schemas.fits import Fit
from partita.schemas.indices import Indices, Widths
from partita.schemas.recipe import Value
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import Census
from partita.stages.fit.partition import fit, precompute
from partita.stages.fit.tree import tree_of
from partita.stages.indices.internal import indices, joined_widths
from partita.stages.indices.widths import silhouette_widths

PAIRS_PER_TASK = 2e8
MOST_PARTS = 8


def _named(d: Dissimilarity, names: Any) -> Dissimilarity:
    return replace(d, names=names)


def _indices_of_parts(d: Dissimilarity, items: Sequence[tuple[Fit, Sequence[Widths]]]) -> list[Indices]:
    return indices(d, [fit for fit, _ in items], [joined_widths(parts) for _, parts in items])


@dataclass(frozen=True, eq=False)
class Sweep:
    """A recipe that the data allows, with the nodes of its fits and their indices."""

    recipe: Recipe
    space: Space
    census: Census

    @property
    def is_sampled(self) -> bool:
        return self.space.objects.sampled is not None

    def options(self, **changes: Any) -> Node:
        """The recipe's options as a node. A sample size that is not reached must not be part of any key."""
        unsampled: dict[str, Any] = {} if self.is_sampled else {"sample_size": None}
        return source(replace(self.recipe.options, **unsampled | changes))

    @cached_property
    def precomputed(self) -> Node | None:
        """What the fits share, such as a tree."""
        return self._precomputed(self.space.d, self.options())

    @cached_property
    def precomputed_on_sample(self) -> Node | None:
        return self._precomputed(self.space.pool, self.options(sample_size=None))

    @cached_property
    def fits(self) -> dict[Value, Node]:
        """The reported fit at each value."""
        d = self.space.d
        if self.recipe.method.keeps_labels:
            d = task("dissimilarity", _named, d, self.space.objects.names, keep=False)
        return self._fits(d, self.recipe.values, self.options(), self.precomputed)

    @property
    def parts(self) -> int:
        """The number of tasks that share the pass over the pairs."""
        objects = self.space.objects
        targets = len(objects if objects.measured is None else objects.measured)
        return min(ceil(len(objects) * targets / PAIRS_PER_TASK), MOST_PARTS)

    @cached_property
    def indices(self) -> dict[Value, Node]:
        """The node of each value's indices. One pass over the pairs, split over the cores if long, serves all."""
        fits, d, objects = list(self.fits.values()), self.space.d, self.space.objects
        targets = np.arange(len(objects)) if objects.measured is None else objects.measured
        if (parts := self.parts) == 1 and objects.measured is None:
            return dict(zip(self.fits, batched("indices", indices, fits, d), strict=True))
        widths = [
            batched("indices", silhouette_widths, fits, d, targets=part) for part in np.array_split(targets, parts)
        ]
        items = list(zip(fits, zip(*widths, strict=True), strict=True))
        return dict(zip(self.fits, batched("indices", _indices_of_parts, items, d), strict=True))

    def fits_on_sample(self, ks: range) -> dict[int, Node]:
        """Fits for the gap statistic and Duda–Hart: the reported ones, where they serve."""
        reported = {} if self.is_sampled else self.fits
        others = [k for k in ks if k not in reported]
        shared, whole = self.precomputed_on_sample, self.options(sample_size=None)
        # Duda–Hart judges the recipe's own split in two. The gap statistic looks at no fit after its swaps.
        unswapped = self.options(sample_size=None, swaps=0) if "swaps" in self.recipe.method.reads else whole
        fits = self._fits(self.space.pool, [k for k in others if k == 2], whole, shared)
        fits |= self._fits(self.space.pool, [k for k in others if k != 2], unswapped, shared)
        return {k: reported.get(k) or fits[k] for k in ks}

    def _precomputed(self, d: Node, options: Node) -> Node | None:
        if self.recipe.method.grows_tree:
            return task("fit", tree_of, d, options)
        return task("dissimilarity", precompute, d, options, keep=False) if self.recipe.method.precompute else None

    def _fits(self, d: Node, values: Sequence[Value], options: Node, precomputed: Node | None) -> dict[Value, Node]:
        # Fits that share precomputed work share more still in one call. The others spread over the cores.
        groups = [values] if precomputed else [[value] for value in values]
        nodes = (batched("fit", fit, group, d, options=options, groundwork=precomputed) for group in groups)
        return dict(zip(values, (node for group in nodes for node in group), strict=True))
