"""New rows through a batch: each goes to the model of its own group."""

from collections.abc import Iterator, Mapping

import pandas as pd

from partita.pipeline.files.grouping import rows_by_group, some_rows
from partita.pipeline.prediction.predictor import NO_MODEL, Predictor
from partita.schemas.errors import Refusal, listed
from partita.schemas.table import Table


class GroupPredictor(Predictor):
    """Applies each group's predictor to the rows that have its value in the column `by`."""

    def __init__(self, by: str, predictors: Mapping[str, Predictor]) -> None:
        if not predictors:
            raise Refusal(f"No group has a model to predict with. {NO_MODEL}")
        self._by, self._predictors = by, predictors
        self._unknown: dict[str, None] = {}
        self.columns = list({column.name: column for each in predictors.values() for column in each.columns}.values())
        # Methods differ in what they add, and the longest list gives the order.
        added = sorted((each.added_names for each in predictors.values()), key=len, reverse=True)
        self.added_names = list(dict.fromkeys(name for names in added for name in names))
        self.rows = self.unplaced = 0

    def added_columns(self, table: Table) -> pd.DataFrame:
        parts = []
        for group, rows in rows_by_group(table, self._by).items():
            if predictor := self._predictors.get(group):
                parts.append(predictor.added_columns(some_rows(table, rows)).set_axis(rows))
            else:
                self._unknown[group] = None
        added = (pd.concat(parts) if parts else pd.DataFrame()).reindex(table.cells.index, columns=self.added_names)
        self.rows += len(added)
        self.unplaced += int(added.iloc[:, 0].isna().sum())
        return added

    def drift_warnings(self) -> Iterator[str]:
        if self._unknown:
            yield f"These values of {self._by} have no model: {listed(map(repr, self._unknown))}."
        for group, predictor in self._predictors.items():
            yield from (f"{group}: {warning}" for warning in predictor.drift_warnings() if predictor.rows)
