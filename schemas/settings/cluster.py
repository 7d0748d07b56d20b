"""The `[cluster]` and `[gower]` tables. Metrics, methods and rules are named by their records."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from partita.schemas.limits import MAX_K
from partita.schemas.settings.section import Ks, Section, Several

Mode = Literal["cases", "variables"]
Transform = Literal["none", "log", "log1p", "sqrt", "hellinger", "presence", "centre_rows"]
Scale = Literal["zscore", "range", "robust", "none"]
Algorithm = Literal["hartigan", "lloyd", "forgy", "macqueen"]


class ClusterSettings(Section):
    """What is clustered and how. Lists for transform, scale, reduce, method, metric and linkage make a grid."""

    mode: Mode = "cases"
    """Whether the rows (cases) or the columns (variables) are clustered."""
    fit_on: Several[str] | None = Field(None, min_length=1, examples=[["spend", "visits"]])
    """The columns to fit on. The rest of data.columns are described, but still decide which rows are kept."""
    transform: Several[Transform | dict[str, Transform]] | None = Field(None, min_length=1, examples=["log1p"])
    """log, log1p, sqrt, hellinger, presence or centre_rows, applied before scaling: one for all columns, or a table
    by column such as { income = "log1p" }. Default: none."""
    scale: Several[Scale] | None = Field(None, min_length=1, examples=["zscore"])
    """zscore, range, robust or none. Default: zscore; none under canberra, braycurtis and hellinger."""
    reduce: Several[int | float | Literal["none"]] | None = Field(None, min_length=1, examples=[30])
    """Clusters the leading principal components: a count, or a share of the variance below 1. Default: none."""
    method: Several[Any] | None = Field(None, min_length=1, examples=["kmeans"])
    """auto, kmeans, pam, hierarchical, mixture, hdbscan or spectral. Default: auto. A linkage or a height implies
    hierarchical; a metric, a k-means setting or a rule in choose implies kmeans if the metric allows it, else pam."""
    metric: Several[Any] | None = Field(None, min_length=1, examples=["euclidean"])
    """The dissimilarity between objects. Default: euclidean."""
    linkage: Several[str] | None = Field(None, min_length=1, examples=["ward"])
    """How the hierarchical method joins clusters. Default: ward."""
    k: Ks | None = Field(None, examples=["2..10"])
    """The numbers of clusters to try: 3, "2..10" or [2, 4, 8]. Default: 2..10, as far as the data allows; auto
    goes further."""
    choose: int | str | None = Field(None, union_mode="left_to_right", examples=["silhouette"])
    """What picks k: a rule, a k, or a solution's name. Default: the judge under auto or in a grid, and else
    the method's own rule, usually silhouette."""
    height: float | None = Field(None, ge=0, examples=[0.65])
    """Cuts a tree at this height, in place of k."""
    gini: float = Field(0.3, ge=0, le=1)
    """How unequal in size the genie linkage lets clusters become. 1 gives single linkage."""
    minkowski_p: float = Field(2, ge=1)
    """The power of the Minkowski metric."""
    algorithm: Algorithm = "hartigan"
    """The k-means algorithm; forgy is another name for lloyd."""
    starts: int = Field(25, ge=1, le=100_000)
    """The k-means++ starts, of which the best is kept."""
    iterations: int = Field(100, ge=1, le=1_000_000)
    """The most passes over the cases in one k-means run."""
    swaps: int = Field(250, ge=0, le=1_000_000)
    """Trials of random swap on each reported k-means solution."""

    @field_validator("reduce")
    @classmethod
    def _count_or_share(cls, given: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        if any(each != "none" and (each <= 0 or (each > 1 and each % 1)) for each in given or ()):
            raise ValueError('give a whole number of components, a share between 0 and 1, or "none"')
        return given and tuple(each if each == "none" or each < 1 else int(each) for each in given)

    @field_validator("choose")
    @classmethod
    def _possible_k(cls, choose: int | str | None) -> int | str | None:
        if isinstance(choose, int) and not 1 <= choose <= MAX_K:
            raise ValueError(f"k must be from 1 to {MAX_K}")
        return choose

    @field_serializer("method", "metric", when_used="json-unless-none")
    def _described(self, given: tuple[Any, ...]) -> list[Any]:
        """The user's own code cannot be stored, and is only described."""
        return [each if isinstance(each, str) else {"code": repr(each)} for each in given]

    @model_validator(mode="after")
    def _one_way_to_cut(self) -> Self:
        if self.height is not None and self.k is not None:
            raise ValueError(f"height = {self.height:g} cuts the tree in place of k. Remove one of the two")
        return self


class GowerSettings(Section):
    """How Gower's coefficient treats each column."""

    weights: dict[str, Annotated[float, Field(ge=0)]] = Field({}, examples=[{"branch": 0.5}])
    """The weight of a column. Default: 1."""
    asymmetric: Several[str] = Field((), examples=[["smoker"]])
    """Yes/no columns in which a shared absence does not count. Of two codes, the higher is presence."""
    log: Several[str] = Field((), examples=[["income"]])
    """Columns that are compared on their logarithms; on log(1 + x) if they hold a 0."""
    ordinal_scoring: Literal["codes", "podani"] = "codes"
    """Ordinal columns are compared by level number, or by Podani's tie-corrected ranks."""
