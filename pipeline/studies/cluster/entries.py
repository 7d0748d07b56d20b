"""Each recipe's passage through the study, and the first round: which recipes the data allows."""

from dataclasses import dataclass, replace
from functools import cached_property

from partita.pipeline.config.grid import Candidate, refuse_if_none_left
from partita.pipeline.graph.engine import Engine, Failed
from partita.pipeline.graph.nodes import Node, batched, task
from partita.pipeline.studies.cluster.spaces import Space, lay_out
from partita.pipeline.studies.cluster.subject import Subject
from partita.schemas.errors import Refusal
from partita.schemas.limits import MAX_K
from partita.schemas.recipe import FitOptions, Recipe
from partita.schemas.settings import Settings
from partita.stages.dissimilarity.measure import Census
from partita.stages.fit.linkage.cuts import clusters_at
from partita.stages.fit.partition import fit, lay_groundwork, refuse_impossible_k
from partita.stages.fit.tree import tree_of


@dataclass(frozen=True, eq=False)
class Entry:
    """A recipe that the data allows, with the nodes of its fits."""

    candidate: Candidate
    space: Space
    census: Census
    is_sampled: bool

    @property
    def ks(self) -> tuple[int, ...]:
        return self.candidate.ks

    @cached_property
    def options(self) -> FitOptions:
        """A sample size that is not reached must not be part of any key."""
        options = self.candidate.options
        return options if self.is_sampled else replace(options, sample_size=None)

    @cached_property
    def groundwork(self) -> Node | None:
        return self._groundwork(self.space.d, self.options)

    @cached_property
    def pool_groundwork(self) -> Node | None:
        return self._groundwork(self.space.pool, replace(self.options, sample_size=None))

    @cached_property
    def fits(self) -> dict[int, Node]:
        """The reported fit at each k."""
        return self._fits(self.space.d, self.ks, self.options, self.groundwork)

    def check_fits(self, ks: range) -> dict[int, Node]:
        """Fits on the sample for the gap statistic and Duda–Hart: the reported ones, where they serve."""
        reported = {} if self.is_sampled else self.fits
        others = [k for k in ks if k not in reported]
        options = replace(self.options, sample_size=None)
        # Duda–Hart judges the recipe's own split in two. The gap statistic looks at no fit after its swaps.
        fits = self._fits(self.space.pool, [k for k in others if k == 2], options, self.pool_groundwork)
        unswapped = replace(options, swaps=0) if "swaps" in self.candidate.method.reads else options
        fits |= self._fits(self.space.pool, [k for k in others if k != 2], unswapped, self.pool_groundwork)
        return {k: reported.get(k) or fits[k] for k in ks}

    def _groundwork(self, d: Node, options: FitOptions) -> Node | None:
        method = self.candidate.method
        if method.grows_tree:
            return task("fit", tree_of, d, options)
        return task("dissimilarity", lay_groundwork, d, options, keep=False) if method.groundwork else None

    def _fits(
        self, d: Node, ks: tuple[int, ...] | list[int], options: FitOptions, groundwork: Node | None
    ) -> dict[int, Node]:
        # Fits that share groundwork share more still in one call. The others spread over the cores.
        groups = [ks] if groundwork else [[k] for k in ks]
        nodes = (batched("fit", fit, group, d, options=options, groundwork=groundwork) for group in groups)
        return dict(zip(ks, (node for group in nodes for node in group), strict=True))


@dataclass(frozen=True)
class Dropped:
    """A recipe that was skipped or that failed."""

    candidate: Candidate
    error: Exception

    @property
    def recipe(self) -> Recipe:
        return self.candidate.recipe

    @property
    def status(self) -> str:
        return "skipped" if isinstance(self.error, Refusal) else "failed"

    @property
    def reason(self) -> str:
        return str(self.error) if self.status == "skipped" else f"{type(self.error).__name__}: {self.error}"


def stop_if_none_left(dropped: list[Dropped], left: int) -> None:
    """With no recipe left, raise what went wrong: a failure if there was one, or else the refusals."""
    if not left:
        for each in dropped:
            if each.status == "failed":
                raise each.error
        refuse_if_none_left([replace(each.candidate, objection=each.reason) for each in dropped])


def find_spaces(subject: Subject, candidates: list[Candidate], settings: Settings) -> dict[Candidate, Space | Dropped]:
    """Each recipe's space. Recipes of one scale and metric share one."""
    spaces: dict[tuple[str, str | None], Space] = {}
    found: dict[Candidate, Space | Dropped] = {}
    for candidate in candidates:
        key = candidate.recipe.scale, candidate.recipe.metric
        try:
            if candidate.objection:
                raise Refusal(candidate.objection)
            spaces[key] = found[candidate] = spaces.get(key) or lay_out(subject, candidate, settings)
        except Refusal as refusal:
            found[candidate] = Dropped(candidate, refusal)
    return found


def _possible_ks(ks: tuple[int, ...], n: int, census: Census, is_default: bool) -> tuple[int, ...]:
    if is_default:
        ks = tuple(k for k in ks if k < n and k <= census.distinct) or ks[:1]
    if ks:
        refuse_impossible_k(ks[-1], n, census.distinct)
    return ks


def admit(
    subject: Subject, spaces: dict[Candidate, Space | Dropped], settings: Settings, engine: Engine
) -> tuple[list[Entry], list[Dropped]]:
    """Measure each space, and fit each recipe's k to it. Nothing is written to the cache yet."""
    laid_out = {candidate: space for candidate, space in spaces.items() if isinstance(space, Space)}
    dropped = [space for space in spaces.values() if isinstance(space, Dropped)]
    entries = []
    censuses = engine.trial([space.census for space in laid_out.values()], tolerate=True)
    for (candidate, space), census in zip(laid_out.items(), censuses, strict=True):
        if isinstance(census, Failed):
            dropped.append(Dropped(candidate, census.error))
            continue
        try:
            ks = _possible_ks(candidate.ks, len(subject), census, settings.cluster.k is None)
        except Refusal as refusal:
            dropped.append(Dropped(candidate, refusal))
        else:
            entries.append(Entry(replace(candidate, ks=ks), space, census, subject.sampled is not None))
    stop_if_none_left(dropped, len(entries))
    return entries, dropped


def cut_by_height(
    entries: list[Entry], height: float, engine: Engine, workers: int
) -> tuple[list[Entry], list[Dropped]]:
    """Grow each recipe's tree, and give the recipe the k that a cut at `height` leaves."""
    cut, dropped = [], []
    trees = engine.trial([entry.groundwork for entry in entries], tolerate=True, workers=workers)
    for entry, tree in zip(entries, trees, strict=True):
        if isinstance(tree, Failed):
            dropped.append(Dropped(entry.candidate, tree.error))
            continue
        try:
            if (k := clusters_at(tree.values, height)) > MAX_K:
                raise Refusal(f"height = {height:g} leaves {k:,} clusters, and the limit is {MAX_K:,}. Cut higher.")
        except Refusal as refusal:
            dropped.append(Dropped(entry.candidate, refusal))
        else:
            cut.append(replace(entry, candidate=replace(entry.candidate, ks=(k,))))
    return cut, dropped
