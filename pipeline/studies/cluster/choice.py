"""Which k is each recipe's finalist, and which finalist is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan, nan

from partita.pipeline.config.grid import Candidate
from partita.pipeline.studies.cluster.entries import Entry
from partita.pipeline.studies.cluster.subject import Subject
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.cluster.trust import Trust
from partita.schemas.arrays import Ints
from partita.schemas.fits import Fit
from partita.schemas.indices import Indices
from partita.schemas.recipe import Recipe
from partita.stages.fit.partition import labels_of
from partita.stages.indices.records import INDICES, RULES, hartigan_index

FIGURES = ("explained", "silhouette_se", *(index.name for index in INDICES if index.compute))
SMALL_SHARE, SIZE_RATIO = 0.05, 10


@dataclass(frozen=True)
class Pick:
    """A finalist's k, what picked it, and what should have if that is something else."""

    k: int
    rule: str
    instead_of: str | None = None


@dataclass(frozen=True, eq=False)
class Finalist:
    """A recipe after its sweep."""

    entry: Entry
    sweep: Sweep
    choose: int | str
    """A rule or a k."""
    trust: Trust = field(default_factory=Trust)

    @property
    def candidate(self) -> Candidate:
        return self.entry.candidate

    @property
    def recipe(self) -> Recipe:
        return self.candidate.recipe

    @property
    def subject(self) -> Subject:
        return self.entry.space.subject

    def labels_in_table_order(self, k: int | None = None) -> Ints:
        """The clusters from 0 at `k`, by default its own, in the one order that all recipes share."""
        return labels_of(self.sweep.fits[k or self.k])[self.subject.order]

    @cached_property
    def short_ks(self) -> list[int]:
        """The ks at which the method gave fewer clusters, as only a scikit-learn clusterer can."""
        return [k for k, judged in self.sweep.indices.items() if judged.sizes["group"] < k]

    def _where_whole(self, curve: dict[int, float]) -> dict[int, float]:
        return {k: nan if k in self.short_ks else value for k, value in curve.items()}

    @cached_property
    def curves(self) -> dict[str, dict[int, float]]:
        """Each figure by k. The gap statistic starts at k = 1 whatever was asked for."""
        judged, gap = self.sweep.indices, self.sweep.gap
        curves = {name: {k: judged[k].attrs[name] for k in self.entry.ks} for name in FIGURES}
        wss = self._where_whole(curves["wss"])
        curves["hartigan"] = hartigan_index(wss, self.sweep.fits[self.entry.ks[0]].sizes["object"])
        for name in ("gap", "gap_se"):
            curves[name] = {} if gap is None else dict(enumerate(gap[name].values.tolist(), start=1))
        return curves

    @cached_property
    def suggested(self) -> dict[str, int | None]:
        curves = {name: self._where_whole(curve) for name, curve in self.curves.items()}
        return {name: rule.pick(curves) for name, rule in RULES.items()}

    @cached_property
    def pick(self) -> Pick:
        ks = self.entry.ks
        wanted = self.choose if isinstance(self.choose, int) else self.suggested[self.choose]
        if len(ks) == 1 and (wanted in ks or self.choose == "silhouette"):
            return Pick(ks[0], "only")
        if wanted in ks:
            return Pick(wanted, "given" if isinstance(self.choose, int) else self.choose)
        by_silhouette = self.suggested["silhouette"]
        return Pick(by_silhouette or ks[0], "silhouette" if by_silhouette else "smallest", str(self.choose))

    @property
    def k(self) -> int:
        return self.pick.k

    @property
    def name(self) -> str:
        return self.recipe.solution(self.k)

    @property
    def fit(self) -> Fit:
        return self.sweep.fits[self.k]

    @property
    def indices(self) -> Indices:
        return self.sweep.indices[self.k]

    @property
    def sizes(self) -> Ints:
        return self.indices["size"].values

    @property
    def stability(self) -> float:
        """The plain mean over its clusters."""
        return nan if self.trust.stability is None else float(self.trust.stability["stability"].values.mean())

    @property
    def is_unbalanced(self) -> bool:
        # With many clusters, even equal ones have a small share.
        small = min(SMALL_SHARE * self.sizes.sum(), self.sizes.mean() / 2)
        return bool(self.sizes.min() < small or self.sizes.max() > SIZE_RATIO * self.sizes.min())

    @property
    def is_suspect(self) -> bool:
        """Such partitions are very stable for the wrong reasons."""
        return len(self.sizes) == 1 or self.is_unbalanced or self.trust.category_split is not None


def choose_among(finalists: Sequence[Finalist], named: Recipe | None) -> tuple[Finalist, str]:
    """The chosen finalist, and the rule that chose it."""
    for finalist in finalists:
        if finalist.recipe == named:
            return finalist, "named"
    if len(finalists) == 1:
        return finalists[0], "only"
    eligible = [finalist for finalist in finalists if not finalist.is_suspect] or finalists
    if resampled := [finalist for finalist in eligible if not isnan(finalist.stability)]:
        return max(resampled, key=lambda finalist: finalist.stability), "stability"
    return eligible[0], "first"
