"""A result's tables as Python wants them: rows on the input's own index, and numbers as numbers.

The findings hold each table as its CSV file does, with the user's cells as typed.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from partita.pipeline.files.unused import annotated_name
from partita.pipeline.readers.numbers import with_numbers
from partita.pipeline.text.answer import Answer
from partita.schemas.arrays import Ints
from partita.schemas.errors import Refusal, listed, unknown
from partita.schemas.findings import Findings
from partita.stages.prepare.sources import numbered_names

_OBJECT_TABLES = ("clustered", "labels", "ordination", "probabilities", "dissimilarity")
"""Those with a line for each object. A given matrix has no row numbers to know them by."""
_ADDED_TEXT = ("cluster_name", "predicted", "cv_predicted")


def input_index(findings: Findings, manifest: dict[str, Any], rows: int) -> pd.Index:
    """The input's own index, if it had one of that many rows, or else positions."""
    levels = findings.details.get("index")
    if levels is None or len(levels) != rows:
        return pd.RangeIndex(rows)
    return levels.set_index(list(levels.columns)).index.set_names(manifest["input"]["index_names"])


class Tables(Mapping[str, pd.DataFrame]):
    """The tables by name. Each is made when it is first asked for."""

    def __init__(self, findings: Findings, manifest: dict[str, Any]) -> None:
        self._findings, self._manifest = findings, manifest
        self._made: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._made:
            self._made[name] = self._aligned(name, self._typed(name, self._findings.tables[name].copy(deep=False)))
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._findings.tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings.tables)

    def __len__(self) -> int:
        return len(self._findings.tables)

    def __repr__(self) -> str:
        return f"<Tables: {', '.join(self)}>"

    def labels(self, solution: str) -> pd.Series:
        """A solution's clusters, with a line for each row of the input or for each named object."""
        table, names = self._findings.tables["labels"], self._fitted["solution"].tolist()
        if solution not in names:
            raise unknown("solution", solution, names)
        clusters, keys = table[solution].astype("Int64").rename("cluster"), table.iloc[:, 0]
        if self._kind == "cases" and solution == self._findings.summary["chosen"]:
            # Its model also placed the rows that took no part in the fit.
            return self._findings.tables["clustered"]["cluster"].set_axis(self._index)
        if self._kind == "cases":
            return clusters.set_axis(keys - 1).reindex(range(len(self._index))).set_axis(self._index)
        positions = [str(position) for position in range(len(keys))]
        has_no_names = keys.tolist() in (positions, numbered_names(len(keys)))
        by_position = self._kind == "dissimilarity" and (has_no_names or "index" in self._findings.details)
        return clusters.set_axis(self._index if by_position else keys)

    def objects(self, lines: Ints) -> pd.Index:
        """What `labels` calls the objects on these lines of labels.csv."""
        if self._kind == "cases":
            return self._index[self._findings.tables["labels"]["row"].to_numpy()[lines] - 1]
        return self.labels(self._findings.summary["chosen"]).index[lines]

    def solution_at(self, k: int) -> str:
        """The name of the solution with this k: the chosen recipe's, or else the only one."""
        fitted, chosen = self._fitted, self._findings.summary["chosen"]
        names: list[str] = fitted.loc[fitted["k"] == k, "solution"].tolist()
        own = [name for name in names if name in Answer(self._findings).sweep["solution"].tolist()]
        found = [chosen] if chosen in names else own or names
        if not found:
            raise Refusal(f"No solution has k = {k}. Choose from: {listed(sorted(set(fitted['k'].dropna())), 20)}.")
        if len(found) > 1:
            raise Refusal(f"Several solutions have k = {k}. Name one of {listed(found)}.")
        return found[0]

    @property
    def _fitted(self) -> pd.DataFrame:
        return self._findings.tables["solutions"].query("status == 'ok'")

    @property
    def _kind(self) -> str:
        """Biclustering and a decision tree are of cases too."""
        kind = self._findings.summary["kind"]
        return kind if kind in ("variables", "dissimilarity") else "cases"

    @cached_property
    def _index(self) -> pd.Index:
        """The input's own index, or else positions. A triangle may have had a line fewer than it has objects."""
        rows = len(self._findings.tables[annotated_name(self._findings) or "clustered"])
        return input_index(self._findings, self._manifest, rows)

    def _typed(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        if name == "profiles" and "cluster" in table:
            numbers = sorted(int(cluster) for cluster in table["cluster"].unique() if cluster != "all")
            levels = pd.Categorical(table["cluster"], [*map(str, numbers), "all"], ordered=True)
            return table.assign(cluster=levels.rename_categories([*numbers, "all"]))
        if (path := self._manifest["input"]["path"]) is None:
            return table
        if name == annotated_name(self._findings):
            return with_numbers(table, table.columns.difference(_ADDED_TEXT), Path(path), self._findings.model)
        ids = table.columns.intersection([self._manifest["settings"]["data"]["id"], "medoid_id", "id"])
        return with_numbers(table, ids, Path(path), None)

    def _aligned(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        if name == annotated_name(self._findings) or (self._kind == "dissimilarity" and name in _OBJECT_TABLES):
            return table.set_axis(self._index)
        if self._kind != "cases" or table.columns[:1].tolist() != ["row"]:
            return table
        positions = pd.Index(table["row"].to_numpy() - 1)
        if self._index.is_unique or not positions.is_unique or len(positions) == len(self._index):
            return table.set_axis(self._index[positions])
        # pandas aligns on repeated labels only if the two indexes are equal, so a dropped row gets an empty line.
        nullable = table.astype(dict.fromkeys(table.select_dtypes("integer").columns, "Int64"))
        return nullable.set_axis(positions).reindex(range(len(self._index))).set_axis(self._index)
