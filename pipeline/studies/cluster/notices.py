"""The warnings of a cluster study, each with its remedy."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

from partita.pipeline.config.auto import is_auto
from partita.pipeline.studies.cluster.study import FittedRecipe, Study
from partita.schemas.bands import AGREEMENT, ENTROPY, SILHOUETTE, STABILITY
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.stages.choice.finalists import is_unbalanced
from partita.stages.fit.linkage.cuts import is_tied_cut
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.indices.records import RULES

MISFIT_SHARE = 0.1
SETTLED_BY_AUTO = ("range_edge", "weak_structure", "misfits", "linkage_geometry", "tied_cut", "not_converged")
"""Advice on settings that the search chose, or on a figure that it did not go by."""


def _is_round(fitted: FittedRecipe) -> bool:
    """Whether the method looks for round clusters, which is what silhouettes reward."""
    return fitted.recipe.method.needs_metric and not fitted.recipe.method.any_shape


def _of_the_mixture(fitted: FittedRecipe) -> Iterator[Notice]:
    bics, entropy = fitted.pick.curves.get("bic", {}), fitted.fit.attrs["figures"].get("entropy")
    if len(bics) > 1 and bics.get(1) == min(bics.values()):
        yield Notice(
            "one_class",
            "By BIC, one class fits better than any mixture of several that was tried. Any division of these rows "
            "is a convenience.",
        )
    if entropy is not None and entropy < ENTROPY.least:
        yield Notice(
            "uncertain",
            f"The entropy is {ENTROPY.figure(entropy)}, so many rows could be in either of two clusters. Use "
            'probabilities.csv in place of the labels, or try choose = "icl".',
        )


def _of_the_choice(fitted: FittedRecipe) -> Iterator[Notice]:
    pick, values, method, verdict = fitted.pick, fitted.recipe.values, fitted.recipe.method, fitted.verdict
    swept = method.sweeps.name if method.sweeps else "k"
    if verdict and verdict.clustered is False:
        yield Notice(
            "no_evidence",
            "Tables with a single peak look as clustered as this one. Use the clusters as convenient "
            "divisions, not as natural kinds.",
        )
    if pick.instead_of:
        suggested = pick.suggested.get(pick.instead_of) if pick.instead_of in RULES else pick.instead_of
        found = f"picked no {swept}" if suggested is None else f"gives k = {suggested}, which was not fitted"
        used = f"the {pick.rule}'s" if pick.rule in RULES else "the smallest"
        lacks_curve = pick.instead_of == "gap" and fitted.gap is None
        remedy = "It needs checks.gap and a metric with means" if lacks_curve else f"Widen {swept}, or choose otherwise"
        if pick.instead_of in RULES and RULES[pick.instead_of].needs_resamples and not fitted.resampled:
            remedy = "It needs checks.bootstrap"
        outcome = f"{used} {swept} = {pick.value}" if method.sweeps else "the one solution"
        yield Notice("rule_fallback", f"choose = {pick.instead_of} {found}, so {outcome} is used. {remedy}.")
    if len(values) > 1 + method.has_baseline and pick.value == values[-1] and method.sweeps_k:
        yield Notice(
            "range_edge", f"k = {pick.value} is the largest that was tried. Widen k to see if more would be better."
        )
    silhouettes = [value for value in fitted.pick.curves["silhouette"].values() if not isnan(value)]
    if silhouettes and max(silhouettes) < SILHOUETTE.least and _is_round(fitted):
        yield Notice(
            "weak_structure",
            f"No k reaches a silhouette of {SILHOUETTE.least}; the best is {SILHOUETTE.figure(max(silhouettes))}. The "
            "clusters overlap heavily. Try fewer, more telling variables.",
        )


def _against_outliers(fitted: FittedRecipe) -> str:
    """The remedies that would change this recipe's clusters. No scale does: an outlier stays one under each."""
    if fitted.space.objects.kind != "cases" or fitted.space.metric.accepts == "binary":
        return ""
    advice = ". data.valid blanks the values outside a range"
    if fitted.recipe.preparation.transform != "none":
        return advice
    return advice + ', and transform = { COLUMN = "log1p" } shortens the long tail of a column'


