"""The `[checks]` table: the tests, the resampling and the map."""

from math import ceil
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from partita.schemas.limits import MAX_REPLICATES
from partita.schemas.settings.section import Section, plain


def _is_off(value: Any) -> bool:
    return plain(value) in (0, "none")


class CheckSettings(Section):
    """The tests, the resampling and the map. 0, false and "none" each switch a check off."""

    tendency: bool = True
    """The Hopkins statistic and the Duda–Hart test."""
    gap: int = Field(100, ge=0, le=MAX_REPLICATES)
    """Reference samples for the gap statistic; at least 2. Under auto the default is 0."""
    bootstrap: int = Field(100, ge=0, le=MAX_REPLICATES)
    """Resamples, for stability and consensus alike; at least 10. Under auto the default is 40."""
    verdict: int = Field(39, ge=0, le=MAX_REPLICATES)
    """Null samples for the verdict on whether there are clusters at all."""
    significance: float = Field(0.05, gt=0, lt=1)
    """The level at which a test counts as significant."""
    mds: Literal["classical", "nonmetric", "tsne", "none"] = "classical"
    """What draws the map: classical or non-metric scaling, or t-SNE, which always has two axes."""
    dimensions: int = Field(2, ge=1, le=50)
    """The number of scaling axes and of principal components."""
    additive: bool = False
    """Adds Cailliez's constant before classical scaling."""

    @field_validator("tendency", "additive", "gap", "bootstrap", "verdict", mode="before")
    @classmethod
    def _off_is_zero(cls, value: Any) -> Any:
        return 0 if _is_off(value) else value

    @field_validator("mds", mode="before")
    @classmethod
    def _off_is_none(cls, value: Any) -> Any:
        return "none" if _is_off(value) else value

    @model_validator(mode="after")
    def _enough_replicates(self) -> Self:
        to_reach_significance = ceil(1 / self.significance - 1e-9) - 1
        for name, least, why in (
            ("gap", 2, "a standard error needs"),
            ("bootstrap", 10, "stability needs"),
            ("verdict", to_reach_significance, f"a significance of {self.significance:g} needs"),
        ):
            if 0 < (count := getattr(self, name)) < least:
                raise ValueError(f"{name} = {count} is too few: {why} at least {least}. 0 switches it off")
        return self
