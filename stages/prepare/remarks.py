"""Tells the user what was decided about the cells of the columns in use, and which setting overrules it."""

from collections.abc import Iterator, Sequence

from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.stages.prepare.toml_text import setting
from partita.stages.prepare.variables import Variable


def merged_notice(name: str, merged: list[list[str]]) -> Notice:
    """The warning about groups of spellings that were taken as one level."""
    groups = listed((" = ".join(map(repr, group)) for group in merged), 5)
    apart = setting("recode", {name: {spelling: spelling for spelling in merged[0][:2]}})
    return Notice(
        "levels_merged",
        f"In column {name!r}, levels that differ only by letter case were taken as one: {groups}. To keep them "
        f"apart, add {apart} under [data].",
    )


def notes_on(variables: Sequence[Variable], counts_presence: bool) -> Iterator[str]:
    """`counts_presence` says that it matters which of two values is the yes."""
    if unanswered := {each.column.name: each.unanswered for each in variables if each.unanswered}:
        words = sorted({word for words in unanswered.values() for word in words})
        yield (
            f"Read as blanks in {listed(unanswered, 5)}: {listed(map(repr, words), 5)}. To keep such answers, add "
            f"{setting('missing', {next(iter(unanswered)): []})} under [data]."
        )
    if rated := [each.column for each in variables if each.recognised]:
        yield (
            f"Read as rating scales: {listed((column.name for column in rated), 5)}, the first in the order "
            f"{' < '.join(rated[0].levels)}. `ordinal` sets another order, and `nominal` none."
        )
    if counts_presence and (pairs := [each for each in variables if _has_arbitrary_yes(each)]):
        said = (f"{each.column.name} = {(each.column.levels or [f'{each.extent.high:g}'])[-1]}" for each in pairs)
        yield f"Of two values, the later counts as yes: {listed(said, 5)}. A `recode` to 0 and 1 overrules that."


def _has_arbitrary_yes(variable: Variable) -> bool:
    column = variable.column
    return len(column.levels) == 2 if column.type == "nominal" else column.type == "binary" and not column.levels
