"""The `[bicluster]` table."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from partita.schemas.settings.section import Ks, Section

BiclusterMethod = Literal["plaid", "bimax", "cheng_church", "fabia", "spectral"]
DEFAULT_K = 3

METHOD_KEYS: dict[BiclusterMethod, tuple[str, ...]] = {
    "plaid": ("background", "max_layers", "row_release", "column_release", "shuffles"),
    "bimax": ("k", "min_rows", "min_columns", "quantile", "order"),
    "cheng_church": ("k", "delta", "alpha"),
    "fabia": ("k", "spl", "spz", "threshold", "iterations", "starts"),
    "spectral": ("groups", "vectors", "normalization", "max_spread", "min_rows", "min_columns"),
}
"""The settings that each method reads. One that reads no k chooses its own number of blocks."""


class BiclusterSettings(Section):
    """Finds blocks: sets of cases that are alike on some of the variables."""

    method: BiclusterMethod = "plaid"
    """The algorithm, which decides the kind of pattern that counts as a block."""
    scale: Literal["zscore", "none"] = "zscore"
    """Whether each variable is standardized first."""
    k: Ks | None = Field(None, examples=[3])
    """BiMax, Cheng & Church, FABIA: the number of blocks, or a range such as "2..10" to sweep. Default: 3."""

    stability: bool = False
    """Refits `checks.bootstrap` resamples of the cases, and scores how well each block comes back."""
    f_statistics: bool = False
    """Compares each block's row and column effects with those of `checks.bootstrap` random blocks."""
    consensus: bool = False
    """Refits under `checks.bootstrap` seeds, and scores how well the runs agree. Not for BiMax."""
    overlap: bool = False
    """Writes overlap.csv: the Jaccard indices of each pair of blocks."""
    row_tree: bool = True
    """Orders the heatmap's rows by a Ward tree."""
    column_tree: bool = True
    """Orders the heatmap's columns by a Ward tree."""

    background: bool = True
    """Plaid: removes the row and column effects of the whole table first."""
    max_layers: int = Field(20, ge=1, le=50)
    """Plaid: the most layers to accept."""
    row_release: float = Field(0.7, ge=0, le=1)
    """Plaid: the share of a row's sum of squares that a layer must explain to keep the row."""
    column_release: float = Field(0.7, ge=0, le=1)
    """Plaid: the same for a column."""
    shuffles: int = Field(19, ge=1, le=999)
    """Plaid: the shuffled tables that a layer must beat. Noise passes at most once in shuffles + 1."""

    min_rows: int = Field(2, ge=1)
    """BiMax: the fewest rows of a block. Spectral: a block needs more than this."""
    min_columns: int = Field(2, ge=1)
    """BiMax: the fewest columns of a block. Spectral: a block needs more than this."""
    quantile: float = Field(0.5, ge=0, le=1)
    """BiMax: a value is high if it lies above this quantile of its column."""
    order: Literal["largest", "discovery"] = "largest"
    """BiMax: reports the blocks that cover the most new cells, or the first that the search meets."""

    delta: float = Field(0.2, ge=0.01, le=1)
    """Cheng & Church: the ceiling on a block's mean squared residue, as a share of the whole table's."""
    alpha: float = Field(1.5, ge=1)
    """Cheng & Church: lines that score this many times the block's residue are dropped in bulk."""

    spl: float = Field(0.6, ge=0, le=2)
    """FABIA: the sparseness of the cases' loadings."""
    spz: float = Field(0.5, ge=0, le=2)
    """FABIA: the sparseness of the variables' factors."""
    threshold: float = Field(0.5, ge=0.1, le=2)
    """FABIA: a higher threshold gives blocks of more cases and fewer variables."""
    iterations: int = Field(500, ge=100, le=2000)
    """FABIA: the cycles of the EM algorithm."""
    starts: int = Field(3, ge=1, le=100)
    """FABIA: the random starts, of which the one that ends with the sparsest factors is kept."""

    groups: int = Field(3, ge=2)
    """Spectral: the number of groups of cases, and of variables."""
    vectors: int = Field(3, ge=1)
    """Spectral: the pairs of singular vectors to choose from."""
    normalization: Literal["log", "irrc", "bistochastic"] = "log"
    """Spectral: how the effects of whole rows and columns are removed."""
    max_spread: float = Field(0.8, ge=0)
    """Spectral: a tile is a block if its spread is under this share of the whole table's."""

    @model_validator(mode="after")
    def _read_by_the_method(self) -> Self:
        if self.k is not None and not self.takes_k:
            raise ValueError(
                f"{self.method} chooses its own number of blocks, so k does not apply. "
                f"Remove k, or set method to one of {_readers('k')}"
            )
        for key, field in type(self).model_fields.items():
            value = getattr(self, key)
            if _readers(key) and key not in METHOD_KEYS[self.method] and value != field.default:
                raise ValueError(
                    f"{key} = {value} is a setting of {_readers(key)}, and the method is {self.method}. "
                    "Remove it, or change method"
                )
        return self

    @model_validator(mode="after")
    def _unbroken_sweep(self) -> Self:
        if self.k and len(self.k) <= self.k[-1] - self.k[0]:
            raise ValueError(
                f"k = {list(self.k)} has gaps, but a sweep compares each k with the one before. "
                f'Write "{self.k[0]}..{self.k[-1]}"'
            )
        return self

    @property
    def takes_k(self) -> bool:
        return "k" in METHOD_KEYS[self.method]

    @property
    def ks(self) -> tuple[int, ...]:
        """The numbers of blocks to look for; empty if the method chooses its own."""
        return self.k or ((DEFAULT_K,) if self.takes_k else ())

    @property
    def resampled(self) -> list[str]:
        """The diagnostics that are switched on and take replications."""
        return [key for key in ("stability", "f_statistics", "consensus") if getattr(self, key)]

    @property
    def method_settings(self) -> dict[str, Any]:
        """The method's own settings apart from k, by name."""
        return {key: getattr(self, key) for key in METHOD_KEYS[self.method] if key != "k"}

    @property
    def algorithm_only(self) -> Self:
        """Without k and the switches, so that a wider sweep or another diagnostic refits nothing."""
        return type(self)(method=self.method, **self.method_settings)

    def at(self, ks: Iterable[int | None]) -> Self:
        """For these rising k, which may have gaps. None stands for the count that a method chooses."""
        return self.model_copy(update={"k": tuple(k for k in ks if k) or None})


def _readers(key: str) -> str:
    return ", ".join(method for method, keys in METHOD_KEYS.items() if key in keys)
