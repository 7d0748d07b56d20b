"""What is run: settings become a dask graph, and the graph a result.

The numerical libraries are imported when a function here is called, so that the command starts at once.
"""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from partita.pipeline.api.annotations import Keywords
from partita.pipeline.resources import ResourceKeywords

if TYPE_CHECKING:
    from partita.pipeline.api.comparison import Comparison
    from partita.pipeline.api.plans import Plan
    from partita.pipeline.api.result import Result
    from partita.pipeline.api.verification import Verification

__all__ = ["compare", "load", "plan", "run", "score", "verify"]


def run(source: Any, **keywords: Unpack[Keywords]) -> "Result":
    """Run an analysis. Nothing but the cache is written until `Result.write`.

    Parameters
    ----------
    source
        A table (pandas, Polars, Arrow, xarray or dask), a 2-D array (dense or sparse), or the path of a table or
        of an analysis file. It is never changed.
    **keywords
        Any setting by its key (`k=range(2, 9)`, `bootstrap=200`), or a whole table of them
        (`gower={"log": ["income"]}`). They win over the file. `method` also takes a scikit-learn clusterer.
        `workers`, `scheduler`, `memory`, `cache` (a folder, or False) and `quiet` change how the work is
        done, and never its result.

    Raises
    ------
    ValueError
        If the data or a setting cannot be used. The message names the cause and the remedy.

    Examples
    --------
    >>> import pandas as pd
    >>> shops = pd.DataFrame({"spend": [1.0, 1.5, 2, 9, 9.5], "visits": [2, 1, 2, 7, 8]})
    >>> run(shops, k=2, cache=False, quiet=True).labels.tolist()
    [1, 1, 1, 2, 2]
    """
    from partita.pipeline.api.analysis import Analysis

    return Analysis.of(source, keywords).run()


def plan(source: Any, **keywords: Unpack[Keywords]) -> "Plan":
    """What `run` would do with the same arguments: its recipes, tasks, peak memory and dask graph.

    It reads and prepares the table, fits nothing, and writes nothing.

    Parameters
    ----------
    source, **keywords
        As for `run`.

    Examples
    --------
    >>> plan([[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8]], method="pam", k=2, cache=False).as_json()["recipes"]
    ['zscore-pam-euclidean: k = 2']
    """
    from partita.pipeline.api.analysis import Analysis

    return Analysis.of(source, keywords).plan()


def score(source: Any, labels: Any, **keywords: Unpack[Keywords]) -> "Result":
    """Judge anyone's clusters: the result has their indices, profiles, map, rules and report, as a run's has.

    Clusters are numbered from 1 in the order of their labels, which become their names. There is no method to
    fit again, so there is no stability and no gap statistic.

    Parameters
    ----------
    source
        As for `run`.
    labels
        A number or a word for each row, with -1 or a blank for noise; or the name of the column that holds
        them. A Series is aligned with a DataFrame by its index.
    **keywords
        As for `run`: the columns, the scale and the metric that the clusters are judged on.

    Examples
    --------
    >>> judged = score([[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8]], list("bbbaa"), cache=False, quiet=True)
    >>> judged.clusters[["cluster_name", "size"]].to_numpy().tolist()
    [['a', 2], ['b', 3]]
    """
    from partita.pipeline.api.scoring import score_labels

    return score_labels(source, labels, dict(keywords))


def load(folder: str | PathLike[str]) -> "Result":
    """The result that a run wrote to `folder`, in this or any earlier format.

    Parameters
    ----------
    folder
        The run's folder. The columns that the run did not use come from its clustered.csv.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> result = run([[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8]], method="kmeans", k=2, cache=False, quiet=True)
    >>> with TemporaryDirectory() as folder:
    ...     _ = result.write(folder)
    ...     load(folder).summary["chosen"]
    'zscore-kmeans-euclidean-k2'
    """
    from partita.pipeline.api.batch import load_result

    return load_result(Path(folder))


def compare(a: "Result | str | PathLike[str]", b: "Result | str | PathLike[str]") -> "Comparison":
    """What changed from one cluster study to another: the settings, who moved where, and the clusters' fates.

    Rows are paired by `data.id`, or else by position if both runs read the same table. B's other rows are placed by
    A's model.

    Parameters
    ----------
    a, b
        The earlier and the later result, or their folders.

    Examples
    --------
    >>> rows = [[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8]]
    >>> a, b = (run(rows, method=method, k=2, cache=False, quiet=True) for method in ("kmeans", "pam"))
    >>> compare(a, b).ari
    1.0
    """
    from partita.pipeline.api.comparison import compare_runs

    return compare_runs(a, b)


def verify(
    folder: str | PathLike[str], table: str | PathLike[str] | None = None, **resources: Unpack[ResourceKeywords]
) -> "Verification":
    """Repeat the run in `folder` without the cache. The answer is true if nothing differs.

    Parameters
    ----------
    folder
        The run's folder.
    table
        Where the input is now, if it has moved.
    **resources
        `workers`, `scheduler`, `memory` and `quiet`, as for `run`.

    Examples
    --------
    >>> import pandas as pd
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     table, results = Path(folder, "shops.csv"), Path(folder, "results")
    ...     pd.DataFrame({"spend": [1, 1.5, 2, 9, 9.5], "visits": [2, 1, 2, 7, 8]}).to_csv(table, index=False)
    ...     _ = run(table, method="kmeans", k=2, cache=False, quiet=True).write(results)
    ...     bool(verify(results, quiet=True))
    True
    """
    from partita.pipeline.api.verification import verify_folder
    from partita.pipeline.resources import Resources

    return verify_folder(Path(folder), Resources.resolve(**resources), None if table is None else Path(table))
