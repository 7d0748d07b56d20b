"""A table that has been read, with what a result records of where it came from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from partita.pipeline.files.grouping import some_rows
from partita.pipeline.studies.table_source import table_token
from partita.schemas.arrays import Ints
from partita.schemas.findings import Findings
from partita.schemas.table import Table


@dataclass(frozen=True)
class Input:
    """The table that a study is given."""

    table: Table
    index: pd.Index | None
    """The index of a table in memory. None for a file."""
    record: dict[str, Any]
    """The start of the manifest's `input`."""

    def of_group(self, group: str, rows: Ints) -> Self:
        """The input of the group that has these rows."""
        index = None if self.index is None else self.index[rows]
        return replace(self, table=some_rows(self.table, rows), index=index, record=self.record | {"group": group})

    def recorded(self, findings: Findings) -> dict[str, Any]:
        """The manifest's `input`. An index that is more than the rows' positions is added to the `findings`."""
        record, index = self.record | {"columns": self.table.cells.shape[1]}, self.index
        if index is None:
            return record
        record["token"] = table_token(self.table)
        if not (isinstance(index, pd.RangeIndex) and (index.start, index.step, index.name) == (0, 1, None)):
            record["index_names"] = [name if isinstance(name, int | None) else str(name) for name in index.names]
            levels = index.set_names([f"level_{level}" for level in range(index.nlevels)])
            findings.details["index"] = levels.to_frame(index=False)
        return record
