"""The answer of a cluster study, on one screen."""

import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd

from partita.pipeline.text import judged, sentences
from partita.pipeline.text.answer import Answer
from partita.pipeline.text.formatting import (
    WIDTH,
    amount,
    counted,
    grid,
    left_out,
    number,
    page,
    paragraph,
    printable,
    warnings,
)
from partita.schemas.bands import AGREEMENT, STABILITY
from partita.schemas.errors import listed
from partita.schemas.findings import Findings
from partita.schemas.summary import Judged, Summary
from partita.stages.indices.records import Index

MOST_LINES = 12
"""Of any one table. The files have them all."""
MOST_FINALISTS = 20
MOST_REASONS = 4


def _lines(*texts: str) -> str:
    return "\n".join(text for text in texts if text)


def _rest(total: int, shown: int, file: str) -> str:
    return f"  and {total - shown:,} more in {file}" if total > shown else ""


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _sizes(sizes: str, width: int) -> str:
    return textwrap.shorten(sizes, width, placeholder=" …")


def _room(header: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """The width that these columns leave for one more."""
    return WIDTH - 2 - sum(2 + max(map(len, column)) for column in zip(header, *rows, strict=True))


def _sweep(answer: Answer) -> str:
    sweep, swept = answer.sweep, answer.swept
    suggested = {index.rule: answer.summary.suggested[index.rule] for index in answer.indices}
    # Of a long sweep, the picks and the neighbours of the chosen value.
    rank = (sweep[swept] - answer.value).abs().where(~sweep[swept].isin([k for k in suggested.values() if k]), 0)
    shown = sweep.loc[rank.sort_values(kind="stable").index[:MOST_LINES].sort_values()]
    figures = [index for index in answer.indices if shown[index.name].notna().any()]

    def cell(line: Any, index: Index) -> str:
        value, written = line[index.name], amount if index.is_large else number
        picked = len(sweep) > 1 and suggested[index.rule] == line[swept]
        return ("–" if pd.isna(value) else written(value)) + ("*" if picked else " ")

    # Without these, leaving objects out as noise would look like a gain.
    found = {} if swept == "k" else {"k": "{:g}".format}
    found |= {"noise": "{:.0%}".format} if "noise" in shown and shown["noise"].any() else {}
    header = [swept, *found, *(f"{index.short or index.title} " for index in figures)]
    rows = [
        [
            f"{'>' if line['chosen'] else ''} {line[swept]:g}",
            *(written(line[name]) for name, written in found.items()),
            *(cell(line, f) for f in figures),
        ]
        for _, line in shown.iterrows()
    ]
    for name, written in (("entropy", number), ("covariance", str)):
        if name in shown and shown[name].notna().any():
            header.append(name.capitalize())
            rows = [[*row, "–" if pd.isna(own) else written(own)] for row, own in zip(rows, shown[name], strict=True)]
    room = min(max(_room(header, rows), 10), 22)
    rows = [[*row, _sizes(sizes, room)] for row, sizes in zip(rows, shown["sizes"], strict=True)]
    picks = ", ".join(f"{rule} {k}" for rule, k in suggested.items() if k is not None)
    return _lines(
        grid([*header, "sizes"], rows, left=[len(header)]),
        _rest(len(sweep), len(shown), "solutions.csv"),
        paragraph(f"Picks (*): {picks}.") if len(sweep) > 1 and picks else "",
    )


def _fitting(parts: Sequence[str], width: int, count_rest: bool) -> str:
    """As many of the parts as fit on the rest of a line, and at least one."""
    texts = [listed(parts if count_rest else parts[:n], n) for n in range(min(len(parts), 20), 0, -1)]
    return next((text for text in texts if len(text) <= width), texts[-1])


def _clusters(answer: Answer) -> str:
    summary, chosen, traits = answer.summary, answer.own("clusters"), sentences.traits(answer)
    is_resampled, of_cases = len(chosen) > 1 and chosen["stability"].notna().any(), summary.kind == "cases"
    header = ["cluster", "size", *(["stability"] if is_resampled else [])]
    rows = [
        [
            f"{line.cluster} {_cut(summary.names.get(line.cluster, ''), 24)}".strip(),
            f"{line.size:,}",
            *([f"{STABILITY.figure(line.stability)} {STABILITY.word(line.stability)}"] if is_resampled else []),
        ]
        for line in chosen.head(MOST_LINES).itertuples()
    ]
    room = _room(header, rows)
    for row, cluster in zip(rows, chosen["cluster"], strict=False):
        parts = [str(part) for part in traits[cluster]] or ["near the average"]
        row.append(_fitting(parts, room, count_rest=not of_cases))
    last = "what sets it apart" if of_cases else "members"
    return _lines(grid([*header, last], rows, left=[0, 2, 3]), _rest(len(chosen), len(rows), "clusters.csv"))


def _finalists(answer: Answer) -> str:
    summary, finalists, agreement = answer.summary, answer.finalists, answer.findings.tables.get("agreement")
    if agreement is None:
        return ""
    ari = {b if a == summary.chosen else a: value for a, b, value in agreement.to_numpy() if summary.chosen in (a, b)}
    figures = [figure for figure in ("score", "stability") if figure in finalists]
    rows = [
        [
            line.solution,
            *(number(getattr(line, figure), 2) for figure in figures),
            "chosen" if line.chosen else f"{AGREEMENT.figure(ari[line.solution])} {AGREEMENT.word(ari[line.solution])}",
            _sizes(line.sizes, 20),
        ]
        for line in finalists.head(MOST_FINALISTS).itertuples()
    ]
    return _lines(
        grid(["finalist", *figures, "agreement (ARI)", "sizes"], rows, left=[0, len(figures) + 1, len(figures) + 2]),
        _rest(len(finalists), len(rows), "solutions.csv"),
    )


def _dropped(summary: Summary) -> str:
    groups: dict[tuple[str, str], list[str]] = {}
    for name, recipe in summary.dropped.items():
        groups.setdefault((recipe.status.capitalize(), recipe.reason), []).append(name)
    # A failure matters more than a skip.
    shown = sorted(groups.items(), key=lambda group: group[0][0])[:MOST_REASONS]
    return _lines(
        *(paragraph(f"{how} {listed(names, 3)}: {why}") for (how, why), names in shown),
        _rest(sum(map(len, groups.values())), sum(len(names) for _, names in shown), "solutions.csv"),
    )


def _warnings(summary: Summary) -> str:
    own = summary.own_warnings
    others = len(summary.warnings) - len(own)
    return _lines(warnings(own), f"summary.json has {counted(others, 'warning')} on other finalists." if others else "")


def _short(answer: Answer, judge: Judged) -> str:
    """An automatic study's answer, without the tables of its search."""
    summary = answer.summary
    bottom_line, method, *reasons = map(paragraph, summary.answer)
    return page(
        bottom_line,
        _clusters(answer),
        _lines(*map(paragraph, (sentences.against_truth(summary), sentences.matching(summary)))),
        _lines(
            *map(paragraph, (sentences.clustered(summary), sentences.described(answer))), left_out(summary.excluded)
        ),
        _lines(method, *reasons),
        _lines(f"{judged.RERUN}:", *(f"  {printable(line)}" for line in judged.rerun(judge))),
        _lines(*map(paragraph, (sentences.sampling(summary), *summary.notes))),
        _warnings(summary),
    )


def render(findings: Findings) -> str:
    answer = Answer(findings)
    summary = answer.summary
    if summary.judge and summary.answer:
        return _short(answer, summary.judge)
    afterword = [
        sentences.matching(summary),
        sentences.tendency(summary),
        sentences.sampling(summary),
        *summary.notes,
    ]
    return page(
        _lines(
            paragraph(sentences.verdict(summary)),
            paragraph(sentences.clustered(summary)),
            left_out(summary.excluded),
        ),
        _sweep(answer),
        _lines(_finalists(answer), _dropped(summary)),
        _lines(
            paragraph(sentences.choice(summary)),
            _clusters(answer),
            paragraph(sentences.boundaries(summary)),
            paragraph(sentences.quality(answer)),
        ),
        _lines(*map(paragraph, afterword)),
        _warnings(summary),
    )
