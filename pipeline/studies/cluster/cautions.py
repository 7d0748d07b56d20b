"""The warnings of a cluster study, each with its remedy."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

from partita.pipeline.studies.cluster.choice import Finalist
from partita.pipeline.studies.cluster.study import Study
from partita.schemas.bands import AGREEMENT, SILHOUETTE, STABILITY
from partita.schemas.errors import listed
from partita.schemas.notices import Notice
from partita.stages.fit.linkage.cuts import is_tied_cut
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.indices.records import RULES

MISFIT_SHARE = 0.1


def _of_the_choice(finalist: Finalist) -> Iterator[Notice]:
    pick, ks, verdict = finalist.pick, finalist.entry.ks, finalist.sweep.verdict
    if verdict and verdict.clustered is False:
        yield Notice(
            "no_evidence",
            "Tables with a single peak look as clustered as this one. Use the clusters as convenient "
            "divisions, not as natural kinds.",
        )
    if pick.instead_of:
        suggested = finalist.suggested.get(pick.instead_of, pick.instead_of)
        found = "picked no k" if suggested is None else f"gives k = {suggested}, which was not fitted"
        used = "the silhouette's" if pick.rule == "silhouette" else "the smallest"
        lacks_curve = pick.instead_of == "gap" and finalist.sweep.gap is None
        remedy = "It needs checks.gap and a metric with means" if lacks_curve else "Widen k, or choose otherwise"
        yield Notice(
            "rule_fallback",
            f"choose = {pick.instead_of} {found}, so {used} k = {pick.k} is used. {remedy}.",
        )
    if len(ks) > 1 and pick.k == ks[-1]:
        yield Notice(
            "range_edge",
            f"k = {pick.k} is the largest that was tried. Widen k to see if more would be better.",
        )
    silhouettes = [value for value in finalist.curves["silhouette"].values() if not isnan(value)]
    if silhouettes and max(silhouettes) < SILHOUETTE.least:
        yield Notice(
            "weak_structure",
            f"No k reaches a silhouette of {SILHOUETTE.least}; the best is {max(silhouettes):.2f}. The "
            "clusters overlap heavily. Try fewer, more telling variables.",
        )


def _of_the_fit(finalist: Finalist) -> Iterator[Notice]:
    if moving := [k for k, fit in finalist.sweep.fits.items() if not fit.attrs["converged"]]:
        yield Notice(
            "not_converged",
            f"At k = {listed(moving)} the best start was still moving after "
            f"{finalist.entry.options.iterations} iterations. Raise cluster.iterations, or try more "
            "cluster.starts.",
        )
    if finalist.short_ks:
        yield Notice(
            "fewer_clusters",
            f"At k = {listed(finalist.short_ks)}, {finalist.entry.candidate.method.title} gave fewer clusters than k. "
            "No rule picks such a k. Lower k, or change the clusterer's parameters.",
        )
    if finalist.is_unbalanced:
        yield Notice(
            "unbalanced",
            f"The clusters range from {finalist.sizes.min():,} to {finalist.sizes.max():,} objects. A very "
            'small one may hold outliers: look at its members, and consider a transform or scale = "robust".',
        )
    if (share := finalist.indices.attrs["negative_share"]) > MISFIT_SHARE:
        yield Notice(
            "misfits",
            f"{share:.0%} of the objects are nearer to another cluster than to their own. Try another k or method.",
        )


def _of_the_tree(finalist: Finalist) -> Iterator[Notice]:
    tree, figures, metric = finalist.sweep.tree, finalist.sweep.tree_figures, finalist.entry.space.metric
    if tree is None or figures is None:
        return
    linkage = LINKAGES[finalist.entry.options.linkage]
    if linkage.geometric and not metric.euclidean:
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
    if is_tied_cut(tree.values, finalist.k):
        yield Notice(
            "tied_cut",
            f"The cut at k = {finalist.k} falls between merges of equal height, so another partition would "
            "be as good. Try a neighbouring k.",
        )


def _of_the_resamples(finalist: Finalist, study: Study) -> Iterator[Notice]:
    stability, consensus = finalist.trust.stability, finalist.trust.consensus
    if stability is not None:
        weak = study.numbers(finalist, finalist.k)[stability["stability"].values < STABILITY.least]
        if len(weak):
            yield Notice(
                "unstable",
                f"The mean Jaccard index over the resamples is under {STABILITY.least:.2f} for "
                f"cluster{'s' * (len(weak) > 1)} {listed(sorted(weak))}. Do not act on such a cluster; try a "
                "smaller k.",
            )
    if consensus is not None and (ari := consensus.attrs["ari"]) < AGREEMENT.least:
        yield Notice(
            "low_agreement",
            f"The resamples' consensus agrees poorly with these clusters (adjusted Rand index {ari:.2f}). "
            "Try another k or method.",
        )


def notices_of(study: Study) -> list[Notice]:
    """Those of the table, then the chosen solution's, then the other finalists'."""
    notices, choose = list(study.subject.notices), study.settings.cluster.choose
    if isinstance(choose, str) and choose not in RULES and study.chosen_by != "named":
        message = f"choose names {choose}, which failed, so {study.chosen.name} is chosen. See solutions.csv."
        notices.append(Notice("rule_fallback", message, study.chosen.name))
    for finalist in sorted(study.finalists, key=lambda each: each is not study.chosen):
        found = [
            finalist.entry.census.notice,
            finalist.sweep.reverse_keyed,
            finalist.trust.category_split,
            *_of_the_choice(finalist),
            *_of_the_fit(finalist),
            *_of_the_tree(finalist),
            *_of_the_resamples(finalist, study),
        ]
        notices += [replace(notice, solution=finalist.name) for notice in found if notice]
    return notices
