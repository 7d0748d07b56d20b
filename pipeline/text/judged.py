"""The short answer of a study that the judge decided, in sentences that the summary, terminal and report share."""

from typing import Any

from partita.pipeline.text.answer import Answer
from partita.pipeline.text.formatting import WIDTH, counted, joined
from partita.schemas.bands import AGREEMENT, STABILITY
from partita.schemas.errors import listed
from partita.schemas.summary import Judged, Rival, Summary
from partita.stages.prepare.toml_text import setting, toml_key, toml_value

MOST_REASONS = 3
MOST_PAIRS = 2
LINE = WIDTH - 2
RERUN = "To get this solution alone, without the search"
_REASONS = {
    "separation": "stand apart",
    "fit": "describe the rows well",
    "wholeness": "hide no clear split",
    "balance": "make a simple division",
    "breadth": "rest on more than one category",
    "agreement": "are found by different methods",
}
"""What can be said of the winner's clusters, in the order that reads best."""
_SCALES = {
    "zscore": "z-scores",
    "range": "variables scaled by their ranges",
    "robust": "robustly scaled variables",
    "none": "unscaled variables",
}
_TRANSFORMS = {"log": "logarithms", "log1p": "logarithms", "sqrt": "square roots"}


def _separation(summary: Summary) -> str:
    valleys = [each.valley for each in summary.boundaries]
    pairs = ["{} and {}".format(*each.clusters) for each in summary.boundaries if each.valley is False]
    share = "the rest" if pairs else "them"
    parted = f"{'some of ' * (None in valleys)}{share}"
    if not pairs:
        return f"Valleys in the density separate {parted}." if any(valleys) else ""
    if not any(valleys):
        return "The clusters shade into each other."
    if len(pairs) <= MOST_PAIRS:
        blurred = f"Clusters {', and '.join(pairs)}{',' * (len(pairs) > 1)}"
    else:
        blurred = f"Of {len(valleys)} pairs of neighbours, {len(pairs)}"
    return f"{blurred} shade into each other; valleys separate {parted}."


def _stability(answer: Answer) -> str:
    stability = answer.own("clusters")["stability"].dropna()
    if stability.empty:
        return ""
    stable = int((stability >= STABILITY.steps[1][0]).sum())
    if stable == len(stability):
        return f"{'Both' if stable == 2 else 'All'} are stable under resampling."
    how_many = f"Only {stable} of the {len(stability)}" if stable else "None"
    return f"{how_many} {'are' if stable > 1 else 'is'} stable under resampling."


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
    untested = f"with no verdict on whether the table has groups at all: {summary.withheld.get('verdict')}"
    found = f"Found {clusters}, {evidence or untested}."
    rest = (_separation(summary), _stability(answer)) if summary.clusters > 1 else ()
    return " ".join(filter(None, (found, *rest)))


def method(summary: Summary) -> str:
    """By which method, on which preparation."""
    recipe, by_name = summary.recipe, dict[str, list[str]]()
    for column, name in recipe.transform.items() if isinstance(recipe.transform, dict) else ():
        by_name.setdefault(_TRANSFORMS.get(name, name), []).append(column)
    assert summary.account
    basis = f" on {_SCALES[recipe.scale]}"
    if recipe.metric == "gower":
        basis = "" if recipe.method == "mixture" else " under Gower's coefficient"
    steps = [
        summary.account.method + basis,
        *(f"with {name} of {listed(columns, 4)}" for name, columns in by_name.items()),
        f"after the {recipe.transform} transform" if not by_name and recipe.transform != "none" else "",
        f"reduced to {counted(kept, 'principal component')}" if (kept := summary.pca.clustered) else "",
    ]
    noise = f" It leaves {counted(summary.noise, 'row')} in no cluster, as noise." if summary.noise else ""
    return f"The method is {', '.join(filter(None, steps))} ({summary.chosen}).{noise}"


def why(summary: Summary, judged: Judged) -> str:
    """What the winner was compared with, and what spoke for it."""
    if summary.chosen_by == "named":
        return f"It is the solution named in choose, and scores {judged.score:.2f}."
    if judged.rerun and summary.verdict.clustered is False:
        return "Without evidence of groups, it was chosen as the best of the plain divisions."
    among = counted(judged.candidates, "candidate") if judged.rerun else "the grid"
    reasons = [words for name, words in _REASONS.items() if name in judged.reasons[:MOST_REASONS]]
    because = f": its clusters {joined(reasons)}" if reasons else ""
    aside = " Groupings that only repeat a category were set aside." if judged.set_aside else ""
    return f"It has the best score of {among} ({judged.score:.2f}){because}.{aside}"


def _likeness(summary: Summary, rival: Rival) -> str:
    if rival.clusters != summary.clusters:
        return counted(rival.clusters, "cluster")
    if rival.ari >= AGREEMENT.steps[1][0]:
        return "the same clusters" if rival.ari == 1 else "much the same clusters"
    return f"other clusters (ARI {rival.ari:.2f})"


def rivals(summary: Summary, judged: Judged) -> str:
    """The runner-up, and any finer or coarser grouping that is nearly as good."""
    second, said = judged.runner_up, []
    if second:
        role = "best-scoring solution" if second.score > judged.score and summary.chosen_by == "named" else "runner-up"
        said.append(f"The {role}, {second.solution} ({second.score:.2f}), finds {_likeness(summary, second)}.")
    for word, rival in (("finer", judged.finer), ("coarser", judged.coarser)):
        if rival and rival != second and summary.chosen_by != "named":
            said.append(f"A {word} grouping is nearly as good: {rival.solution} ({rival.score:.2f}).")
    return " ".join(said)


def short_answer(answer: Answer) -> list[str]:
    """Under auto, the bottom line, the method, the reasons and the rivals. Otherwise nothing."""
    summary, judged = answer.summary, answer.summary.judge
    if judged is None or judged.rerun is None:
        return []
    return [bottom_line(answer), method(summary), why(summary, judged), *filter(None, [rivals(summary, judged)])]


def _wrapped(key: str, value: Any) -> list[str]:
    """A setting in TOML, on as many lines as it needs."""
    if len(line := setting(key, value)) <= LINE or not isinstance(value, list | dict):
        return [line]
    if isinstance(value, dict):
        return [f"{key}.{setting(toml_key(column), each)}" for column, each in value.items()]
    lines = [f"{key} = ["]
    for item in (f" {toml_value(each)}," for each in value):
        if len(lines) == 1 or len(lines[-1] + item) > LINE:
            lines.append(" ")
        lines[-1] += item
    return [*lines, "]"]


def rerun(judged: Judged) -> list[str]:
    """The lines of an analysis file that give the chosen solution alone."""
    tables = (judged.rerun or {}).items()
    lines = []
    for name, table in tables:
        lines += [f"[{name}]", *(line for each in table.items() for line in _wrapped(*each))]
    return lines
