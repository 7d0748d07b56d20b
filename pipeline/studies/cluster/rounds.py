"""The order of the study. Each round's graph depends on the answers of the one before."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from partita.pipeline.config.grid import Candidate, expand, named_solution
from partita.pipeline.graph import nesting
from partita.pipeline.graph.engine import Engine, Failed
from partita.pipeline.graph.nodes import Node
from partita.pipeline.studies.cluster.choice import Finalist, choose_among
from partita.pipeline.studies.cluster.entries import (
    Dropped,
    Entry,
    admit,
    cut_by_height,
    find_spaces,
    stop_if_none_left,
)
from partita.pipeline.studies.cluster.findings import findings_of
from partita.pipeline.studies.cluster.memory import WAVE_BYTES, Budget, budget, map_bytes, waves
from partita.pipeline.studies.cluster.numbering import earlier_run, number_clusters
from partita.pipeline.studies.cluster.portrait import ordination_tasks, portrait_tasks
from partita.pipeline.studies.cluster.spaces import Space
from partita.pipeline.studies.cluster.study import Study
from partita.pipeline.studies.cluster.subject import Subject, find_subject
from partita.pipeline.studies.cluster.sweep import sweep_tasks
from partita.pipeline.studies.cluster.trust import trust_tasks
from partita.schemas.errors import Refusal, listed
from partita.schemas.findings import Findings
from partita.schemas.recipe import Recipe
from partita.schemas.settings import Settings
from partita.schemas.table import Table


@dataclass(frozen=True)
class Field:
    """The recipes that the data allows, those it does not, and the memory that they need."""

    subject: Subject
    order: list[Recipe]
    entries: list[Entry]
    dropped: list[Dropped]
    budget: Budget


def _lasting_nodes(spaces: dict[Candidate, Space | Dropped]) -> list[Node | None]:
    """What every round reads. None of it is larger than X."""
    laid_out = (space for space in spaces.values() if isinstance(space, Space))
    return [node for s in laid_out for node in (s.x, s.on_demand, s.sample_points, s.plotted_points)]


def open_field(table: Table, settings: Settings, engine: Engine, holds: ExitStack) -> Field:
    """Prepare the table and measure its spaces, which stay in memory until `holds` closes."""
    candidates = expand(settings)
    subject = find_subject(table, settings, candidates, engine)
    spaces = find_spaces(subject, candidates, settings)
    holds.enter_context(engine.holding(_lasting_nodes(spaces)))
    entries, dropped = admit(subject, spaces, settings, engine)
    needed = budget(table, subject, entries, settings, engine.resources.memory)
    return Field(subject, [candidate.recipe for candidate in candidates], entries, dropped, needed)


def _refuse_needless_names(settings: Settings, entries: Sequence[Entry]) -> None:
    most = max(entry.ks[-1] for entry in entries)
    if not settings.output.match and (beyond := [number for number in settings.output.names if number > most]):
        raise Refusal(
            f"output.names names cluster {listed(beyond)}, but no solution has more than {most} clusters. "
            "Remove the name, or raise k."
        )


def choice_for(entry: Entry, settings: Settings, named: tuple[Recipe, int] | None) -> int | str:
    """A solution's name settles its own recipe's k, and leaves the others to the default rule."""
    if named is None:
        return settings.cluster.choose
    return named[1] if named[0] == entry.candidate.recipe else "silhouette"


def _first_failure(values: Any) -> Exception | None:
    return next((failed.error for failed in nesting.find(values, Failed)), None)


def _run_wave(
    wave: list[Entry],
    settings: Settings,
    named: tuple[Recipe, int] | None,
    compute: Callable[[Any], Any],
    early: Any,
) -> list[Finalist | Dropped]:
    """Sweep the recipes, then resample each one's finalist. A recipe that fails takes no other with it."""
    outcomes: list[Finalist | Dropped] = []
    swept = []
    _, sweeps = compute((early, [sweep_tasks(entry, settings) for entry in wave]))
    for entry, sweep in zip(wave, sweeps, strict=True):
        if error := _first_failure(sweep):
            outcomes.append(Dropped(entry.candidate, error))
        else:
            swept.append(Finalist(entry, sweep, choice_for(entry, settings, named)))
    trusts = compute([trust_tasks(each.entry, each.k, settings) for each in swept])
    for each, trust in zip(swept, trusts, strict=True):
        error = _first_failure(trust)
        outcomes.append(Dropped(each.entry.candidate, error) if error else replace(each, trust=trust))
    return outcomes


def _log_failures(outcomes: Sequence[Finalist | Dropped]) -> None:
    """The result keeps only a failure's message. Whoever is to mend it needs the traceback in its notes."""
    failed = {each.reason: each for each in outcomes if isinstance(each, Dropped) and each.status == "failed"}
    for each in failed.values():
        logging.getLogger("partita").error("%s failed.", each.recipe.name, exc_info=each.error)


def _early_map(field: Field, settings: Settings) -> dict[str, Node]:
    """With one space the map is known to be needed, and a small one can fill a core that would wait."""
    entry = field.entries[0]
    if any(other.space is not entry.space for other in field.entries) or entry.census.distinct < 2:
        return {}
    is_small = map_bytes(entry.space, field.subject, settings) <= 2 * WAVE_BYTES and field.subject.sampled is None
    return ordination_tasks(entry.space, field.subject, settings) if is_small else {}


def conduct(table: Table, settings: Settings, engine: Engine) -> Findings:
    """Run the whole study."""
    with ExitStack() as holds:
        field = open_field(table, settings, engine, holds)
        subject, entries, workers = field.subject, field.entries, field.budget.workers(engine.resources)
        outcomes: list[Finalist | Dropped] = [*field.dropped]
        earlier = earlier_run(settings.output.match, table, engine) if settings.output.match else None
        if settings.cluster.height is not None:
            entries, uncut = cut_by_height(entries, settings.cluster.height, engine, workers)
            stop_if_none_left([*uncut, *field.dropped], len(entries))
            outcomes += uncut
        named = named_solution(settings.cluster.choose, [entry.candidate for entry in entries])
        _refuse_needless_names(settings, entries)

        compute = partial(engine.compute, tolerate=True, workers=workers)
        matrices = holds.enter_context(ExitStack())
        for wave in waves(entries, subject):
            # The last wave's matrices stay, since the chosen solution is often among them.
            matrices.close()
            matrices.enter_context(engine.holding([(entry.space.d, entry.space.pool) for entry in wave]))
            with engine.holding([entry.pool_groundwork for entry in wave if entry.candidate.method.refit]):
                outcomes += _run_wave(wave, settings, named, compute, _early_map(field, settings))

        outcomes.sort(key=lambda each: field.order.index(each.recipe))
        finalists = [each for each in outcomes if isinstance(each, Finalist)]
        stop_if_none_left([each for each in outcomes if isinstance(each, Dropped)], len(finalists))
        _log_failures(outcomes)
        chosen, chosen_by = choose_among(finalists, named[0] if named else None)
        numbering = number_clusters(chosen, earlier, engine)
        nodes = portrait_tasks(chosen.entry, chosen.k, numbering.numbers, settings)
        portrait = engine.compute(nodes, workers=workers)
    return findings_of(Study(table, settings, outcomes, chosen, chosen_by, numbering, portrait))
