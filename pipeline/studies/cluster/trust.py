"""The third round: how far a recipe's finalist can be trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.studies.cluster.entries import Entry
from partita.pipeline.studies.cluster.subject import Subject
from partita.pipeline.studies.replicates import in_batches
from partita.schemas.notices import Notice
from partita.schemas.resampling import Consensus, Stability
from partita.schemas.settings import Settings
from partita.stages.indices.artefacts import category_split
from partita.stages.resampling.assign import neighbours
from partita.stages.resampling.bootstrap import assigns_by_neighbour, resample, resample_cases
from partita.stages.resampling.consensus import consensus
from partita.stages.resampling.stability import stability


@dataclass(frozen=True)
class Trust:
    """What the round gives. Until it is computed, nodes stand for the values."""

    consensus: Consensus | None = None
    stability: Stability | None = None
    category_split: Notice | None = None


def _resample_tasks(entry: Entry, k: int, subject: Subject, settings: Settings) -> list[Node]:
    d, batches = entry.space.d, in_batches(settings.checks.bootstrap)
    arguments = entry.fits[k], entry.options
    if subject.kind == "variables":
        return [
            task(
                "resampling",
                resample_cases,
                entry.space.on_demand,
                *arguments,
                batch,
                settings.resampling_seed,
            )
            for batch in batches
        ]
    shared: dict[str, Any] = {"sampled": subject.sampled}
    if entry.candidate.method.refit:
        shared["groundwork"] = entry.pool_groundwork
    if assigns_by_neighbour(entry.options):
        pool = np.arange(len(subject)) if subject.sampled is None else subject.sampled
        shared["near"] = task("resampling", neighbours, d, pool)
    return [task("resampling", resample, d, *arguments, b, settings.resampling_seed, **shared) for b in batches]


def trust_tasks(entry: Entry, k: int, settings: Settings) -> Trust:
    """The nodes for a recipe's finalist at `k`."""
    subject = entry.space.subject
    nodes: dict[str, Any] = {}
    if settings.checks.bootstrap:
        resamples = _resample_tasks(entry, k, subject, settings)
        sampled = subject.sampled if subject.kind != "variables" else None
        nodes["consensus"] = task("resampling", consensus, entry.fits[k], resamples, sampled)
        nodes["stability"] = task("resampling", stability, resamples)
    if subject.kind == "cases" and any(column.type != "numeric" for column in entry.space.columns):
        nodes["category_split"] = task("indices", category_split, subject.cases, entry.space.columns, entry.fits[k])
    return Trust(**nodes)
