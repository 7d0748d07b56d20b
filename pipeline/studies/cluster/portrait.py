"""The last round: the maps, the rules and the model of the chosen solution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.studies.cluster.entries import Entry
from partita.pipeline.studies.cluster.spaces import Space
from partita.pipeline.studies.cluster.subject import Subject
from partita.pipeline.studies.cluster.sweep import indices_tasks, measured_objects
from partita.schemas.arrays import Floats, Ints
from partita.schemas.fits import Fit
from partita.schemas.geometry import Square
from partita.schemas.indices import Indices
from partita.schemas.model import Centres
from partita.schemas.ordination import Components, Map
from partita.schemas.prepared import Coded, Column
from partita.schemas.settings import Settings
from partita.schemas.trees import Description
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import draw_sample, for_all_objects, square_matrix
from partita.stages.fit.partition import labels_of
from partita.stages.fit.tree import order_leaves
from partita.stages.ordination.classical import classical_scaling, scaling_from_components
from partita.stages.ordination.components import principal_axes, principal_components
from partita.stages.ordination.nonmetric import MOST_OBJECTS, nonmetric_scaling
from partita.stages.placement.centres import find_centres
from partita.stages.streams import sample
from partita.stages.trees.describe import describe_clusters


@dataclass(frozen=True)
class Portrait:
    """What the round gives. Until it is computed, nodes stand for the values."""

    map: Map | None = None
    coordinates: Floats | None = None
    """The map for every object, if it was drawn for a sample. Those outside it are NaN."""
    components: Components | None = None
    leaves: Ints | None = None
    rules: Description | None = None
    centres: Centres | None = None
    widths: Floats | None = None
    """Likewise the silhouette widths, if they were measured for a sample."""
    matrix: Square | None = None


def _coordinates(d: Dissimilarity, positions: Ints, scaling: Map) -> Floats:
    return for_all_objects(d, positions, scaling["coordinates"].values)


def _widths(d: Dissimilarity, positions: Ints, judged: Indices) -> Floats:
    return for_all_objects(d, positions, judged["width"].values)


def _rules(
    cases: Coded, columns: Sequence[Column], fit: Fit, numbers: Ints, seed: int, sample_size: int | None
) -> Description:
    return describe_clusters(cases, columns, numbers[labels_of(fit)], seed, sample_size)


def mapped_objects(space: Space, subject: Subject, settings: Settings) -> int:
    """How many objects the scaling runs on. Euclidean classical scaling is PCA, which is cheap for all."""
    if settings.checks.mds == "nonmetric":
        return min(subject.sample_size, MOST_OBJECTS)
    return len(subject) if space.metric.euclidean else subject.sample_size


def ordination_tasks(space: Space, subject: Subject, settings: Settings) -> dict[str, Node]:
    """The nodes of the components and the map, which depend on the space alone."""
    checks, nodes = settings.checks, {}
    if space.plotted_points:
        axes = task("ordination", principal_axes, space.plotted_points)
        nodes["components"] = task("ordination", principal_components, space.plotted_points, checks.dimensions, axes)
    if checks.mds == "none":
        return nodes
    size = mapped_objects(space, subject, settings)
    d = (
        space.d
        if size == len(subject)
        else task("dissimilarity", draw_sample, space.d, size, settings.seed, keep=False)
    )
    if space.metric.euclidean and size == len(subject):
        start = task("ordination", scaling_from_components, nodes["components"], space.metric.whitens, checks.additive)
    else:
        start = task("ordination", classical_scaling, d, checks.dimensions, checks.additive)
    nodes["map"] = task("ordination", nonmetric_scaling, d, start) if checks.mds == "nonmetric" else start
    if size < len(subject):
        positions = sample(len(subject), size, settings.seed)
        nodes["coordinates"] = task("ordination", _coordinates, space.on_demand, positions, nodes["map"])
    return nodes


def portrait_tasks(entry: Entry, k: int, numbers: Ints, settings: Settings) -> Portrait:
    """The nodes for the chosen solution, whose clusters are given `numbers`."""
    space, subject, method = entry.space, entry.space.subject, entry.candidate.method
    nodes: dict[str, Any] = ordination_tasks(space, subject, settings) if entry.census.distinct > 1 else {}
    if method.grows_tree:
        nodes["leaves"] = task("ordination", order_leaves, space.d, entry.groundwork)
    if subject.kind == "cases":
        nodes["centres"] = task(
            "model", find_centres, space.x, space.d, entry.fits[k], method.places_by, subject.sampled
        )
        if settings.output.rules:
            arguments = subject.cases, space.columns, entry.fits[k], numbers, settings.seed
            nodes["rules"] = task("rules", _rules, *arguments, settings.sample_limit if entry.is_sampled else None)
    if (measured := measured_objects(subject)) is not None:
        nodes["widths"] = task("indices", _widths, space.on_demand, measured, indices_tasks(entry, subject)[k])
    if settings.output.dissimilarity:
        nodes["matrix"] = task("dissimilarity", square_matrix, space.d, keep=False)
    return Portrait(**nodes)
