"""The order of a cluster study, for a run and for its plan. Each round's graph depends on the one before."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from partita.pipeline.config.auto import is_auto
from partita.pipeline.config.grid import expand, named_solution
from partita.pipeline.config.recipe import Recipe
from partita.pipeline.graph import nesting
from partita.pipeline.graph.engine import Engine, Failed
from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.resources.allocator import release_freed_memory
from partita.pipeline.studies.cluster.assessment import assessment_tasks, finalist_tasks
from partita.pipeline.studies.cluster.description import Description, description_tasks, ordination_tasks
from partita.pipeline.studies.cluster.feasibility import Dropped, feasible, find_spaces, stop_if_none_left
from partita.pipeline.studies.cluster.findings import findings_of
from partita.pipeline.studies.cluster.flat_rows import without_flat_rows
from partita.pipeline.studies.cluster.memory import budget, describes_early, has_small_map, waves
from partita.pipeline.studies.cluster.numbering import Numbering, earlier_run, matching_task, own_numbers
from partita.pipeline.studies.cluster.objects import prepare_objects
from partita.pipeline.studies.cluster.precompile import compiling_ahead
from partita.pipeline.studies.cluster.resampling import resampling_tasks
from partita.pipeline.studies.cluster.shortlist import is_affordable, shortlist
from partita.pipeline.studies.cluster.spaces import Space
from partita.pipeline.studies.cluster.study import FittedRecipe, Study
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.pipeline.studies.outline import DryRun, Outline
from partita.pipeline.text.formatting import value_range
from partita.schemas.errors import Refusal, listed
from partita.schemas.findings import Findings
from partita.schemas.recipe import Value
from partita.schemas.settings import Settings
from partita.schemas.table import Table
from partita.stages.choice.finalists import most_stable
from partita.stages.fit.partition import refuse_impossible_k
from partita.stages.fit.tree import k_at_height

if TYPE_CHECKING:
    from partita.pipeline.studies.cluster.search import Search

GUESSED_K = 2


@dataclass
class Driver:
    """Takes a study through its rounds.

    `runner` computes each round's nodes. It is the `engine`, or a `DryRun`, which gives None for most of them:
    then a guess stands in for each choice that is not known.
    """

    table: Table
    settings: Settings
    engine: Engine
    runner: Engine | DryRun

    def __post_init__(self) -> None:
        self.recipes: list[Sweep | Dropped] = []
        """In the order of the grid."""
        self.results: dict[Sweep, dict[str, Any]] = {}
        """The fields of each `FittedRecipe`."""
        self._finalists: dict[Sweep, tuple[Value, Any]] = {}
        self.search: Search | None = None

    @property
    def sweeps(self) -> list[Sweep]:
        """The recipes that are still in the running. Raises what went wrong if there is none."""
        left = [each for each in self.recipes if isinstance(each, Sweep)]
        stop_if_none_left([each for each in self.recipes if isinstance(each, Dropped)], len(left))
        return left

    def drive(self) -> tuple[Sweep, str, Numbering, dict[str, Any]]:
        """The chosen recipe, what chose it, its clusters' numbers, and the fields of its `Description`."""
        settings = self.settings
        with ExitStack() as holds:
            recipes = self._prepare()
            if not self._is_dry:
                holds.enter_context(compiling_ahead(self.objects, settings, self.engine.resources))
            earlier = earlier_run(settings.output.match, self.table, self.engine) if settings.output.match else None
            self._lay_out(self._shortlist(recipes) if is_auto(settings) else recipes, holds)
            if settings.cluster.height is not None:
                self._cut(settings.cluster.height)
            named = named_solution(settings.cluster.choose, [sweep.recipe for sweep in self.sweeps], guess=self._is_dry)
            self._refuse_needless_names([sweep.recipe for sweep in self.sweeps])
            if self._is_open_grid(recipes):
                self._search(recipes)
            matrices = holds.enter_context(ExitStack())
            for wave in waves(self.sweeps):
                # The last wave's matrices stay, since the chosen solution is often among them.
                matrices.close()
                matrices.enter_context(self.engine.holding([(sweep.space.d, sweep.space.pool) for sweep in wave]))
                with self.engine.holding([sweep.precomputed_on_sample for sweep in wave if sweep.recipe.method.refit]):
                    self._run_wave(wave, named)

            chosen, chosen_by = self._choose(named)
            value = self._finalists[chosen][0]
            matched = self.runner.compute(matching_task(chosen, value, earlier)) if earlier else None
            numbering = matched or Numbering(np.array(self._numbers(chosen, value)))
            nodes = description_tasks(chosen, value, numbering.numbers, settings)
            release_freed_memory()
            return chosen, chosen_by, numbering, self.runner.compute(nodes, workers=self.workers)

    @property
    def _is_dry(self) -> bool:
        return isinstance(self.runner, DryRun)

    def _is_open_grid(self, recipes: Sequence[Recipe]) -> bool:
        """Whether they are the user's own grid, on a table of cases, and `choose` does not settle it."""
        choose, possible = self.settings.cluster.choose, sum(not recipe.objection for recipe in recipes)
        return not (is_auto(self.settings) or isinstance(choose, str)) and self.objects.kind == "cases" and possible > 1

    def _prepare(self) -> list[Recipe]:
        """Prepare the table, and give the recipes that the settings ask for."""
        recipes = expand(self.settings)
        objects = prepare_objects(self.table, self.settings, recipes, self.engine)
        self.objects = without_flat_rows(objects, recipes, self.settings, self.engine)
        return recipes

    def _search(self, recipes: Sequence[Recipe]) -> "Search":
        # A study of a named method never loads the judge.
        from partita.pipeline.studies.cluster.search import Search

        self.search = Search(self.objects, recipes, self.settings, self.engine)
        self.search.run(self.runner)
        release_freed_memory()
        return self.search

    def _shortlist(self, recipes: Sequence[Recipe]) -> Sequence[Recipe]:
        """The best recipes of an automatic search. What can be refused without the search is refused before it."""
        if ks := self.settings.cluster.k:
            refuse_impossible_k(max(ks), len(self.objects), len(self.objects))
            self._refuse_needless_names(recipes)
        return shortlist(self._search(recipes))

    def _lay_out(self, recipes: Sequence[Recipe], holds: ExitStack) -> None:
        """Measure the recipes' spaces, which stay in memory until `holds` closes."""
        spaces = find_spaces(self.objects, recipes, self.settings)
        usable = [space for space in spaces.values() if isinstance(space, Space)]
        # Every round reads these, and none is larger than X.
        holds.enter_context(
            self.engine.holding([(s.x, s.on_demand, s.sample_points, s.plotted_points) for s in usable])
        )
        self.recipes = feasible(spaces, self.settings, self.engine)
        is_judged = is_auto(self.settings) or self._is_open_grid(recipes)
        self.budget = budget(self.table, self.sweeps, self.settings, self.engine.resources.memory, is_judged)
        self.workers = self.budget.workers(self.engine.resources)

    def peak_bytes(self) -> int:
        """The planned peak. Until an automatic search has been run, it is that of the costliest possible winner."""
        budgets, search, resources = [self.budget], self.search, self.engine.resources
        if search and is_auto(self.settings) and search.judgement is None:
            rows, is_flat, sweeps = len(self.objects), search.proposals.is_flat, self.sweeps
            possible = [recipe for recipe in search.recipes if is_affordable(recipe, rows, is_flat)]
            for recipe, space in find_spaces(self.objects, possible, self.settings).items():
                if isinstance(space, Space):
                    # The count of distinct objects differs little between spaces.
                    winner = Sweep(recipe, space, sweeps[0].census)
                    budgets.append(budget(self.table, [*sweeps, winner], self.settings, resources.memory, True))
        return max(each.peak(self.workers) for each in budgets)

    def _replace(self, sweep: Sweep, by: Sweep | Dropped) -> None:
        self.recipes[self.recipes.index(sweep)] = by

    def _cut(self, height: float) -> None:
        """Grow each recipe's tree, and give the recipe the k that a cut at `height` leaves."""
        nodes = {sweep: task("choice", k_at_height, sweep.precomputed, height) for sweep in self.sweeps}
        _, ks = self.runner.trial(([sweep.precomputed for sweep in nodes], nodes), tolerate=True, workers=self.workers)
        for sweep, k in ks.items():
            cut = replace(sweep, recipe=replace(sweep.recipe, values=(k or GUESSED_K,)))
            self._replace(sweep, Dropped(sweep.recipe, k.error) if isinstance(k, Failed) else cut)

    def _refuse_needless_names(self, recipes: Sequence[Recipe]) -> None:
        output = self.settings.output
        if output.match or self._is_dry or not all(recipe.method.sweeps_k for recipe in recipes):
            return
        most = max(int(recipe.values[-1] or 0) for recipe in recipes)
        if beyond := [number for number in output.names if number > most]:
            raise Refusal(
                f"output.names names cluster {listed(beyond)}, but no solution has more than {most} clusters. "
                "Remove the name, or raise k."
            )

    def _compute(self, nodes: dict[Sweep, dict[str, Any]], before: object = None, after: object = None) -> None:
        """Add the nodes' values to the results. A recipe that fails is dropped, and takes no other with it.

        A later round needs what comes `before` and `after` them, which fills cores that would wait.
        """
        _, values, _ = self.runner.compute((before, nodes, after), tolerate=True, workers=self.workers)
        for sweep, own in values.items():
            if failed := nesting.find(own, Failed):
                self._replace(sweep, Dropped(sweep.recipe, failed[0].error))
                self.results.pop(sweep, None)
            else:
                self.results.setdefault(sweep, {}).update(own)

    def _run_wave(self, wave: Sequence[Sweep], named: tuple[str, Value] | None) -> None:
        """Sweep the recipes, then resample each one's finalist."""
        # A solution's name settles its own recipe's value, and leaves the others to their default rules.
        choose = None if named else self.settings.cluster.choose
        given = {sweep: named[1] if named and named[0] == sweep.recipe.name else None for sweep in wave}
        tasks = {sweep: assessment_tasks(sweep, self.settings, choose, given[sweep], self.search) for sweep in wave}
        self._compute(tasks, self._early_map(), self._early_resampling(wave))
        # Of an automatic search's finalists, only the answer is resampled.
        leader = self._named_or_best(named) if is_auto(self.settings) else None
        resampling = {}
        for sweep in filter(self.results.__contains__, wave):
            pick, values = self.results[sweep]["pick"], sweep.recipe.values
            value = (
                pick.value if pick else next(v for v in (given[sweep] or choose or values[0], values[0]) if v in values)
            )
            resampling[sweep] = nodes = finalist_tasks(sweep, value, self.settings, leader in (sweep, None))
            self._finalists[sweep] = value, (sweep.indices[value], nodes.get("stability"), nodes.get("category_split"))
        self._compute(resampling, self._early_description(wave, named))

    def _early_map(self) -> dict[str, Node]:
        """With one space the map is known to be needed, and a small one can fill a core that would wait."""
        first, *others = self.sweeps
        if any(other.space is not first.space for other in others) or first.census.distinct < 2:
            return {}
        return ordination_tasks(first.space, self.settings) if has_small_map(first, self.settings) else {}

    def _early_resampling(self, wave: Sequence[Sweep]) -> list[dict[str, Node]]:
        """Where the settings give k, the resampling need not wait for the indices."""
        k = self.settings.cluster.choose
        if not isinstance(k, int) or is_auto(self.settings):
            return []
        known = (sweep for sweep in wave if sweep.recipe.method.sweeps_k and k in sweep.recipe.values)
        return [resampling_tasks(sweep, k, self.settings) for sweep in known]

    def _early_description(self, wave: Sequence[Sweep], named: tuple[str, Value] | None) -> dict[str, Node]:
        """Where the winner does not depend on the resampling, its description need not wait for that."""
        sweeps = self.sweeps
        winner = self._named_or_best(named) or (sweeps[0] if len(sweeps) == 1 else None)
        if not (winner and set(sweeps) <= set(wave) and describes_early(winner, self.settings)):
            return {}
        value = self._finalists[winner][0]
        return description_tasks(winner, value, np.array(self._numbers(winner, value)), self.settings)

    def _numbers(self, sweep: Sweep, value: Value) -> Sequence[int]:
        """The numbers of a solution's clusters, where no earlier run gives them."""
        method, pick = sweep.recipe.method, self.results[sweep]["pick"]
        if pick is None:
            return range(1, 1 + int(value if value and method.sweeps_k else GUESSED_K))
        return own_numbers(self.results[sweep]["fits"][value]) if method.keeps_labels else range(1, 1 + pick.clusters)

    def _named_or_best(self, named: tuple[str, Value] | None) -> Sweep | None:
        """Of the recipes that have been swept, the one that `choose` names, or else the one with the best score."""
        picks = {sweep: results["pick"] for sweep, results in self.results.items()}
        scores = {s: pick.curves["score"][pick.value] for s, pick in picks.items() if pick and "score" in pick.curves}
        best = max(scores, key=scores.__getitem__, default=None)
        return next((sweep for sweep in picks if named and sweep.recipe.name == named[0]), best)

    def _choose(self, named: tuple[str, Value] | None) -> tuple[Sweep, str]:
        """The recipe whose finalist is the answer, and the rule that chose it."""
        sweeps = self.sweeps
        if best := self._named_or_best(named):
            return best, "named" if named and best.recipe.name == named[0] else "score"
        if len(sweeps) == 1:
            return sweeps[0], "only"
        choice = self.runner.compute(task("choice", most_stable, [self._finalists[sweep][1] for sweep in sweeps]))
        position, rule = choice or (0, "first")
        return sweeps[position], rule


