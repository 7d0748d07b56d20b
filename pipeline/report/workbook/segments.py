"""The sheets that set the segments side by side: the banner table, and the tests on the described columns."""

from bisect import bisect
from collections.abc import Iterator
from math import floor, log10
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from partita.pipeline.report import parts
from partita.pipeline.report.charts.colours import DIVERGING, GRID, WASH
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.workbook.sheet import HEADING, NOTE, TITLE, SheetWriter, Styled, figure

MOST_CELLS, MOST_LINES = 20_000, 500
"""Of more variables than fill this many means or lines, those that differ most are shown."""
_STEPS = (-0.8, -0.3, 0.3, 0.8)
_SHADES = (DIVERGING[1], DIVERGING[2], None, DIVERGING[4], DIVERGING[5])
_P = '[<0.001]"<0.001";0.000'
_RULE = {"top": 1, "top_color": GRID}
_BLOCK = {"left": 1, "left_color": GRID}
_RIGHT = {"align": "right"}


def letters(view: View) -> dict[int, str]:
    """The letter of each cluster, by which a test names it."""
    return {cluster: xl_col_to_name(position) for position, cluster in enumerate(view.shares.index)}


def _number_format(view: View, line: Any) -> str:
    if not pd.isna(line.level):
        return "0%"
    display, size = view.display(line.variable), abs(line.overall) + (line.spread if line.spread > 0 else 0)
    size *= 100 if display.unit == "%" else 1
    decimals = min(max(2 - floor(log10(size)), 0), 10) if size > 0 else 0
    digits = "0" if display.is_year else f"#,##0{'.' * bool(decimals)}{'0' * decimals}"
    return f"{digits}%" if display.unit == "%" else "".join(f"\\{sign}" for sign in display.unit or "") + digits


def _most_telling(view: View) -> tuple[pd.DataFrame, str]:
    """The profiles to show, with the number of each `line`, and a note if that is not all."""
    lines = view.profiles.assign(line=view.profiles.groupby("cluster").cumcount())
    strength = lines.assign(z=lines["z"] ** 2).groupby("variable", sort=False).agg(z=("z", "mean"), size=("z", "size"))
    room = min(MOST_CELLS, MOST_LINES * view.count)
    ranked = strength.sort_values("z", ascending=False, kind="stable")
    kept = ranked.index[ranked["size"].cumsum() <= room]
    note = parts.thinned(len(kept), len(ranked), "variables, those that differ most", "profiles.csv")
    return lines[lines["variable"].isin(kept)], note


def _with_tests(view: View, lines: pd.DataFrame) -> pd.DataFrame:
    if (tests := view.findings.tables.get("tests")) is None:
        return lines.assign(above=None, p_adjusted=None)
    named = letters(view)
    above = tests["above"].map(lambda text: " ".join(named[int(each)] for each in text.split()), na_action="ignore")
    return lines.merge(tests.drop(columns=["n", "value"]).assign(above=above), how="left")


def _banner_line(view: View, cells: list[Any], base: int | None, tested: bool) -> Iterator[Any]:
    """One variable or level across the segments. `base` is given on a variable's first line."""
    first, display = cells[0], view.display(cells[0].variable)
    form = _number_format(view, first)
    yield view.label(first.variable, with_stem=True) if base is not None else None
    yield "Mean" if pd.isna(first.level) else first.level
    yield figure(base, "#,##0", **NOTE)
    yield figure(first.overall, form, bold=True)
    for cell in cells:
        shade = _SHADES[bisect(_STEPS, cell.z)] if pd.notna(cell.z) else None
        yield figure(cell.value, form, **({"bg_color": shade} if shade else {}))
    # An index is a ratio, and so needs a true zero.
    has_zero = first.overall > 0 and min(cell.value for cell in cells) >= 0 and not (display.is_year or display.period)
    for cell in cells:
        yield figure(100 * cell.value / first.overall if has_zero else None, "0", **(_BLOCK if cell is first else {}))
    if tested:
        yield from (Styled(cell.above, _RIGHT | (_BLOCK if cell is first else {})) for cell in cells)
        yield figure(first.p_adjusted if base is not None else None, _P, **_BLOCK)


