"""The tables with a line for each solution, cluster or variable."""

from collections.abc import Iterator
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.studies.cluster.choice import Finalist
from partita.pipeline.studies.cluster.entries import Dropped
from partita.pipeline.studies.cluster.study import Study
from partita.schemas.tables import TABLES, typed
from partita.stages.indices.groups import crosstab
from partita.stages.indices.records import INDICES
from partita.stages.resampling.agreement import adjusted_rand


def _fitted_lines(study: Study, finalist: Finalist) -> Iterator[dict[str, Any]]:
    tree = finalist.sweep.tree_figures
    for k in finalist.entry.ks:
        is_finalist = k == finalist.k
        sizes = finalist.sweep.indices[k]["size"].values[np.argsort(study.numbers(finalist, k))]
        yield {
            "k": k,
            "status": "ok",
            "finalist": is_finalist,
            "chosen": is_finalist and finalist is study.chosen,
            "sizes": " ".join(map(str, sizes)),
            "objective": finalist.sweep.fits[k].attrs.get("objective"),
            "stability": finalist.stability if is_finalist else nan,
            **{name: curve.get(k) for name, curve in finalist.curves.items()},
            **(vars(tree) if tree else {}),
        }


def _dropped_lines(dropped: Dropped) -> Iterator[dict[str, Any]]:
    for k in dropped.candidate.ks or [None]:
        yield {"k": k, "status": dropped.status, "reason": dropped.reason, "finalist": False, "chosen": False}


def solutions_table(study: Study) -> pd.DataFrame:
    lines = [
        {"solution": each.recipe.solution(line["k"]), **vars(each.recipe), **line}
        for each in study.recipes
        for line in (_fitted_lines(study, each) if isinstance(each, Finalist) else _dropped_lines(each))
    ]
    columns = dict.fromkeys([*TABLES["solutions"].columns, *(index.name for index in INDICES)])
    return typed(pd.DataFrame(lines, columns=list(columns)), "solutions")


def clusters_table(study: Study) -> pd.DataFrame:
    lines, ids = [], None
    for name, finalist, k in study.solutions():
        subject = finalist.subject
        ids = subject.prepared.ids if subject.prepared and subject.kind == "cases" else None
        figures = {key: finalist.sweep.indices[k][key].values for key in ("size", "silhouette", "wss", "medoid")}
        if ids is not None:
            figures["medoid_id"] = ids.iloc[figures["medoid"]].astype("str").to_numpy()
        figures["medoid"] = subject.names[figures["medoid"]]
        stability, consensus = finalist.trust.stability, finalist.trust.consensus
        if k == finalist.k and stability is not None and consensus is not None:
            figures |= {key: stability[key].values for key in ("stability", "recovered", "dissolved")}
            figures["consensus"] = consensus["consensus"].values
        numbers = study.numbers(finalist, k)
        names = study.names if name == study.chosen.name else {}
        lines += [
            {"solution": name, "cluster": numbers[c], "cluster_name": names.get(numbers[c])}
            | {key: values[c] for key, values in figures.items()}
            for c in np.argsort(numbers)
        ]
    absent = {"medoid_id": ids is None, "cluster_name": not study.names}
    columns = [column for column in TABLES["clusters"].columns if not absent.get(column)]
    return typed(pd.DataFrame(lines, columns=columns), "clusters")


def profile_tables(study: Study) -> dict[str, pd.DataFrame]:
    """profiles.csv and variables.csv, in case mode."""
    if study.subject.kind != "cases":
        return {}
    names, by_cluster, by_variable, clusters = [], [], [], []
    for name, finalist, k in study.solutions():
        assert finalist.sweep.profiles
        profiles, separation = finalist.sweep.profiles[k]
        numbers = np.r_[0, study.numbers(finalist, k)][profiles["cluster"].to_numpy()]
        order = np.argsort(numbers, kind="stable")
        names.append(name)
        by_cluster.append(profiles.take(order) if name == study.chosen.name else profiles)
        by_variable.append(separation)
        clusters.append(numbers[order])

    def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat(frames, ignore_index=True)
        table.insert(
            0,
            "solution",
            pd.array(names, dtype="str").take(np.repeat(range(len(names)), [len(f) for f in frames])),
        )
        return table

    profiles, numbers = stacked(by_cluster), np.concatenate(clusters)
    profiles["cluster"] = pd.array(["all", *map(str, range(1, numbers.max() + 1))], dtype="str").take(numbers)
    return {"profiles": typed(profiles, "profiles"), "variables": typed(stacked(by_variable), "variables")}


def consensus_table(study: Study) -> pd.DataFrame | None:
    if (consensus := study.chosen.trust.consensus) is None:
        return None
    numbers, counts = study.numbering.numbers, consensus["crosstab"].values
    order = np.argsort(numbers)
    lines = [(numbers[a], numbers[b], counts[a, b]) for a in order for b in order]
    return pd.DataFrame(lines, columns=["cluster", "consensus_cluster", "n"])


def agreement_table(study: Study) -> pd.DataFrame | None:
    labels = {finalist.name: finalist.labels_in_table_order() for finalist in study.finalists}
    lines = [(a, b, adjusted_rand(crosstab(labels[a], labels[b]))) for a, b in combinations(labels, 2)]
    return pd.DataFrame(lines, columns=["a", "b", "ari"]) if lines else None