def _of_the_fit(fitted: FittedRecipe) -> Iterator[Notice]:
    if moving := [k for k, fit in fitted.fits.items() if not fit.attrs["converged"]]:
        when = (
            f"after {fitted.recipe.options.iterations} iterations. Raise cluster.iterations, or try more cluster.starts"
            if "iterations" in fitted.recipe.method.reads
            else "when it was stopped, so its figures may be a little off"
        )
        yield Notice("not_converged", f"At k = {listed(moving)} the best start was still moving {when}.")
    if fitted.pick.short and fitted.recipe.method.sweeps_k:
        yield Notice(
            "fewer_clusters",
            f"At k = {listed(fitted.pick.short)}, {fitted.recipe.method.title} gave fewer clusters than k. "
            "No rule picks such a k. Lower k, or change the clusterer's parameters.",
        )
    if is_unbalanced(fitted.sizes):
        yield Notice(
            "unbalanced",
            f"The clusters range from {fitted.sizes.min():,} to {fitted.sizes.max():,} objects. A very "
            f"small one may hold outliers: look at its members{_against_outliers(fitted)}.",
        )
    if (share := fitted.pick.curves["negative_share"][fitted.pick.value]) > MISFIT_SHARE and _is_round(fitted):
        yield Notice(
            "misfits",
            f"{share:.0%} of the objects are nearer to another cluster than to their own. Try another k or method.",
        )


def _of_the_tree(fitted: FittedRecipe) -> Iterator[Notice]:
    tree, figures, metric = fitted.tree, fitted.tree_figures, fitted.space.metric
    if tree is None or figures is None:
        return
    linkage = LINKAGES[fitted.recipe.options.linkage]
    if linkage.geometric and not metric.has_points:
        yield Notice(
            "linkage_geometry",
            f"The {linkage.name} linkage assumes Euclidean geometry, which {metric.title} may lack. Compare "
            "with the average linkage.",
        )
    if figures.inversions:
        yield Notice(
            "inversions",
            f"{figures.inversions:,} of the merges are lower than the one before, so the heights cannot be "
            "read as a scale. The ward and average linkages have no inversions.",
        )
    # Genie's forced merges share the height of the next, although their order is settled.
    if not linkage.balances and is_tied_cut(tree.values, fitted.pick.clusters):
        yield Notice(
            "tied_cut",
            f"The cut at k = {fitted.pick.value} falls between merges of equal height, so another partition would "
            "be as good. Try a neighbouring k.",
        )


def _of_the_resamples(fitted: FittedRecipe, study: Study) -> Iterator[Notice]:
    stability, consensus, sweeps_k = fitted.stability, fitted.consensus, fitted.recipe.method.sweeps_k
    if stability is not None:
        weak = study.numbers(fitted, fitted.pick.value)[stability["stability"].values < STABILITY.least]
        if len(weak):
            yield Notice(
                "unstable",
                f"The mean Jaccard index over the resamples is under {STABILITY.least:.2f} for "
                f"cluster{'s' * (len(weak) > 1)} {listed(sorted(weak))}. Do not act on such a cluster; try "
                f"{'a smaller k' if sweeps_k else 'fewer, larger clusters'}.",
            )
    if consensus is not None and (ari := consensus.attrs["ari"]) < AGREEMENT.least:
        yield Notice(
            "low_agreement",
            f"The resamples' consensus agrees poorly with these clusters (adjusted Rand index {ari:.2f}). "
            f"Try {'another k or' if sweeps_k else 'other settings, or another'} method.",
        )


def notices_of(study: Study) -> list[Notice]:
    """Those of the table, then the chosen solution's, then the other finalists'."""
    notices, choose = list(study.objects.notices), study.settings.cluster.choose
    if isinstance(choose, str) and choose not in RULES and study.chosen_by != "named":
        message = f"choose names {choose}, which failed, so {study.chosen.name} is chosen. See solutions.csv."
        notices.append(Notice("rule_fallback", message, study.chosen.name))
    settled = SETTLED_BY_AUTO if is_auto(study.settings) else ()
    for fitted in [study.chosen] if settled else sorted(study.fitted, key=lambda each: each is not study.chosen):
        found = [
            fitted.census.notice,
            fitted.reverse_keyed,
            fitted.category_split,
            *_of_the_choice(fitted),
            *_of_the_mixture(fitted),
            *_of_the_fit(fitted),
            *_of_the_tree(fitted),
            *_of_the_resamples(fitted, study),
        ]
        notices += [replace(notice, solution=fitted.name) for notice in found if notice and notice.code not in settled]
    return notices
