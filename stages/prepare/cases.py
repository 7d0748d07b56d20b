"""The prepare stage for a table of cases: clean, choose, complete and sort."""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal, listed
from partita.schemas.notices import Notice
from partita.schemas.prepared import Accepts, Column, Prepared, PreparedCases
from partita.schemas.settings.cluster import Mode
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare import incomplete, remarks
from partita.stages.prepare.bare_numbers import header_of
from partita.stages.prepare.bookkeeping import holds_years
from partita.stages.prepare.coded import coded_rows, sorted_positions
from partita.stages.prepare.extent import varying
from partita.stages.prepare.frames import as_table
from partita.stages.prepare.identifiers import checked_names
from partita.stages.prepare.matrix import looks_like_matrix
from partita.stages.prepare.missing_codes import stray_notices
from partita.stages.prepare.sampling_weights import checked_weights
from partita.stages.prepare.selection import Needs, checked_settings, select
from partita.stages.prepare.totals import refuse_total_rows
from partita.stages.prepare.variables import Variable, examine
from partita.stages.prepare.wild import wild_rows

_DEFAULTS = DataSettings()
_NUMERIC: tuple[Accepts, ...] = ("numeric",)


@checked
def prepare(
    table: Table | pd.DataFrame | ArrayLike,
    data: DataSettings = _DEFAULTS,
    *,
    accepts: Collection[Accepts] = _NUMERIC,
    presence: bool = False,
    sort: bool = True,
    spare: Collection[str] = (),
    has_metric: bool = True,
    mode: Mode = "cases",
    describe_rest: bool = False,
) -> PreparedCases:
    """Clean a table, choose its variables and rows, and sort the cases by their values.

    Parameters
    ----------
    table
        What a reader gave, a DataFrame or a 2-D array. It is not changed.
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
    has_metric, mode
        Whether the analysis has a metric to choose, and what it clusters, so that messages offer what would work.
    describe_rest
        Describe the measurements and categories that are not analysed, unless they are in `exclude`.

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
    {'id': 'an identifier; `numeric` overrules'}
    """
    table = as_table(table, data)
    _check_table(table, data)
    data, rows = checked_settings(table, data, spare), len(table.cells)
    needs = Needs(accepts, presence, spare, has_metric, mode, bool(data.rating_scales), describe_rest)
    selection = select(table, data, needs)
    refuse_total_rows(table.cells, selection.analysed, data.footer_rows)
    ids, weights, truth = _beside_the_cases(table, data)
    columns, block, notices = _code(selection.analysed, "clustered", rows)
    described_columns, described, described_notices = _code(selection.described, "described", rows)
    _check_variables(columns, selection.excluded, needs)

    blank, fitted = np.isnan(block), np.ones(rows, dtype=bool) if weights is None else weights > 0
    least_filled = data.least_filled or 0
    kept = incomplete.rows_kept(blank, data.incomplete, least_filled)
    _check_cases(columns, blank, kept & fitted)
    dropped = incomplete.dropped_notice(columns, blank, kept, data.incomplete)
    excluded, far_off = selection.excluded, None
    if data.wild_rows == "place" and mode == "cases":
        wild, far_off = wild_rows(columns, block, kept & fitted)
        fitted &= ~wild
    if not (is_used := _not_constant(columns, block, kept & fitted, needs)).all():
        excluded = dict.fromkeys((column.name for column in compress(columns, ~is_used)), "constant") | excluded
        columns, block, blank = list(compress(columns, is_used)), block[is_used], blank[is_used]
        _check_variables(columns, excluded, needs)
        if data.incomplete != "drop":
            kept &= incomplete.rows_kept(blank, data.incomplete, least_filled)
    order: Ints = np.flatnonzero(kept & fitted)
    imputed = {}
    if data.incomplete == "impute":
        imputed = incomplete.blank_counts(columns, blank & kept)
        columns = incomplete.impute(columns, block, order, weights)
    if sort:
        order = sorted_positions(block if weights is None else np.vstack([block, weights]))
        order = order[(kept & fitted)[order]]

    cases, used = coded_rows(columns, block, order), (*selection.analysed, *selection.described)
    strays = stray_notices({each.column.name: each.strays for each in used if each.strays})
    on_rows = dropped, far_off, incomplete.imputed_notice(imputed, rows)
    return Prepared(
        cases=cases,
        described=coded_rows(described_columns, described, order),
        columns=(*columns, *described_columns),
        ids=_on_cases(ids, order, cases),
        total_rows=rows,
        excluded_columns={name: excluded[name] for name in header_of(table.cells) if name in excluded},
        imputed=imputed,
        notices=tuple(filter(None, (*strays, *notices, *described_notices, selection.notice, *on_rows))),
        notes=tuple(remarks.notes_on(used, counts_presence="binary" in accepts and not presence)),
        weights=_on_cases(weights, order, cases),
        truth=_on_cases(truth, order, cases),
        unfitted=coded_rows(columns, block, np.flatnonzero(kept & ~fitted)),
    )


