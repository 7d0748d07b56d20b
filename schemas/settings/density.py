"""The `[hdbscan]` and `[spectral]` tables."""

from typing import Annotated

from pydantic import Field

from partita.schemas.settings.section import Section, Several

USUAL_MIN_SAMPLES = 5


class HdbscanSettings(Section):
    """How large and how dense a cluster of HDBSCAN must be."""

    min_cluster_size: Several[Annotated[int, Field(ge=2)]] | None = Field(None, min_length=1, examples=[[10, 25]])
    """The fewest objects in a cluster: one value, or a list to sweep. Default: a range that suits the table."""
    min_samples: int | None = Field(
        default_factory=lambda given: None if given.get("min_cluster_size") else USUAL_MIN_SAMPLES, ge=1, examples=[5]
    )
    """The neighbours by which density is judged, counting the object itself. More give more noise. Default:
    min_cluster_size if that is given, else 5."""


class SpectralSettings(Section):
    """The graph of spectral clustering."""

    neighbours: int = Field(10, ge=2, le=200)
    """Each object is joined to this many nearest others. Fewer follow thinner shapes."""