def banner(book: Workbook, view: View) -> None:
    """Segments across and variables down."""
    (lines, note), named, tested = _most_telling(view), letters(view), "tests" in view.findings.tables
    k, weights, clusters = len(named), view.summary.weights, view.own("clusters")
    sheet = SheetWriter(book, "Segments", [42, 18, 8, 10, *[13] * k, *[7] * k, *[max(7, k + 2)] * k, 11])
    sheet.text("The segments", 4, **TITLE)
    blocks = ["Mean or share", "Index (all = 100)", *["Higher than"] * tested]
    for position, title in enumerate(blocks):
        sheet.cells.write_string(sheet.row, 4 + position * k, title, book.add_format({"bold": True}))
    sheet.row += 1
    names = [f"{letter}\n{view.given_name(cluster) or view.name(cluster)}" for cluster, letter in named.items()]
    headings = ["Base", "All", *names, *[*named.values()] * (len(blocks) - 1), *["p, adjusted"] * tested]
    sheet.line(["Variable", "", *(Styled(each, _RIGHT) for each in headings)], **HEADING)
    sheet.cells.freeze_panes(sheet.row, 2)
    sheet.cells.repeat_rows(1, 2)
    sizes = [view.summary.objects, *clusters["size"].tolist()]
    sheet.line(["Base", "Respondents", None, *(figure(size, "#,##0") for size in sizes)])
    if weights:
        effective = view.own("profiles").groupby("cluster", sort=False)["effective_n"].max().tolist()
        sheet.line([None, "Effective base", None, *(figure(size, "#,##0") for size in effective)])
    shares = [1, *view.shares.tolist()]
    sheet.line([None, "Weighted share" if weights else "Share", None, *(figure(share, "0%") for share in shares)])

    everyone = view.own("profiles").query("cluster == 'all'")
    bases = everyone.groupby("variable")["n"].sum().to_dict()
    for role, title in (("clustered", "What the segments were built on"), ("described", "What only describes them")):
        own, previous = _with_tests(view, lines[lines["role"] == role]).sort_values("line", kind="stable"), None
        if len(own):
            sheet.line([title, *[None] * (len(headings) + 1)], bold=True, bg_color=WASH)
        cells = list(own.itertuples())
        for start in range(0, len(cells), k):
            variable = cells[start].variable
            base = None if variable == previous else bases[variable]
            sheet.line(_banner_line(view, cells[start : start + k], base, tested), **({} if base is None else _RULE))
            previous = variable
    sheet.line()
    legend = (
        "Red is above the whole sample and blue below it: pale from 0.3 standard deviations, and strong from 0.8.",
        weights and f"Means and shares are weighted by {weights.column}. Bases count respondents.",
        tested and "A letter names a segment that this one is significantly higher than; see the sheet Tests.",
        "The variables that the segments were built on get no test, since the segments were chosen to differ on them.",
        note,
    )
    sheet.text(parts.sentences(*legend), 4 + k, **NOTE)


def tests(book: Workbook, view: View) -> None:
    """A line for each described variable, level and segment, with its interval."""
    lines, _ = _most_telling(view)
    lines = _with_tests(view, lines[lines["role"] == "described"]).dropna(subset="test")
    level, named = view.settings["checks"]["significance"], letters(view)
    sheet = SheetWriter(book, "Tests", [42, 18, 24, 8, 10, 10, 10, 14, 20, 10, 10, 11])
    sheet.text("Tests on the described variables", 8, **TITLE)
    sheet.text(
        parts.sentences(
            f"Intervals cover {100 * (1 - level):g}%: Student's for a mean, and Wilson's for a share.",
            "p is adjusted for the number of variables by Holm's method.",
            f"Where it is under {level:g}, pairs of segments are compared by Welch's t or the z-test of two shares,",
            "adjusted likewise.",
            view.summary.weights and "Sizes are effective sample sizes.",
        ),
        12,
        **NOTE,
    )
    numbers = [Styled(each, _RIGHT) for each in ("n", "Value", "From", "To")]
    results = [Styled(each, _RIGHT) for each in ("Statistic", "p", "p, adjusted")]
    sheet.line(
        [
            "Variable",
            "Level",
            "Segment",
            *numbers,
            Styled("Higher than", {"align": "left", "indent": 1}),
            "Test",
            *results,
        ],
        **HEADING,
    )
    sheet.cells.freeze_panes(sheet.row, 0)
    previous = None
    for line in lines.sort_values("line", kind="stable").itertuples():
        form, is_first = _number_format(view, line), line.variable != previous
        cells = [
            view.label(line.variable),
            line.level,
            f"{named[line.cluster]}  {view.given_name(line.cluster) or view.name(line.cluster)}",
        ]
        cells += [figure(line.n, "#,##0"), *(figure(each, form) for each in (line.value, line.low, line.high))]
        test = [line.test, figure(line.statistic, "#,##0.00"), figure(line.p, _P), figure(line.p_adjusted, _P)]
        sheet.line(
            [*cells, Styled(line.above, {"align": "left", "indent": 1}), *test * is_first],
            **(_RULE if is_first else {}),
        )
        previous = line.variable
