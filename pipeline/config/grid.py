"""From the lists in `[cluster]` to recipes, and to the reason why any of them is impossible."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any

from partita.schemas.errors import Refusal, unknown
from partita.schemas.limits import MAX_SOLUTIONS
from partita.schemas.recipe import FitOptions, MetricOptions, Recipe
from partita.schemas.settings import ClusterSettings, GowerSettings, Settings
from partita.schemas.settings.bicluster import METHOD_KEYS
from partita.schemas.settings.cluster import Scale
from partita.schemas.settings.data import COLUMN_KEYS
from partita.stages.dissimilarity.metrics import metric_named
from partita.stages.dissimilarity.record import Metric
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.methods import method_named
from partita.stages.fit.record import Method
from partita.stages.indices.records import RULES

DEFAULT_KS = tuple(range(2, 11))
_OF_TABLES = ("metric", "mode", "transform")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A recipe with its records and options, its numbers of clusters, and why it is skipped, if it is."""

    recipe: Recipe
    metric: Metric
    method: Method
    options: FitOptions
    ks: tuple[int, ...]
    """Empty until a tree has been cut by height."""
    objection: str | None


def metric_options(settings: Settings) -> MetricOptions:
    return MetricOptions(settings.cluster.minkowski_p, settings.gower)


def _scales(cluster: ClusterSettings, metric: Metric) -> Sequence[Scale]:
    if metric.default_scale is None:
        return ["none"]
    if cluster.mode == "variables":
        if others := set(cluster.scale or ()) - {"zscore"}:
            raise Refusal(
                f'scale = "{min(others)}" does not apply in variable mode, which always z-scores the '
                'columns. Remove it, or use "zscore".'
            )
        return ["zscore"]
    return cluster.scale or ["none" if cluster.transform == "hellinger" else metric.default_scale]


def _methods(cluster: ClusterSettings, metric: Metric) -> Sequence[Any]:
    if cluster.method:
        return cluster.method
    if cluster.linkage or cluster.height is not None:
        return ["hierarchical"]
    return ["kmeans" if metric.euclidean else "pam"]


def _objection(settings: Settings, metric: Metric, method: Method) -> str | None:
    if settings.cluster.mode == "variables" and metric.cases_only:
        return f'{metric.title} compares cases, not variables. Use metric = "correlation" in variable mode.'
    if settings.cluster.mode == "variables" and metric.needs_counts:
        return (
            f"{metric.title} takes no negative values, and variable mode z-scores the columns. "
            'Use metric = "correlation", or "jaccard" with transform = "presence".'
        )
    if settings.data.incomplete == "keep" and metric.accepts != "any":
        return (
            f'incomplete = "keep" needs the gower metric, since {metric.title} takes no blanks. Use "drop" or "impute".'
        )
    if settings.cluster.height is not None and not method.grows_tree:
        return f'height cuts a tree, and {method.title} grows none. Use k, or method = "hierarchical".'
    return method.objection(metric)


def _fit_options(settings: Settings, given: Any, method: Method, linkage: str | None) -> FitOptions:
    values: dict[str, Any] = dict(settings.cluster) | {
        "linkage": linkage,
        "seed": settings.seed,
        "sample_size": settings.sample_limit,
    }
    return FitOptions(given, **{name: values[name] for name in method.reads})


def _refuse_contradictions(settings: Settings) -> None:
    cluster = settings.cluster
    for method in cluster.method or ():
        if isinstance(method, str) and method in METHOD_KEYS:
            raise Refusal(f'method = "{method}" finds biclusters. Add --mode biclusters, or put it under [bicluster].')
    for linkage in cluster.linkage or ():
        if linkage not in LINKAGES:
            raise unknown("linkage", linkage, LINKAGES)
    if settings.data.kind == "dissimilarity":
        defaults = ClusterSettings()
        needless = [
            *(f"cluster.{key}" for key in _OF_TABLES if getattr(cluster, key) != getattr(defaults, key)),
            *(f"data.{key}" for key in COLUMN_KEYS if key != "id" and getattr(settings.data, key)),
        ]
        if needless:
            raise Refusal(f"{needless[0]} does not apply to a given dissimilarity matrix. Remove it.")
    if settings.output.match and (cluster.mode == "variables" or settings.data.kind == "dissimilarity"):
        raise Refusal("output.match needs a table of cases, which an earlier model can label. Remove it.")


