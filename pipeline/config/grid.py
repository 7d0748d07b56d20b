"""From the lists in `[cluster]` to recipes, and to the reason why any of them is impossible."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import product
from typing import Any, TypeVar

from partita.pipeline.config.auto import AUTO, is_auto, with_blanks_filled
from partita.pipeline.config.recipe import Recipe
from partita.schemas.errors import Refusal, unknown
from partita.schemas.limits import MAX_SOLUTIONS
from partita.schemas.recipe import FitOptions, MetricOptions, Preparation, Value
from partita.schemas.settings import ClusterSettings, Settings
from partita.schemas.settings.analysis import SECTIONS
from partita.schemas.settings.bicluster import METHOD_KEYS
from partita.schemas.settings.cluster import Scale
from partita.schemas.settings.data import COLUMN_KEYS
from partita.stages.dissimilarity.custom import as_metric
from partita.stages.dissimilarity.metrics import EUCLIDEAN
from partita.stages.dissimilarity.record import Metric
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.methods import METHOD_NAMES, as_method, method_of
from partita.stages.fit.record import Method
from partita.stages.indices.records import RULES

Record = TypeVar("Record", Method, Metric)
_OF_TABLES = {"fit_on": None, "metric": None, "mode": "cases", "transform": ("none",), "reduce": ("none",)}
"""The settings that need a table, and the value of each that asks for nothing."""


def metric_options(settings: Settings) -> MetricOptions:
    return MetricOptions(settings.cluster.minkowski_p, settings.gower)


def _records(given: Iterable[Any], record_of: Callable[[Any], Record]) -> Iterator[Record]:
    """The records of names, of the user's own code, and of tables that name such code. No two share a name."""
    pairs = [pair for each in given for pair in (each.items() if isinstance(each, Mapping) else [(None, each)])]
    taken = Counter({each for name, each in pairs if name is None and isinstance(each, str)})
    for name, each in pairs:
        record = record_of(each)
        if name is not None or not isinstance(each, str | None):
            # A number tells clusterers of one class apart, and KMeans() from "kmeans".
            taken[name := str(name or record.name)] += 1
            record = replace(record, name=name if taken[name] == 1 else f"{name}{taken[name]}")
        yield record


def _scales(cluster: ClusterSettings, metric: Metric, transform: object) -> Sequence[Scale]:
    if metric.default_scale is None:
        return ["none"]
    if cluster.mode == "variables":
        if others := set(cluster.scale or ()) - {"zscore"}:
            raise Refusal(
                f'scale = "{min(others)}" does not apply in variable mode, which always z-scores the '
                'columns. Remove it, or use "zscore".'
            )
        return ["zscore"]
    return cluster.scale or ["none" if transform == "hellinger" else metric.default_scale]


def _methods(cluster: ClusterSettings, metric: Metric) -> Sequence[Any]:
    if cluster.method and cluster.method != (AUTO,):
        return cluster.method
    if cluster.linkage or cluster.height is not None:
        return ["hierarchical"]
    return ["kmeans" if metric.has_points else "pam"]


def _objection_to_reducing(settings: Settings, metric: Metric) -> str | None:
    if settings.cluster.mode == "variables":
        return "reduce takes principal components of the columns, which variable mode clusters. Remove it."
    if metric.accepts != "numeric" or metric.needs_counts:
        return f"reduce gives scores of either sign, which {metric.title} does not suit. Use another metric."
    return None


