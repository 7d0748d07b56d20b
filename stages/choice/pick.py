"""Picks one solution of a recipe's sweep by a rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import Any

from partita.schemas.errors import Refusal
from partita.schemas.fits import Fit
from partita.schemas.indices import Gap, Indices
from partita.schemas.recipe import Value
from partita.stages.indices.records import INDICES, RULES, hartigan_index


@dataclass(frozen=True)
class Pick:
    """The solution that stands for a recipe, and the figures that it was picked by."""

    value: Value
    clusters: int
    rule: str
    """What picked it: a rule, or "only", "given" or "smallest"."""
    instead_of: str | None
    """What `choose` asked for, if that gave no solution."""
    suggested: dict[str, Value]
    """What each rule picks."""
    curves: dict[str, dict[Any, float]]
    """Each figure at each value. The gap statistic starts at k = 1 whatever was asked for."""
    short: tuple[Value, ...]
    """The values at which there are fewer clusters than were asked for, or none. No rule picks one."""


def _curves(
    fits: Mapping[Value, Fit], indices: Mapping[Value, Indices], gap: Gap | None
) -> dict[str, dict[Any, float]]:
    first = next(iter(fits))
    curves = {name: {value: indices[value].attrs[name] for value in fits} for name in indices[first].attrs}
    for name in ("gap", "gap_se"):
        curves[name] = {} if gap is None else dict(enumerate(gap[name].values.tolist(), start=1))
    return curves


def pick_solution(
    fits: Mapping[Value, Fit],
    indices: Mapping[Value, Indices],
    gap: Gap | None,
    choose: int | str | None,
    default_rule: str = "silhouette",
    given: Value = None,
) -> Pick:
    """The solution that `choose` picks, or else the one that the default rule does.

    Parameters
    ----------
    fits, indices
        The results of `fit` and `indices` at each value of the swept parameter, in rising order.
    gap
        The result of `gap_statistic`, if there is one.
    choose
        A rule or a number of clusters. None stands for the `default_rule`.
    given
        A value of the swept parameter, which wins over `choose`.
    """
    counts = {value: judged.sizes["group"] for value, judged in indices.items()}
    short = tuple(value for value, fit in fits.items() if counts[value] < max(fit.attrs["k"], 1))
    if not (usable := [value for value in fits if counts[value]]):
        raise Refusal("The method calls every object noise. Let it form smaller clusters, or use another method.")

    def where_whole(curve: Mapping[Any, float]) -> dict[Any, float]:
        return {value: nan if value in short else figure for value, figure in curve.items()}

    curves, first = _curves(fits, indices, gap), fits[usable[0]]
    rules = {index.rule: index for index in INDICES if index.applies(first.attrs)}
    if "hartigan" in rules:
        curves["hartigan"] = hartigan_index(where_whole(curves["wss"]), first.sizes["object"])
    whole = {name: where_whole(curve) for name, curve in curves.items()}
    suggested: dict[str, Value] = {name: rule.pick(whole) for name, rule in rules.items()}

    def picked(value: Value, rule: str, instead_of: str | None = None) -> Pick:
        return Pick(value, counts[value], rule, instead_of, suggested, curves, short)

    choose = choose or default_rule
    wanted: Value
    if given is not None:
        wanted, rule = given, "given"
    elif choose in RULES:
        wanted, rule = suggested.get(str(choose)), str(choose)
    else:
        wanted, rule = next((value for value in usable if fits[value].attrs["k"] == choose), nan), "given"
    if len(fits) == 1 and (wanted in fits or choose == default_rule):
        return picked(usable[0], "only")
    if wanted in usable:
        return picked(wanted, rule)
    if (by_default := suggested.get(default_rule)) is not None:
        return picked(by_default, default_rule, str(choose))
    return picked(usable[0], "smallest", str(choose))
