"""A biclustering run on one screen."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from partita.pipeline.text import formatting
from partita.pipeline.text.formatting import counted, number, paragraph
from partita.schemas.bicluster_summary import BiclusterSummary
from partita.schemas.errors import listed
from partita.schemas.findings import Findings

MOST_BLOCKS = 12
MOST_KS = 15

Columns = dict[str, tuple[str, Callable[[Any], str]]]
"""The heading and the format of each column of a table that is shown, if it has any value."""


def _whole(value: Any) -> str:
    return number(value, 0)


def _short(value: Any) -> str:
    return number(value, 2)


def _percent(share: Any) -> str:
    return "–" if pd.isna(share) else f"{share:.1%}"


def _amount(value: Any) -> str:
    return "–" if pd.isna(value) else formatting.amount(round(value, 12))


_BLOCK_COLUMNS: Columns = {
    "bicluster": ("block", _whole),
    "rows": ("cases", _whole),
    "negative": ("reversed", _whole),
    "columns": ("vars", _whole),
    "mean": ("mean", _amount),
    "msr_ratio": ("MSR ratio", number),
    "average_r": ("mean r", _short),
    "stability": ("stability", _short),
    "p_row": ("p row", number),
    "p_column": ("p col", number),
}
_SWEEP_COLUMNS: Columns = {
    "k": ("k", _whole),
    "blocks": ("blocks", _whole),
    "explained": ("explained", _percent),
    "gain": ("gain", _percent),
    "msr": ("MSR", _amount),
    "average_r": ("mean r", _short),
    "overlap": ("overlap", _short),
    "cell_coverage": ("cells", _percent),
    "stability": ("stability", _short),
    "consensus": ("consensus", _short),
}


def render(findings: Findings) -> str:
    """What was analysed, the sweep if there was one, the blocks, and the warnings."""
    summary, tables = BiclusterSummary.model_validate(findings.summary), findings.tables
    return formatting.page(
        "\n".join([_heading(summary), formatting.left_out(summary.excluded)]),
        _sweep(tables["sweep"], summary) if "sweep" in tables else "",
        _blocks(tables["biclusters"], tables["profiles"], summary) if summary.blocks else "",
        formatting.warnings(summary.warnings),
    )


def _heading(summary: BiclusterSummary) -> str:
    size = f"{counted(summary.objects, 'case')} × {counted(summary.variables, 'variable')}"
    scale = "as z-scores" if summary.scale == "zscore" else "unscaled"
    values = summary.settings | {"seed": summary.seed}
    if summary.replications:
        values |= {"bootstrap": summary.replications, "bootstrap_seed": summary.bootstrap_seed}
    settings = ", ".join(f"{key}={str(value).lower()}" for key, value in values.items())
    return "\n".join([f"{summary.title} on {size}, {scale}", paragraph(f"Settings: {settings}")])


def _grid(table: pd.DataFrame, columns: Columns, heading: str, remarks: list[str]) -> str:
    """The columns that hold anything, and behind them one of text."""
    shown = {name: how for name, how in columns.items() if name in table and table[name].notna().any()}
    cells = [[form(value) for value in table[name].tolist()] for name, (_, form) in shown.items()]
    header = [*(title for title, _ in shown.values()), heading]
    return formatting.grid(header, zip(*cells, remarks, strict=True), left=[len(shown)])


def _sweep(sweep: pd.DataFrame, summary: BiclusterSummary) -> str:
    failed = sweep["status"] == "failed"
    shown = sweep[(sweep.index < MOST_KS) | sweep["suggested"]]
    remarks = ["← suggested" if line.suggested else "" for line in shown.itertuples()]
    lines = [_grid(shown, _SWEEP_COLUMNS, "", remarks)]
    if len(shown) < len(sweep):
        lines.append(f"  and {len(sweep) - len(shown):,} more in sweep.csv")
    if failed.any():
        lines.append(paragraph(f"Failed at k = {listed(sweep['k'][failed])}: {sweep['reason'][failed].iloc[0]}"))
    if summary.suggested:
        lines.append(paragraph(f"Suggested k = {summary.suggested}: {summary.suggested_reason}."))
    return "\n".join(lines)


def _blocks(blocks: pd.DataFrame, profiles: pd.DataFrame, summary: BiclusterSummary) -> str:
    shown = blocks.head(MOST_BLOCKS)
    room = formatting.WIDTH - max(map(len, _grid(shown, _BLOCK_COLUMNS, "", [""] * len(shown)).splitlines())) - 2
    variables = profiles.groupby("bicluster")["variable"].agg(list)
    names = [_fitted(variables[block], room) for block in shown["bicluster"]]
    lines = [paragraph(_overall(summary)), _grid(shown, _BLOCK_COLUMNS, "on", names)]
    if len(shown) < len(blocks):
        lines.append(f"  and {len(blocks) - len(shown):,} more in biclusters.csv")
    if (shown["average_r"].notna() & ~shown["r_informative"]).any():
        lines.append("With two variables every correlation is ±1, so mean r says little there.")
    return "\n".join([*lines, *map(paragraph, summary.notes)])


def _fitted(names: list[str], room: int) -> str:
    """As many of the names as there is room for, and at least one."""
    attempts = (listed(names, most) for most in range(min(len(names), room), 0, -1))
    return next((text for text in attempts if len(text) <= room), listed(names, 1))


def _overall(summary: BiclusterSummary) -> str:
    cases, variables, cells = map(_percent, (summary.row_coverage, summary.column_coverage, summary.cell_coverage))
    by_model = " by the model, which is not comparable with other methods" * (summary.explained_by == "model")
    sentences = [
        f"{counted(summary.blocks, 'block')}, covering {cases} of the cases, {variables} of the variables "
        f"and {cells} of the cells.",
        f"Variance explained {_percent(summary.explained)}{by_model}.",
    ]
    if summary.overlap is not None:
        sentences.append(f"Average overlap {summary.overlap:.2f}.")
    if summary.stability is not None:
        sentences.append(f"Stability {summary.stability:.2f}: {summary.stability_label}.")
    if summary.consensus is not None:
        sentences.append(f"Consensus of seeds {summary.consensus:.2f}.")
    return " ".join(sentences)
