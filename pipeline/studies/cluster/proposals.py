"""The recipes that the search tries: each method on each of the preparations that suit the table."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from partita.pipeline.config.auto import with_blanks_filled
from partita.pipeline.config.grid import recipe_of
from partita.pipeline.config.recipe import Recipe
from partita.schemas.prepared import CATEGORY_TYPES, Column
from partita.schemas.recipe import Preparation
from partita.schemas.settings import HdbscanSettings, Settings
from partita.stages.choice.preparations import FLAT, TableKind
from partita.stages.dissimilarity.gower import GOWER
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.dissimilarity.record import Metric
from partita.stages.fit.methods import as_method

MOST_COMPONENTS = 10
ROWS_PER_COMPONENT = 15
MOST_DIAGONAL = 70
"""A mixture of more columns than this is fitted on their leading components alone."""
MERGED_FROM = 12
HDBSCAN_SHARES = (0.01, 0.03, 0.08)


class Proposals:
    """Makes the recipes for one table, of which the search sees `sampled` of the `rows`."""

    def __init__(
        self,
        settings: Settings,
        columns: Sequence[Column],
        preparations: Sequence[Preparation],
        rows: int,
        sampled: int,
    ) -> None:
        self.settings, self.preparations, self.rows = settings, preparations, rows
        self.columns = {column.name: column for column in columns}
        self.components = max(3, min(MOST_COMPONENTS, sampled // ROWS_PER_COMPONENT))
        first, is_mixed = preparations[0], self.has_categories(preparations[0])
        # Three columns with long tails are measurements rather than coordinates.
        self.is_flat = len(first.columns or ()) + (first.transform != "none") <= FLAT and not is_mixed
        self.kind: TableKind = "categories" if is_mixed else "points" if self.is_flat else "measurements"
        self.views = list(dict.fromkeys([first, preparations[:2][-1] if is_mixed else preparations[-1]]))
        """The judge measures under the fullest preparation, and under the one that differs most from it."""

    def has_categories(self, preparation: Preparation) -> bool:
        return any(self.columns[name].type in CATEGORY_TYPES for name in preparation.columns or ())

    def recipe(self, preparation: Preparation, name: str, metric: Metric = EUCLIDEAN, **changes: Any) -> Recipe:
        """Its columns and its scale are named only where they make a difference."""
        method = as_method(name)
        accepts = "numeric" if preparation.reduce else method.accepts or metric.accepts
        if preparation.columns == tuple(name for name, c in self.columns.items() if c.usable_by([accepts])):
            preparation = replace(preparation, columns=None)
        if metric.default_scale is None:
            preparation = replace(preparation, scale="none")
        settings = self.settings if accepts == "any" else with_blanks_filled(self.settings)
        return recipe_of(settings, preparation, method, metric, **changes)

    def mixture(self, preparation: Preparation, shape: str, components: int | None = None) -> Recipe:
        own = {"covariance": (shape,), "effort": "quick", "components": components}
        return self.recipe(preparation, "mixture", own=self.settings.mixture.model_copy(update=own))

    def of_distances(self, preparation: Preparation) -> Iterator[Recipe]:
        """The methods that need only distances. The first gives the plainest division."""
        metric = GOWER if self.has_categories(preparation) else EUCLIDEAN
        yield self.recipe(preparation, "kmeans" if metric.euclidean else "pam", metric)
        yield self.recipe(preparation, "hierarchical", metric, linkage="ward")
        yield self.recipe(preparation, "spectral", metric)
        for gini in (0.3, 0.1, 0.5, 0.7) if self.is_flat else (0.3, 0.1):
            yield self.recipe(preparation, "hierarchical", metric, linkage="genie", gini=gini)
        if self.is_flat and not (self.settings.cluster.k or isinstance(self.settings.cluster.choose, int)):
            sizes = tuple(max(round(share * self.rows), 5 + 2 * i) for i, share in enumerate(HDBSCAN_SHARES))
            yield self.recipe(preparation, "hdbscan", own=HdbscanSettings(min_cluster_size=sizes, min_samples=5))

    def of_models(self, preparation: Preparation, is_rescaled: bool) -> Iterator[Recipe]:
        """The mixtures. A change of scale alone gives new ones only if it changes the leading components."""
        numbers = sum(self.columns[name].type == "numeric" for name in preparation.columns or ())
        is_wide = len(preparation.columns or ()) > self.components + 3
        if self.has_categories(preparation):
            yield self.mixture(preparation, "diagonal")
            if 1 < numbers <= 2 * MOST_COMPONENTS:
                yield self.mixture(preparation, "tied")
            return
        if not is_rescaled and numbers < MOST_DIAGONAL and not preparation.reduce:
            yield self.mixture(preparation, "diagonal")
        if is_wide or (numbers and not is_rescaled):
            reduced = replace(preparation, reduce=preparation.reduce or (self.components if is_wide else None))
            shapes = ("tied", "full", "scaled")[: 1 if is_rescaled else 3 if preparation in self.views else 2]
            yield from (self.mixture(reduced, shape) for shape in shapes)
            if self.is_flat:
                yield self.mixture(preparation, "full", MERGED_FROM)

    def recipes(self, but: Collection[str]) -> Iterator[Recipe]:
        """All that are worth trying, but for those of some names."""
        for i, each in enumerate(self.preparations):
            is_rescaled = any(replace(earlier, scale=each.scale) == each for earlier in self.preparations[:i])
            recipes = *self.of_distances(each), *self.of_models(each, is_rescaled)
            yield from (recipe for recipe in recipes if recipe.name not in but)
