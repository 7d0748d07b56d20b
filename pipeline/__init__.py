"""What is run: settings become a dask graph, and the graph a result.

The numerical libraries are imported when a function here is called, so that the command starts at once.
"""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from partita.pipeline.api.plans import Plan
    from partita.pipeline.api.result import Result
    from partita.pipeline.api.verification import Verification

__all__ = ["load", "plan", "run", "verify"]


def run(source: Any, **keywords: Any) -> "Result":
    """Run an analysis. Nothing but the cache is written until `Result.write`.

    Parameters
    ----------
    source
        A DataFrame, a 2-D array, or the path of a table or of an analysis file. It is never changed.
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


def plan(source: Any, **keywords: Any) -> "Plan":
    """What `run` would do with the same arguments: its recipes, tasks, peak memory and dask graph.

    It reads and prepares the table, fits nothing, and writes nothing.
    """
    from partita.pipeline.api.analysis import Analysis

    return Analysis.of(source, keywords).plan()


def load(folder: str | PathLike[str]) -> "Result":
    """The result that a run wrote to `folder`."""
    from partita.pipeline.api.result import Result
    from partita.pipeline.files.stored import read_folder

    return Result(*read_folder(Path(folder)))


def verify(folder: str | PathLike[str], table: str | PathLike[str] | None = None, **resources: Any) -> "Verification":
    """Repeat the run in `folder` without the cache. The answer is true if nothing differs.

    Parameters
    ----------
    table
        Where the input is now, if it has moved.
    **resources
        `workers`, `scheduler`, `memory` and `quiet`, as for `run`.
    """
    from partita.pipeline.api.verification import verify_folder
    from partita.pipeline.resources import Resources

    return verify_folder(Path(folder), Resources.resolve(**resources), None if table is None else Path(table))
