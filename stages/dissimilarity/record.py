"""What a metric must say about itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import xarray as xr

    from partita.schemas.arrays import Floats
    from partita.schemas.notices import Notice
    from partita.schemas.recipe import MetricOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity

Learned = dict[str, Any]
"""What a metric takes from the data, as plain JSON values. The list "parameters" goes to its block loop."""


@dataclass(frozen=True)
class Metric:
    """A dissimilarity: what it needs and what it offers. Skips and withheld figures follow from this."""

    name: str
    title: str
    block: Callable[[Floats, Floats, Floats, Floats, int], None] | None
    """`block(rows, others, parameters, out, start)` fills the zeroed `out[:, start:]` with d between each of
    `rows` and each *column* of `others`. It is plain Python, compiled on first use. None: d is given."""
    learn: Callable[[xr.DataArray, MetricOptions], Learned] | None = None
    """Takes what it needs from X, and refuses an X that it cannot measure."""
    embed: Callable[[Floats, Learned], Floats] | None = None
    """Turns rows of X into the features that `block` reads."""
    warn: Callable[[xr.DataArray], Notice | None] | None = None
    reduces_to: Callable[[MetricOptions], Metric | None] | None = None
    """Another metric that this one equals under some options."""
    reads: tuple[str, ...] = ()
    """The fields of `MetricOptions` that it depends on."""
    is_custom: bool = False
    """It came from the user, so that its name does not say how to measure."""
    compiled: bool = True
    """False: `block` is called as it is, without Numba."""
    references: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The works to cite for it, in full, by the words that cite them."""
    sentence: Callable[[MetricOptions], str] | None = None
    """Completes "The cases were compared by", and cites `references`. Default: the title, with all of them."""
    costly: bool = False
    """A pair is slow to measure even on a few variables, so a matrix is worth holding."""
    accepts: Literal["numeric", "binary", "any"] = "numeric"
    """The columns it can use. A binary metric counts constant columns too; only "any" takes blanks."""
    default_scale: Literal["zscore", "none"] | None = "zscore"
    """None: it takes no scaling at all."""
    euclidean: bool = False
    """d is the Euclidean distance on X, so k-means applies and Ward needs no matrix."""
    whitens: bool = False
    """X is replaced by its features, in which no axis is principal."""
    normalises: bool = False
    """X is replaced by its rows at length 1, and d is half their squared Euclidean distance."""
    squared: bool = False
    """d is a squared distance already."""
    has_means: bool = True
    medoid_centres: bool = False
    """Centres are medoids although means exist."""
    signed: bool = True
    """A reversed variable is far from its original."""
    compares_shapes: bool = False
    """Only the shape of a profile counts, which makes a box a poor null for the gap statistic."""
    cases_only: bool = False
    needs_counts: bool = False
    """It takes no negative values, so it cannot follow the z-scores of variable mode."""
    roughen: Callable[[Dissimilarity], Dissimilarity] | None = None
    """A built-in metric's quicker way to measure a gap reference, good to four digits or more."""

    def described(self, options: MetricOptions) -> str:
        """The metric under `options`, in the words of a methods paragraph."""
        if self.sentence:
            return self.sentence(options)
        return f"{self.title} ({'; '.join(self.references)})" if self.references else self.title

    @property
    def has_points(self) -> bool:
        """Whether the features are X itself, and d rises with their Euclidean distance, so that k-means applies."""
        return self.euclidean or self.normalises

    @property
    def centres_are_means(self) -> bool:
        return self.has_means and not self.medoid_centres
