"""The CSV files of a cluster study. Downstream code can validate what it reads against `TABLES`.

Examples
--------
>>> agreement = pd.DataFrame({"a": ["none-pam-k2"], "b": ["none-hierarchical-ward-k2"], "ari": [0.9]})
>>> TABLES["agreement"].validate(agreement).shape
(1, 3)
"""

from typing import Any, get_args

import pandas as pd
import pandera.pandas as pa

from partita.schemas.settings.cluster import Scale
from partita.schemas.settings.mixture import COVARIANCES

SHARE = pa.Check.between(0, 1)
SIGNED_SHARE = pa.Check.between(-1, 1)
NOT_NEGATIVE = pa.Check.ge(0)
FROM_ONE = pa.Check.ge(1)
SOLUTION_NAME = rf"(.+-)?({'|'.join(get_args(Scale))})-.+"


def _always(dtype: Any, description: str, check: pa.Check | None = None, **options: Any) -> pa.Column:
    return pa.Column(dtype, check, description=description, **options)


def _figure(description: str, check: pa.Check | None = NOT_NEGATIVE, dtype: Any = float, **options: Any) -> pa.Column:
    return pa.Column(dtype, check, nullable=True, description=description, **options)


def _text(description: str, **options: Any) -> pa.Column:
    return _figure(description, None, str, **options)


def _table(description: str, columns: dict[str, pa.Column]) -> pa.DataFrameSchema:
    # CSV carries no types, so what was read from a file is brought to them first.
    return pa.DataFrameSchema(columns, coerce=True, description=description)


def _objects() -> dict[str, pa.Column]:
    return {
        "row": _always(int, "The table's data row, from 1. The id column stands beside it.", FROM_ONE, required=False),
        "variable": _always(str, "In place of `row` in variable mode.", required=False),
        "name": _text("In place of `row` for a given matrix.", required=False),
    }


def _solution() -> pa.Column:
    return _always(str, "The solution's name.")


def _variable() -> dict[str, pa.Column]:
    role = _always(str, "`clustered` or `described`.", pa.Check.isin(["clustered", "described"]))
    return {"variable": _always(str, "The column's name."), "role": role}


