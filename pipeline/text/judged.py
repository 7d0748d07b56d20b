"""The short answer of a study that the judge decided, in sentences that the summary, terminal and report share."""

from partita.pipeline.text.answer import Answer
from partita.pipeline.text.formatting import counted, joined
from partita.schemas.bands import STABILITY
from partita.schemas.errors import listed
from partita.schemas.summary import Judged, Rival, Summary
from partita.stages.prepare.toml_text import setting

MOST_REASONS = 3
_REASONS = {
    "fit": "the clusters describe the rows well",
    "separation": "the clusters stand apart",
    "wholeness": "no cluster hides a clear split",
    "agreement": "different methods agree",
    "balance": "the clusters are few and even",
    "breadth": "no single category decides",
}
_SCALES = {
    "zscore": "as z-scores",
    "range": "scaled by their ranges",
    "robust": "on a robust scale",
    "none": "unscaled",
}
_TRANSFORMS = {"log": "logarithms", "log1p": "logarithms", "sqrt": "square roots"}


def _separation(summary: Summary) -> str:
    valleys = [each.valley for each in summary.boundaries if each.valley is not None]
    if not valleys:
        return ""
    if all(valleys):
        return "Valleys in the density separate them"
    if not any(valleys):
        return "They shade into each other"
    return f"Valleys separate some, but {valleys.count(False)} of {len(valleys)} boundaries cut through a continuum"


def _stability(answer: Answer) -> str:
    stability = answer.own("clusters")["stability"].dropna()
    if stability.empty:
        return ""
    if shaky := int((stability < STABILITY.steps[1][0]).sum()):
        return f"{'none comes' if shaky == len(stability) else f'all but {shaky} come'} back reliably in resamples"
    return "they come back in resamples"


def bottom_line(answer: Answer) -> str:
    """The verdict, the separation and the stability as one statement."""
    summary, verdict = answer.summary, answer.summary.verdict
    clusters = counted(summary.clusters, "cluster")
    if verdict.clustered is False:
        return (
            f"This divides a continuum into {clusters}: there is no evidence of natural groups (p = {verdict.p:.3g}). "
            "Use them as convenient divisions."
        )
    evidence = f"with evidence that the table has groups (p = {verdict.p:.3g})" if verdict.clustered else ""
    found = f"Found {clusters}, {evidence or 'but did not test whether the table has groups at all'}."
    rest = "; ".join(filter(None, (_separation(summary), _stability(answer)))) if summary.clusters > 1 else ""
    return f"{found} {rest[0].upper()}{rest[1:]}." if rest else found


def method(summary: Summary) -> str:
    """By which method, on which preparation."""
    recipe, by_name = summary.recipe, dict[str, list[str]]()
    for column, name in recipe.transform.items() if isinstance(recipe.transform, dict) else ():
        by_name.setdefault(_TRANSFORMS.get(name, name), []).append(column)
    steps = [
        "compared by Gower's coefficient" if recipe.metric == "gower" and recipe.method != "mixture" else "",
        _SCALES[recipe.scale] if recipe.metric != "gower" else "",
        *(f"with {name} of {listed(columns, 4)}" for name, columns in by_name.items()),
        f"after the {recipe.transform} transform" if not by_name and recipe.transform != "none" else "",
        f"reduced to {counted(kept, 'principal component')}" if (kept := summary.pca.clustered) else "",
    ]
    assert summary.account
    noise = f", which calls {counted(summary.noise, 'row')} noise" if summary.noise else ""
    variables = ", ".join(["these variables", *filter(None, steps)])
    return f"The method is {summary.account.method}{noise}, on {variables} ({summary.chosen})."


def why(summary: Summary, judged: Judged) -> str:
    """What the winner was compared with, and what spoke for it."""
    among = f"{counted(judged.candidates, 'candidate')} from {counted(judged.recipes, 'recipe')}"
    if summary.chosen_by == "named":
        return f"It is the solution named in choose. Against {among} it scores {judged.score:.2f}."
    if judged.rerun and summary.verdict.clustered is False:
        return f"Of {among}, it is the plain division with the best score, {judged.score:.2f}."
    reasons = [_REASONS[name] for name in judged.reasons[:MOST_REASONS]]
    because = f" In its favour, {joined(reasons)}." if reasons else ""
    aside = f" Set aside for only repeating a category: {judged.set_aside:,}." if judged.set_aside else ""
    return f"Judged against {among}, it has the best score, {judged.score:.2f}.{because}{aside}"


def rivals(judged: Judged) -> str:
    """The runner-up, and any finer or coarser grouping that is nearly as good."""

    def named(rival: Rival) -> str:
        alike = "the same clusters" if rival.ari == 1 else f"ARI {rival.ari:.2f} with it"
        return f"{rival.solution} (score {rival.score:.2f}, {alike})"

    return " ".join(
        opening.format(rival.clusters) + f" {named(rival)}."
        for opening, rival in (
            ("The runner-up is", judged.runner_up),
            ("A finer grouping, into {}, is nearly as good:", judged.finer),
            ("A coarser grouping, into {}, is nearly as good:", judged.coarser),
        )
        if rival
    )


def short_answer(answer: Answer) -> list[str]:
    """Under auto, the bottom line, the method, the reasons and the rivals. Otherwise nothing."""
    summary, judged = answer.summary, answer.summary.judge
    if judged is None or judged.rerun is None:
        return []
    return [bottom_line(answer), method(summary), why(summary, judged), *filter(None, [rivals(judged)])]


def rerun(judged: Judged) -> list[str]:
    """The lines of an analysis file that give the chosen solution alone."""
    tables = (judged.rerun or {}).items()
    return [line for name, table in tables for line in (f"[{name}]", *(setting(*each) for each in table.items()))]
