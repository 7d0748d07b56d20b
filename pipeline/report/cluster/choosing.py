"""Choosing k: what each rule picks, its curve, and how the clusters split."""

from collections.abc import Iterator

import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts.curves import course, curve
from partita.pipeline.report.charts.flows import ribbons
from partita.pipeline.report.cluster import resampled
from partita.pipeline.report.cluster.mixtures import bic_figure
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Block, Cell, Panels, TableBlock, Text, Withheld
from partita.pipeline.report.figure import Figure
from partita.pipeline.text.formatting import joined, number
from partita.stages.indices.records import Index

MOST_STEPS = 9
MOST_RIBBONS = 900
_OF_MIXTURES: parts.Columns = {
    "covariance": ("Covariance", str),
    "log_likelihood": ("Log likelihood", parts.value),
    "parameters": ("Parameters", parts.whole),
    "entropy": ("Entropy", parts.short),
}


def blocks(view: View) -> Iterator[Block]:
    if len(view.sweep) == 1:
        only = f"Only {view.swept} = {view.value:g} was fitted, so there are no curves. Give a range to compare others."
        yield Text(only if view.summary.swept else "The method finds the number of clusters itself.")
        yield _table(view, "")
    else:
        yield Text(_agreement(view), "lead")
        yield _table(view, _legend(view))
        if view.is_mixture:
            yield bic_figure(view)
        yield Text("In the curves, a ring marks the rule's pick and a band the chosen one.", "note")
        curves = [_curve(view, index) for index in view.indices if index.rule != "bic"]
        # An automatic study does not miss the curves that it never asked for.
        yield Panels([each for each in curves if isinstance(each, Figure) or not view.summary.answer])
    if len(view.sweep) > 1 and view.swept == "k":
        yield _flows(view)
    yield from resampled.blocks(view)


def _legend(view: View) -> str:
    gap = view.summary.suggested.get("gap")
    return parts.sentences(
        "Each rule's pick is marked, and the chosen one is shaded.",
        "score" in view.sweep and "The score, up to 1, is the agreement with the likeliest of all candidates.",
        gap and gap not in view.sweep["k"].tolist() and f"Gap's pick, {gap}, is not among these.",
        not view.is_mixture and view.sweep["wss"].notna().any() and "WSS is the within sum of squares.",
    )


def _agreement(view: View) -> str:
    if view.summary.k_rule == "score":
        return f"{view.swept} = {view.value:g} has the best score. The other rules' picks are shown to compare with."
    picks: dict[float, list[str]] = {}
    for index in view.indices:
        if k := view.summary.suggested[index.rule]:
            picks.setdefault(k, []).append(index.title)
    if len(picks) < 2:
        return f"Every rule that picks a k picks {next(iter(picks))}." if picks else "No rule picks a k."
    votes = "; ".join(f"{joined(rules)} pick{'s' * (len(rules) == 1)} {k}" for k, rules in sorted(picks.items()))
    return f"The rules disagree. {votes}."


def _table(view: View, caption: str) -> TableBlock:
    sweep, cells = view.sweep, {}
    columns: dict[str, tuple[str, parts.Format]] = {
        view.swept: (view.swept, "{:g}".format),
        "k": ("k", parts.whole),
        **({"score": ("Score", parts.short)} if "score" in sweep else {}),
        **({"noise": ("Noise", parts.percent)} if view.sweep.get("noise", pd.Series()).any() else {}),
        **(_OF_MIXTURES if view.is_mixture else {"explained": ("Explained", parts.percent)}),
    }
    for each in view.indices:
        pick = view.summary.suggested[each.rule] if len(sweep) > 1 else None
        written = parts.value if each.is_large else number
        columns[each.name] = (each.title if each.name == each.rule else f"{each.short} ({each.rule})", written)
        cells[each.name] = [
            None if pd.isna(figure) else Cell(str(written(figure)), picked=k == pick)
            for k, figure in zip(sweep[view.swept].tolist(), sweep[each.name].tolist(), strict=True)
        ]
    sizes = parts.sizes(sweep["sizes"])
    columns |= {"objective": ("Mean to medoid", parts.value), "sizes": ("Sizes", str)}
    return parts.table(
        f"The figures at each {view.swept}", sweep.assign(**cells, sizes=sizes), columns, "solutions.csv", caption
    )


def _curve(view: View, index: Index) -> Figure | Withheld:
    lines = view.findings.details.get(f"{index.rule}_curve", view.sweep).set_index(view.swept)
    values, pick = lines[index.name], view.summary.suggested[index.rule]
    if values.count() < 2:
        return view.withheld(index.rule, index.title, otherwise="it is defined at fewer than two k")
    errors = lines.get(f"{index.name}_se")
    spec = curve(values, view.swept, index.axis, errors=errors, picked=pick, chosen=view.value, guide=index.guide)
    caption = parts.sentences(index.reading, f"Picks {pick}." if pick else "Picks none.", view.sample_note(index.rule))
    return Figure(index.rule, index.title, caption, course(values, index.title), spec)


def _flows(view: View) -> Figure | Withheld:
    title, flows = "How the clusters split as k grows", view.findings.details.get("flows")
    if flows is None:
        return view.withheld("flows", title)
    # The steps nearest the chosen k, as many as can be told apart.
    counts = flows.groupby(["k", "next_k"]).size()
    steps = counts.index.to_frame(index=False)
    at = min(int((steps["k"] < view.k).sum()), len(steps) - 1)
    nearest = sorted(range(len(steps)), key=lambda step: abs(step - at))[:MOST_STEPS]
    kept = [step for step, total in zip(nearest, counts.iloc[nearest].cumsum(), strict=True) if total <= MOST_RIBBONS]
    if not kept:
        return Withheld("flows", title, "there are too many clusters to tell their ribbons apart")
    shown = flows[flows["k"].isin(steps["k"].iloc[kept])]
    span = f"k = {shown['k'].min()} to {shown['next_k'].max()}"
    caption = parts.sentences(
        f"Each bar is a cluster, with its size, and ribbons follow its {view.noun}s. Colours are those of "
        "the chosen clusters. Clean splits suggest nested groups, and crossing ribbons arbitrary boundaries.",
        len(kept) < len(steps) and f"Only {span} is shown.",
    )
    return Figure(
        "flows",
        title,
        caption,
        f"A flow diagram of the clusters from {span}.",
        view.with_key(ribbons(shown, view.k), above=16),
    )
