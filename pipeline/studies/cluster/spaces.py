"""A space is one scale and one metric: the tasks that lead to its dissimilarity, shared by its recipes."""

from dataclasses import dataclass, replace

import numpy as np

from partita.pipeline.config.grid import Candidate, metric_options
from partita.pipeline.graph.nodes import Node, source, task
from partita.pipeline.studies.cluster.subject import WORTH_KEEPING, Subject
from partita.schemas.errors import Refusal, listed
from partita.schemas.prepared import Column
from partita.schemas.recipe import MetricOptions
from partita.schemas.settings import Settings
from partita.schemas.settings.cluster import Scale, Transform
from partita.stages.dissimilarity.measure import census, dissimilarity, draw_sample, given_dissimilarity, hold
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.dissimilarity.record import Metric
from partita.stages.prepare.scaling import analysis_matrix

WIDE = 32
"""From this many variables on, a pair costs more to measure again than to look up."""
MOST_HELD = 5000


@dataclass(frozen=True, eq=False)
class Space:
    """The nodes of one dissimilarity. Those that would be the same are the same node."""

    subject: Subject
    """The objects in this space's own order."""
    metric: Metric
    columns: tuple[Column, ...]
    width: int
    """The number of values that describe an object."""
    census: Node
    on_demand: Node
    d: Node
    """`on_demand`, holding its matrix where that pays."""
    pool: Node
    """`d` among the sample."""
    held_bytes: int = 0
    transform: Transform = "none"
    x: Node | None = None
    sample_points: Node | None = None
    """The sample's Euclidean distances on X, if there are means."""
    plotted_points: Node | None = None
    """All objects' Euclidean distances on what the principal components are taken from."""


def _usable_columns(subject: Subject, metric: Metric, settings: Settings) -> tuple[Column, ...]:
    assert subject.prepared
    cases = subject.prepared.cases
    varies = cases.max().to_numpy() > cases.min().to_numpy()
    analysed = subject.prepared.columns[: len(varies)]
    presence = settings.cluster.transform == "presence"
    usable = tuple(
        column
        for column, has_spread in zip(analysed, varies, strict=True)
        if column.usable_by([metric.accepts], presence) and (has_spread or metric.accepts == "binary")
    )
    if len(usable) < len(analysed) and (subject.kind == "variables" or len(usable) < 2):
        others = [column.name for column in analysed if column not in usable]
        raise Refusal(f"The {metric.name} metric cannot use {listed(others, 6)}. Give it a run of its own.")
    return usable


def _sorted_by(subject: Subject, columns: tuple[Column, ...]) -> Subject:
    """The cases sorted by these columns alone, so that a mixed grid changes no tie or draw."""
    prepared = subject.prepared
    assert prepared
    if len(columns) == prepared.cases.shape[1]:
        return subject
    order = np.lexsort([subject.names, *(prepared.cases[column.name] for column in reversed(columns))])
    prepared = replace(
        prepared,
        cases=prepared.cases.take(order),
        described=prepared.described.take(order),
        ids=None if prepared.ids is None else prepared.ids.take(order),
    )
    names = subject.names[order]
    return replace(subject, names=names, order=np.argsort(names), prepared=prepared)


def _given_space(subject: Subject, metric: Metric, settings: Settings) -> Space:
    # The matrix came with the table, so a copy in the cache would save nothing.
    d = task("dissimilarity", given_dissimilarity, subject.matrix, keep=False)
    counted = task("dissimilarity", census, d, None, settings.sample_limit, settings.seed)
    return Space(subject, metric, (), len(subject), counted, d, d, _among_sample(d, subject, settings, keep=False))


def _among_sample(d: Node, subject: Subject, settings: Settings, keep: bool) -> Node:
    if subject.sampled is None:
        return d
    return task("dissimilarity", draw_sample, d, subject.sample_size, settings.seed, keep=keep)


def lay_out(subject: Subject, candidate: Candidate, settings: Settings) -> Space:
    """The space of a recipe. Refuses a metric that can use too little of the table."""
    metric, cluster, n = candidate.metric, settings.cluster, len(subject)
    if subject.prepared is None:
        return _given_space(subject, metric, settings)

    columns = _usable_columns(subject, metric, settings)
    subject = _sorted_by(subject, columns)
    assert subject.prepared
    frame = subject.prepared.cases
    cases = subject.cases if len(columns) == frame.shape[1] else source(frame[[c.name for c in columns]])
    width = len(columns) if subject.kind == "cases" else len(frame)
    keep = 8 * n * width <= WORTH_KEEPING
    # Only Gower tells the types apart, and any transform but presence would spoil 0/1 data.
    types = [column.type for column in columns] if metric.accepts == "any" else None
    transform = "none" if metric.accepts == "binary" and cluster.transform != "presence" else cluster.transform

    def matrix(scale: Scale) -> Node:
        return task("prepare", analysis_matrix, cases, scale, transform, cluster.mode, types, keep=keep)

    def distances(x: Node, by: Metric) -> Node:
        options = MetricOptions(**{key: getattr(metric_options(settings), key) for key in by.reads})
        return task("dissimilarity", dissimilarity, x, by.name, options, keep=keep)

    x = matrix(candidate.recipe.scale)
    d = on_demand = distances(x, metric)
    held_bytes = 8 * n * n if (width >= WIDE or metric.costly) and n <= MOST_HELD else 0
    if held_bytes:
        d = task("dissimilarity", hold, on_demand, keep=held_bytes <= WORTH_KEEPING)
    sample_points = plotted_points = None
    if metric.has_means:
        points = on_demand if metric.euclidean else distances(x, EUCLIDEAN)
        sample_points = _among_sample(points, subject, settings, keep)
        plotted_points = distances(matrix("zscore"), EUCLIDEAN) if metric.whitens else points
    return Space(
        subject,
        metric,
        columns,
        width,
        task("dissimilarity", census, on_demand, x, settings.sample_limit, settings.seed),
        on_demand,
        d,
        _among_sample(d, subject, settings, keep and not held_bytes),
        held_bytes,
        transform,
        x,
        sample_points,
        plotted_points,
    )
