"""The tables with a line for each solution, cluster or variable."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.config.recipe import Recipe
from partita.pipeline.studies.cluster.feasibility import Dropped
from partita.pipeline.studies.cluster.study import FittedRecipe, Study
from partita.schemas.errors import Refusal
from partita.schemas.recipe import Value
from partita.schemas.tables import TABLES, typed
from partita.stages.choice.finalists import mean_stability
from partita.stages.indices.differences import differences
from partita.stages.indices.groups import crosstab
from partita.stages.resampling.agreement import adjusted_rand

UNLISTED = ("negative_share", "effective_size")


def _recipe_columns(recipe: Recipe, value: Value) -> dict[str, Any]:
    names = {"solution": recipe.solution(value), "recipe": recipe.name, "transform": recipe.preparation.transform_name}
    return recipe.parts | names | ({recipe.method.sweeps.name: value} if recipe.method.sweeps else {})


def _fitted_lines(study: Study, fitted: FittedRecipe) -> Iterator[dict[str, Any]]:
    for value in fitted.recipe.values:
        if reason := fitted.pick.failures.get(value):
            yield from _dropped_lines(Dropped(replace(fitted.recipe, values=(value,)), Refusal(reason)))
            continue
        fit, is_finalist = fitted.fits[value], value == fitted.pick.value
        sizes = fitted.indices[value]["size"].values[np.argsort(study.numbers(fitted, value))]
        yield {
            **fit.attrs["figures"],
            **_recipe_columns(fitted.recipe, value),
            "k": fit.attrs["k"],
            "clusters": len(sizes),
            "status": "ok",
            "finalist": is_finalist,
            "chosen": is_finalist and fitted is study.chosen,
            "sizes": " ".join(map(str, sizes)),
            "stability": mean_stability(fitted.stability) if is_finalist else nan,
            **{name: curve.get(value) for name, curve in fitted.pick.curves.items() if name not in UNLISTED},
            **({key: getattr(fitted.agreements[value], key) for key in ("ari", "ami")} if fitted.agreements else {}),
            **(vars(fitted.tree_figures) if fitted.tree_figures else {}),
        }


def _dropped_lines(dropped: Dropped) -> Iterator[dict[str, Any]]:
    outcome = {"status": dropped.status, "reason": dropped.reason, "finalist": False, "chosen": False}
    return (_recipe_columns(dropped.recipe, value) | outcome for value in dropped.recipe.values or [None])


def solutions_table(study: Study) -> pd.DataFrame:
    lines = [
        line
        for each in study.recipes
        for line in (_dropped_lines(each) if isinstance(each, Dropped) else _fitted_lines(study, each))
    ]
    filled = dict.fromkeys(name for line in lines for name in line)
    declared = [name for name, column in TABLES["solutions"].columns.items() if column.required or name in filled]
    return typed(pd.DataFrame(lines, columns=list(dict.fromkeys([*declared, *filled]))), "solutions")


def clusters_table(study: Study) -> pd.DataFrame:
    lines, ids = [], None
    for name, fitted, value in study.solutions():
        objects = fitted.space.objects
        ids = objects.prepared.ids if objects.prepared and objects.kind == "cases" else None
        figures = {key: fitted.indices[value][key].values for key in ("size", "share", "silhouette", "wss", "medoid")}
        if ids is not None:
            figures["medoid_id"] = ids.iloc[figures["medoid"]].astype("str").to_numpy()
        figures["medoid"] = objects.names[figures["medoid"]]
        stability, consensus = fitted.resamples.get(value, (None, None))
        if stability is not None and consensus is not None:
            figures |= {key: stability[key].values for key in ("stability", "recovered", "dissolved")}
            figures["consensus"] = consensus["consensus"].values
        numbers = study.numbers(fitted, value)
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
    if study.objects.kind != "cases":
        return {}
    names, by_cluster, by_variable, clusters = [], [], [], []
    for name, fitted, value in study.solutions():
        if not fitted.profiles or value not in fitted.profiles:
            continue
        profiles, separation = fitted.profiles[value]
        numbers = np.r_[0, study.numbers(fitted, value)][profiles["cluster"].to_numpy()]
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
    variables = stacked(by_variable)
    if questions := {column.name: column.question for column in study.columns if column.question}:
        variables["question"] = variables["variable"].map(questions)
    return {"profiles": typed(profiles, "profiles"), "variables": typed(variables, "variables")}


def tests_table(study: Study) -> pd.DataFrame | None:
    """tests.csv: how the chosen clusters differ on the described columns."""
    if not study.chosen.profiles:
        return None
    profiles, _ = study.chosen.profiles[study.chosen.pick.value]
    if not (profiles["role"] == "described").any():
        return None
    profiles = profiles.assign(cluster=np.r_[0, study.numbering.numbers][profiles["cluster"].to_numpy()])
    cyclic = [column.name for column in study.columns if column.period]
    tests = differences(profiles, study.settings.checks.significance, cyclic)
    return None if tests is None else typed(tests, "tests")


def consensus_table(study: Study) -> pd.DataFrame | None:
    if (consensus := study.chosen.consensus) is None:
        return None
    numbers, counts = study.numbering.numbers, consensus["crosstab"].values
    order = np.argsort(numbers)
    lines = [(numbers[a], numbers[b], counts[a, b]) for a in order for b in order]
    return pd.DataFrame(lines, columns=["cluster", "consensus_cluster", "n"])


def agreement_table(study: Study) -> pd.DataFrame | None:
    labels = {fitted.name: fitted.labels_in_table_order(fitted.pick.value) + 1 for fitted in study.fitted}
    lines = [(a, b, adjusted_rand(crosstab(labels[a], labels[b]))) for a, b in combinations(labels, 2)]
    return pd.DataFrame(lines, columns=["a", "b", "ari"]) if lines else None
