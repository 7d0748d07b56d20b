"""Recipes, and the slices of the settings that a stage depends on."""

from dataclasses import dataclass, field

from partita.schemas.settings import GowerSettings


@dataclass(frozen=True)
class MetricOptions:
    """The settings that shape a dissimilarity."""

    minkowski_p: float = 2.0
    gower: GowerSettings = field(default_factory=GowerSettings)
