"""The `[mixture]` table."""

from typing import Literal, get_args

from pydantic import Field, field_validator

from partita.schemas.limits import MAX_K
from partita.schemas.settings.section import Section, Several

Covariance = Literal["spherical", "diagonal", "tied", "scaled", "full"]
COVARIANCES: tuple[Covariance, ...] = get_args(Covariance)
PRIOR = 0.1


class MixtureSettings(Section):
    """The classes of a mixture, and how they are fitted."""

    covariance: Several[Covariance] = Field(COVARIANCES, min_length=1)
    """The shapes of the classes' covariances, of which BIC picks one at each k."""
    prior: float = Field(PRIOR, ge=0, le=1000)
    """The rows that a weak prior lends each class, so that it cannot collapse. 0 gives plain maximum likelihood."""
    components: int | None = Field(None, ge=2, le=MAX_K, examples=[8])
    """Fits this many classes, and merges those that overlap most until k clusters are left."""
    effort: Literal["thorough", "quick"] = "thorough"
    """quick tries fewer starts and stops sooner."""

    @field_validator("covariance")
    @classmethod
    def _in_order(cls, given: tuple[Covariance, ...]) -> tuple[Covariance, ...]:
        return tuple(name for name in COVARIANCES if name in given)
