"""A cluster study's answer in plain sentences, which the terminal and the report share."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.text import judged
from partita.pipeline.text.answer import Answer
from partita.pipeline.text.changes import changes
from partita.pipeline.text.formatting import counted
from partita.schemas.bands import AGREEMENT, COPHENETIC, ENTROPY, HOPKINS, SILHOUETTE, Bands
from partita.schemas.errors import listed
from partita.schemas.summary import Summary
from partita.stages.indices.records import RULES

NOTABLE = 0.3
"""A cluster's mean or share is worth a mention from this many standard deviations off the sample's."""
_K_RULES = {"score": "", "only": "", "given": ", as asked", "smallest": ", the smallest k"}
_BOUNDARIES = {
    True: ("The boundary between clusters {} lies in a valley.", "The boundaries between clusters {} lie in valleys."),
    False: (
        "The boundary between clusters {} cuts a continuum.",
        "The boundaries between clusters {} cut a continuum.",
    ),
    None: (
        "Too few cases lie at the boundary {} to judge it.",
        "Too few cases lie at the boundaries {} to judge them.",
    ),
}
_CHOSEN_BY = {
    "only": "",
    "named": " It is the solution named in choose.",
    "stability": " It is the most stable finalist that is not lopsided or a mere category split, if there "
    "is one. Stability favours small k, so look at the others too.",
    "first": " It is the first finalist, since none was resampled.",
}


def verdict(summary: Summary) -> str:
    clustered, p = summary.verdict.clustered, summary.verdict.p
    if clustered is None:
        return f"No verdict on whether there are clusters at all: {summary.withheld['verdict']}."
    against = f"(p = {p:.3g} against tables without groups)"
    if clustered:
        return f"There is evidence of clusters {against}."
    return f"There is no evidence of clusters {against}. Read the partition as a way to divide a continuum."


def boundaries(summary: Summary) -> str:
    """Which boundaries between neighbouring clusters lie in valleys. Without evidence of clusters, none is claimed."""
    said = []
    for valley, (one, several) in _BOUNDARIES.items() if summary.verdict.clustered is not False else ():
        found = [each for each in summary.boundaries if each.valley is valley]
        pairs = ["{}–{}".format(*each.clusters) + (f" ({each.depth:.0%} deep)" if valley else "") for each in found]
        if pairs:
            said.append((one if len(pairs) == 1 else several).format(listed(pairs, 8)))
    return " ".join(said)


def clustered(summary: Summary) -> str:
    """What was clustered."""
    if summary.kind == "dissimilarity":
        return f"Clustered {counted(summary.objects, 'object')} from a given matrix."
    by_type: dict[str, list[str]] = {}
    for name, kind in summary.columns.items():
        by_type.setdefault(kind, []).append(name)
    most = 10 if len(by_type) == 1 else 6
    columns = "; ".join(
        listed(names, most) + ("" if set(by_type) == {"numeric"} else f" ({kind})") for kind, names in by_type.items()
    )
    if summary.kind == "variables":
        what = f"{counted(summary.objects, 'variable')} over {counted(summary.cases or 0, 'row')}"
    else:
        what = f"{counted(summary.objects, 'row')} on {counted(summary.variables or 0, 'variable')}"
    text = f"Clustered {what}: {columns}."
    filled = listed((f"{name} ({count:,})" for name, count in summary.imputed.items()), 6)
    return " ".join(filter(None, (text, filled and f"Blanks filled in: {filled}.", _weighting(summary))))


def described(answer: Answer) -> str:
    """The columns that were profiled but not clustered, apart from those that are reported as left out."""
    summary = answer.summary
    lines = answer.own("profiles")
    names = lines.loc[lines["role"] == "described", "variable"].unique()
    names = [name for name in names if name not in summary.excluded.columns]
    return f"Only described: {listed(names, 8)}." if names else ""


def _weighting(summary: Summary) -> str:
    placed = f" Placed but not fitted: {counted(summary.placed, 'row')}." if summary.placed else ""
    if (weights := summary.weights) is None:
        return placed.strip()
    caveat = "" if weights.fitted else " The method cannot use weights, but shares and profiles are weighted."
    return (
        f"Weighted by {weights.column}, for an effective sample size of {weights.effective_size:,.0f}.{caveat}{placed}"
    )


def choice(summary: Summary) -> str:
    """Which solution is the answer, and why."""
    rule = summary.k_rule
    why = f", by {RULES[rule].picks_by}" if rule in RULES else _K_RULES[rule]
    judge = summary.judge
    among = (
        f" {judged.why(summary, judge)} {judged.rivals(summary, judge)}".rstrip()
        if judge
        else _CHOSEN_BY[summary.chosen_by]
    )
    noise = f" and {summary.noise:,} left as noise" if summary.noise else ""
    return f"Chosen: {summary.chosen}, with {counted(summary.clusters, 'cluster')}{noise}{why}.{among}"


def quality(answer: Answer) -> str:
    """The chosen solution's leading figures, in their conventional words."""
    chosen = answer.solution
    figures: tuple[tuple[str, Any, Bands], ...] = (
        ("Entropy", chosen.get("entropy", np.nan), ENTROPY),
        ("Silhouette", chosen["silhouette"] if answer.is_round else np.nan, SILHOUETTE),
        ("Cophenetic correlation", chosen["cophenetic"], COPHENETIC),
        ("Agreement with the resamples' consensus", answer.summary.consensus.ari, AGREEMENT),
    )
    rated = (f"{name} {bands.rated(value)}." for name, value, bands in figures if pd.notna(value))
    return " ".join([*rated, against_truth(answer.summary)]).strip() if answer.summary.clusters > 1 else ""