TABLES = {
    "clustered": _table(
        "The table as typed, with every row in its order, and then these. In variable mode and for a given matrix "
        "there is a line for each object instead.",
        {
            "cluster": _figure(
                "The chosen solution's cluster. 0 is noise, and a row that was left out has none.", dtype="Int64"
            ),
            "cluster_name": _text("Its name, if `output.names` is set.", required=False),
            "cluster_probability": _figure(
                "The probability of that cluster, if the method gives one.", SHARE, required=False
            ),
            "cluster_silhouette": _figure(
                "How much nearer the row is to its own cluster than to the next.", SIGNED_SHARE
            ),
            "cluster_confidence": _figure("The share of resamples that keep the row with its cluster.", SHARE),
            "reversed": _always(bool, "Under `abscorrelation`, the variable runs against its cluster.", required=False),
        },
    ),
    "solutions": _table(
        "A line for each recipe and each value that it sweeps. A method's own figures follow these columns.",
        {
            "solution": _always(str, "The recipe's parts and k, joined by hyphens.", unique=True),
            "scale": _always(str, "The scaling."),
            "method": _always(str, "The method."),
            "metric": _text("The metric. Empty for a given matrix."),
            "linkage": _text("The linkage of a tree."),
            "k": _figure("The number of clusters asked for, or found by a method that takes none.", dtype="Int64"),
            "status": _always(str, "`ok`, `skipped` or `failed`.", pa.Check.isin(["ok", "skipped", "failed"])),
            "reason": _text("Why it was skipped, or what failed."),
            "finalist": _always(bool, "This is its recipe's pick of k."),
            "chosen": _always(bool, "This is the answer."),
            "sizes": _text("The clusters' sizes in the order of their numbers, with spaces between."),
            "wss": _figure("W, the within-cluster sum of squares on X."),
            "explained": _figure("1 − W/T.", SHARE),
            "objective": _figure("PAM's mean dissimilarity to the medoid."),
            "silhouette": _figure("The mean silhouette width. Higher is better.", SIGNED_SHARE),
            "calinski_harabasz": _figure("The Calinski–Harabasz index. Higher is better."),
            "davies_bouldin": _figure("The Davies–Bouldin index. Lower is better."),
            "dunn": _figure("The Dunn index. Higher is better."),
            "hartigan": _figure("Hartigan's index. At or below 10, one more cluster is not worth having.", None),
            "gap": _figure("The gap statistic.", None),
            "gap_se": _figure("Its standard error."),
            "cophenetic": _figure("The correlation of the tree's heights with the dissimilarities.", SIGNED_SHARE),
            "inversions": _figure("The merges that are lower than the one before.", dtype="Int64"),
            "stability": _figure("The mean stability over its clusters, if it was resampled.", SHARE),
            "silhouette_se": _figure("The silhouette's standard error, if it rests on a sample."),
            "pac": _figure("The share of pairs that 10% to 90% of the resamples put together.", SHARE, required=False),
            "ari": _figure("The adjusted Rand index with `data.truth`.", SIGNED_SHARE, required=False),
            "ami": _figure("The adjusted mutual information with it.", None, required=False),
            "recipe": _always(str, "The solution's name without its k.", required=False),
            "transform": _always(str, "The transform.", required=False),
            "reduce": _figure("The principal components kept, or their share of the variance.", required=False),
            "clusters": _figure("The clusters found, which noise is not among.", dtype="Int64", required=False),
            "noise": _figure("The share of the objects that are in no cluster.", SHARE, required=False),
            "covariance": _text("The shape of a mixture's covariances that has the lowest BIC.", required=False),
            "log_likelihood": _figure("A mixture's log likelihood of X.", None, required=False),
            "parameters": _figure("Its number of free parameters.", dtype="Int64", required=False),
            "bic": _figure("−2 log L + parameters × log n. Lower is better.", None, required=False),
            "icl": _figure("BIC with a penalty for uncertain rows. Lower is better.", None, required=False),
            "entropy": _figure("1 if every row's cluster is certain, and 0 if none is.", SHARE, required=False),
            **{f"bic_{name}": _figure(f"BIC under {name} covariances.", None, required=False) for name in COVARIANCES},
            "score": _figure(
                "The judge's score: the ARI that it expects with the true groups.", SIGNED_SHARE, required=False
            ),
            "min_cluster_size": _figure("The least size of a cluster of HDBSCAN.", dtype="Int64", required=False),
            "min_samples": _figure("The neighbours by which it judges density.", dtype="Int64", required=False),
            "dbcv": _figure("DBCV, for clusters of any shape. Higher is better.", SIGNED_SHARE, required=False),
            "eigengap": _figure("Spectral clustering's eigengap. Higher is better.", required=False),
        },
    ),
    "labels": _table(
        "A line for each clustered object.",
        _objects()
        | {SOLUTION_NAME: _always(int, "The cluster under each solution. 0 is noise.", NOT_NEGATIVE, regex=True)},
    ),
    "clusters": _table(
        "A line for each solution and cluster. The figures from resampling are given for finalists.",
        {
            "solution": _solution(),
            "cluster": _always(int, "The cluster's number.", FROM_ONE),
            "size": _always(int, "Its number of objects.", FROM_ONE),
            "silhouette": _figure("Its mean silhouette width.", SIGNED_SHARE),
            "wss": _figure("Its sum of squares."),
            "medoid": _always(None, "The row or name of its most central member."),
            "stability": _figure("Its mean best Jaccard index with a cluster of a resample.", SHARE),
            "recovered": _figure("The resamples in which that index was at least 0.75.", dtype="Int64"),
            "dissolved": _figure("The resamples in which it was at most 0.5.", dtype="Int64"),
            "consensus": _figure("The mean share of resamples that keep two of its members together.", SHARE),
            "share": _always(float, "Its share of the objects, or of their weight.", SHARE, required=False),
            "medoid_id": _text("The medoid's id, if `data.id` is set.", required=False),
            "cluster_name": _text("A chosen cluster's name, if `output.names` is set.", required=False),
        },
    ),
    "profiles": _table(
        "A line for each solution, cluster, variable and level. Under auto or above 1,000 columns, for finalists only.",
        {
            "solution": _solution(),
            "cluster": _always(str, "The cluster's number, or `all` for the whole sample."),
            **_variable(),
            "level": _text("A category's level. Empty for a number."),
            "n": _always(int, "The members that have a value, or that have this level.", NOT_NEGATIVE),
            "mean": _figure("The mean, in the original units.", None),
            "sd": _figure("The standard deviation."),
            "share": _figure("The level's share of the members that have a value.", SHARE),
            "effective_n": _figure("With sampling weights, the effective number that have a value.", required=False),
        },
    ),
    "variables": _table(
        "A line for each solution and variable, in case mode.",
        {
            "solution": _solution(),
            **_variable(),
            "type": _always(str, "`numeric`, `ordinal`, `nominal` or `binary`."),
            "f": _figure("The one-way F. It has no p-value: the clusters were chosen to differ."),
            "eta_squared": _figure("The share of the variable's variance that lies between clusters.", SHARE),
            "cramers_v": _figure("A category's association with the clusters.", SHARE),
            "question": _text("Its label in the file, if any column has one.", required=False),
        },
    ),
    "tests": _table(
        "A line for each described variable, chosen cluster and level. Clustered variables get no test.",
        {
            "variable": _always(str, "The column's name."),
            "level": _text("A category's level. Empty for a number."),
            "cluster": _always(int, "The cluster's number.", FROM_ONE),
            "n": _always(int, "The members that have a value, or that have this level.", NOT_NEGATIVE),
            "value": _figure("Their mean, or the level's share.", None),
            "low": _figure("The lower end of its interval, which covers 1 − `checks.significance`.", None),
            "high": _figure("The upper end.", None),
            "above": _text("The clusters whose value is significantly lower, with spaces between."),
            "test": _always(str, "The variable's test over all clusters."),
            "statistic": _figure("Its statistic."),
            "p": _figure("Its p-value.", SHARE),
            "p_adjusted": _figure("That adjusted for the number of described variables, by Holm's method.", SHARE),
        },
    ),
    "probabilities": _table(
        "A line for each object, if the chosen method gives probabilities.",
        _objects() | {r"p\d+$": _always(float, "The probability of the cluster with that number.", SHARE, regex=True)},
    ),
    "consensus": _table(
        "The cross-table of the chosen solution against the consensus of its resamples.",
        {
            "cluster": _always(int, "The chosen solution's cluster.", FROM_ONE),
            "consensus_cluster": _always(int, "The consensus cluster, named after its best match.", FROM_ONE),
            "n": _always(int, "The objects in both.", NOT_NEGATIVE),
        },
    ),
    "merges": _table(
        "The chosen tree, as a SciPy linkage matrix. Leaves count the lines of labels.csv from 0.",
        {
            "left": _always(int, "One of the two nodes that are joined.", NOT_NEGATIVE),
            "right": _always(int, "The other.", NOT_NEGATIVE),
            "height": _always(float, "The height of the merge."),
            "size": _always(int, "The objects under it.", pa.Check.ge(2)),
        },
    ),
    "ordination": _table(
        "A line for each object: where it lies on the maps.",
        _objects()
        | {
            "cluster": _always(int, "Its cluster under the chosen solution.", NOT_NEGATIVE),
            r"mds\d+$": _figure("The scaling's axes. Empty outside its sample.", None, regex=True, required=False),
            r"pc\d+$": _always(float, "The scores on the principal components.", regex=True, required=False),
        },
    ),
    "loadings": _table(
        "A line for each clustered variable, in case mode.",
        {
            "variable": _always(str, "The column's name."),
            r"pc\d+$": _always(float, "Its entry in each component's unit vector.", regex=True),
        },
    ),
    "agreement": _table(
        "A line for each pair of finalists.",
        {
            "a": _always(str, "One finalist."),
            "b": _always(str, "The other."),
            "ari": _always(float, "Their adjusted Rand index: 1 if equal, 0 by chance.", SIGNED_SHARE),
        },
    ),
}


def typed(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """`table` with the column types of its schema.

    Its values are not checked again: they have passed their stages' schemas, and pandera takes longer over a
    small study's tables than the study does.
    """
    declared, table = TABLES[name].columns, table.copy(deep=False)
    for label, found in table.dtypes.items():
        if label in declared and declared[label].dtype:
            # pandera names text by its storage, and that name would give <NA> for a blank where pandas has NaN.
            wanted = "str" if str(declared[label].dtype).startswith("str") else str(declared[label].dtype)
            if str(found) != wanted:
                table[label] = table[label].array.astype(wanted)
    return table
