"""The judge's part of the summary: the winner's score and reasons, its rivals, and the settings that rerun it."""

from collections.abc import Iterator
from typing import Any

from partita.pipeline.config.auto import is_auto
from partita.pipeline.studies.cluster.study import FittedRecipe, Study
from partita.schemas.recipe import Value
from partita.schemas.summary import Judged, Rival
from partita.stages.indices.groups import crosstab
from partita.stages.resampling.agreement import adjusted_rand

NEARLY_AS_GOOD = 0.85
"""Of the winner's score."""
OWN_MERIT = 0.1
"""A finer or coarser grouping must score this much more than its likeness to the winner alone would give it."""


def _rival(study: Study, fitted: FittedRecipe, value: Value) -> Rival:
    chosen = study.chosen
    labels = chosen.labels_in_table_order(chosen.pick.value), fitted.labels_in_table_order(value)
    return Rival(
        solution=fitted.recipe.solution(value),
        clusters=fitted.indices[value].sizes["group"],
        score=fitted.pick.curves["score"][value],
        ari=adjusted_rand(crosstab(labels[0] + 1, labels[1] + 1)),
    )


def _rivals(study: Study, score: float) -> Iterator[tuple[str, Rival]]:
    """The best other recipe's finalist, and the best solutions with more and fewer clusters that come close."""
    solutions = [(each, value) for each in study.fitted for value in each.pick.curves["score"]]
    solutions.sort(key=lambda solution: -solution[0].pick.curves["score"][solution[1]])
    if others := [(each, value) for each, value in solutions if each is not study.chosen]:
        yield "runner_up", _rival(study, *others[0])
    close = [(each, value) for each, value in solutions if each.pick.curves["score"][value] > NEARLY_AS_GOOD * score]
    for role, sign in (("finer", 1), ("coarser", -1)):
        for each, value in close:
            if sign * (each.indices[value].sizes["group"] - study.chosen.pick.clusters) > 0:
                rival = _rival(study, each, value)
                if rival.score > rival.ari * score + OWN_MERIT:
                    yield role, rival
                    break


def _on_rows(study: Study) -> dict[str, Any]:
    """Those of auto's defaults for `[data]` that made a difference."""
    data, objects, prepared = study.settings.data, study.objects, study.objects.prepared
    assert prepared
    has_dropped = len(objects) + len(prepared.unfitted) < prepared.total_rows
    has_blanks = has_dropped or objects.keeps_blanks or prepared.imputed or objects.observed is not None
    filling = "impute" if data.incomplete == "keep" and not objects.keeps_blanks else data.incomplete
    return {
        "incomplete": has_blanks and filling,
        "least_filled": has_blanks and data.least_filled,
        "wild_rows": len(prepared.unfitted) and data.wild_rows,
        "rating_scales": any(column.type == "ordinal" for column in prepared.columns) and data.rating_scales,
    }


def rerun_settings(study: Study) -> dict[str, dict[str, Any]]:
    """What to add to the analysis file, by table, to get the chosen solution without a search."""
    chosen, prepared = study.chosen, study.objects.prepared
    assert prepared
    recipe, method, columns = chosen.recipe, chosen.recipe.method, chosen.space.columns
    is_all = len(columns) == prepared.cases.shape[1]
    cluster = recipe.parts | {
        "fit_on": None if is_all else [column.name for column in columns],
        "metric": method.needs_metric and not recipe.metric.euclidean and recipe.metric.name,
        "transform": recipe.preparation.transform != "none" and recipe.preparation.transform,
        "gini": "gini" in method.reads and recipe.options.gini,
    }
    own = recipe.options.own.model_dump(mode="json", exclude_defaults=True) if recipe.options.own else {}
    if method.name == "hdbscan":
        own["min_samples"] = recipe.options.own.min_samples
    assert method.sweeps
    (cluster if method.sweeps_k else own)[method.sweeps.name] = chosen.pick.value
    tables = {"data": _on_rows(study), "cluster": {"method": method.name} | cluster, method.name: own}
    given = {name: {key: value for key, value in table.items() if value} for name, table in tables.items()}
    return {name: table for name, table in given.items() if table}


def judged(study: Study) -> Judged | None:
    """None if the judge had no say."""
    if study.search is None:
        return None
    chosen = study.chosen
    score = chosen.pick.curves["score"][chosen.pick.value]
    return Judged(
        score=score,
        **vars(study.search),
        **dict(_rivals(study, score)),
        rerun=rerun_settings(study) if is_auto(study.settings) else None,
    )
