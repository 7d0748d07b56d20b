"""Blocks, their resampling, and the tables of a biclustering run."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
import pandera.pandas as pa
import xarray as xr

from partita.schemas.labelled import Array, Reals, dataset


def _marks(axis: str, required: bool = True) -> Array:
    return Array("bicluster", axis, kind=np.bool_, required=required)


Solution = Annotated[
    xr.Dataset,
    dataset({"rows": _marks("object"), "columns": _marks("variable"), "opposed": _marks("object", required=False)}),
]
"""The members of each block, and under FABIA the cases that follow its pattern upside down. The attributes
are the `k` that was asked for and the model's own `explained`, either of which can be None, and `notices`."""

Recovery = Annotated[xr.Dataset, dataset({"jaccard": Reals("replicate", "bicluster", low=0, high=1, blanks=True)})]
"""Each block's best cell Jaccard index with a refit; blank if the resample drew none of its cases."""

RandomF = Annotated[xr.Dataset, dataset({"f": Reals("replicate", "bicluster", "axis", low=0, blanks=True)})]
"""The row and column F of random blocks of each block's shape."""


def _count(description: str, blanks: bool = False, **options: Any) -> pa.Column:
    dtype = "Int64" if blanks else "int64"
    return pa.Column(dtype, pa.Check.ge(0), nullable=blanks, description=description, **options)


def _real(description: str, low: float = -np.inf, high: float = np.inf, **options: Any) -> pa.Column:
    return pa.Column(float, pa.Check.in_range(low, high), nullable=True, description=description, **options)


def _share(description: str, **options: Any) -> pa.Column:
    return _real(description, 0, 1, **options)


def _other(description: str, **options: Any) -> pa.Column:
    return pa.Column(nullable=True, description=description, **options)


_BLOCK = {"bicluster": _count("The block's number, from 1 in the order found.")}
_ID = {"id": _other("The case's value in the column `data.id`.", required=False)}
_MARKS = {
    "count": _count("The number of blocks that it lies in."),
    r"BC\d+_k\d+": _count("1 in a member of that block, else 0.", regex=True, required=False),
}

_FIGURES = pa.DataFrameSchema(
    _BLOCK
    | {
        "rows": _count("Its number of cases."),
        "columns": _count("Its number of variables."),
        "cells": _count("Rows times columns."),
        "mean": _real("The mean of its cells, in z-scores unless `scale` is none."),
        "msr": _real("The mean squared residue from its additive fit.", 0),
        "msr_ratio": _real("`msr` over that of the whole table.", 0),
        "average_r": _real("The mean Pearson correlation of all pairs of its rows.", -1, 1),
        "r_informative": pa.Column(bool, description="False with two columns, where every r is ±1."),
        "constant_rows": _count("Rows that do not vary in the block, which `average_r` leaves out."),
        "row_variance": _real("The variance of its row means.", 0),
        "column_variance": _real("The variance of its column means.", 0),
        "positive": _count("FABIA: the cases that follow the pattern.", required=False),
        "negative": _count("FABIA: the cases that follow it upside down.", required=False),
    }
)
BlockFigures = Annotated[pd.DataFrame, _FIGURES]

_STABILITY = {
    "stability": _share("Its mean best cell Jaccard index over the resamples."),
    "stability_label": _other("Highly stable from 0.85, stable from 0.75, doubtful from 0.60."),
}
BlockStability = Annotated[pd.DataFrame, pa.DataFrameSchema(_STABILITY)]

_F_TESTS = {
    "f_row": _real("The F ratio of its row effects.", 0, required=False),
    "f_column": _real("The F ratio of its column effects.", 0, required=False),
    "p_row": _share("The share of random blocks with at least that row F.", required=False),
    "p_column": _share("The share of random blocks with at least that column F.", required=False),
}
BlockF = Annotated[pd.DataFrame, pa.DataFrameSchema(_F_TESTS)]

