"""The memory plan: which recipes run together, on how many workers, and whether the job fits at all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isqrt

from partita.pipeline.resources import Resources, format_size
from partita.pipeline.studies.cluster.entries import Entry
from partita.pipeline.studies.cluster.portrait import mapped_objects
from partita.pipeline.studies.cluster.spaces import Space
from partita.pipeline.studies.cluster.subject import Subject
from partita.pipeline.studies.cluster.sweep import EXACT_PAIRS_UP_TO
from partita.pipeline.studies.outline import resting_bytes
from partita.schemas.errors import Refusal
from partita.schemas.settings import Settings
from partita.schemas.table import Table
from partita.stages.fit.record import Shape
from partita.stages.ordination.spectrum import spectrum_bytes

WAVE_BYTES = 100 * 2**20
"""Spaces run together until their matrices pass this size, so a grid holds only those it is working on."""
DRAWN_SHARE = 0.632
NONMETRIC_BYTES_PER_PAIR = 100
MODEL_BYTES_PER_VALUE = 130
PASS_BYTES = 48
"""What the pass over all pairs takes for each object, and for each cluster and object that it has in hand."""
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
        """With the largest tasks running at once."""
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


def _working_bytes(entry: Entry, objects: int) -> int:
    shape = Shape(objects, entry.space.width, max(entry.ks, default=2), entry.space.metric)
    return entry.candidate.method.working_bytes(shape, entry.options)


def _held_bytes(entries: Sequence[Entry], subject: Subject) -> int:
    """What stays in memory while the recipes of one space run: its matrix, and groundwork that resamples share."""
    shared = (_working_bytes(entry, subject.sample_size) for entry in entries if entry.candidate.method.refit)
    return entries[0].space.held_bytes + sum(shared)


def _by_space(entries: Sequence[Entry]) -> list[list[Entry]]:
    groups: dict[Space, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.space, []).append(entry)
    return list(groups.values())


def waves(entries: Sequence[Entry], subject: Subject) -> list[list[Entry]]:
    """The recipes in groups that run one after another."""
    found: list[list[Entry]] = []
    held = 0
    for group in _by_space(entries):
        size = _held_bytes(group, subject)
        if not found or held + size > WAVE_BYTES:
            found.append([])
            held = 0
        found[-1] += group
        held += size
    return found


def _fit_remedy(entry: Entry, memory: int) -> str:
    if not entry.candidate.method.grows_tree:
        return SAMPLE_REMEDY
    n = entry.census.distinct
    rows = n * isqrt(10**6 * memory // max(_working_bytes(entry, n), 1)) // 1000
    return (
        "Ward, centroid and median linkage on Euclidean distance, single linkage, pam and kmeans need no matrix "
        f"of all pairs. Use one of those, or at most about {int(float(f'{0.9 * rows:.1g}')):,} rows"
    )


def _sweep_needs(entry: Entry, subject: Subject, settings: Settings, memory: int) -> Iterator[Need]:
    name, method, m = entry.candidate.recipe.name, entry.candidate.method, subject.sample_size
    size, count = _working_bytes(entry, entry.census.distinct), 1 if method.groundwork else len(entry.ks)
    yield Need(size, count, f"{name} on {len(subject):,} objects", _fit_remedy(entry, memory))
    yield Need(PASS_BYTES * (len(subject) + 512 * sum(entry.ks)), 2, f"The indices of {name}", "Use fewer k")
    if settings.checks.gap and entry.space.metric.has_means:
        size = _working_bytes(entry, m) + 24 * m * entry.space.width
        yield Need(size, settings.checks.gap, f"A gap reference for {name}")


def _trust_needs(entry: Entry, subject: Subject, settings: Settings) -> Iterator[Need]:
    if not settings.checks.bootstrap:
        return
    # Where resamples share groundwork, that is held, and is all that they need.
    if not entry.candidate.method.refit:
        size = _working_bytes(entry, int(DRAWN_SHARE * subject.sample_size)) + 50 * len(subject)
        yield Need(size, settings.checks.bootstrap, f"A resample of {entry.candidate.recipe.name}")
    # Objects that always share a cluster count once, which typically halves their number.
    distinct = entry.census.distinct_in_sample
    yield Need(distinct**2 // 2, 1, f"The consensus of {distinct:,} objects")


def _portrait_needs(entry: Entry, subject: Subject, settings: Settings) -> Iterator[Need]:
    yield Need(map_bytes(entry.space, subject, settings), 1, "The map")
    if subject.kind == "cases" and entry.candidate.method.places_by == "cases":
        size = MODEL_BYTES_PER_VALUE * entry.census.distinct * entry.space.width
        yield Need(size, 1, "A model that holds every case", 'Use method = "kmeans" or "pam"')
    if settings.output.dissimilarity:
        yield Need(16 * len(subject) ** 2, 1, "dissimilarity.csv", "Set output.dissimilarity = false")


def map_bytes(space: Space, subject: Subject, settings: Settings) -> int:
    """The working memory of the ordination."""
    size = mapped_objects(space, subject, settings)
    if settings.checks.mds == "nonmetric":
        return NONMETRIC_BYTES_PER_PAIR * size * size // 2
    if settings.checks.mds == "none" or space.metric.euclidean:
        return 16 * len(subject) * space.width + 24 * min(len(subject), space.width) ** 2
    return spectrum_bytes(size, settings.checks.dimensions)


def budget(table: Table, subject: Subject, entries: Sequence[Entry], settings: Settings, memory: int) -> Budget:
    """What the study needs, from the shapes alone."""
    n, rounds = len(subject), []
    for wave in waves(entries, subject):
        matrices = sum(group[0].space.held_bytes for group in _by_space(wave))
        with_groundwork = sum(_held_bytes(group, subject) for group in _by_space(wave))
        rounds += [
            Round(matrices, [need for entry in wave for need in _sweep_needs(entry, subject, settings, memory)]),
            Round(with_groundwork, [need for entry in wave for need in _trust_needs(entry, subject, settings)]),
            *(Round(matrices, list(_portrait_needs(entry, subject, settings))) for entry in wave),
        ]
    spaces = {entry.space for entry in entries}
    features = sum(8 * n * space.width * (2 if space.metric.embed else 1) for space in spaces)
    results = sum(max(len(entry.ks), 1) for entry in entries) * (4 * n + 8 * min(n, EXACT_PAIRS_UP_TO))
    return Budget(resting_bytes(table) + features + results, rounds)
