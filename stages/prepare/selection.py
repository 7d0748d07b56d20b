"""Chooses the columns of an analysis."""

from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import mode

from partita.schemas.errors import Refusal
from partita.schemas.notices import Notice
from partita.schemas.prepared import Accepts
from partita.schemas.settings.cluster import Mode
from partita.schemas.settings.data import COLUMN_KEYS, NEVER_ANALYSED, DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.bare_numbers import header_of
from partita.stages.prepare.bookkeeping import ADDED, DATES, EMPTY, MOSTLY_BLANK, WAVE, reason_to_leave_out
from partita.stages.prepare.patterns import Names, expanded
from partita.stages.prepare.totals import total_column
from partita.stages.prepare.variables import Variable, examine

MOSTLY = 2
"""It earns a warning if the columns that cannot be used are over this many times the rest."""
MOST_LEVELS_UNASKED = 30
_RECODE = "a `recode` to numbers"
_ROLES = {"exclude": "listed in `exclude`", "id": "the id", "sample_weight": "the weights", "truth": "the known groups"}


@dataclass(frozen=True)
class Needs:
    """What the analysis can use. The fields are `prepare`'s arguments of the same names."""

    accepts: Collection[Accepts]
    presence: bool
    spare: Collection[str]
    has_metric: bool
    mode: Mode
    rating_scales: bool
    describe_rest: bool

    @property
    def offers_gower(self) -> bool:
        return self.has_metric and self.mode == "cases"


@dataclass
class ColumnRoles:
    """The table's columns by their part in the analysis, each in the table's order."""

    analysed: list[Variable] = field(default_factory=list)
    described: list[Variable] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    notice: Notice | None = None


def checked_settings(table: Table, data: DataSettings, spare: Collection[str] = ()) -> DataSettings:
    """The settings with plain names for their ranges and patterns. Refuses one that fits no column."""
    columns = header_of(table.cells)
    names = Names(columns)
    for key in COLUMN_KEYS:
        names.check(data.named_in(key), f"`{key}`", exact=isinstance(getattr(data, key), str))
    names.check(spare, "`target`", exact=True)
    for key in NEVER_ANALYSED:
        if needed := set(spare).intersection(data.named_in(key)):
            raise Refusal(f"The analysis needs the column {min(needed)!r}. Remove it from `{key}`.")
    return expanded(data, columns)


def select(table: Table, data: DataSettings, needs: Needs) -> ColumnRoles:
    """Sort the table's columns into analysed, described and left out."""
    named, describe = {*(data.columns or ()), *needs.spare}, set(data.describe).difference(needs.spare)
    by_role = {name: role for key, role in _ROLES.items() for name in data.named_in(key) if name not in needs.spare}
    selection = ColumnRoles(excluded={name: role for name, role in by_role.items() if name not in describe})
    unusable: list[str] = []
    looks_at_all = data.columns is None or needs.describe_rest
    wanted = [
        name
        for name in header_of(table.cells)
        if name not in selection.excluded and (looks_at_all or name in named or name in describe)
    ]
    for name, variable in examine(table, data, wanted, needs.rating_scales).items():
        if name in describe:
            selection.described.append(variable)
        elif name in named:
            _check_named(variable, needs)
            selection.analysed.append(variable)
        else:
            bookkeeping = reason_to_leave_out(variable, table)
            if data.columns is None:
                if not (reason := bookkeeping or _unusable(variable, needs)):
                    selection.analysed.append(variable)
                    continue
                selection.excluded[name] = _with_remedy(reason, variable) if bookkeeping else reason
                unusable += [] if bookkeeping else [reason]
            if needs.describe_rest and bookkeeping in (None, WAVE) and _can_be_described(variable):
                selection.described.append(variable)
    # A total may be what a decision tree is to predict, and is no harm among its predictors.
    if not named and (total := total_column(selection.analysed)):
        selection.excluded[total.column.name] = "the sum of the other columns; `columns` overrules"
        selection.analysed = [each for each in selection.analysed if each is not total]
    if len(unusable) > MOSTLY * len(selection.analysed):
        selection.notice = Notice(
            "columns_dropped",
            f"Only {len(selection.analysed)} of {len(selection.analysed) + len(unusable)} columns were used. Most "
            f"of the rest hold {mode(unusable)}.",
        )
    return selection


def _with_remedy(reason: str, variable: Variable) -> str:
    """The reason for leaving a column out, and the setting that overrules it."""
    if reason == EMPTY or (reason == DATES and variable.looks_like == "dates"):
        return reason
    if reason in (MOSTLY_BLANK, ADDED):
        return f"{reason}; `columns` overrules"
    return f"{reason}; `{'numeric' if variable.entries is None else 'nominal'}` overrules"


def _can_be_described(variable: Variable) -> bool:
    """Whether a profile of the column says something about groups, and nothing about single rows."""
    if variable.fault:
        return False
    if variable.entries is None:
        return variable.extent.low < variable.extent.high
    return 1 < len(variable.column.levels) <= min(MOST_LEVELS_UNASKED, len(variable.numbers) // 2)


def _unusable(variable: Variable, needs: Needs) -> str | None:
    """What the column is and what could use it, if no metric of the analysis can."""
    column = variable.column
    if column.usable_by(needs.accepts, needs.presence):
        return None
    gower = "gower, " * needs.offers_gower
    if column.type == "binary":
        return f"yes/no, which needs {f'the metric {gower}jaccard or matching' if needs.has_metric else _RECODE}"
    if column.type == "numeric":
        return 'more than two numbers, which need another metric or transform = "presence"'
    if column.type == "ordinal":
        return f"ordered categories, which need a metric such as {gower}manhattan or euclidean"
    as_numbers = f"{'the metric gower or ' * needs.offers_gower}a place in `numeric`"
    if variable.looks_like == "codes":
        return f"codes with leading zeros, which need {as_numbers}"
    if column.labels or variable.extent.filled:
        return f"coded categories, which need {as_numbers}"
    return (
        f"categories, which need {'the metric gower' if needs.offers_gower else f'{_RECODE} or an order in `ordinal`'}"
    )


def _check_named(variable: Variable, needs: Needs) -> None:
    name = variable.column.name
    if variable.blanks == len(variable.numbers):
        raise Refusal(f"Column {name!r} has no values. Check its `missing` and `valid`, or leave it out.")
    if variable.looks_like == "dates":
        raise Refusal(
            f"Column {name!r} holds dates or times, which no metric can use. Turn them into numbers, such "
            "as days since a start, or list the column in `nominal`."
        )
    if name not in needs.spare and (reason := _unusable(variable, needs)):
        describe = " To profile the groups by it, move it from `columns` to `describe`." * needs.offers_gower
        raise Refusal(f"The analysis cannot use the column {name!r}: it holds {reason}.{describe}")
