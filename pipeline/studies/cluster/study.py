"""A finished cluster study, before it is laid out as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partita.pipeline.studies.cluster.choice import Finalist
from partita.pipeline.studies.cluster.entries import Dropped
from partita.pipeline.studies.cluster.numbering import Numbering
from partita.pipeline.studies.cluster.portrait import Portrait
from partita.pipeline.studies.cluster.subject import Subject
from partita.schemas.arrays import Floats, Ints
from partita.schemas.settings import Settings
from partita.schemas.table import Table
from partita.stages.fit.partition import labels_of


@dataclass(frozen=True, eq=False)
class Study:
    table: Table
    settings: Settings
    recipes: Sequence[Finalist | Dropped]
    """In the order of the grid."""
    chosen: Finalist
    chosen_by: str
    numbering: Numbering
    portrait: Portrait

    @property
    def subject(self) -> Subject:
        """The objects in the chosen solution's order. Another recipe's may differ."""
        return self.chosen.subject

    @property
    def finalists(self) -> list[Finalist]:
        return [recipe for recipe in self.recipes if isinstance(recipe, Finalist)]

    def solutions(self) -> Iterator[tuple[str, Finalist, int]]:
        """The name, recipe and k of every solution that was fitted."""
        return ((each.recipe.solution(k), each, k) for each in self.finalists for k in each.entry.ks)

    def numbers(self, finalist: Finalist, k: int) -> Ints:
        """The numbers that a solution's clusters bear in every output, taken by falling size."""
        if finalist is self.chosen and k == finalist.k:
            return self.numbering.numbers
        return np.arange(finalist.sweep.indices[k].sizes["group"]) + 1

    @cached_property
    def clusters(self) -> Ints:
        """Each object's number under the chosen solution."""
        return self.numbering.numbers[labels_of(self.chosen.fit)]

    @property
    def widths(self) -> Floats:
        """Each object's silhouette width under the chosen solution; NaN if it was not measured."""
        return self.chosen.indices["width"].values if self.portrait.widths is None else self.portrait.widths

    @property
    def names(self) -> dict[int, str]:
        """The user's names for the chosen clusters. One without a name is called by its number."""
        given = self.settings.output.names
        return {int(c): given.get(int(c), f"Cluster {c}") for c in sorted(self.numbering.numbers)} if given else {}
