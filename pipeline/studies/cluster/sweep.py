"""The second round: a recipe's fits over k, with their indices, profiles and tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from partita.pipeline.graph.nodes import Node, batched, task
from partita.pipeline.studies.cluster.entries import Entry
from partita.pipeline.studies.cluster.gap import gap_task
from partita.pipeline.studies.cluster.subject import Subject
from partita.pipeline.studies.cluster.verdict import verdict_task
from partita.schemas.arrays import Ints
from partita.schemas.fits import Fit, Merges
from partita.schemas.indices import DudaHart, Gap, Hopkins, Indices, Profiles, Separation, Widths
from partita.schemas.notices import Notice
from partita.schemas.settings import Settings
from partita.schemas.verdict import Verdict
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.tree import TreeFigures, judge_tree
from partita.stages.indices.artefacts import reverse_keyed
from partita.stages.indices.internal import indices, joined_widths
from partita.stages.indices.profiles import profiles
from partita.stages.indices.tendency import duda_hart, hopkins
from partita.stages.indices.widths import silhouette_widths

EXACT_PAIRS_UP_TO = 50_000
"""The most objects for which silhouette, Dunn and cophenetic look at every pair."""
PAIRS_PER_TASK = 2e8
MOST_PARTS = 8


@dataclass(frozen=True)
class Sweep:
    """What the round gives, by k where it depends on k. Until it is computed, nodes stand for the values."""

    fits: dict[int, Fit]
    indices: dict[int, Indices]
    profiles: dict[int, tuple[Profiles, Separation]] | None = None
    tree: Merges | None = None
    tree_figures: TreeFigures | None = None
    hopkins: Hopkins | None = None
    duda_hart: DudaHart | None = None
    reverse_keyed: Notice | None = None
    verdict: Verdict | None = None
    gap: Gap | None = None


def measured_objects(subject: Subject) -> Ints | None:
    """The objects whose pairs are looked at, if that is not all."""
    return subject.sampled if len(subject) > EXACT_PAIRS_UP_TO else None


def _indices_of_parts(d: Dissimilarity, items: Sequence[tuple[Fit, Sequence[Widths]]]) -> list[Indices]:
    return indices(d, [fit for fit, _ in items], [joined_widths(parts) for _, parts in items])


def indices_tasks(entry: Entry, subject: Subject) -> dict[int, Node]:
    """One pass over the pairs serves every k. A long one is split over the cores."""
    fits, d, measured = list(entry.fits.values()), entry.space.d, measured_objects(subject)
    targets = np.arange(len(subject)) if measured is None else measured
    parts = min(ceil(len(subject) * len(targets) / PAIRS_PER_TASK), MOST_PARTS)
    if parts == 1 and measured is None:
        return dict(zip(entry.ks, batched("indices", indices, fits, d), strict=True))
    widths = [batched("indices", silhouette_widths, fits, d, targets=part) for part in np.array_split(targets, parts)]
    items = list(zip(fits, zip(*widths, strict=True), strict=True))
    return dict(zip(entry.ks, batched("indices", _indices_of_parts, items, d), strict=True))


def _profile_tasks(entry: Entry, subject: Subject) -> list[Node]:
    assert subject.prepared
    used = {column.name for column in entry.space.columns}
    columns = [c if c.name in used else c.model_copy(update={"role": "described"}) for c in subject.prepared.columns]
    return batched("indices", profiles, list(entry.fits.values()), subject.profiled, columns)


def sweep_tasks(entry: Entry, settings: Settings) -> Sweep:
    """The nodes of one recipe's sweep."""
    space, subject, checks = entry.space, entry.space.subject, settings.checks
    nodes: dict[str, Any] = {
        "fits": entry.fits,
        "indices": indices_tasks(entry, subject),
    }
    if entry.candidate.method.grows_tree:
        nodes["tree"] = entry.groundwork
        nodes["tree_figures"] = task("indices", judge_tree, space.d, entry.groundwork, measured_objects(subject))
    if subject.kind == "cases":
        nodes["profiles"] = dict(zip(entry.ks, _profile_tasks(entry, subject), strict=True))
    if subject.kind == "variables" and space.metric.signed and space.metric.has_means:
        nodes["reverse_keyed"] = task("indices", reverse_keyed, space.x)
    if space.sample_points and entry.census.distinct_in_sample > 1:
        if checks.tendency and subject.kind == "cases":
            nodes["hopkins"] = task("indices", hopkins, space.sample_points, settings.seed)
            nodes["duda_hart"] = task("indices", duda_hart, space.sample_points, entry.check_fits(range(2, 3))[2])
        if checks.verdict and subject.kind == "cases":
            nodes["verdict"] = verdict_task(space.sample_points, settings)
        if checks.gap:
            nodes["gap"] = gap_task(entry, subject.sample_size, settings)
    return Sweep(**nodes)