def _objection(settings: Settings, metric: Metric, method: Method) -> str | None:
    if not method.needs_metric and (settings.cluster.mode == "variables" or settings.data.kind == "dissimilarity"):
        return f'{method.title.capitalize()} models the rows of a table of cases. Use method = "pam" or "hierarchical".'
    if settings.cluster.mode == "variables" and metric.cases_only:
        return f'{metric.title} compares cases, not variables. Use metric = "correlation" in variable mode.'
    if settings.cluster.mode == "variables" and metric.needs_counts:
        return (
            f"{metric.title} takes no negative values, and variable mode z-scores the columns. "
            'Use metric = "correlation", or "jaccard" with transform = "presence".'
        )
    if settings.data.incomplete == "keep" and (method.accepts or metric.accepts) != "any":
        gower = ", or the gower metric" if settings.cluster.mode == "cases" else ""
        return f'incomplete = "keep" leaves blanks, and {metric.title} takes none. Use "drop" or "impute"{gower}.'
    if settings.cluster.height is not None and not method.grows_tree:
        return f'height cuts a tree, and {method.title} grows none. Use k, or method = "hierarchical".'
    return method.objection(metric)


def asked_values(settings: Settings, method: Method, own: Any) -> tuple[Value, ...]:
    """The values to sweep, or none if only the data can tell."""
    if (swept := method.sweeps) is None:
        return (None,)
    if settings.cluster.height is not None:
        return ()
    given = settings.cluster.k if method.sweeps_k else getattr(own, swept.name, None)
    return tuple(sorted(set(given or (() if callable(swept.values) else swept.values)), key=float))  # type: ignore[arg-type]


def recipe_of(settings: Settings, preparation: Preparation, method: Method, metric: Metric, **changes: Any) -> Recipe:
    """The recipe of these parts, with the `FitOptions` that `settings` and `changes` give its method."""
    own = changes.pop("own", getattr(settings, method.name, None) if "own" in method.reads else None)
    values = asked_values(settings, method_of(FitOptions(method, own=own)), own)
    values = (1, *values) if method.has_baseline and 1 not in values else values
    if own and method.sweeps and hasattr(own, method.sweeps.name):
        # No fit depends on which others are asked for.
        own = own.model_copy(update={method.sweeps.name: None})
    given: dict[str, Any] = (
        dict(settings.cluster) | {"seed": settings.seed, "sample_size": settings.sample_limit, "own": own} | changes
    )
    options = FitOptions(method, **{name: given[name] for name in method.reads})
    method = method_of(options)
    objection = _objection(settings, metric, method)
    if preparation.reduce:
        objection = objection or _objection_to_reducing(settings, metric)
    return Recipe(preparation, method, metric, replace(options, method=method), values, objection)


def _refuse_contradictions(settings: Settings) -> None:
    cluster = settings.cluster
    for method in cluster.method or ():
        if isinstance(method, str) and method in METHOD_KEYS and method not in METHOD_NAMES:
            raise Refusal(f'method = "{method}" finds biclusters. Add --mode biclusters, or put it under [bicluster].')
    for linkage in cluster.linkage or ():
        if linkage not in LINKAGES:
            raise unknown("linkage", linkage, LINKAGES)
    if settings.data.kind == "dissimilarity":
        needless = [
            *(f"cluster.{key}" for key, usual in _OF_TABLES.items() if getattr(cluster, key) not in (None, usual)),
            *(f"data.{key}" for key in COLUMN_KEYS if key != "id" and getattr(settings.data, key)),
        ]
        if needless:
            raise Refusal(f"{needless[0]} does not apply to a given dissimilarity matrix. Remove it.")
    if settings.output.match and (cluster.mode == "variables" or settings.data.kind == "dissimilarity"):
        raise Refusal("output.match needs a table of cases, which an earlier model can label. Remove it.")


