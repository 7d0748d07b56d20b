"""The slices of the settings that a stage depends on."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from partita.schemas.settings import GowerSettings
from partita.schemas.settings.cluster import Algorithm, Scale, Transform

Value = int | float | None
"""A value of the parameter that a method sweeps, which is usually k. None if it sweeps nothing."""


@dataclass(frozen=True)
class Preparation:
    """How prepared cases become the analysis matrix X."""

    scale: Scale
    transform: Transform | dict[str, Transform] = field(default="none", hash=False)
    """One for all columns, or one for each of some."""
    reduce: int | float | None = None
    """The number of leading principal components to keep, or their share of the variance."""
    columns: tuple[str, ...] | None = None
    """The columns to use, if not all that the metric can."""

    @property
    def transform_name(self) -> str:
        if isinstance(self.transform, str):
            return self.transform
        # How many columns a range or a pattern stands for is not known before the table is read.
        open_ended = {name for key, name in self.transform.items() if set(key) & set(":*?")}
        counts = sorted(Counter(self.transform.values()).items())
        return "+".join(f"{name}_on{'_some' if name in open_ended else count}" for name, count in counts)

    @property
    def name(self) -> str:
        """The steps in their order. The scale is always among them."""
        parts = (
            self.columns and f"{len(self.columns)}vars",
            self.transform != "none" and self.transform_name,
            self.scale,
            self.reduce and f"pca{self.reduce:g}",
        )
        return "-".join(part for part in parts if part)


@dataclass(frozen=True)
class MetricOptions:
    """The settings that shape a dissimilarity."""

    minkowski_p: float = 2.0
    gower: GowerSettings = field(default_factory=GowerSettings)


Purpose = Literal["fit", "refit", "reference fit"]
"""What is fitted: the data, a resample, or a reference of the gap statistic."""


@dataclass(frozen=True)
class FitOptions:
    """The settings that shape a fit.

    `method` is a method's name, a `Method` or a scikit-learn clusterer, and `own` is the method's own table of
    settings. `purpose` and `replicate` tell the random stream of a resample or a reference from that of the fit,
    and a method may take a quicker route for those.
    """

    method: Any = "kmeans"
    linkage: str = "ward"
    algorithm: Algorithm = "hartigan"
    starts: int = 25
    iterations: int = 100
    swaps: int = 250
    sample_size: int | None = None
    seed: int = 42
    purpose: Purpose = "fit"
    replicate: int = 0
    gini: float = 0.3
    own: Any = None

    @property
    def stream(self) -> tuple[int, str, int]:
        """What `partita.stages.streams.stream` takes to give this fit's random numbers."""
        return self.seed, self.purpose, self.replicate
