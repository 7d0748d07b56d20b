"""The indices that judge a k, one record each. Their columns, curves and withheld reasons follow from the records.

NaN is undefined throughout.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isnan, nan, sqrt
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats, Ints
    from partita.stages.dissimilarity.blocks import Dissimilarity

Curve = Mapping[Any, float]
"""A figure at each value of the swept parameter."""
Curves = Mapping[str, Curve]
HARTIGAN_THRESHOLD = 10
LEAST_BEND = 0.05


@dataclass(frozen=True)
class IndexInputs:
    """What is known of one partition when its indices are worked out."""

    d: Dissimilarity
    figures: Mapping[str, Any]
    """The method's own."""
    groups: list[Ints]
    """The members of each cluster. Noise is in none."""
    size: float
    """The objects in those clusters; with sampling weights, their effective number."""
    means: Floats | None
    medoids: Ints
    wss: float
    total: float
    silhouette: float
    separation: float
    """The least dissimilarity between clusters, if every pair was measured."""
    diameter: float


@dataclass(frozen=True)
class Index:
    """A figure for each k, and the rule that picks a k by it."""

    name: str
    """Its column in solutions.csv."""
    rule: str
    """Its name in `choose`."""
    title: str
    compute: Callable[[IndexInputs], float] | None
    """None if it compares several fits."""
    pick: Callable[[Curves], int | None]
    picks_by: str
    """Completes "chosen by"."""
    reading: str = "Higher is better."
    short: str | None = None
    """Its heading in the terminal, if the title is too long."""
    axis: str = "Index"
    cited: tuple[str, str] | None = None
    """Its name in a paper, which may hold {gap} or another of the checks, and its key among the report's references."""
    needs_means: bool = False
    needs_two_clusters: bool = False
    needs_resamples: bool = False
    """Every value of the sweep is resampled for it, and so it is given only where `choose` names such a rule."""
    undefined: str | None = None
    """Why else it may be missing."""
    is_large: bool = False
    """Its values need no fixed decimals."""
    guide: float | None = None
    """A threshold to draw."""
    applies: Callable[[Mapping[str, Any]], bool] = lambda fit: True
    """Whether it is given for a fit with these attributes."""


def _sweeps_k(fit: Mapping[str, Any]) -> bool:
    return bool(fit["swept"] == "k")


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else nan


def _calinski_harabasz(of: IndexInputs) -> float:
    k = len(of.groups)
    return ratio((of.total - of.wss) * max(of.size - k, 0), of.wss * (k - 1))


def _davies_bouldin(of: IndexInputs) -> float:
    import numpy as np

    from partita.stages.dissimilarity.weights import among

    d, means, medoids = of.d, of.means, of.medoids
    if means is not None and d.metric.centres_are_means:
        reaches = [d.from_points(means[c : c + 1], objects)[0] for c, objects in enumerate(of.groups)]
        apart = d.of_points(means).block()
    else:
        reaches = [d.block(medoids[c : c + 1], objects)[0] for c, objects in enumerate(of.groups)]
        apart = d.block(medoids, medoids)
    spread = [
        np.average(each, weights=among(d.weights, objects)) for each, objects in zip(reaches, of.groups, strict=True)
    ]
    np.fill_diagonal(apart, np.inf)
    return float((np.add.outer(spread, spread) / apart).max(axis=1).mean()) if (apart > 0).all() else nan


def _dbcv(of: IndexInputs) -> float:
    from partita.stages.indices.dbcv import dbcv_of_groups

    return dbcv_of_groups(of.d, of.groups)


def hartigan_index(wss: Curve, n: float) -> dict[int, float]:
    """(W_k / W_{k+1} − 1)(n − k − 1), where k + 1 was fitted."""
    return {k: (w / wss[k + 1] - 1) * (n - k - 1) if wss.get(k + 1, 0) > 0 else nan for k, w in wss.items()}


def _defined(curve: Curve) -> dict[int, float]:
    return {k: curve[k] for k in sorted(curve) if not isnan(curve[k])}


def _extreme(figure: str, best: Callable[..., int | None]) -> Callable[[Curves], int | None]:
    def pick(curves: Curves) -> int | None:
        curve = _defined(curves[figure])
        return best(curve, key=curve.get, default=None)

    return pick


def _last_extreme(figure: str, best: Callable[..., int | None]) -> Callable[[Curves], int | None]:
    """Of equals the last: nested groups all come back, and the finest of them say the most."""
    return lambda curves: best(reversed(_defined(curves[figure])), key=curves[figure].get, default=None)


def _last_highest_dbcv(curves: Curves) -> int | None:
    """Several least sizes often give one partition, and the largest of them resamples most surely."""
    curve = _defined(curves["dbcv"])
    return max(reversed(curve), key=curve.__getitem__, default=None)


def _first_small_gain(curves: Curves) -> int | None:
    return next((k for k, value in _defined(curves["hartigan"]).items() if value <= HARTIGAN_THRESHOLD), None)


def _elbow(curves: Curves) -> int | None:
    wss = _defined(curves["wss"])
    if len(wss) < 3 or (span := max(wss.values()) - min(wss.values())) == 0:
        return None
    first, last = min(wss), max(wss)
    slope = (wss[last] - wss[first]) / span
    below = {
        k: (slope * (k - first) / (last - first) - (w - wss[first]) / span) / sqrt(1 + slope**2) for k, w in wss.items()
    }
    bend = max(below, key=below.__getitem__)
    return bend if below[bend] >= LEAST_BEND else None


