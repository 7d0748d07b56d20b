"""The memory plan: which recipes run together, on how many workers, and whether the job fits at all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isqrt

from partita.pipeline.resources import Resources, format_size
from partita.pipeline.studies.cluster.description import mapped_objects
from partita.pipeline.studies.cluster.objects import EXACT_PAIRS_UP_TO
from partita.pipeline.studies.cluster.spaces import Space
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.outline import resting_bytes
from partita.schemas.errors import Refusal
from partita.schemas.recipe import Purpose
from partita.schemas.settings import Settings
from partita.schemas.table import Table
from partita.stages.fit.record import Shape
from partita.stages.indices.widths import widths_bytes
from partita.stages.ordination.spectrum import spectrum_bytes
from partita.stages.verdict import MOST_CASES, MOST_VALUES

WAVE_BYTES = 100 * 2**20
"""Spaces run together until their matrices pass this size, so a grid holds only those it is working on."""
DRAWN_SHARE = 0.632
NONMETRIC_BYTES_PER_PAIR = 100
TSNE_BYTES_PER_OBJECT = 10_000
MODEL_BYTES_PER_VALUE, MODEL_BYTES_PER_CASE = 200, 600
"""As lists, and as the text of model.json and results.nc."""
WRITTEN_BYTES_PER_VALUE = 55
RESULT_BYTES_PER_OBJECT = 150
RULES_BYTES_PER_VALUE = 60
VERDICT_BYTES_PER_VALUE, VERDICT_BYTES_PER_PAIR = 90, 20
SEARCH_BYTES, SEARCH_CODE_BYTES = 120 * 10**6, 40 * 10**6
"""The search's work on its bounded sample, and the code of its many methods, which stays."""
SAMPLE_REMEDY = "Lower sample_size"


@dataclass(frozen=True)
class Need:
    """Tasks of one kind: the working memory of each, how many there are, and how to need less."""

    size: int
    count: int
    what: str
    remedy: str = SAMPLE_REMEDY


@dataclass(frozen=True)
class Round:
    """What stays in memory through one round of the study, and the round's tasks."""

    held: int
    needs: Sequence[Need]

    def peak(self, workers: int) -> int:
        """The round's bytes while its largest tasks run at once."""
        sizes = [need.size for need in self.needs for _ in range(min(need.count, workers))]
        return self.held + sum(sorted(sizes)[-workers:])


@dataclass(frozen=True)
class Budget:
    """The memory that a study needs."""

    resting: int
    rounds: Sequence[Round]

    def peak(self, workers: int) -> int:
        return self.resting + max(each.peak(workers) for each in self.rounds)

    def workers(self, resources: Resources) -> int:
        """How many tasks may run at once. Refuses a job that does not fit even one task at a time."""
        if resources.scheduler is None and self.peak(1) > resources.memory:
            raise Refusal(
                f"This job needs about {format_size(self.peak(1))} of memory, and {format_size(resources.memory)} "
                f"may be used. {self._cause(resources.memory)}, or raise --memory on a machine that has more."
            )
        fitting = (count for count in range(resources.workers, 0, -1) if self.peak(count) <= resources.memory)
        return next(fitting, 1)

    def _cause(self, memory: int) -> str:
        largest = max((need for each in self.rounds for need in each.needs), key=lambda need: need.size)
        if self.resting > memory and self.resting > largest.size:
            return "The table, its results and the libraries take most of that. Use fewer rows or solutions"
        return f"{largest.what} needs {format_size(largest.size)}. {largest.remedy}"


def _ks(sweep: Sweep) -> list[int]:
    """The number of clusters in each solution. Where it is found, the usual most stands in."""
    return [int(value) if value and sweep.recipe.method.sweeps_k else 10 for value in sweep.recipe.values or [None]]


def _working_bytes(sweep: Sweep, count: int, purpose: Purpose = "fit") -> int:
    shape = Shape(count, sweep.space.width, max(_ks(sweep)), sweep.space.metric)
    return sweep.recipe.method.working_bytes(shape, replace(sweep.recipe.options, purpose=purpose))


