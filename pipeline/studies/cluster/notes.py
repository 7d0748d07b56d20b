"""Why a figure of the chosen solution is missing, which rest on a sample, and how to read the rest."""

from math import isnan, nan

from partita.pipeline.config.auto import is_auto, overruled
from partita.pipeline.config.grid import idle_settings
from partita.pipeline.studies.cluster.description import mapped_objects
from partita.pipeline.studies.cluster.objects import EXACT_PAIRS_UP_TO
from partita.pipeline.studies.cluster.study import Study
from partita.schemas.errors import listed
from partita.stages.indices.records import INDICES
from partita.stages.verdict import MOST_CASES

SWITCHED_OFF = "switched off"
NEED_MEANS = (
    *(name for index in INDICES if index.needs_means for name in (index.name, index.rule)),
    *("explained", "tendency", "pca", "biplot"),
)
NEED_CASES = ("tendency", "verdict", "biplot", "profiles", "rules", "model")
NEED_TWO_CLUSTERS = tuple(index.name for index in INDICES if index.needs_two_clusters)


def withheld(study: Study) -> dict[str, str]:
    """Each missing figure with the first reason that applies."""
    chosen, method, checks = study.chosen, study.chosen.recipe.method, study.settings.checks
    reasons: dict[str, str] = {}
    metric, figures = chosen.space.metric, chosen.tree_figures

    def withhold(applies: object, reason: str, *names: str) -> None:
        for name in names if applies else ():
            reasons.setdefault(name, reason)

    withhold(
        not metric.has_means, f"it needs the clusters' centres, and there are none under {metric.title}", *NEED_MEANS
    )
    withhold(study.objects.kind != "cases", "it needs a table whose cases are clustered", *NEED_CASES)
    withhold(not checks.tendency, SWITCHED_OFF, "tendency")
    withhold(not checks.gap, SWITCHED_OFF, "gap")
    withhold(not (method.sweeps_k and method.has_gap), f"it does not suit {method.title}", "gap")
    withhold(not checks.bootstrap, SWITCHED_OFF, "stability", "consensus")
    withhold(checks.mds == "none", SWITCHED_OFF, "mds")
    withhold(not study.settings.output.rules, SWITCHED_OFF, "rules")
    withhold(
        chosen.census.distinct_in_sample < 2,
        "the objects are all identical",
        "tendency",
        "gap",
        "verdict",
    )
    withhold(chosen.census.distinct < 2, "the objects are all identical", "mds", "pca", "biplot")
    scaling = study.description.map
    withhold(scaling is not None and not scaling.sizes["dimension"], "every dissimilarity is 0", "mds")
    withhold(chosen.consensus is None, "every refit failed", "stability", "consensus")
    withhold(len(chosen.sizes) == 1, "it needs at least 2 clusters", *NEED_TWO_CLUSTERS)
    withhold(
        study.objects.measured is not None,
        f"it needs every pair, so at most {EXACT_PAIRS_UP_TO:,} objects",
        "dunn",
    )
    withhold(figures and isnan(figures.cophenetic), "all dissimilarities or all heights are equal", "cophenetic")
    if verdict := chosen.verdict:
        withhold(verdict.reason, str(verdict.reason), "verdict")
    withhold(not verdict, SWITCHED_OFF, "verdict")
    for index in INDICES:
        if index.undefined and index.name in chosen.pick.curves:
            withhold(isnan(chosen.pick.curves[index.name].get(chosen.pick.value, nan)), index.undefined, index.name)
    return reasons


def sampled(study: Study) -> dict[str, int]:
    """The size of the sample behind each figure that rests on one."""
    chosen, objects = study.chosen, study.objects
    sizes = {}
    if objects.sampled is not None:
        by_pairs = objects.measured is not None
        on_sample = {
            "search": "sample_size" in chosen.recipe.method.reads,
            "silhouette": by_pairs,
            "medoid": by_pairs and "medoid" not in chosen.fit,
            "cophenetic": by_pairs and chosen.tree is not None,
            "tendency": chosen.hopkins is not None,
            "gap": chosen.gap is not None,
            "stability": chosen.stability is not None and objects.kind != "variables",
            "consensus": chosen.consensus is not None and objects.kind != "variables",
            "rules": study.description.rules is not None,
        }
        sizes = {name: objects.sample_size for name, applies in on_sample.items() if applies}
    if chosen.verdict and chosen.verdict.p and (size := min(objects.sample_size, MOST_CASES)) < len(objects):
        sizes["verdict"] = size
    if study.description.coordinates is not None:
        sizes["mds"] = mapped_objects(chosen.space, study.settings)
    return sizes


def notes(study: Study) -> list[str]:
    """What a reader must know to take the figures rightly."""
    metric, chosen, description = study.chosen.space.metric, study.chosen, study.description
    stability = study.chosen.stability
    failed = 0 if stability is None else stability.attrs["failed"]
    unused = sorted(study.settings.output.names.keys() - study.names.keys())
    unsound = chosen.pick.failures
    idle = [] if is_auto(study.settings) else idle_settings(study.settings, [each.recipe for each in study.recipes])
    searched = overruled(study.settings) if is_auto(study.settings) else []
    candidates = {
        f"Skipped k = {listed(unsound)}. {next(iter(unsound.values()), '')}": unsound,
        f"No recipe uses {listed(idle)}.": idle,
        f"The search did not use {listed(searched)}. Name the method for that to apply.": searched,
        f"output.names names cluster {listed(unused)}, which the chosen solution does not have.": unused,
        f"Sums of squares, the tests of tendency and the components are Euclidean, while the clusters follow "
        f"{metric.title}.": metric.has_means and not metric.has_points,
        "The gap statistic's uniform box is a poor null under a correlation metric.": metric.compares_shapes
        and chosen.gap is not None,
        f"model.json cannot hold the rule by which {chosen.recipe.method.title} places rows. From the files, a row "
        f"goes to the nearest of the fitted {chosen.recipe.method.places_by}.": study.rule
        and study.rule.stored().parameters is None,
        "Whitening leaves no principal axis, so the maps show the z-scores' components.": metric.whitens,
        "The map's fit is an estimate, good to about 0.01.": description.map is not None
        and description.map.attrs["estimated"],
        f"{failed} of the resamples could not be refitted, and are left out.": failed,
    }
    of_cells = study.objects.prepared.notes if study.objects.prepared else ()
    return [*of_cells, *(note for note, applies in candidates.items() if applies)]
