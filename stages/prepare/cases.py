"""The prepare stage for a table of cases: clean, choose, complete and sort."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal, listed
from partita.schemas.notices import Notice
from partita.schemas.prepared import Accepts, Column, Prepared, PreparedCases
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare import incomplete, totals
from partita.stages.prepare.frames import as_table, coded_frame
from partita.stages.prepare.identifiers import checked_names
from partita.stages.prepare.matrix import looks_like_matrix
from partita.stages.prepare.selection import Needs, Selection, check_names, select
from partita.stages.prepare.suspects import suspect_notices

_DEFAULTS = DataSettings()
_NUMERIC: tuple[Accepts, ...] = ("numeric",)


@checked
def prepare(
    table: Table | pd.DataFrame,
    data: DataSettings = _DEFAULTS,
    *,
    accepts: Collection[Accepts] = _NUMERIC,
    presence: bool = False,
    sort: bool = True,
    spare: Collection[str] = (),
    has_metric: bool = True,
) -> PreparedCases:
    """Clean a table, choose its variables and rows, and sort the cases by their values.

    Parameters
    ----------
    table
        What a reader gave, or any DataFrame. It is not changed.
    data
        What the columns mean.
    accepts
        The kinds of column that the analysis's metrics can use, taken together.
    presence
        Numbers will be turned into 0 and 1, so binary metrics can use them.
    sort
        Sorting makes every later result independent of the order of the rows. False keeps the table's order.
    spare
        Columns that are always analysed, such as a decision tree's target.
    has_metric
        Whether the analysis has a metric to choose, so that messages may offer another.

    Returns
    -------
    Prepared
        The coded cases, with an account of all that was left out or filled in.

    Examples
    --------
    >>> frame = pd.DataFrame({"id": [1, 2, 3], "spend": ["$9.50", "NA", "$2"], "visits": [4, 1, 7]})
    >>> prepared = prepare(frame)
    >>> prepared.cases.to_dict("index")
    {3: {'spend': 2.0, 'visits': 7.0}, 1: {'spend': 9.5, 'visits': 4.0}}
    >>> prepared.excluded_columns
    {'id': 'an identifier'}
    """
    table = as_table(table, data)
    _check_table(table, data, spare)
    needs = Needs(accepts, presence, spare, has_metric)
    selection = select(table, data, needs)
    if data.footer_rows is None:
        totals.refuse_sums([each.numbers for each in selection.analysed if each.column.type == "numeric"])
    ids = None if data.id is None else checked_names(table.cells[data.id], f"the id column {data.id!r}")
    columns, values, notices = _code(selection)
    described = {each.column.name: values.pop(each.column.name) for each in selection.described}

    rows = len(table.cells)
    kept, constant = _rows_and_constants(columns, values, selection.excluded, data, needs, rows)
    dropped = incomplete.dropped_notice(values, kept)
    values = {name: column for name, column in values.items() if name not in constant}
    imputed = _impute(columns, values) if data.incomplete == "impute" else {}

    order = _sorted_positions(list(values.values()), kept) if sort else np.flatnonzero(kept)
    cases = coded_frame(values, order)
    excluded = selection.excluded | constant
    return Prepared(
        cases=cases,
        described=coded_frame(described, order),
        columns=tuple(columns[name] for name in (*values, *described)),
        ids=None if ids is None else table.cells[data.id].take(order).set_axis(cases.index),
        total_rows=rows,
        excluded_columns={name: excluded[name] for name in table.cells if name in excluded},
        imputed=imputed,
        notices=tuple(filter(None, (*notices, selection.notice, dropped, incomplete.imputed_notice(imputed, rows)))),
    )


def _check_table(table: Table, data: DataSettings, spare: Collection[str]) -> None:
    if table.cells.empty:
        raise Refusal("The table has no rows or no columns. It needs at least 2 cases and 2 variables.")
    if data.kind is None and looks_like_matrix(table):
        raise Refusal(
            'The table looks like a matrix of distances. Add kind = "dissimilarity" under [data] to cluster '
            'it as one, or kind = "table" to confirm that its rows are cases.'
        )
    check_names(table, data, spare)
    if data.footer_rows is None:
        totals.refuse_labelled_totals(table.cells)


def _code(selection: Selection) -> tuple[dict[str, Column], dict[str, Floats], list[Notice]]:
    columns, values, variables = {}, {}, (*selection.analysed, *selection.described)
    ranked = (each for each in variables if each.column.type in ("numeric", "ordinal"))
    notices = list(suspect_notices((each.column.name, each.numbers) for each in ranked))
    for variable in variables:
        name = variable.column.name
        columns[name], values[name], merged = variable.coded()
        if merged:
            groups = listed((" = ".join(map(repr, group)) for group in merged), 5)
            message = f"In column {name!r}, levels that differ only by letter case were taken as one: {groups}."
            notices.append(Notice("levels_merged", message))
    return columns, values, notices


def _rows_and_constants(
    columns: Mapping[str, Column],
    values: Mapping[str, Floats],
    excluded: Mapping[str, str],
    data: DataSettings,
    needs: Needs,
    rows: int,
) -> tuple[Bools, dict[str, str]]:
    """The rows that stay, and the columns that go because they are constant on those rows."""
    _check_variables(list(values), excluded, needs)
    kept = incomplete.rows_kept(values, data.incomplete, rows)
    _check_cases(values, kept)
    constant = dict.fromkeys(_constants(columns, values, kept, needs), "constant")
    varying = {name: column for name, column in values.items() if name not in constant}
    _check_variables(list(varying), {**constant, **excluded}, needs)
    if constant and data.incomplete == "keep":
        kept = incomplete.rows_kept(varying, data.incomplete, rows)
    return kept, constant


def _constants(columns: Mapping[str, Column], values: Mapping[str, Floats], kept: Bools, needs: Needs) -> Iterator[str]:
    for name, column in values.items():
        counts_anyway = "binary" in needs.accepts and columns[name].usable_by(["binary"], needs.presence)
        left = column[kept]
        if not (counts_anyway or name in needs.spare or np.fmin.reduce(left) < np.fmax.reduce(left)):
            yield name


def _check_variables(names: Sequence[str], excluded: Mapping[str, str], needs: Needs) -> None:
    if len(names) >= 2:
        return
    found = f"only {names[0]!r} is usable" if names else "no column is usable"
    if excluded:
        reasons = listed((f"{name} ({reason})" for name, reason in excluded.items()), 6)
        other = ", or choose a metric that can use them" if needs.has_metric else ""
        remedy = f"Left out: {reasons}. Name the variables in `columns`{other}."
    else:
        remedy = "Name more in `columns` or, if the file's cells were not told apart, set `separator`."
    raise Refusal(f"An analysis needs at least 2 variables, but {found}. {remedy}")


def _check_cases(values: Mapping[str, Floats], kept: Bools) -> None:
    if kept.sum() >= 2:
        return
    message = f"An analysis needs at least 2 complete cases, but the table has {kept.sum()}."
    if blanks := incomplete.blank_counts(values):
        message += (
            f" Of its {len(kept)} rows, most are blank in {incomplete.costliest(blanks)}. Leave such columns "
            'out, or set incomplete = "impute".'
        )
    raise Refusal(message)


def _impute(columns: dict[str, Column], values: dict[str, Floats]) -> dict[str, int]:
    """Fill the blanks and count them. Complete columns get a fill value too, for new rows."""
    counts = incomplete.blank_counts(values)
    for name, column in values.items():
        fill = incomplete.fill_value(columns[name], column)
        columns[name] = columns[name].model_copy(update={"fill": fill})
        values[name] = np.where(np.isnan(column), fill, column)
    return counts


def _sorted_positions(columns: Sequence[Floats], kept: Bools) -> Ints:
    # Arrow's sort is stable, puts NaN last and, unlike lexsort, looks at a later column only to break a tie.
    keys = pa.table({str(place): column for place, column in enumerate(columns)})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
    return order[kept[order]].astype(np.int64)