_SWEEP = {
    "k": _count("The number of blocks asked for."),
    "status": pa.Column(checks=pa.Check.isin(["ok", "failed"]), description="ok or failed."),
    "reason": _other("Why it failed."),
    "suggested": pa.Column(bool, description="True at the suggested k."),
    "blocks": _count("The number of blocks found.", blanks=True),
    "fewer_blocks": _other("True if that is below k."),
    "explained": _real("The share of variance explained; under FABIA, by its own model.", high=1),
    "gain": _real("`explained` less that at k − 1."),
    "msr": _real("The mean of the blocks' mean squared residues.", 0),
    "msr_blocks": _count("The blocks that have one.", blanks=True),
    "average_r": _real("The mean of the blocks' average correlations.", -1, 1),
    "average_r_blocks": _count("The blocks that have one.", blanks=True),
    "overlap": _share("The mean cell Jaccard index of all pairs of blocks."),
    "high_overlap": _other("True if that is above 0.3."),
    "row_coverage": _share("The share of the cases that lie in a block."),
    "column_coverage": _share("The same for the variables."),
    "cell_coverage": _share("The same for the cells."),
    "stability": _share("The mean stability of the blocks."),
    "f_row": _real("The blocks' mean row F.", 0, required=False),
    "f_column": _real("The blocks' mean column F.", 0, required=False),
    "significant_row": _share("The share of blocks with `p_row` under the level.", required=False),
    "significant_column": _share("The same for `p_column`.", required=False),
    "consensus": _share("The mean agreement of two runs under different seeds.", required=False),
    "best_stability": _other("True where `stability` is highest.", required=False),
    "best_consensus": _other("True where `consensus` is highest.", required=False),
}

TABLES = {
    "biclusters": _FIGURES.add_columns(_STABILITY | _F_TESTS),
    "members": pa.DataFrameSchema(
        _BLOCK
        | {
            "axis": pa.Column(checks=pa.Check.isin(["row", "variable"]), description="row or variable."),
            "name": _other("The row's number in the table, from 1, or the variable's name."),
            **_ID,
            "sign": _other("FABIA: −1 for a case that follows the pattern upside down.", required=False),
        }
    ),
    "case_memberships": pa.DataFrameSchema({"row": _count("The case's row, from 1."), **_ID, **_MARKS}),
    "variable_memberships": pa.DataFrameSchema({"variable": _other("The variable."), **_MARKS}),
    "profiles": pa.DataFrameSchema(
        _BLOCK
        | {
            "variable": _other("One of its variables."),
            "mean": _real("The mean over its cases, in the table's own units."),
            "overall_mean": _real("The mean over all analysed cases."),
            "z": _real("How far the block's mean lies from that, in standard deviations.", required=False),
        }
    ),
    "overlap": pa.DataFrameSchema(
        {
            "a": _count("A block."),
            "b": _count("A later block."),
            "rows": _share("The Jaccard index of their cases."),
            "columns": _share("That of their variables."),
            "cells": _share("That of their cells."),
        }
    ),
    "sweep": pa.DataFrameSchema(_SWEEP),
}
"""The CSV files of a run by name, but for clustered.csv, whose columns are the user's."""

BlockProfiles = Annotated[pd.DataFrame, TABLES["profiles"]]
Overlaps = Annotated[pd.DataFrame, TABLES["overlap"]]
Sweep = Annotated[pd.DataFrame, TABLES["sweep"]]

Heatmap = Annotated[
    xr.Dataset,
    dataset(
        {
            "value": Reals("object", "variable"),
            "row_tree": Reals("row_merge", "corner", low=0, required=False),
            "column_tree": Reals("column_merge", "corner", low=0, required=False),
        }
    ),
]
"""The cells to draw, in the order to draw them. A tree has a bracket for each merge, whose `corner`s are
the places (leaves stand at 0, 1, …) and heights of its two feet, and its own height. The attributes `low` and
`high` are the ends of the colour scale."""