def named_solution(choose: int | str, candidates: Sequence[Candidate]) -> tuple[Recipe, int] | None:
    """The recipe and k that `choose` names, or None if it is a rule or a k."""
    if isinstance(choose, int) or choose in RULES:
        return None
    solutions = {c.recipe.solution(k): (c, k) for c in candidates for k in c.ks}
    if choose not in solutions:
        possible = (name for name, (candidate, _) in solutions.items() if not candidate.objection)
        raise unknown("rule or solution for choose:", choose, [*RULES, *possible])
    candidate, k = solutions[choose]
    if candidate.objection:
        raise Refusal(f"choose names {choose}, which is skipped: {candidate.objection}")
    return candidate.recipe, k


def idle_settings(settings: Settings, candidates: Sequence[Candidate]) -> list[str]:
    """The changed settings of methods and metrics that are not in the grid."""
    possible = (each for each in candidates if not each.objection)
    read = {"method", *(name for each in possible for name in (*each.method.reads, *each.metric.reads))}
    unread = [field.name for field in (*fields(FitOptions), *fields(MetricOptions)) if field.name not in read]
    changed = {key: f"cluster.{key}" for key, value in ClusterSettings() if getattr(settings.cluster, key) != value}
    if settings.gower != GowerSettings():
        changed["gower"] = "[gower]"
    return [changed[key] for key in unread if key in changed]


def refuse_if_none_left(candidates: Sequence[Candidate]) -> None:
    if all(candidate.objection for candidate in candidates):
        raise Refusal("\n".join(list(dict.fromkeys(str(c.objection) for c in candidates))[:3]))


def expand(settings: Settings) -> list[Candidate]:
    """Every recipe that the settings ask for, once. Refuses them if none is possible."""
    _refuse_contradictions(settings)
    cluster = settings.cluster
    ks = () if cluster.height is not None else cluster.k or DEFAULT_KS
    names: Sequence[str | None] = [None] if settings.data.kind == "dissimilarity" else cluster.metric or ["euclidean"]
    found: dict[Recipe, Candidate] = {}
    for name in dict.fromkeys(names):
        metric = metric_named(name, metric_options(settings))
        methods = _methods(cluster, metric)
        clusterers = Counter({given for given in methods if isinstance(given, str)})
        for given in methods:
            method = method_named(given)
            if not isinstance(given, str):
                # A number tells clusterers of one class apart, and KMeans() from "kmeans".
                clusterers[method.name] += 1
                if (nth := clusterers[method.name]) > 1:
                    method = replace(method, name=f"{method.name}{nth}")
            linkages: Sequence[str | None] = (cluster.linkage or ["ward"]) if method.grows_tree else [None]
            for scale, linkage in product(_scales(cluster, metric), linkages):
                recipe = Recipe(scale, method.name, name, linkage)
                options = _fit_options(settings, given, method, linkage)
                found[recipe] = Candidate(recipe, metric, method, options, ks, _objection(settings, metric, method))
    candidates = list(found.values())
    if (count := len(candidates) * len(ks)) > MAX_SOLUTIONS:
        raise Refusal(
            f"The grid has {count:,} solutions ({len(candidates)} recipes at {len(ks)} values of k), and the "
            f"limit is {MAX_SOLUTIONS:,}. Shorten the lists, or split the grid over several runs."
        )
    refuse_if_none_left(candidates)
    # Only the tree tells at which k a cut by height falls, so any k of a name will do until then.
    digits = str(cluster.choose).rpartition("-k")[2]
    cuts = ks or ((int(digits),) if digits.isdecimal() else ())
    named_solution(cluster.choose, [replace(candidate, ks=cuts) for candidate in candidates])
    return candidates