def _gap(curves: Curves) -> int | None:
    gap, se = _defined(curves["gap"]), curves["gap_se"]
    settled = (k for k in gap if k + 1 in gap and gap[k] >= gap[k + 1] - se[k + 1])
    return next(settled, max(curves["gap"]) if gap else None)


def _has_likelihood(fit: Mapping[str, Any]) -> bool:
    return "log_likelihood" in fit.get("figures", {})


INDICES = (
    Index(
        "bic",
        "bic",
        "BIC",
        lambda of: float(of.figures["bic"]),
        _extreme("bic", min),
        "the lowest BIC",
        reading="Lower is better.",
        axis="BIC",
        cited=("the Bayesian information criterion", "Schwarz 1978"),
        is_large=True,
        applies=_has_likelihood,
    ),
    Index(
        "icl",
        "icl",
        "ICL",
        lambda of: float(of.figures["icl"]),
        _extreme("icl", min),
        "the lowest ICL",
        reading="Lower is better. It prefers clusters that are well apart.",
        axis="ICL",
        cited=("the integrated completed likelihood", "Biernacki et al. 2000"),
        is_large=True,
        applies=_has_likelihood,
    ),
    Index(
        "silhouette",
        "silhouette",
        "Silhouette",
        lambda of: of.silhouette,
        _extreme("silhouette", max),
        "the highest mean silhouette",
        axis="Mean width",
        cited=("the mean silhouette width", "Rousseeuw 1987"),
        needs_two_clusters=True,
    ),
    Index(
        "wss",
        "elbow",
        "Elbow",
        None,
        _elbow,
        "the elbow of the sum of squares",
        reading="Look for the bend.",
        short="WSS",
        axis="Within sum of squares",
        needs_means=True,
        is_large=True,
        applies=_sweeps_k,
    ),
    Index(
        "gap",
        "gap",
        "Gap",
        None,
        _gap,
        "the gap statistic",
        reading="Look for where it levels off.",
        axis="Gap ± standard error",
        cited=("the gap statistic with {gap} reference samples", "Tibshirani et al. 2001"),
        needs_means=True,
        undefined="the clusters have no spread",
        applies=_sweeps_k,
    ),
    Index(
        "calinski_harabasz",
        "calinski_harabasz",
        "Calinski–Harabasz",
        _calinski_harabasz,
        _extreme("calinski_harabasz", max),
        "the highest Calinski–Harabasz index",
        short="Cal.–Har.",
        cited=("the Calinski–Harabasz index", "Caliński & Harabasz 1974"),
        needs_means=True,
        needs_two_clusters=True,
        undefined="no cluster has any spread",
        is_large=True,
    ),
    Index(
        "davies_bouldin",
        "davies_bouldin",
        "Davies–Bouldin",
        _davies_bouldin,
        _extreme("davies_bouldin", min),
        "the lowest Davies–Bouldin index",
        reading="Lower is better.",
        short="Dav.–Bou.",
        cited=("the Davies–Bouldin index", "Davies & Bouldin 1979"),
        needs_two_clusters=True,
        undefined="two centres coincide, or one has no defined distance",
    ),
    Index(
        "dunn",
        "dunn",
        "Dunn",
        lambda of: ratio(of.separation, of.diameter),
        _extreme("dunn", max),
        "the highest Dunn index",
        cited=("the Dunn index", "Dunn 1974"),
        needs_two_clusters=True,
        undefined="no cluster has any spread",
    ),
    Index(
        "hartigan",
        "hartigan",
        "Hartigan",
        None,
        _first_small_gain,
        "Hartigan's rule",
        reading=f"First to fall to {HARTIGAN_THRESHOLD}.",
        cited=("Hartigan's index", "Hartigan 1975"),
        needs_means=True,
        undefined="k + 1 was not fitted, or leaves no spread",
        is_large=True,
        guide=HARTIGAN_THRESHOLD,
        applies=_sweeps_k,
    ),
    Index(
        "dbcv",
        "dbcv",
        "DBCV",
        _dbcv,
        _last_highest_dbcv,
        "the highest density-based validity (DBCV)",
        cited=("the density-based validity index DBCV", "Moulavi et al. 2014"),
        needs_two_clusters=True,
        undefined="fewer than two clusters have several objects",
        applies=lambda fit: bool(fit.get("any_shape")),
    ),
    Index(
        "eigengap",
        "eigengap",
        "Eigengap",
        lambda of: float(of.figures["eigengap"]),
        _extreme("eigengap", max),
        "the widest gap in the graph's eigenvalues",
        cited=("the gap between the cube roots of the Laplacian's eigenvalues", "von Luxburg 2007"),
        needs_two_clusters=True,
        undefined="every distinct object is a cluster",
        applies=lambda fit: "eigengap" in fit.get("figures", {}),
    ),
    Index(
        "stability",
        "stability",
        "Stability",
        None,
        _last_extreme("stability", max),
        "the highest stability",
        axis="Mean Jaccard index",
        cited=("the clusters' stability", "Hennig 2007"),
        needs_two_clusters=True,
        needs_resamples=True,
    ),
    Index(
        "pac",
        "pac",
        "PAC",
        None,
        _last_extreme("pac", min),
        "the lowest proportion of ambiguous pairs",
        reading="Lower is better.",
        axis="Share of pairs",
        cited=("the proportion of ambiguously clustered pairs", "Şenbabaoğlu et al. 2014"),
        needs_two_clusters=True,
        needs_resamples=True,
    ),
)
RULES = {index.rule: index for index in INDICES}
