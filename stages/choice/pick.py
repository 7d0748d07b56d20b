"""Picks one solution of a recipe's sweep by a rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import Any

from partita.schemas.errors import Refusal
from partita.schemas.fits import Fit
from partita.schemas.indices import Gap, Indices
from partita.schemas.recipe import Value
from partita.schemas.resampling import Consensus, Stability
from partita.stages.choice.finalists import mean_stability
from partita.stages.indices.records import INDICES, RULES, hartigan_index


@dataclass(frozen=True)
class Pick:
    """The solution that stands for a recipe, and the figures that it was picked by."""

    value: Value
    clusters: int
    rule: str
    """What picked it: a rule, or "score", "only", "given" or "smallest"."""
    instead_of: str | None
    """What `choose` asked for, if that gave no solution."""
    suggested: dict[str, Value]
    """What each rule picks."""
    curves: dict[str, dict[Any, float]]
    """Each figure at each value. The gap statistic starts at k = 1 whatever was asked for."""
    short: tuple[Value, ...]
    """The values at which there are fewer clusters than were asked for, or none. No rule picks one."""
    failures: dict[Value, str]
    """Why the method has no sound fit, at each value where it has none."""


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
    resampled: Mapping[Value, tuple[Stability, Consensus | None]] | None = None,
    baseline: Value = None,
    scores: Mapping[Value, float] | None = None,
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
    resampled
        The results of `stability` and `consensus` at each value, for the rules that need them.
    baseline
        A value that was fitted only to compare with. No rule picks it.
    scores
        The judge's, at each value. They take the place of the default rule.
    """
    failures = {value: fit.attrs["failure"] for value, fit in fits.items() if fit.attrs["failure"]}
    unasked = set() if baseline is None else {baseline}
    asked = [value for value in fits if value not in unasked]
    if failures.keys() >= set(asked):
        raise Refusal(failures[asked[0]])
    fits = {value: fit for value, fit in fits.items() if value not in failures}
    counts = {value: judged.sizes["group"] for value, judged in indices.items()}
    short = tuple(value for value, fit in fits.items() if counts[value] < max(fit.attrs["k"], 1))
    if not (usable := [value for value in fits if counts[value] and (value in asked or value in (choose, given))]):
        raise Refusal("The method calls every object noise. Let it form smaller clusters, or use another method.")

    def where_whole(curve: Mapping[Any, float]) -> dict[Any, float]:
        return {value: nan if value in short or value in unasked else figure for value, figure in curve.items()}

    curves, first = _curves(fits, indices, gap), fits[usable[0]]
    if resampled:
        # One cluster comes back in every resample.
        judged = {value: pair if counts[value] > 1 else (None, None) for value, pair in resampled.items()}
        curves["stability"] = {value: mean_stability(each) for value, (each, _) in judged.items()}
        curves["pac"] = {value: nan if each is None else each.attrs["pac"] for value, (_, each) in judged.items()}
    rules = {i.rule: i for i in INDICES if i.applies(first.attrs) and (resampled or not i.needs_resamples)}
    if "hartigan" in rules:
        curves["hartigan"] = hartigan_index(where_whole(curves["wss"]), indices[usable[0]].attrs["effective_size"])
    whole = {name: where_whole(curve) for name, curve in curves.items()}
    suggested: dict[str, Value] = {name: rule.pick(whole) for name, rule in rules.items()}

    def picked(value: Value, rule: str, instead_of: str | None = None) -> Pick:
        return Pick(value, counts[value], rule, instead_of, suggested, curves, short, failures)

    if scores:
        curves["score"] = {value: scores[value] for value in fits}
        if choose is None and given is None:
            return picked(max(usable, key=lambda value: (value not in short, scores[value])), "score")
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
    if len(asked) == 1 and wanted in asked:
        return picked(wanted, "given")
    if wanted in usable:
        return picked(wanted, rule)
    if (by_default := suggested.get(default_rule)) is not None:
        return picked(by_default, default_rule, str(choose))
    return picked(usable[0], "smallest", str(choose))
