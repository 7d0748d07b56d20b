"""Chooses the columns of an analysis."""

from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import mode

import numpy as np

from partita.schemas.errors import Refusal, unknown
from partita.schemas.notices import Notice
from partita.schemas.prepared import Accepts
from partita.schemas.settings.data import COLUMN_KEYS, DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.exclusions import reason_to_leave_out
from partita.stages.prepare.totals import total_column
from partita.stages.prepare.variables import Variable, examine

MOSTLY = 2
"""It earns a warning if the columns that cannot be used are over this many times the rest."""
_RECODE = "a `recode` to numbers"


@dataclass(frozen=True)
class Needs:
    """What the analysis can use. The fields are `prepare`'s arguments of the same names."""

    accepts: Collection[Accepts]
    presence: bool
    spare: Collection[str]
    has_metric: bool


@dataclass
class Selection:
    analysed: list[Variable] = field(default_factory=list)
    described: list[Variable] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    notice: Notice | None = None


def check_names(table: Table, data: DataSettings, spare: Collection[str] = ()) -> None:
    """Refuse a setting that names a column which the table lacks."""
    names = table.cells.columns
    for key in COLUMN_KEYS:
        for name in data.named_in(key):
            if name not in names:
                raise unknown(f"column in `{key}`:", name, names)
    for name in spare:
        if name not in names:
            raise unknown("column", name, names)
        for key in ("exclude", "describe", "id"):
            if name in data.named_in(key):
                raise Refusal(f"The analysis needs the column {name!r}. Remove it from `{key}`.")


def select(table: Table, data: DataSettings, needs: Needs) -> Selection:
    """Sort the table's columns into analysed, described and left out, keeping their order."""
    selection, unusable = Selection(), []
    named = {*(data.columns or ()), *needs.spare}
    for name, cells in table.cells.items():
        if name in data.describe:
            selection.described.append(examine(name, cells, data, table.declared.get(name)))
        elif name == data.id or name in data.exclude:
            selection.excluded[name] = "the id" if name == data.id else "listed in `exclude`"
        elif name in named:
            variable = examine(name, cells, data, table.declared.get(name))
            _check_named(variable, len(cells), needs)
            selection.analysed.append(variable)
        elif data.columns is None:
            variable = examine(name, cells, data, table.declared.get(name))
            if reason := reason_to_leave_out(variable, len(cells), data):
                selection.excluded[name] = reason
            elif reason := _unusable(variable, needs):
                selection.excluded[name] = reason
                unusable.append(reason)
            else:
                selection.analysed.append(variable)
    # A total may be what a decision tree is to predict, and is no harm among its predictors.
    if not named and (total := total_column(selection.analysed)):
        selection.excluded[total.column.name] = "the sum of the other columns"
        selection.analysed = [each for each in selection.analysed if each is not total]
    if len(unusable) > MOSTLY * len(selection.analysed):
        selection.notice = Notice(
            "columns_dropped",
            f"Only {len(selection.analysed)} of {len(selection.analysed) + len(unusable)} columns were used. Most "
            f"of the rest hold {mode(unusable)}.",
        )
    return selection


def _unusable(variable: Variable, needs: Needs) -> str | None:
    """What the column is and what could use it, if no metric of the analysis can."""
    column = variable.column
    if column.usable_by(needs.accepts, needs.presence):
        return None
    if column.type == "binary":
        return f"yes/no, which needs {'the metric gower, jaccard or matching' if needs.has_metric else _RECODE}"
    if column.type == "numeric":
        return 'numbers other than 0 and 1, which need another metric or transform = "presence"'
    if column.type == "ordinal":
        return "ordered categories, which need a metric such as gower or euclidean"
    as_numbers = f"{'the metric gower or ' if needs.has_metric else ''}a place in `numeric`"
    if variable.looks_like == "codes":
        return f"codes with leading zeros, which need {as_numbers}"
    if column.labels or not np.isnan(variable.numbers).all():
        return f"coded categories, which need {as_numbers}"
    return f"categories, which need {'the metric gower' if needs.has_metric else _RECODE}"


def _check_named(variable: Variable, rows: int, needs: Needs) -> None:
    name = variable.column.name
    if variable.blanks == rows:
        raise Refusal(f"Column {name!r} has no values. Check its `missing` and `valid`, or leave it out.")
    if variable.looks_like == "dates":
        raise Refusal(
            f"Column {name!r} holds dates or times, which no metric can use. Turn them into numbers, such "
            "as days since a start, or list the column in `nominal`."
        )
    if name not in needs.spare and (reason := _unusable(variable, needs)):
        raise Refusal(
            f"The analysis cannot use the column {name!r}: it holds {reason}. To profile the groups by it, "
            "move it from `columns` to `describe`."
        )
