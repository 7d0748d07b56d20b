"""The whole analysis file."""

from numbers import Real
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from partita.schemas.settings.bicluster import BiclusterSettings
from partita.schemas.settings.checks import CheckSettings
from partita.schemas.settings.cluster import ClusterSettings, GowerSettings
from partita.schemas.settings.data import DataSettings
from partita.schemas.settings.decision_tree import TreeSettings
from partita.schemas.settings.density import HdbscanSettings, SpectralSettings
from partita.schemas.settings.mixture import MixtureSettings
from partita.schemas.settings.output import OutputSettings
from partita.schemas.settings.section import Section, section_in

StudyName = Literal["cluster", "bicluster", "decision_tree"]
LEAST_SAMPLE = 100


class Settings(Section):
    """Everything that decides a result. The file, the flags, the keywords and the docs derive from it."""

    seed: int = Field(42, ge=0)
    """Drives every random draw."""
    bootstrap_seed: int | None = Field(None, ge=0, examples=[42])
    """Drives the resamples. Default: the value of seed."""
    sample_size: int | Literal["all"] = 10_000
    """Above this many objects, the costliest figures rest on a sample of this size; "all" for no sampling."""

    data: DataSettings = Field(default_factory=DataSettings)
    cluster: ClusterSettings = Field(default_factory=ClusterSettings)
    gower: GowerSettings = Field(default_factory=GowerSettings)
    mixture: MixtureSettings = Field(default_factory=MixtureSettings)
    hdbscan: HdbscanSettings = Field(default_factory=HdbscanSettings)
    spectral: SpectralSettings = Field(default_factory=SpectralSettings)
    bicluster: BiclusterSettings | None = None
    decision_tree: TreeSettings | None = None
    checks: CheckSettings = Field(default_factory=CheckSettings)
    output: OutputSettings = Field(default_factory=OutputSettings)

    @field_validator("sample_size", mode="before")
    @classmethod
    def _large_enough(cls, size: Any) -> Any:
        if str(size) != "all" and not (isinstance(size, Real) and float(size) >= LEAST_SAMPLE):
            raise ValueError(f'give a whole number of at least {LEAST_SAMPLE}, or "all" for no sampling')
        return size

    @model_validator(mode="after")
    def _one_study(self) -> Self:
        given = {
            "[cluster]": self.cluster != ClusterSettings(),
            "[bicluster]": self.bicluster is not None,
            "[decision_tree]": self.decision_tree is not None,
        }
        if sum(given.values()) > 1:
            tables = " and ".join(table for table, there in given.items() if there)
            raise ValueError(f"{tables} are different studies. Keep one, and give the other a file of its own")
        return self

    @property
    def study(self) -> StudyName:
        """Which kind of study these settings ask for."""
        if self.bicluster is not None:
            return "bicluster"
        return "cluster" if self.decision_tree is None else "decision_tree"

    @property
    def resampling_seed(self) -> int:
        return self.seed if self.bootstrap_seed is None else self.bootstrap_seed

    @property
    def sample_limit(self) -> int | None:
        """`sample_size` as a number, or None for no sampling."""
        return None if self.sample_size == "all" else self.sample_size


SECTIONS = {name: section for name, field in Settings.model_fields.items() if (section := section_in(field.annotation))}
"""The tables of an analysis file by name."""
