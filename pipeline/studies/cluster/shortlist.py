"""Which recipes of an automatic search are fitted on all rows, and at which values."""

from dataclasses import replace
from typing import TYPE_CHECKING

from partita.pipeline.config.recipe import Recipe
from partita.schemas.recipe import Value

if TYPE_CHECKING:
    from partita.pipeline.studies.cluster.search import Search

BEST_FEW = 3
"""Of the recipes, and of each one's values. Above `sample_size` rows, only the best."""
PLAIN = ("kmeans", "pam")
"""The methods that divide a continuum evenly."""
FEW_DIVISIONS = 4
"""A continuum is divided at one of this many smallest k."""
MOST_LINKED, MOST_FLAT_SPECTRAL = 20_000, 100_000
"""Above these many rows, a method that links each row to its neighbours takes many times as long as k-means."""


def is_affordable(recipe: Recipe, rows: int, is_flat: bool) -> bool:
    """Whether a recipe may be fitted on this many rows without making the study much slower."""
    if recipe.method.places_by != "cases" or rows <= MOST_LINKED:
        return True
    return is_flat and (recipe.method.name != "spectral" or rows <= MOST_FLAT_SPECTRAL)


def _ranked(search: "Search") -> dict[Recipe, list[Value]]:
    """The recipes that may be the answer, with their values, the best first. Of two with one name, the better."""
    judgement, found = search.judgement, dict[str, tuple[Recipe, list[Value]]]()
    assert judgement
    for position, value in sorted(judgement.scores, key=judgement.scores.__getitem__, reverse=True):
        recipe = search.recipes[position]
        is_plain = recipe.method.name in PLAIN and value in recipe.values[:FEW_DIVISIONS]
        is_suitable = is_plain or not judgement.is_continuum
        if is_suitable and is_affordable(recipe, len(search.objects), search.proposals.is_flat):
            first, values = found.setdefault(recipe.name, (recipe, []))
            values += [value] if first is recipe else []
    return dict(found.values())


def shortlist(search: "Search") -> list[Recipe]:
    """The k-means that the settings would give without auto, wherever it applies, and the best few recipes."""
    given = [recipe for recipe in search.recipes if recipe.name in search.given]
    ranked = _ranked(search) if search.judgement else {}
    if not ranked:
        return given or search.recipes[:1]
    is_large = search.objects.sampled is not None
    few = 1 if is_large else BEST_FEW

    def narrowed(recipe: Recipe) -> Recipe:
        values = set(ranked.get(recipe, recipe.values)[:few])
        if recipe in given and not is_large:
            values.update(ranked.get(recipe, ()))
        kept = (value for value in recipe.values if value in values and value != 1)
        return replace(recipe, values=(1,) * recipe.method.has_baseline + tuple(kept))

    return [narrowed(recipe) for recipe in dict.fromkeys([*given, *list(ranked)[:few]])]
