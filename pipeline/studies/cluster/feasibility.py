"""Which recipes the data allows, and at which values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from partita.pipeline.config.grid import refuse_if_none_left
from partita.pipeline.config.recipe import Recipe
from partita.pipeline.graph.engine import Engine, Failed
from partita.pipeline.studies.cluster.objects import Objects
from partita.pipeline.studies.cluster.spaces import Space, space_of, with_suitable_metric
from partita.pipeline.studies.cluster.sweep import Sweep
from partita.schemas.errors import Refusal
from partita.schemas.recipe import Value
from partita.schemas.settings import Settings
from partita.stages.dissimilarity.measure import Census
from partita.stages.fit.partition import refuse_impossible_k


@dataclass(frozen=True)
class Dropped:
    """A recipe that was skipped or that failed."""

    recipe: Recipe
    error: Exception

    @property
    def status(self) -> str:
        return "skipped" if isinstance(self.error, Refusal) else "failed"

    @property
    def reason(self) -> str:
        return str(self.error) if self.status == "skipped" else f"{type(self.error).__name__}: {self.error}"


def stop_if_none_left(dropped: Sequence[Dropped], left: int) -> None:
    """With no recipe left, raise what went wrong: a failure if there was one, or else the refusals."""
    if not left:
        for each in dropped:
            if each.status == "failed":
                raise each.error
        refuse_if_none_left([replace(each.recipe, objection=each.reason) for each in dropped])


def find_spaces(objects: Objects, recipes: Sequence[Recipe], settings: Settings) -> dict[Recipe, Space | Dropped]:
    """Each recipe's space. Recipes of one preparation and metric share one."""
    spaces: dict[object, Space] = {}
    found: dict[Recipe, Space | Dropped] = {}
    for recipe in (with_suitable_metric(objects, each) for each in recipes):
        key = recipe.preparation, recipe.metric, recipe.method.accepts
        try:
            if recipe.objection:
                raise Refusal(recipe.objection)
            spaces[key] = found[recipe] = spaces.get(key) or space_of(objects, recipe, settings)
        except Refusal as refusal:
            found[recipe] = Dropped(recipe, refusal)
    return found


def _possible_values(recipe: Recipe, n: int, census: Census, settings: Settings) -> tuple[Value, ...]:
    """The default range of k shrinks to fit the data, where a typed one is refused."""
    swept, values = recipe.method.sweeps, recipe.values
    if swept and callable(swept.values) and not values:
        values = tuple(sorted(set(swept.values(n)), key=float))  # type: ignore[arg-type]
    if not recipe.method.sweeps_k:
        return values
    ks = [int(k) for k in values if k]
    if settings.cluster.k is None:
        ks = [k for k in ks if k < n and k <= census.distinct] or ks[:1]
    if ks:
        refuse_impossible_k(ks[-1], n, census.distinct)
    return tuple(ks)


def feasible(spaces: dict[Recipe, Space | Dropped], settings: Settings, engine: Engine) -> list[Sweep | Dropped]:
    """Count each space's distinct objects, and fit each recipe's values to them. Nothing is written to the cache."""
    usable = {recipe: space for recipe, space in spaces.items() if isinstance(space, Space)}
    censuses = engine.trial({recipe: space.census for recipe, space in usable.items()}, tolerate=True)

    def admitted(recipe: Recipe, space: Space | Dropped) -> Sweep | Dropped:
        if isinstance(space, Dropped):
            return space
        if isinstance(census := censuses[recipe], Failed):
            return Dropped(recipe, census.error)
        try:
            values = _possible_values(recipe, len(space.objects), census, settings)
        except Refusal as refusal:
            return Dropped(recipe, refusal)
        return Sweep(replace(recipe, values=values), space, census)

    return [admitted(recipe, space) for recipe, space in spaces.items()]
