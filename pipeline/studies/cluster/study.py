"""A finished cluster study, before it is laid out as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partita.pipeline.config.recipe import Recipe
from partita.pipeline.studies.cluster.description import Description
from partita.pipeline.studies.cluster.feasibility import Dropped
from partita.pipeline.studies.cluster.numbering import Numbering
from partita.pipeline.studies.cluster.objects import Objects
from partita.pipeline.studies.cluster.spaces import Space
from partita.schemas.arrays import Floats, Ints
from partita.schemas.fits import Fit, Merges
from partita.schemas.indices import DudaHart, Gap, Hopkins, Indices, Profiles, Separation
from partita.schemas.notices import Notice
from partita.schemas.prepared import Column
from partita.schemas.recipe import Value
from partita.schemas.resampling import Consensus, Stability
from partita.schemas.settings import Settings
from partita.schemas.table import Table
from partita.schemas.verdict import Verdict
from partita.stages.choice.pick import Pick
from partita.stages.dissimilarity.measure import Census
from partita.stages.fit.partition import labels_of, renumbered
from partita.stages.fit.tree import TreeFigures
from partita.stages.indices.external import Agreement
from partita.stages.placement.rule import Rule


@dataclass(frozen=True, eq=False)
class FittedRecipe:
    """A recipe with its solutions at each value, and the tests on the one that was picked, its finalist."""

    recipe: Recipe
    space: Space
    census: Census
    pick: Pick
    fits: dict[Value, Fit]
    indices: dict[Value, Indices]
    profiles: dict[Value, tuple[Profiles, Separation]] | None = None
    agreements: dict[Value, Agreement] | None = None
    """With the known groups."""
    tree: Merges | None = None
    tree_figures: TreeFigures | None = None
    hopkins: Hopkins | None = None
    duda_hart: DudaHart | None = None
    reverse_keyed: Notice | None = None
    verdict: Verdict | None = None
    gap: Gap | None = None
    resampled: dict[Value, tuple[Stability, Consensus | None]] | None = None
    """Each solution's resamples, where a rule needs them all."""
    consensus: Consensus | None = None
    stability: Stability | None = None
    category_split: Notice | None = None

    def __post_init__(self) -> None:
        """A value without a sound fit is no solution."""
        object.__setattr__(self, "fits", {v: fit for v, fit in self.fits.items() if v not in self.pick.failures})

    @property
    def name(self) -> str:
        """The finalist's."""
        return self.recipe.solution(self.pick.value)

    @property
    def fit(self) -> Fit:
        return self.fits[self.pick.value]

    @property
    def sizes(self) -> Ints:
        return self.indices[self.pick.value]["size"].values

    @property
    def resamples(self) -> dict[Value, tuple[Stability, Consensus | None]]:
        """The stability and the consensus of each solution that was resampled."""
        return self.resampled or ({} if self.stability is None else {self.pick.value: (self.stability, self.consensus)})

    def labels_in_table_order(self, value: Value) -> Ints:
        """A solution's clusters from 0, with -1 for noise, in the one order that all recipes share."""
        return labels_of(self.fits[value])[self.space.objects.order]


@dataclass(frozen=True)
class Searched:
    """The size of the search that chose a solution, and the qualities that spoke for it."""

    recipes: int
    candidates: int
    set_aside: int
    sample: int
    reasons: list[str]


@dataclass(frozen=True, eq=False)
class Study:
    """All that a cluster study computed."""

    table: Table
    settings: Settings
    recipes: Sequence[FittedRecipe | Dropped]
    """In the order of the grid."""
    chosen: FittedRecipe
    chosen_by: str
    numbering: Numbering
    description: Description
    search: Searched | None = None

    @property
    def objects(self) -> Objects:
        """The objects in the chosen solution's order. Another recipe's may differ."""
        return self.chosen.space.objects

    @property
    def columns(self) -> tuple[Column, ...]:
        """The clustered and the described columns."""
        return self.objects.prepared.columns if self.objects.prepared else ()

    @property
    def fitted(self) -> list[FittedRecipe]:
        return [recipe for recipe in self.recipes if isinstance(recipe, FittedRecipe)]

    def solutions(self) -> Iterator[tuple[str, FittedRecipe, Value]]:
        """The name, the recipe and the swept value of every solution that was fitted."""
        return ((each.recipe.solution(value), each, value) for each in self.fitted for value in each.fits)

    def numbers(self, fitted: FittedRecipe, value: Value) -> Ints:
        """The numbers that a solution's clusters bear in every output, taken by falling size."""
        if fitted is self.chosen and value == fitted.pick.value:
            return self.numbering.numbers
        return np.arange(fitted.indices[value].sizes["group"]) + 1

    @cached_property
    def clusters(self) -> Ints:
        """Each object's number under the chosen solution. 0 is noise."""
        return renumbered(labels_of(self.chosen.fit), self.numbering.numbers)

    @cached_property
    def rule(self) -> Rule | None:
        """The chosen method's own rule for placing new rows, if it has one and they are cases."""
        rule = Rule.of(self.chosen.recipe.method, self.chosen.fit, self.numbering.numbers)
        return rule if self.objects.kind == "cases" else None

    @property
    def widths(self) -> Floats:
        """Each object's silhouette width under the chosen solution; NaN if it was not measured."""
        widths = self.description.widths
        return self.chosen.indices[self.chosen.pick.value]["width"].values if widths is None else widths

    @property
    def names(self) -> dict[int, str]:
        """The user's names for the chosen clusters. One without a name is called by its number."""
        given = self.settings.output.names
        return {int(c): given.get(int(c), f"Cluster {c}") for c in sorted(self.numbering.numbers)} if given else {}
