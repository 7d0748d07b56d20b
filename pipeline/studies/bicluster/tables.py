"""The CSV files of a biclustering run, and the tables from which its heatmap is drawn."""

import numpy as np
import pandas as pd
import xarray as xr

from partita.pipeline.prediction.annotate import annotated
from partita.pipeline.studies.bicluster.selection import Selection
from partita.schemas.biclusters import TABLES
from partita.schemas.prepared import Prepared
from partita.schemas.table import Table
from partita.stages.bicluster.figures import profile_blocks
from partita.stages.bicluster.overlap import overlaps


def result_tables(table: Table, prepared: Prepared, outcome: Selection, overlap: bool) -> dict[str, pd.DataFrame]:
    """The tables by name. All but the sweep describe the chosen solution."""
    solution = outcome.chosen.solution
    cases, variables = _marks(solution["rows"]), _marks(solution["columns"])
    tables = {
        "biclusters": outcome.chosen.blocks,
        "members": _members(solution, prepared.ids),
        "case_memberships": _with_ids(_counted(cases, "row"), prepared.ids),
        "variable_memberships": _counted(variables, "variable"),
        "profiles": profile_blocks(prepared.cases, solution),
    }
    if outcome.sweep is not None:
        tables["sweep"] = outcome.sweep
    if overlap and len(outcome.chosen.blocks) > 1:
        tables["overlap"] = overlaps(solution)
    every_row = table.first_row + np.arange(len(table.cells))
    return {"clustered": annotated(table, cases.astype("Int8").reindex(every_row))} | {
        name: TABLES[name].validate(frame) for name, frame in tables.items()
    }


def _marks(members: xr.DataArray) -> pd.DataFrame:
    """A 0/1 column for each block."""
    names = [f"BC{block}_k{len(members)}" for block in members["bicluster"].values]
    return pd.DataFrame(members.values.T.astype(np.int64), members[members.dims[1]].values, names)


def _counted(marks: pd.DataFrame, key: str) -> pd.DataFrame:
    count = marks.sum(axis=1).astype(np.int64).rename("count")
    return pd.concat([count, marks], axis=1).reset_index(names=key)


def _with_ids(frame: pd.DataFrame, ids: pd.Series | None) -> pd.DataFrame:
    """The table with the id column behind `row`."""
    if ids is not None:
        frame.insert(frame.columns.get_loc("row") + 1, "id", ids.loc[frame["row"]].array)
    return frame


def _members(solution: xr.Dataset, ids: pd.Series | None) -> pd.DataFrame:
    """Block by block, its rows and then its variables."""
    blocks, places = np.nonzero(solution["rows"].values)
    rows = pd.DataFrame({"bicluster": blocks + 1, "axis": "row", "row": solution["object"].values[places]})
    rows = _with_ids(rows, ids).astype(dict.fromkeys(["row"] if ids is None else ["row", "id"], "str"))
    if "opposed" in solution:
        rows["sign"] = pd.array(np.where(solution["opposed"].values[blocks, places], -1, 1), dtype="Int8")
    blocks, places = np.nonzero(solution["columns"].values)
    names = pd.array(solution["variable"].values[places], dtype="str")
    variables = pd.DataFrame({"bicluster": blocks + 1, "axis": "variable", "name": names})
    members = pd.concat([rows.rename(columns={"row": "name"}), variables])
    return members.sort_values("bicluster", kind="stable", ignore_index=True)


def heatmap_tables(heatmap: xr.Dataset, solution: xr.Dataset, ids: pd.Series | None) -> dict[str, pd.DataFrame]:
    """What is drawn, in drawing order.

    `heatmap` holds the values, with a column for each line of `heatmap_columns` and a line for each of
    `heatmap_rows`. Those two mark each block's members; a cell is in a block if its row and column are.
    """
    drawn = solution.sel(object=heatmap["object"], variable=heatmap["variable"])
    return {
        "heatmap": pd.DataFrame(heatmap["value"].values),
        "heatmap_rows": _with_ids(_marks(drawn["rows"]).reset_index(names="row"), ids),
        "heatmap_columns": _marks(drawn["columns"]).reset_index(names="variable"),
    } | {
        tree: pd.DataFrame(heatmap[tree].values, columns=heatmap["corner"].values)
        for tree in ("row_tree", "column_tree")
        if tree in heatmap
    }
