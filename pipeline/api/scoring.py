"""Anyone's labels as a method that fits nothing, so that the one pipeline judges them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.api.analysis import Analysis
from partita.pipeline.api.result import Result
from partita.pipeline.config.auto import WITHOUT_SEARCH
from partita.pipeline.config.configure import merged, validated
from partita.pipeline.readers import read_table
from partita.schemas.errors import Refusal, unknown
from partita.schemas.limits import MAX_K
from partita.schemas.recipe import FitOptions
from partita.schemas.settings import Settings
from partita.schemas.table import Table
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.record import NOISE, Method, Partition
from partita.stages.prepare.entries import entries_of
from partita.stages.prepare.matrix import prepare_matrix

OF_A_FIT = ("method", "linkage", "k", "choose", "height", "bootstrap", "gap", "match")
"""The settings that mean nothing without a method to fit."""


def score_labels(source: Any, labels: Any, keywords: dict[str, Any]) -> Result:
    if needless := [key for key in OF_A_FIT if keywords.get(key)]:
        raise Refusal(f"score judges the labels that it is given, and has no use for {needless[0]}. Remove it.")
    analysis = Analysis.of(source, keywords | WITHOUT_SEARCH)
    settings, data = analysis.settings, analysis.source()
    if settings.study != "cluster":
        raise Refusal(f"score judges clusters, and these settings ask for a {settings.study} study.")
    if analysis.is_batch:
        raise Refusal("score judges one set of labels, and has no use for data.by. Score each group's rows alone.")
    table = read_table(data, settings.data, analysis.resources.memory)
    changes: dict[str, Any] = {"checks": {"bootstrap": 0, "gap": 0}, "output": {"match": None}}
    if isinstance(labels, str):
        if labels not in table.cells:
            raise unknown("column", labels, table.cells.columns)
        changes["data"] = {"exclude": (*settings.data.exclude, labels)}
        labels = table.cells[labels]
    elif isinstance(labels, pd.Series) and isinstance(data, pd.DataFrame) and settings.cluster.mode == "cases":
        labels = _aligned(labels, data.index) if settings.data.kind != "dissimilarity" else labels

    codes, names = _coded(labels, _objects(table, settings))
    method = Method(
        "given", "the given labels", partial(_partitions, codes), sweeps=None, reads=(), takes_weights=True,
        keeps_labels=True,
    )  # fmt: skip
    changes["cluster"] = dict.fromkeys(("linkage", "k", "choose", "height")) | {"method": method}
    changes["output"]["names"] = settings.output.names or names
    given = {key: dict(value) if key in changes else value for key, value in settings}
    scoring = validated(merged(given, changes))
    return replace(analysis, settings=scoring, data=None if analysis.data is None else data).run()


def _aligned(labels: pd.Series, index: pd.Index) -> pd.Series:
    if labels.index.equals(index):
        return labels
    if not (labels.index.is_unique and labels.index.isin(index).all()):
        raise Refusal("The labels' index is not the table's. To go by position, give labels.to_numpy().")
    return labels.reindex(index)


def _objects(table: Table, settings: Settings) -> pd.Index:
    """The names by which the stages know the objects, in the order of the input."""
    if settings.data.kind == "dissimilarity":
        given = prepare_matrix(table)
        return pd.Index(given.matrix["object"].values[np.argsort(given.order)])
    if settings.cluster.mode == "variables":
        return table.cells.columns
    return pd.RangeIndex(1, len(table.cells) + 1)


def _coded(labels: Any, objects: pd.Index) -> tuple[pd.Series, dict[int, str]]:
    """Each object's label from 0, and each cluster's name, unless the labels are the clusters' numbers already."""
    if isinstance(labels, pd.Series) and objects.dtype == "str" and labels.index.isin(objects).all():
        labels = labels.reindex(objects)
    if np.shape(labels) != (len(objects),):
        raise Refusal(f"There are {len(objects):,} objects, but the labels have the shape {np.shape(labels)}.")
    entries = entries_of(labels if isinstance(labels, pd.Series) else pd.Series(np.asarray(labels, dtype=object)))
    text = pd.Series(entries.text.to_pylist(), dtype="str").mask(entries.numbers == NOISE)
    names = text.iloc[np.lexsort((text.fillna(""), entries.numbers))].dropna().unique().tolist()
    if not 1 <= len(names) <= MAX_K:
        raise Refusal(f"The labels make {len(names):,} clusters, and there may be from 1 to {MAX_K:,}.")
    codes = pd.Series(pd.Index(names).get_indexer(text)[entries.of_row], objects)
    numbered = dict(enumerate(names, 1))
    return codes, {} if all(str(number) == name for number, name in numbered.items()) else numbered


def _partitions(
    codes: pd.Series, d: Dissimilarity, values: Sequence[None], options: FitOptions, precomputed: None
) -> list[Partition]:
    return [Partition(codes.loc[d.names].to_numpy())]