def against_truth(summary: Summary) -> str:
    truth = summary.truth
    return f"Agreement with {truth.column} {AGREEMENT.rated(truth.ari)}." if truth and pd.notna(truth.ari) else ""


def tendency(summary: Summary) -> str:
    tests = summary.tendency
    if tests.hopkins is None:
        return ""
    text = f"Hopkins {tests.hopkins:.2f} ± {tests.hopkins_sd:.2f} ({HOPKINS.word(tests.hopkins)})"
    if tests.duda_hart_p is not None:
        text += ", Duda–Hart p " + ("< 0.001" if tests.duda_hart_p < 0.001 else f"= {tests.duda_hart_p:.3f}")
    return f"{text}. Skew or correlation alone can set these off."


def sampling(summary: Summary) -> str:
    by_size: dict[int, list[str]] = {}
    for figure, size in summary.sampled.items():
        by_size.setdefault(size, []).append(figure)
    return " ".join(f"From a sample of {size:,}: {', '.join(figures)}." for size, figures in by_size.items())


def matching(summary: Summary) -> str:
    """How the clusters carry on from the run in `output.match`."""
    return (
        f"The clusters are numbered as in the earlier run. {changes(summary.transitions)}".strip()
        if summary.match
        else ""
    )


def _trait(answer: Answer, line: Any) -> str:
    label = answer.label(line.variable)
    if not pd.isna(line.level):
        between = " = " if answer.display(line.variable).question else " "
        return f"{label}{between}{line.level} ({line.share:.0%})"
    mean = answer.amount(line.variable, line.mean)
    if answer.display(line.variable).period:
        return f"{label} around {mean}"
    return f"{'high' if line.z > 0 else 'low'} {label} ({mean})"


def _with_ends_of_scales(lines: pd.DataFrame, ordinal: Collection[str]) -> pd.DataFrame:
    """The profiles, with further lines for the ends of each ordered scale, such as "Agree or above"."""
    is_ordered = lines["variable"].isin(ordinal) & lines["level"].notna()
    ends = [lines]
    for words, levels in (("below", lines[is_ordered]), ("above", lines[is_ordered][::-1])):
        scales = levels.groupby(["cluster", "variable"], observed=True)
        share, overall, place = scales["share"].cumsum(), scales["overall"].cumsum(), scales.cumcount()
        end = levels.assign(
            level=levels["level"].astype(str) + f" or {words}",
            share=share,
            z=(share - overall) / np.sqrt((overall * (1 - overall)).clip(lower=1e-9)),
        )
        # From the middle of a scale on, the words would no longer say which way a cluster leans.
        ends.append(end[(place > 0) & (2 * place + 1 < scales["share"].transform("size"))])
    return pd.concat(ends)


def traits(answer: Answer) -> dict[int, list[str]]:
    """What sets each chosen cluster apart, most telling first; or its members, where objects have names."""
    if answer.summary.kind != "cases":
        clustered = answer.findings.tables["clustered"]
        names = clustered.iloc[:, 0].astype(str).map(answer.label)
        names = names.mask(clustered["reversed"], names + " (reversed)") if "reversed" in clustered else names
        return {int(cluster): own.tolist() for cluster, own in names.groupby(clustered["cluster"])}
    lines = answer.profiles
    if ordinal := [name for name, kind in answer.summary.columns.items() if kind == "ordinal"]:
        lines = _with_ends_of_scales(lines, ordinal)
    found: dict[int, list[str]] = {int(cluster): [] for cluster in lines["cluster"].unique()}
    # A level is named where it is common, not where it is rare.
    lines = lines.assign(strength=lines["z"].abs().where(lines["level"].isna(), lines["z"]))
    notable = lines[(lines["strength"] >= NOTABLE) & (lines["role"] == "clustered")]
    ranked = notable.sort_values("strength", ascending=False, kind="stable").drop_duplicates(["cluster", "variable"])
    for line in ranked.groupby("cluster").head(5).itertuples():
        found[line.cluster].append(_trait(answer, line))
    return found
