"""The `[decision_tree]` table."""

from math import isclose
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from partita.schemas.settings.section import Section


class TreeSettings(Section):
    """Fits a classification or regression tree for one column."""

    target: str = Field(examples=["recommend"])
    """The column to predict. Categories give a classification tree, numbers a regression tree."""
    split: Literal["gini", "deviance"] = "gini"
    """The impurity that a classification tree's splits lower. Regression uses squared error."""
    min_split: int = Field(20, ge=2)
    """The fewest rows in a node that may be split."""
    min_leaf: int = Field(7, ge=1)
    """The fewest rows in a leaf."""
    max_depth: int = Field(30, ge=1, le=30)
    """The most splits on the way to a leaf."""
    cp: float = Field(0.01, ge=0, le=1)
    """A split must lower the root's risk by this share."""
    folds: int = Field(10, ge=0, le=1000)
    """Folds of the cross-validation; at least 2, or 0 for none."""
    prune: Literal["1se", "min", "none"] = "1se"
    """Keeps the smallest tree within a standard error of the best, the best, or the whole tree."""
    surrogates: int = Field(5, ge=0)
    """The most splits on other variables that stand in where a split's own variable is blank."""
    priors: dict[str, PositiveFloat] = Field({}, examples=[{"yes": 0.5, "no": 0.5}])
    """Each class's share of the population. Default: its share of the table."""
    loss: dict[str, dict[str, NonNegativeFloat]] = Field({}, examples=[{"yes": {"no": 4}}])
    """The cost of a mistake, by true class and then predicted class. Other mistakes cost 1."""

    @model_validator(mode="after")
    def _can_cross_validate(self) -> Self:
        if self.folds == 1:
            raise ValueError("folds = 1 is too few: cross-validation needs at least 2. 0 switches it off")
        if self.folds == 0 and self.prune != "none":
            raise ValueError(f'prune = "{self.prune}" needs cross-validation. With folds = 0, set prune = "none"')
        return self

    @model_validator(mode="after")
    def _costs_make_sense(self) -> Self:
        # Loose enough for thirds written as 0.333.
        if self.priors and not isclose(total := sum(self.priors.values()), 1, abs_tol=0.002):
            raise ValueError(f"the priors add up to {total:g}. Make them add up to 1")
        for name, costs in self.loss.items():
            if costs.get(name):
                raise ValueError(f"loss puts a cost on rightly predicting {name!r}. Only mistakes have one")
        return self