def named_solution(
    choose: int | str | None, recipes: Sequence[Recipe], guess: bool = False
) -> tuple[str, Value] | None:
    """The recipe's name and the value of the solution that `choose` names. None if it is a rule or a k.

    With `guess` the values are not final, so that an unknown name is passed over.
    """
    if not isinstance(choose, str) or choose in RULES:
        return None
    solutions = {recipe.solution(value): (recipe, value) for recipe in recipes for value in recipe.values}
    # A transform that all recipes share may be left out of the name.
    shared = {recipe.preparation.transform_name for recipe in recipes}
    found = solutions.get(choose) or (solutions.get(f"{shared.pop()}-{choose}") if len(shared) == 1 else None)
    # Every solution's name has a hyphen, so a word without one is a misspelt rule.
    if found is None and not (guess and "-" in choose):
        possible = (name for name, (recipe, _) in solutions.items() if not recipe.objection)
        raise unknown("rule or solution for choose:", choose, [*RULES, *possible])
    if found and found[0].objection:
        raise Refusal(f"choose names {choose}, which is skipped: {found[0].objection}")
    return found and (found[0].name, found[1])


def idle_settings(settings: Settings, recipes: Sequence[Recipe]) -> list[str]:
    """The changed settings of methods and metrics that are not in the grid."""
    possible = [each for each in recipes if not each.objection]
    read = {name for each in possible for name in (each.method.name, *each.method.reads, *each.metric.reads)}
    read |= {"method", *(each.method.sweeps.name for each in possible if each.method.sweeps)}
    read |= {"metric" for each in possible if each.method.needs_metric}
    keys = ("k", "metric", *(field.name for field in (*fields(FitOptions), *fields(MetricOptions))), *METHOD_NAMES)
    changed = {key: f"cluster.{key}" for key, value in ClusterSettings() if getattr(settings.cluster, key) != value}
    changed |= {key: f"[{key}]" for key in SECTIONS if key in keys and getattr(settings, key) != SECTIONS[key]()}
    return [changed[key] for key in keys if key in changed and key not in read]


def refuse_if_none_left(recipes: Sequence[Recipe]) -> None:
    if all(recipe.objection for recipe in recipes):
        raise Refusal("\n".join(list(dict.fromkeys(str(recipe.objection) for recipe in recipes))[:3]))


def _grid(settings: Settings) -> Iterator[Recipe]:
    cluster = settings.cluster
    metrics = [None] if settings.data.kind == "dissimilarity" else cluster.metric or ["euclidean"]
    reductions = [None if isinstance(each, str) else each for each in cluster.reduce or ["none"]]
    for asked in _records(metrics, lambda given: as_metric(given, metric_options(settings))):
        for method, transform in product(_records(_methods(cluster, asked), as_method), cluster.transform or ["none"]):
            metric = asked if method.needs_metric else EUCLIDEAN
            # Any transform but presence would spoil 0/1 data.
            applied: Any = "none" if metric.accepts == "binary" and transform != "presence" else transform
            linkages = (cluster.linkage or ["ward"]) if method.grows_tree else ["ward"]
            for scale, reduce, linkage in product(_scales(cluster, metric, applied), reductions, linkages):
                preparation = Preparation(scale, applied, reduce, cluster.fit_on)
                yield recipe_of(settings, preparation, method, metric, linkage=linkage)


def expand(settings: Settings) -> list[Recipe]:
    """Every recipe that the settings ask for, once. Refuses them if none is possible.

    Under auto these are the recipes of k-means, to which the search adds others.
    """
    _refuse_contradictions(settings)
    found: dict[str, Recipe] = {}
    for recipe in _grid(with_blanks_filled(settings)):
        if found.setdefault(recipe.name, recipe).preparation != recipe.preparation:
            raise Refusal(f"Two tables in transform would both be called {recipe.name}. Give each a run of its own.")
    recipes = list(found.values())
    if (count := sum(len(recipe.values) for recipe in recipes)) > MAX_SOLUTIONS:
        most = max(len(recipe.values) for recipe in recipes)
        raise Refusal(
            f"The grid has {count:,} solutions ({len(recipes)} recipes at {most} values of k), and the "
            f"limit is {MAX_SOLUTIONS:,}. Shorten the lists, or split the grid over several runs."
        )
    refuse_if_none_left(recipes)
    named_solution(settings.cluster.choose, recipes, guess=is_auto(settings) or not all(r.values for r in recipes))
    return recipes