def _held_bytes(sweeps: Sequence[Sweep]) -> int:
    """What stays in memory while the recipes of one space run: its matrix, and what resamples share."""
    shared = (_working_bytes(sweep, sweep.space.objects.sample_size) for sweep in sweeps if sweep.recipe.method.refit)
    return sweeps[0].space.held_bytes + sum(shared)


def _by_space(sweeps: Sequence[Sweep]) -> list[list[Sweep]]:
    groups: dict[Space, list[Sweep]] = {}
    for sweep in sweeps:
        groups.setdefault(sweep.space, []).append(sweep)
    return list(groups.values())


def waves(sweeps: Sequence[Sweep]) -> list[list[Sweep]]:
    """The recipes in groups that run one after another."""
    found: list[list[Sweep]] = []
    held = 0
    for group in _by_space(sweeps):
        size = _held_bytes(group)
        if not found or held + size > WAVE_BYTES:
            found.append([])
            held = 0
        found[-1] += group
        held += size
    return found


def _fit_remedy(sweep: Sweep, memory: int) -> str:
    if not sweep.recipe.method.grows_tree:
        return SAMPLE_REMEDY
    n = sweep.census.distinct
    rows = n * isqrt(10**6 * memory // max(_working_bytes(sweep, n), 1)) // 1000
    return (
        "Ward, centroid and median linkage on Euclidean distance, single linkage, pam and kmeans need no matrix "
        f"of all pairs. Use one of those, or at most about {int(float(f'{0.9 * rows:.1g}')):,} rows"
    )


def _verdict_needs(space: Space, settings: Settings) -> Iterator[Need]:
    """The verdict's examination of the table, and later that of the boundaries, which needs no more."""
    if settings.checks.verdict and space.objects.kind == "cases":
        cases = min(space.objects.sample_size, MOST_CASES)
        values = min(cases * len(space.columns), MOST_VALUES)
        size = VERDICT_BYTES_PER_VALUE * values + VERDICT_BYTES_PER_PAIR * cases**2 // 2
        yield Need(size, 1, "The verdict", "Set checks.verdict = 0")


def _sweep_needs(sweep: Sweep, settings: Settings, memory: int) -> Iterator[Need]:
    name, method, m = sweep.recipe.name, sweep.recipe.method, sweep.space.objects.sample_size
    size, count = _working_bytes(sweep, sweep.census.distinct), 1 if method.precompute else len(_ks(sweep))
    # Without a sample, what the resamples share is the fit's own precomputation, which is counted as held.
    count *= sweep.is_sampled or not method.refit
    yield Need(size, count, f"{name} on {len(sweep.space.objects):,} objects", _fit_remedy(sweep, memory))
    width = 0 if sweep.space.held_bytes or sweep.space.x is None else sweep.space.width
    size = widths_bytes(len(sweep.space.objects), width, sum(_ks(sweep)))
    yield Need(size, sweep.parts, f"The indices of {name}", "Use fewer k")
    if sweep.space.reduction:
        yield Need(_components_bytes(sweep.space), 1, "The reduction to principal components", "Use fewer columns")
    yield from _verdict_needs(sweep.space, settings)
    if settings.checks.gap and sweep.space.metric.has_means and method.sweeps_k and method.has_gap:
        # Other metrics have features of their own, and on a wide table hold a matrix that is no larger.
        copies = 3 if sweep.space.metric.has_points else 6
        size = _working_bytes(sweep, m, "reference fit") + 8 * copies * m * sweep.space.width
        yield Need(size, settings.checks.gap, f"A gap reference for {name}")


def _resampling_needs(sweep: Sweep, settings: Settings) -> Iterator[Need]:
    if not settings.checks.bootstrap:
        return
    # Where resamples share what is precomputed, that is held, and is all that they need.
    if not sweep.recipe.method.refit:
        objects = sweep.space.objects
        drawn = len(objects) if objects.kind == "variables" else int(DRAWN_SHARE * objects.sample_size)
        size = _working_bytes(sweep, drawn, "refit") + 50 * len(objects)
        yield Need(size, settings.checks.bootstrap, f"A resample of {sweep.recipe.name}")
    distinct = sweep.census.distinct_in_sample
    yield Need(distinct**2, 1, f"The consensus of {distinct:,} objects")


def _description_needs(sweep: Sweep, settings: Settings) -> Iterator[Need]:
    yield Need(map_bytes(sweep.space, settings), 1, "The map")
    yield from _verdict_needs(sweep.space, settings)
    if sweep.space.objects.kind == "cases" and settings.output.rules:
        size = RULES_BYTES_PER_VALUE * sweep.space.objects.sample_size * len(sweep.space.columns)
        yield Need(size, 1, "Finding the rules", "Set output.rules = false")
    if settings.output.dissimilarity:
        yield Need(16 * len(sweep.space.objects) ** 2, 1, "dissimilarity.csv", "Set output.dissimilarity = false")


def has_small_map(sweep: Sweep, settings: Settings) -> bool:
    """Whether the map can be drawn beside any other task."""
    return not sweep.is_sampled and map_bytes(sweep.space, settings) <= 2 * WAVE_BYTES


def describes_early(sweep: Sweep, settings: Settings) -> bool:
    """Whether a recipe that is known to win is described beside its resampling, so that no core waits at the end."""
    output = settings.output
    return has_small_map(sweep, settings) and not output.dissimilarity and not output.match


def _writing(table: Table, sweep: Sweep) -> Round:
    """The files are written one at a time, from a result that is whole in memory."""
    needs = []
    if sweep.space.objects.kind == "cases" and sweep.recipe.method.places_by == "cases":
        size = (MODEL_BYTES_PER_VALUE * sweep.space.width + MODEL_BYTES_PER_CASE) * sweep.census.distinct
        needs.append(Need(size, 1, "A model that holds every case", 'Use method = "kmeans" or "pam"'))
    return Round(WRITTEN_BYTES_PER_VALUE * table.cells.size, needs)


def map_bytes(space: Space, settings: Settings) -> int:
    """The working memory of the ordination."""
    size = mapped_objects(space, settings)
    if settings.checks.mds == "nonmetric":
        return NONMETRIC_BYTES_PER_PAIR * size * size // 2
    if settings.checks.mds == "tsne":
        return max(TSNE_BYTES_PER_OBJECT * size, spectrum_bytes(size, settings.checks.dimensions))
    if settings.checks.mds == "none" or space.metric.has_points:
        return _components_bytes(space)
    return spectrum_bytes(size, settings.checks.dimensions)


def _components_bytes(space: Space) -> int:
    n, width = len(space.objects), len(space.columns) if space.reduction else space.width
    return (32 if width > n else 16) * n * width + 24 * min(n, width) ** 2


def budget(table: Table, sweeps: Sequence[Sweep], settings: Settings, memory: int, is_judged: bool) -> Budget:
    """What the study needs, from the shapes alone. If it `is_judged`, a search comes first."""
    n, rounds = len(sweeps[0].space.objects), [Round(is_judged * SEARCH_BYTES, [])]
    for wave in waves(sweeps):
        is_one_wave = len(wave) == len(sweeps)
        matrices = sum(group[0].space.held_bytes for group in _by_space(wave))
        with_precomputed = sum(_held_bytes(group) for group in _by_space(wave))
        early = (sweep for sweep in wave if is_one_wave and describes_early(sweep, settings))
        beside = max(
            (list(_description_needs(s, settings)) for s in early),
            key=lambda needs: sum(need.size for need in needs),
            default=[],
        )
        rounds += [
            Round(with_precomputed, [need for sweep in wave for need in _sweep_needs(sweep, settings, memory)]),
            Round(with_precomputed, [need for sweep in wave for need in _resampling_needs(sweep, settings)] + beside),
            *(Round(matrices, list(_description_needs(sweep, settings))) for sweep in wave),
            *(_writing(table, sweep) for sweep in wave),
        ]
    spaces = {sweep.space for sweep in sweeps}
    features = sum(8 * n * space.width * (2 if space.metric.embed else 1) for space in spaces)
    features += sum(8 * n * len(space.columns) for space in spaces if space.reduction)
    results = (
        sum(len(_ks(sweep)) for sweep in sweeps) * (4 * n + 8 * min(n, EXACT_PAIRS_UP_TO)) + RESULT_BYTES_PER_OBJECT * n
    )
    return Budget(resting_bytes(table) + is_judged * SEARCH_CODE_BYTES + features + results, rounds)
