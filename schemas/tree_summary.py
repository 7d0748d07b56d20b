"""summary.json of a decision tree, as a typed model. None is an undefined figure."""

from typing import Literal

from pydantic import Field

from partita.schemas.notices import Notice
from partita.schemas.summary import Excluded, Part


class TreeSummary(Part):
    """What a decision tree found. The fields from `cp` to `cv_se` are the chosen line of pruning.csv."""

    format: int
    kind: Literal["decision_tree"]
    objects: int
    variables: int
    excluded: Excluded
    target: str
    tree: Literal["classification", "regression"]
    classes: dict[str, int]
    """The rows of each class. A regression tree has none."""
    folds: int
    prune: str
    cp: float
    splits: int
    error: float | None
    cv_error: float | None
    cv_se: float | None
    depth: int
    accuracy: float | None
    notes: list[str] = Field(default_factory=list)
    warnings: list[Notice]

    @property
    def commonest_share(self) -> float:
        """The accuracy of always guessing the commonest class."""
        return max(self.classes.values()) / self.objects
