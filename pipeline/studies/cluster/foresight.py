"""What a cluster study would do, as far as that can be known without fitting anything."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from partita.pipeline.config.grid import named_solution
from partita.pipeline.graph import nesting
from partita.pipeline.graph.engine import Engine
from partita.pipeline.graph.nodes import Node
from partita.pipeline.studies.cluster.choice import Finalist, choose_among
from partita.pipeline.studies.cluster.entries import Entry
from partita.pipeline.studies.cluster.portrait import portrait_tasks
from partita.pipeline.studies.cluster.rounds import choice_for, open_field
from partita.pipeline.studies.cluster.sweep import sweep_tasks
from partita.pipeline.studies.cluster.trust import trust_tasks
from partita.pipeline.studies.outline import Outline
from partita.pipeline.text.formatting import k_range
from partita.schemas.settings import Settings
from partita.schemas.table import Table
from partita.stages.fit.linkage.cuts import clusters_at


def _cut(entry: Entry, height: float, engine: Engine) -> Entry:
    """The k of a cut by height is known if the tree is cached. Otherwise 2 stands in for it."""
    tree = engine.peek(entry.groundwork) if entry.groundwork else None
    k = 2 if tree is None else clusters_at(tree.values, height)
    return replace(entry, candidate=replace(entry.candidate, ks=(k,)))


def outline(table: Table, settings: Settings, engine: Engine) -> Outline:
    """The recipes, the tasks and the peak memory. A k that the cache does not reveal is guessed."""
    with ExitStack() as holds:
        field = open_field(table, settings, engine, holds)
    subject, height = field.subject, settings.cluster.height
    entries = field.entries if height is None else [_cut(entry, height, engine) for entry in field.entries]
    named = None if height is not None else named_solution(settings.cluster.choose, [e.candidate for e in entries])
    tasks: list[Any] = [subject.preparation, [entry.space.census for entry in entries]]
    finalists, guesses = [], []
    for entry in entries:
        sweep, choice = sweep_tasks(entry, settings), choice_for(entry, settings, named)
        known = {node: engine.peek(node) for node in nesting.find((sweep.fits, sweep.indices, sweep.gap), Node)}
        is_swept = all(value is not None for value in known.values())
        finalist = Finalist(entry, nesting.replace(sweep, Node, known.get), choice)
        k = finalist.k if is_swept else choice if choice in entry.ks else entry.ks[0]
        trust = trust_tasks(entry, int(k), settings)
        tasks += [sweep, trust]
        guesses.append((entry, int(k)))
        if is_swept:
            finalists.append(replace(finalist, trust=nesting.replace(trust, Node, engine.peek)))
    entry, k = guesses[0]
    if finalists:
        chosen, _ = choose_among(finalists, named[0] if named else None)
        entry, k = chosen.entry, chosen.k
    tasks.append(portrait_tasks(entry, k, np.arange(k) + 1, settings))

    lines = {each.recipe: f"{each.recipe.name}: {each.status}. {each.reason}" for each in field.dropped}
    for entry in entries:
        cuts = f"k = {k_range(entry.ks)}" if height is None else f"cut at height {height:g}"
        lines[entry.candidate.recipe] = f"{entry.candidate.recipe.name}: {cuts}"
    peak = field.budget.peak(field.budget.workers(engine.resources))
    return Outline([lines[recipe] for recipe in field.order], tasks, peak)
