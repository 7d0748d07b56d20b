"""The chosen clusters' numbers: by falling size, or as in the earlier run that `output.match` names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from partita.pipeline.graph.engine import Engine
from partita.pipeline.graph.nodes import Node, source, task
from partita.pipeline.prediction.predictor import Predictor, read_model
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.table_source import table_source
from partita.schemas.arrays import Bools, Ints
from partita.schemas.errors import Refusal
from partita.schemas.fits import Fit
from partita.schemas.recipe import Value
from partita.schemas.settings.output import EarlierResult
from partita.schemas.summary import Pairing, Transition
from partita.schemas.table import Table
from partita.stages.fit.partition import labels_of, renumbered
from partita.stages.placement.matching import match_clusters
from partita.stages.placement.transitions import transitions


@dataclass(frozen=True)
class Earlier:
    """The node of where an earlier model places each row, and the numbers that the model uses."""

    clusters: Node
    known: list[int]


@dataclass(frozen=True)
class Numbering:
    numbers: Ints
    """The number of each cluster, taken by falling size."""
    pairings: list[Pairing] | None = None
    transitions: Sequence[Transition] = ()


def _earlier_clusters(table: Table, model: dict[str, Any], code: Any) -> tuple[Ints, Bools]:
    placed = Predictor(model, code).added_columns(table)
    return placed["cluster"].to_numpy(np.int64, na_value=0), placed["cluster_unusual"].to_numpy(bool, na_value=False)


def earlier_run(match: Path | EarlierResult, table: Table, engine: Engine) -> Earlier:
    """Label the rows by an earlier run's model. This comes first, so that a bad match costs no fitting."""
    model, code = (read_model(match), None) if isinstance(match, Path) else (match.model, match.code)
    if model is None or model.get("kind") != "clusters":
        raise Refusal(f"output.match names {match}, which is not a clustering of cases. Name one that is.")
    node = task("model", _earlier_clusters, table_source(table), source(model), source(code))
    try:
        engine.trial(node)
    except Refusal as refusal:
        raise Refusal(f"output.match names {match}, which cannot label these rows. {refusal}") from None
    return Earlier(node, sorted(set(model["centres"]["clusters"]) - {0}))


def own_numbers(fit: Fit) -> list[int]:
    """The number of each cluster under a method that keeps its labels."""
    return [int(label) + 1 for label in fit["label"].values]


def _matched(fit: Fit, rows: Ints, placed: tuple[Ints, Bools], known: list[int]) -> Numbering:
    earlier, unusual = placed[0][rows - 1], placed[1][rows - 1]
    pairings = match_clusters(fit, earlier, known)
    numbers = np.array([pairing.cluster for pairing in pairings])
    return Numbering(numbers, pairings, transitions(earlier, renumbered(labels_of(fit), numbers), known, unusual))


def matching_task(sweep: Sweep, value: Value, earlier: Earlier) -> Node:
    """The `Numbering` that an earlier run gives a recipe's solution at `value`."""
    return task("model", _matched, sweep.fits[value], sweep.space.objects.names, earlier.clusters, earlier.known)
