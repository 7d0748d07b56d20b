"""What a method must say about itself, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats, Ints
    from partita.schemas.prepared import Accepts
    from partita.schemas.recipe import FitOptions, Value
    from partita.stages.dissimilarity.blocks import Dissimilarity
    from partita.stages.dissimilarity.record import Metric

NOISE = -1
"""The label of an object that is in no cluster. Clusters are numbered from 1 in results, where noise is 0."""


@dataclass(frozen=True)
class Partition:
    """What a method finds at one value of its swept parameter.

    Parameters
    ----------
    labels
        Each object's cluster, from 0, or -1 for noise.
    medoids
        The position of each cluster's medoid, if the method has them.
    parameters
        What `Method.predict` needs: arrays, numbers and text, which model.json can hold.
    probabilities
        Each object's probability of belonging to each cluster.
    figures
        The method's own figures. Each becomes a column of solutions.csv, and an `Index` can read them.
    converged
        False if the search was still moving when it was stopped.
    unswapped_wss
        The sum of squares before any refinement that the gap statistic's references do not get.
    radii
        For each cluster, the distance from its nearest member beyond which a new row is noise.
    failure
        Why the method has no sound fit at this value. Its labels are then all noise, and the value is skipped.
    """

    labels: Ints
    medoids: Ints | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    probabilities: Floats | None = None
    figures: Mapping[str, float | str | None] = field(default_factory=dict)
    converged: bool = True
    unswapped_wss: float | None = None
    radii: Floats | None = None
    failure: str | None = None


@dataclass(frozen=True)
class Assignment:
    """Where `Method.predict` puts some rows, in the labels of the `Partition`.

    Without a `distance`, a row is as unusual as it is far from the nearest point of `Method.places_by`.
    """

    labels: Ints
    probabilities: Floats | None = None
    distance: Floats | None = None


@dataclass(frozen=True)
class Parameter:
    """What a method sweeps.

    Parameters
    ----------
    name
        Its column in solutions.csv, and its key in the method's own table of settings, if there is one.
    values
        Those to try by default, or a function from the number of objects to them.
    prefix
        What stands before a value in a solution's name. By default `name`.
    counts_objects
        It is a number of objects, so it shrinks with a resample.
    """

    name: str
    values: Sequence[Value] | Callable[[int], Sequence[Value]]
    prefix: str | None = None
    counts_objects: bool = False


K = Parameter("k", range(2, 11))


@dataclass(frozen=True)
class Shape:
    """The size of a fit, from which its memory follows."""

    objects: int
    variables: int
    k: int
    metric: Metric


def _a_few_copies(shape: Shape, options: FitOptions) -> int:
    return 24 * shape.objects * (shape.variables + shape.k)


@dataclass(frozen=True, eq=False, repr=False)
class Method:
    """A way to divide objects into clusters: what it needs and what it offers.

    Parameters
    ----------
    name, title
        What it is called in a solution's name, and in a sentence.
    partitions
        `partitions(d, values, options, precomputed)` gives a `Partition` for each of the swept values. None of
        them may depend on which others are asked for. Random draws should derive from `options.stream`.
    sweeps
        k, another `Parameter`, or None, in which case `values` is `[None]`.
    sentence
        Completes "The cases were clustered by", or is a function from `FitOptions` to that. By default `title`.
    references
        Works in full, by the words that cite them. The report lists those that `sentence` cites.
    places_by
        A row goes with the nearest of the clusters' "means", their "medoids", or the fitted "cases".
    predict
        `predict(parameters, x)` gives an `Assignment` of rows of X, and overrules `places_by`.
    any_shape
        Its clusters need not be round, so that silhouettes say little about them.
    default_rule
        The rule that picks among the swept values, unless `choose` names one.
    euclidean_only
        It works on the rows of X, and not on any dissimilarity.
    takes_weights
        It reads the sampling weights, `d.weights`.

    Examples
    --------
    >>> def halves(d, values, options, precomputed):
    ...     return [Partition((d.values[:, 0] > 0).astype(int))]
    >>> Method("halves", "a split at the first column's mean", halves, sweeps=None)
    <Method halves>
    """

    name: str
    title: str
    partitions: Callable[[Dissimilarity, Sequence[Any], FitOptions, Any], list[Partition]]
    sweeps: Parameter | None = K
    sentence: str | Callable[[FitOptions], str] | None = None
    references: Mapping[str, str] = field(default_factory=dict)
    places_by: Literal["means", "medoids", "cases"] = "cases"
    predict: Callable[[Mapping[str, Any], Floats], Assignment] | None = None
    any_shape: bool = False
    default_rule: str = "silhouette"
    euclidean_only: bool = False
    takes_weights: bool = False
    accepts: Accepts | None = None
    """The column types that it models itself, "any" including blanks. None: those that the metric accepts."""
    needs_metric: bool = True
    """False: it models the columns of a table of cases, and gets whichever metric suits them for its indices."""
    has_baseline: bool = False
    """k = 1 is always fitted, to compare with."""
    reads: tuple[str, ...] = ("seed",)
    """The fields of `FitOptions` that it depends on. A change to any other leaves its cached fits valid.
    "own" is the table of settings that bears the method's name."""
    specialise: Callable[[Method, FitOptions], Method] | None = None
    """The record under some options, if they change what it says."""
    for_resamples: Callable[[FitOptions, Mapping[str, Any]], FitOptions] | None = None
    """The options under which a fit with these `figures` is resampled, if they differ."""
    working_bytes: Callable[[Shape, FitOptions], int] = _a_few_copies
    """The peak memory of one fit, with what is precomputed."""
    precompute: Callable[[Dissimilarity, FitOptions], Any] | None = None
    """Work on d that serves the whole sweep."""
    refit: Callable[[Dissimilarity, Ints, Any, FitOptions, Any], Partition] | None = None
    """`refit(d, drawn, value, options, precomputed)`, where what is precomputed also serves a resample."""
    resamples_by_centre: bool = False
    """In a resample an object goes to the nearest cluster centre, although new rows go by the fitted cases."""
    has_gap: bool = True
    """The gap statistic suits it, if it sweeps k."""
    dispersions: Callable[[Dissimilarity, FitOptions], Floats] | None = None
    """The gap statistic's V_k for every k from 1, where one fit gives them all."""
    grows_tree: bool = False
    """It precomputes the merges of a tree, which takes a linkage and can be cut by height."""
    rotation_invariant: bool = False
    """Under a Euclidean metric it sees only the distances."""
    keeps_labels: bool = False
    """Its labels are given, and it looks them up by `d.names`. A cluster's number is its label plus one."""
    gives_up_with: tuple[type[Exception], ...] = ()
    """The errors by which it says that it cannot fit a resample. Any other is a fault."""

    def __repr__(self) -> str:
        return f"<Method {self.name}>"

    @property
    def sweeps_k(self) -> bool:
        return self.sweeps is not None and self.sweeps.name == K.name

    def described(self, options: FitOptions) -> str:
        """`sentence` under these options."""
        return self.sentence(options) if callable(self.sentence) else self.sentence or self.title

    def objection(self, metric: Metric) -> str | None:
        """Why this method cannot work with `metric`, if it cannot."""
        if self.euclidean_only and not metric.has_points:
            return (
                f"{self.title} needs Euclidean distance between the rows of a table, not {metric.title}. "
                'Use method = "pam" or "hierarchical".'
            )
        return None

    def fitted(
        self, d: Dissimilarity, values: Sequence[Value], options: FitOptions, precomputed: Any = None
    ) -> list[Partition]:
        """`partitions`, after `precompute` if its result is not given."""
        if precomputed is None and self.precompute:
            precomputed = self.precompute(d, options)
        return self.partitions(d, values, options, precomputed)
