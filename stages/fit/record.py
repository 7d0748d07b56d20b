"""What a method must say about itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats, Ints
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity
    from partita.stages.dissimilarity.record import Metric


@dataclass(frozen=True)
class Partition:
    """A bare fit: labels from 0, and the positions of the medoids by label where the method has them."""

    labels: Ints
    medoids: Ints | None = None
    objective: float | None = None
    converged: bool = True
    unswapped_wss: float | None = None


@dataclass(frozen=True)
class Shape:
    """The size of a fit, from which its memory follows."""

    objects: int
    variables: int
    k: int
    metric: Metric


@dataclass(frozen=True)
class Method:
    """A way to divide objects into k clusters: what it needs and what it offers."""

    name: str
    title: str
    partitions: Callable[[Dissimilarity, Sequence[int], FitOptions, Any], list[Partition]]
    """`partitions(d, ks, options, groundwork)` fits each k. A fit never depends on the other ks."""
    working_bytes: Callable[[Shape, FitOptions], int]
    """The peak memory of one fit, its groundwork included."""
    reads: tuple[str, ...]
    """The fields of `FitOptions` that it depends on. A change to any other leaves its cached fits valid."""
    places_by: Literal["means", "medoids", "cases"]
    """What a new row is compared with."""
    groundwork: Callable[[Dissimilarity, FitOptions], Any] | None = None
    """Work on d that serves every k."""
    refit: Callable[[Dissimilarity, Ints, int, FitOptions, Any], Partition] | None = None
    """`refit(d, drawn, k, options, groundwork)`, where the groundwork also serves a resample."""
    dispersions: Callable[[Dissimilarity, FitOptions], Floats] | None = None
    """The gap statistic's V_k for every k from 1, where one fit gives them all."""
    euclidean_only: bool = False
    grows_tree: bool = False
    """Its groundwork is the merges of a tree, which takes a linkage and can be cut by height."""
    rotation_invariant: bool = True
    """Under a Euclidean metric it sees only the distances."""
    gives_up_with: tuple[type[Exception], ...] = ()
    """The errors by which it says that it cannot fit a resample. Any other is a fault."""

    def objection(self, metric: Metric) -> str | None:
        """Why this method cannot work with `metric`, if it cannot."""
        if self.euclidean_only and not metric.euclidean:
            return (
                f"{self.title} needs Euclidean distance between the rows of a table, not {metric.title}. "
                'Use method = "pam" or "hierarchical".'
            )
        return None

    def fitted(
        self, d: Dissimilarity, ks: Sequence[int], options: FitOptions, groundwork: Any = None
    ) -> list[Partition]:
        """`partitions`, with the groundwork done first if it is not given."""
        if groundwork is None and self.groundwork:
            groundwork = self.groundwork(d, options)
        return self.partitions(d, ks, options, groundwork)
