"""Recipes, and the slices of the settings that a stage depends on."""

from dataclasses import dataclass, field
from typing import Any

from partita.schemas.settings import GowerSettings
from partita.schemas.settings.cluster import Algorithm, Scale


@dataclass(frozen=True)
class Recipe:
    """One scale, method, metric and linkage. A part that does not apply is None."""

    scale: Scale
    method: str
    metric: str | None
    linkage: str | None

    @property
    def name(self) -> str:
        return "-".join(part for part in (self.scale, self.method, self.metric, self.linkage) if part)

    def solution(self, k: int | None) -> str:
        """The name of this recipe at one k."""
        return self.name if k is None else f"{self.name}-k{k}"


@dataclass(frozen=True)
class MetricOptions:
    """The settings that shape a dissimilarity."""

    minkowski_p: float = 2.0
    gower: GowerSettings = field(default_factory=GowerSettings)


@dataclass(frozen=True)
class FitOptions:
    """The settings that shape a fit. `method` is a method's name or a scikit-learn clusterer.

    `purpose` and `replicate` tell the random stream of a resample or a reference from that of the fit itself.
    """

    method: Any = "kmeans"
    linkage: str = "ward"
    algorithm: Algorithm = "hartigan"
    starts: int = 25
    iterations: int = 100
    swaps: int = 250
    sample_size: int | None = None
    seed: int = 42
    purpose: str = "fit"
    replicate: int = 0
