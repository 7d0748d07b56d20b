"""When a study is `method = "auto"`, and the defaults that it has of its own."""

from typing import Any

from partita.schemas.errors import Refusal
from partita.schemas.settings import Settings
from partita.stages.indices.records import RULES

AUTO = "auto"
WITHOUT_SEARCH = {"method": "pam"}
"""Keeps auto's defaults out of the settings of a command that fits nothing. PAM suits any metric."""
_OF_A_METHOD = ("metric", "linkage", "height", "algorithm", "starts", "iterations", "swaps")
_DEFAULTS: dict[str, dict[str, Any]] = {
    "cluster": {"method": (AUTO,)},
    "data": {"incomplete": "keep", "least_filled": 0.5, "wild_rows": "place", "rating_scales": True},
    "checks": {"gap": 0, "bootstrap": 40},
}
_SEARCHED = {
    "cluster": ("gini",),
    "mixture": ("covariance", "effort", "components"),
    "hdbscan": ("min_cluster_size", "min_samples"),
}
DECIDED_BY_AUTO = frozenset(_OF_A_METHOD).union(*_DEFAULTS.values())
"""The settings that change an automatic run even if they are given their usual defaults."""


def is_auto(settings: Settings) -> bool:
    """Whether validated settings leave the method to the search."""
    return settings.cluster.method == (AUTO,)


def overruled(settings: Settings) -> list[str]:
    """The changed settings of single methods that the search sets for itself."""
    usual = Settings()
    return [
        f"{name}.{key}"
        for name, keys in _SEARCHED.items()
        for key in keys
        if getattr(getattr(settings, name), key) != getattr(getattr(usual, name), key)
    ]


def _obstacle(settings: Settings) -> str | None:
    """What the search cannot do with."""
    cluster = settings.cluster
    obstacles = {
        "other methods beside it": len(cluster.method or ()) > 1,
        'mode = "variables"': cluster.mode == "variables",
        "a given matrix": settings.data.kind == "dissimilarity",
        f'choose = "{cluster.choose}"': cluster.choose in RULES,
        **{key: getattr(cluster, key) is not None for key in ("metric", "linkage", "height")},
    }
    return next((name for name, applies in obstacles.items() if applies), None)


def with_auto(settings: Settings) -> Settings:
    """The settings with auto's defaults, if they name it or imply no other method."""
    cluster, obstacle = settings.cluster, _obstacle(settings)
    is_named = any(isinstance(method, str) and method == AUTO for method in cluster.method or ())
    if is_named and obstacle:
        raise Refusal(f'method = "auto" does not go with {obstacle}. Remove one of the two.')
    if not is_named and (cluster.method or obstacle or cluster.model_fields_set.intersection(_OF_A_METHOD)):
        return settings
    changed = {}
    for name, defaults in _DEFAULTS.items():
        section = getattr(settings, name)
        given = {key for key in section.model_fields_set if getattr(section, key) is not None}
        changed[name] = section.model_copy(update={key: defaults[key] for key in defaults.keys() - given})
    return settings.model_copy(update=changed)


def with_blanks_filled(settings: Settings) -> Settings:
    """The settings of the recipes that take no blanks. Under auto, they fill in those that the others keep."""
    if not is_auto(settings) or settings.data.incomplete != "keep":
        return settings
    return settings.model_copy(update={"data": settings.data.model_copy(update={"incomplete": "impute"})})
