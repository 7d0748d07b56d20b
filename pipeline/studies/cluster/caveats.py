"""Why a figure of the chosen solution is missing, which rest on a sample, and how to read the rest."""

from math import isnan, nan

from partita.pipeline.config.grid import idle_settings
from partita.pipeline.studies.cluster.portrait import mapped_objects
from partita.pipeline.studies.cluster.study import Study
from partita.pipeline.studies.cluster.sweep import EXACT_PAIRS_UP_TO, measured_objects
from partita.schemas.errors import listed
from partita.stages.indices.records import INDICES

SWITCHED_OFF = "switched off"
NEED_MEANS = (
    *(name for index in INDICES if index.needs_means for name in (index.name, index.rule)),
    *("explained", "tendency", "verdict", "pca", "biplot"),
)
NEED_CASES = ("tendency", "verdict", "biplot", "profiles", "rules", "model")
NEED_TWO_CLUSTERS = tuple(index.name for index in INDICES if index.needs_two_clusters)


def withheld(study: Study) -> dict[str, str]:
    """Each missing figure with the first reason that applies."""
    chosen, checks = study.chosen, study.settings.checks
    reasons: dict[str, str] = {}
    metric, figures = chosen.entry.space.metric, chosen.sweep.tree_figures

    def withhold(applies: object, reason: str, *names: str) -> None:
        for name in names if applies else ():
            reasons.setdefault(name, reason)

    withhold(not metric.has_means, f"there are no means under {metric.title}", *NEED_MEANS)
    withhold(study.subject.kind != "cases", "it needs a table whose cases are clustered", *NEED_CASES)
    withhold(not checks.tendency, SWITCHED_OFF, "tendency")
    withhold(not checks.gap, SWITCHED_OFF, "gap")
    withhold(not checks.bootstrap, SWITCHED_OFF, "stability", "consensus")
    withhold(checks.mds == "none", SWITCHED_OFF, "mds")
    withhold(not study.settings.output.rules, SWITCHED_OFF, "rules")
    withhold(
        chosen.entry.census.distinct_in_sample < 2,
        "the objects are all identical",
        "tendency",
        "gap",
        "verdict",
    )
    withhold(chosen.entry.census.distinct < 2, "the objects are all identical", "mds", "pca", "biplot")
    scaling = study.portrait.map
    withhold(scaling is not None and not scaling.sizes["dimension"], "every dissimilarity is 0", "mds")
    withhold(chosen.trust.consensus is None, "every refit failed", "stability", "consensus")
    withhold(len(chosen.sizes) == 1, "it needs at least 2 clusters", *NEED_TWO_CLUSTERS)
    withhold(
        measured_objects(study.subject) is not None,
        f"it needs every pair, so at most {EXACT_PAIRS_UP_TO:,} objects",
        "dunn",
    )
    withhold(figures and isnan(figures.cophenetic), "all dissimilarities or all heights are equal", "cophenetic")
    if verdict := chosen.sweep.verdict:
        withhold(verdict.reason, str(verdict.reason), "verdict")
    withhold(not verdict, SWITCHED_OFF, "verdict")
    for index in INDICES:
        if index.undefined:
            withhold(isnan(chosen.curves[index.name].get(chosen.k, nan)), index.undefined, index.name)
    return reasons


def sampled(study: Study) -> dict[str, int]:
    """The size of the sample behind each figure that rests on one."""
    chosen, subject, sweep = study.chosen, study.subject, study.chosen.sweep
    sizes = {}
    if subject.sampled is not None:
        by_pairs = measured_objects(subject) is not None
        on_sample = {
            "search": "sample_size" in chosen.entry.candidate.method.reads,
            "silhouette": by_pairs,
            "medoid": by_pairs and "medoid" not in chosen.fit,
            "cophenetic": by_pairs and sweep.tree is not None,
            "tendency": sweep.hopkins is not None,
            "gap": sweep.gap is not None,
            "verdict": sweep.verdict is not None and sweep.verdict.p is not None,
            "stability": chosen.trust.stability is not None and subject.kind != "variables",
            "consensus": chosen.trust.consensus is not None and subject.kind != "variables",
            "rules": study.portrait.rules is not None,
        }
        sizes = {name: subject.sample_size for name, applies in on_sample.items() if applies}
    if study.portrait.coordinates is not None:
        sizes["mds"] = mapped_objects(chosen.entry.space, subject, study.settings)
    return sizes


def notes(study: Study) -> list[str]:
    """What a reader must know to take the figures rightly."""
    metric, sweep, portrait = study.chosen.entry.space.metric, study.chosen.sweep, study.portrait
    stability = study.chosen.trust.stability
    failed = 0 if stability is None else stability.attrs["failed"]
    unused = sorted(study.settings.output.names.keys() - study.names.keys())
    idle = idle_settings(study.settings, [each.candidate for each in study.recipes])
    candidates = {
        f"No recipe uses {listed(idle)}.": idle,
        f"output.names names cluster {listed(unused)}, which the chosen solution does not have.": unused,
        f"Sums of squares, the tests of tendency and the components are Euclidean, while the clusters follow "
        f"{metric.title}.": metric.has_means and not metric.euclidean,
        "The gap statistic's uniform box is a poor null under a correlation metric.": metric.compares_shapes
        and sweep.gap is not None,
        "Whitening leaves no principal axis, so the maps show the z-scores' components.": metric.whitens,
        "The map's fit is an estimate, good to about 0.01.": portrait.map is not None
        and portrait.map.attrs["estimated"],
        f"{failed} of the resamples could not be refitted, and are left out.": failed,
    }
    return [*study.table.notes, *(note for note, applies in candidates.items() if applies)]
