"""groups.csv and summary.json: what became of each group of a batch."""

from dataclasses import dataclass
from typing import Literal

from partita.schemas.notices import Notice
from partita.schemas.summary import Part

MAX_GROUPS = 10_000


@dataclass(frozen=True)
class GroupLine:
    """A line of groups.csv. The figures are None for a group that has no result, or whose study lacks them."""

    group: str
    status: Literal["ok", "refused", "failed", "pending"]
    """A group is pending while the batch runs, and stays so if that is stopped."""
    objects: int | None = None
    chosen: str | None = None
    k: int | None = None
    clustered: bool | None = None
    """The verdict."""
    stability: float | None = None
    warnings: str | None = None
    """The codes of the warnings on the table and on the chosen solution, with spaces between them."""
    rows: int = 0
    folder: str = ""
    reason: str | None = None


class BatchSummary(Part):
    """summary.json of a batch as a whole."""

    format: int
    kind: Literal["groups"]
    by: str
    statuses: dict[str, int]
    """How many groups have each status."""
    warnings: list[Notice]


DTYPES = {
    **dict.fromkeys(("group", "status", "chosen", "warnings", "folder", "reason"), "str"),
    **dict.fromkeys(("objects", "k", "rows"), "Int64"),
    "clustered": "boolean",
    "stability": "float64",
}