def _check_table(table: Table, data: DataSettings) -> None:
    if table.cells.empty:
        raise Refusal("The table has no rows or no columns. It needs at least 2 cases and a variable.")
    if data.kind is None and looks_like_matrix(table):
        raise Refusal(
            "The table looks like a matrix of distances or similarities. To cluster distances, add "
            'kind = "dissimilarity" under [data]. kind = "table" confirms that its rows are cases.'
        )


def _beside_the_cases(table: Table, data: DataSettings) -> tuple[pd.Series | None, Floats | None, pd.Series | None]:
    """Each row's id, weight and known group, where the settings name them."""
    ids = weights = truth = None
    if data.id is not None:
        checked_names(ids := table.cells[data.id], f"the id column {data.id!r}")
    if (name := data.sample_weight) is not None:
        weights = checked_weights(examine(table, data.model_copy(update={"numeric": (name,)}), [name])[name])
    if (name := data.truth) is not None:
        column, codes, _ = examine(table, data.model_copy(update={"nominal": (name,)}), [name])[name].coded()
        truth = pd.Series(codes - column.first_code).map(dict(enumerate(column.levels))).astype("str")
    return ids, weights, truth


def _on_cases(values: pd.Series | Floats | None, order: Ints, cases: pd.DataFrame) -> pd.Series | None:
    return None if values is None else pd.Series(values).take(order).set_axis(cases.index)


def _code(variables: Sequence[Variable], role: str, rows: int) -> tuple[list[Column], Floats, list[Notice]]:
    """The finished columns, their values with a row for each, and warnings of levels that were merged."""
    columns, block, notices = [], np.empty((len(variables), rows)), []
    for place, variable in enumerate(variables):
        column, block[place], merged = variable.coded()
        if (is_year := holds_years(variable)) or role != column.role:
            column = column.model_copy(update={"role": role, "is_year": is_year})
        if column.period:
            block[place] %= column.period
        if merged:
            notices.append(remarks.merged_notice(column.name, merged))
        columns.append(column)
    return columns, block, notices


def _not_constant(columns: Sequence[Column], block: Floats, rows: Bools, needs: Needs) -> Bools:
    """The columns that vary on these rows, or count although they do not."""
    block = block if rows.all() else block[:, rows]
    is_used = varying(block, np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1))
    for place in np.flatnonzero(~is_used).tolist():
        column = columns[place]
        counts_matches = "binary" in needs.accepts and column.usable_by(["binary"], needs.presence)
        is_used[place] = (counts_matches or column.name in needs.spare) and not np.isnan(block[place]).all()
    return is_used


def _check_variables(columns: Sequence[Column], excluded: Mapping[str, str], needs: Needs) -> None:
    if len(columns) > len(needs.spare):
        return
    if excluded:
        reasons = listed((f"{name} ({reason})" for name, reason in excluded.items()), 6)
        other = ", or choose a metric that can use them" if needs.has_metric else ""
        remedy = f"Left out: {reasons}. Name the variables in `columns`{other}."
    else:
        remedy = "Name one in `columns`."
    if len(columns) + len(excluded) == 1:
        remedy += " If the file's cells were not told apart, set `separator`."
    beside = f" beside {listed(map(repr, needs.spare))}" if needs.spare else ""
    raise Refusal(f"An analysis needs a variable, but no column{beside} is usable. {remedy}")


def _check_cases(columns: Sequence[Column], blank: Bools, kept: Bools) -> None:
    if kept.sum() >= 2:
        return
    message = f"An analysis needs at least 2 complete cases, but the table has {kept.sum()}."
    if blanks := incomplete.blank_counts(columns, blank):
        message += (
            f" Of its {len(kept)} rows, most are blank in {incomplete.costliest(blanks)}. Leave such columns "
            'out, or set incomplete = "impute".'
        )
    raise Refusal(message)
