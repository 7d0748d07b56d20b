"""The first round of an automatic study or a grid: quick fits of many recipes on a sample, which the judge weighs."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from partita.pipeline.config.auto import is_auto
from partita.pipeline.config.recipe import Recipe
from partita.pipeline.graph.engine import Engine, Failed
from partita.pipeline.graph.nodes import Node, source, task
from partita.pipeline.studies.cluster.feasibility import find_spaces
from partita.pipeline.studies.cluster.objects import Objects
from partita.pipeline.studies.cluster.proposals import Proposals
from partita.pipeline.studies.cluster.spaces import Space, space_of
from partita.pipeline.studies.cluster.study import FittedRecipe, Searched
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.cluster.verdict import verdict_task
from partita.pipeline.studies.outline import DryRun
from partita.schemas.arrays import Ints
from partita.schemas.prepared import CATEGORY_TYPES
from partita.schemas.recipe import Preparation
from partita.schemas.settings import Settings
from partita.stages.choice.candidates import candidates, larger_ks, usual_ks
from partita.stages.choice.evidence import gather
from partita.stages.choice.judge import Judgement, judge, reasons_for, scores_of
from partita.stages.choice.points import points_of
from partita.stages.choice.preparations import FLAT, propose
from partita.stages.choice.repeats import categories_of
from partita.stages.streams import sample

SAMPLE, FLAT_SAMPLE = 1000, 2000
"""Thin shapes need more rows, and in few columns these are cheap."""
LEAST_ROWS = 10
"""Fewer give the judge nothing to measure."""
QUICK_KMEANS = {"starts": 3, "swaps": 25}


class Search:
    """The recipes that were `given`, and those that suit the table, on a sample of its cases."""

    def __init__(self, objects: Objects, given: Sequence[Recipe], settings: Settings, engine: Engine) -> None:
        assert objects.prepared
        self.objects, self.settings, self.engine = objects, settings, engine
        columns = objects.prepared.columns[: objects.prepared.cases.shape[1]]
        size = min(FLAT_SAMPLE if len(columns) <= FLAT else SAMPLE, objects.sample_size)
        self.sample = objects.among(sample(len(objects), size, settings.seed), settings)
        assert self.sample.prepared
        self.categories = task("search", categories_of, self.sample.cases, columns)
        cluster, least = settings.cluster, objects.prepared.cases.min().to_dict()
        usable = [column for column in columns if not cluster.fit_on or column.name in cluster.fit_on]
        self.preparations: list[Preparation] = engine.trial(
            task("prepare", propose, self.sample.cases, usable, least, cluster.scale, cluster.transform, cluster.reduce)
        )
        self.proposals = Proposals(settings, columns, self.preparations, len(objects), len(self.sample))
        names = {recipe.name for recipe in given if recipe.method.name == "kmeans"}
        spaces = find_spaces(self.sample, [*given, *self.proposals.recipes(but=names)], settings)
        self.given = {recipe.name for recipe in given}
        self.spaces = {
            self._with_values(recipe, space) if is_auto(settings) or i >= len(given) else recipe: space
            for i, (recipe, space) in enumerate(spaces.items())
            if isinstance(space, Space)
        }
        self.recipes = list(self.spaces)
        self.judgement: Judgement | None = None

    def _with_values(self, recipe: Recipe, space: Space) -> Recipe:
        """With the numbers of clusters that the settings ask for, or else those that the sample can show."""
        cluster = self.settings.cluster
        if not recipe.method.sweeps_k:
            return recipe
        ks = (cluster.choose,) if isinstance(cluster.choose, int) else cluster.k and tuple(sorted(set(cluster.k)))
        if not ks:
            ks = usual_ks(len(self.sample))
            if recipe.method.name == "kmeans":
                more = self.engine.trial(task("search", larger_ks, space.on_demand), tolerate=True)
                ks += () if isinstance(more, Failed) else more
        return replace(recipe, values=tuple(ks))

    def _rows_in(self, objects: Objects) -> Ints:
        """Where the sample's rows stand among other objects, which may be sorted otherwise."""
        rows: Ints = objects.order[np.searchsorted(objects.names[objects.order], self.sample.names)]
        return rows

    def _candidates(self, recipe: Recipe, space: Space) -> Node:
        swept, share = recipe.method.sweeps, len(self.sample) / len(self.objects)
        counts_objects = swept is not None and swept.counts_objects
        on_sample = {v: max(round(v * share), min(v, 5)) if v and counts_objects else v for v in recipe.values}
        quick: dict[str, Any] = QUICK_KMEANS if "swaps" in recipe.method.reads else {}
        options = source(replace(recipe.options, sample_size=None, **quick))
        return task("search", candidates, space.d, on_sample, options, self._rows_in(space.objects))

    def _space(self, objects: Objects, preparation: Preparation) -> Space:
        """One whose X has the columns' types and blanks."""
        return space_of(objects, self.proposals.mixture(replace(preparation, reduce=None), "diagonal"), self.settings)

    @cached_property
    def verdict(self) -> Node | None:
        """Under auto there is one verdict, on all the columns that the search uses."""
        if not (is_auto(self.settings) and self.settings.checks.verdict):
            return None
        objects = self.objects
        objects = objects if objects.sampled is None else objects.among(objects.sampled, self.settings)
        return verdict_task(self._space(objects, replace(self.preparations[0], transform="none")), self.settings)

    def evidence(self, runner: Engine | DryRun) -> Node:
        """Fit the candidates, and give the node that measures them. A recipe that fails takes no other with it."""
        trials = {i: self._candidates(*each) for i, each in enumerate(self.spaces.items())}
        for i, outcome in runner.compute(trials, tolerate=True).items():
            if isinstance(outcome, Failed):
                del trials[i]
                if self.recipes[i].name not in self.given:
                    logging.getLogger("partita").error("%s failed.", self.recipes[i].name, exc_info=outcome.error)
        spaces = (self._space(self.sample, each) for each in self.proposals.views)
        views = [task("search", points_of, s.x, self._rows_in(s.objects), self.settings.seed) for s in spaces]
        columns = [tuple(column.name for column in space.columns) for space in self.spaces.values()]
        return task("search", gather, trials, columns, self.categories, views, self.proposals.kind)

    def run(self, runner: Engine | DryRun) -> None:
        """Find the `judgement`. It stays None in a dry run, and if there are too few rows or no candidates."""
        if len(self.sample) >= LEAST_ROWS:
            # In the user's own grid, the earlier of two recipes with one partition wins.
            handicapped = self.recipes if is_auto(self.settings) else ()
            linking = tuple(i for i, recipe in enumerate(handicapped) if recipe.method.places_by == "cases")
            with self.engine.holding([space.d for space in self.spaces.values()]):
                self._node = task("choice", judge, self.evidence(runner), linking, self.verdict)
            self.judgement = runner.compute(self._node)

    def scores(self, sweep: Sweep) -> Node | None:
        """The node of the score at each of a recipe's values."""
        if self.judgement is None:
            return None
        own = sweep.recipe.preparation, sweep.recipe.options
        position = next((i for i, each in enumerate(self.recipes) if (each.preparation, each.options) == own), -1)
        return task("choice", scores_of, sweep.fits, self._rows_in(sweep.space.objects), self._node, position)

    def account(self, fitted: FittedRecipe) -> Searched | None:
        """How the search came to a recipe's finalist."""
        if (judgement := self.judgement) is None:
            return None
        reasons = reasons_for(fitted.fit, self._rows_in(fitted.space.objects), judgement)
        if all(column.type not in CATEGORY_TYPES for column in fitted.space.columns):
            reasons = [reason for reason in reasons if reason != "breadth"]
        return Searched(len(self.recipes), len(judgement.scores), len(judgement.set_aside), len(self.sample), reasons)