def conduct(table: Table, settings: Settings, engine: Engine) -> Findings:
    """Run the whole study."""
    driver = Driver(table, settings, engine, engine)
    chosen, chosen_by, numbering, described = driver.drive()
    release_freed_memory()
    # The result keeps only a failure's message. Whoever is to mend it needs the traceback in its notes.
    failed = {each.reason: each for each in driver.recipes if isinstance(each, Dropped) and each.status == "failed"}
    for each in failed.values():
        logging.getLogger("partita").error("%s failed.", each.recipe.name, exc_info=each.error)
    fitted = {s: FittedRecipe(s.recipe, s.space, s.census, **values) for s, values in driver.results.items()}
    recipes = [fitted[each] if isinstance(each, Sweep) else each for each in driver.recipes]
    winner, description = fitted[chosen], Description(**described)
    search = driver.search.account(winner) if driver.search else None
    return findings_of(Study(table, settings, recipes, winner, chosen_by, numbering, description, search))


def outline(table: Table, settings: Settings, engine: Engine) -> Outline:
    """What `conduct` would do: its recipes, its tasks and its peak memory. Nothing is fitted or written."""
    dry_run = DryRun(engine)
    driver = Driver(table, settings, engine, dry_run)
    driver.drive()

    def line(each: Sweep | Dropped) -> str:
        if isinstance(each, Dropped):
            return f"{each.status}. {each.reason}"
        if settings.cluster.height is not None:
            return f"cut at height {settings.cluster.height:g}"
        swept = each.recipe.method.sweeps
        return f"{swept.name} = {value_range(each.recipe.values)}" if swept else "one fit"

    tasks = driver.objects.preparation, [sweep.space.census for sweep in driver.sweeps], dry_run.tasks
    lines = [f"{each.recipe.name}: {line(each)}" for each in driver.recipes]
    if (search := driver.search) and is_auto(settings):
        lines.append(f"The best few of {len(search.recipes)} recipes, from a search on {len(search.sample):,} rows.")
    return Outline(lines, tasks, driver.peak_bytes())
