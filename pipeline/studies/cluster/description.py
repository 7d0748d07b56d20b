"""The tasks that describe the chosen solution: its maps, its boundaries, its rules and its model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.studies.cluster.spaces import Space
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.cluster.verdict import boundaries_task
from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.fits import Fit
from partita.schemas.geometry import Square
from partita.schemas.indices import Indices
from partita.schemas.model import Centres
from partita.schemas.ordination import Components, Map
from partita.schemas.prepared import Coded, Column
from partita.schemas.recipe import FitOptions, Value
from partita.schemas.settings import Settings
from partita.schemas.summary import Boundary
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import draw_sample, for_all_objects, square_matrix
from partita.stages.dissimilarity.weights import among
from partita.stages.fit.partition import labels_of, renumbered
from partita.stages.fit.tree import order_leaves
from partita.stages.indices.artefacts import reversed_items
from partita.stages.ordination import tsne
from partita.stages.ordination.classical import classical_scaling, scaling_from_components
from partita.stages.ordination.components import principal_axes, principal_components
from partita.stages.ordination.heatmap import ClusteredHeatmap, clustered_heatmap
from partita.stages.ordination.nonmetric import MOST_OBJECTS, nonmetric_scaling
from partita.stages.ordination.reduction import with_reduction
from partita.stages.placement.centres import find_centres
from partita.stages.placement.rule import cluster_probabilities
from partita.stages.streams import sample

if TYPE_CHECKING:
    from partita.schemas.trees import Rules


@dataclass(frozen=True)
class Description:
    """The maps, the boundaries, the rules and the model of the chosen solution."""

    map: Map | None = None
    coordinates: Floats | None = None
    """The map for every object, if it was drawn for a sample. Those outside it are NaN."""
    components: Components | None = None
    leaves: Ints | None = None
    boundaries: tuple[Boundary, ...] = ()
    rules: "Rules | None" = None
    centres: Centres | None = None
    widths: Floats | None = None
    """Likewise the silhouette widths, if they were measured for a sample."""
    matrix: Square | None = None
    probabilities: Floats | None = None
    heatmap: ClusteredHeatmap | None = None
    reversed: Bools | None = None
    """In variable mode, the variables that run against their cluster."""


def _coordinates(d: Dissimilarity, positions: Ints, scaling: Map) -> Floats:
    return for_all_objects(d, positions, scaling["coordinates"].values)


def _widths(d: Dissimilarity, positions: Ints, judged: Indices) -> Floats:
    return for_all_objects(d, positions, judged["width"].values)


def _rules(
    cases: Coded,
    columns: Sequence[Column],
    fit: Fit,
    numbers: Ints,
    weights: Floats | None,
    seed: int,
    sample_size: int | None,
) -> "Rules":
    from partita.stages.trees.describe import describe_clusters

    clusters = renumbered(labels_of(fit), numbers)
    return describe_clusters(
        cases[clusters > 0], columns, clusters[clusters > 0], seed, sample_size, among(weights, clusters > 0)
    )


def _probabilities(d: Dissimilarity, fit: Fit, options: FitOptions) -> Floats | None:
    return cluster_probabilities(options.method, fit, d.values)


def mapped_objects(space: Space, settings: Settings) -> int:
    """How many objects the scaling runs on. Euclidean classical scaling is PCA, which is cheap for all."""
    objects = space.objects
    if settings.checks.mds == "nonmetric":
        return min(objects.sample_size, MOST_OBJECTS)
    if settings.checks.mds == "tsne":
        return min(objects.sample_size, tsne.MOST_OBJECTS)
    return len(objects) if space.metric.has_points else objects.sample_size


def ordination_tasks(space: Space, settings: Settings) -> dict[str, Node]:
    """The nodes of the components and the map, which depend on the space alone."""
    objects, checks, nodes = space.objects, settings.checks, {}
    if space.plotted_points:
        axes = task("ordination", principal_axes, space.plotted_points)
        nodes["components"] = task("ordination", principal_components, space.plotted_points, checks.dimensions, axes)
    if checks.mds == "none":
        return nodes
    size = mapped_objects(space, settings)
    d = (
        space.d
        if size == len(objects)
        else task("dissimilarity", draw_sample, space.d, size, settings.seed, keep=False)
    )
    if space.metric.has_points and size == len(objects):
        own = task("ordination", principal_components, space.on_demand, checks.dimensions) if space.reduction else None
        start = task(
            "ordination", scaling_from_components, own or nodes["components"], space.metric.whitens, checks.additive
        )
    else:
        start = task("ordination", classical_scaling, d, checks.dimensions, checks.additive)
    refine = {"nonmetric": nonmetric_scaling, "tsne": tsne.tsne}.get(checks.mds)
    nodes["map"] = task("ordination", refine, d, start) if refine else start
    if size < len(objects):
        positions = sample(len(objects), size, settings.seed)
        nodes["coordinates"] = task("ordination", _coordinates, space.on_demand, positions, nodes["map"])
    return nodes


def description_tasks(sweep: Sweep, value: Value, numbers: Ints, settings: Settings) -> dict[str, Node]:
    """The nodes for a recipe's solution at `value`, whose clusters are given `numbers`, by `Description`'s fields."""
    space, objects, fit = sweep.space, sweep.space.objects, sweep.fits[value]
    nodes = ordination_tasks(space, settings) if sweep.census.distinct > 1 else {}
    nodes["probabilities"] = task("model", _probabilities, space.on_demand, fit, sweep.options())
    if sweep.recipe.method.grows_tree:
        nodes["leaves"] = task("ordination", order_leaves, space.d, sweep.precomputed)
    if objects.kind == "cases":
        nodes["centres"] = task("model", find_centres, space.x, space.d, fit, sweep.options(), objects.sampled)
        if space.reduction:
            nodes["centres"] = task("model", with_reduction, nodes["centres"], space.reduction)
        if settings.checks.verdict:
            nodes["boundaries"] = boundaries_task(space, fit, numbers, settings)
        if settings.output.report and objects.prepared:
            tree = (sweep.precomputed, nodes["leaves"]) if "leaves" in nodes else ()
            nodes["heatmap"] = task(
                "ordination",
                clustered_heatmap,
                objects.profiled,
                objects.columns,
                [column.name for column in space.columns],
                fit,
                *tree,
            )
        if settings.output.rules:
            arguments = objects.cases, space.fitted_columns, fit, numbers, objects.weights, settings.seed
            nodes["rules"] = task("rules", _rules, *arguments, settings.sample_limit if sweep.is_sampled else None)
    if objects.kind == "variables" and not space.metric.signed:
        nodes["reversed"] = task("indices", reversed_items, space.x, fit)
    if objects.measured is not None:
        nodes["widths"] = task("indices", _widths, space.on_demand, objects.measured, sweep.indices[value])
    if settings.output.dissimilarity:
        nodes["matrix"] = task("dissimilarity", square_matrix, space.d, keep=False)
    return nodes
