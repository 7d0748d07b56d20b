"""The further tables that the report draws from, so that it has nothing to compute."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from partita.pipeline.studies.cluster.study import Study
from partita.schemas.recipe import Value
from partita.schemas.resampling import Consensus
from partita.stages.fit.partition import labels_of
from partita.stages.indices.groups import crosstab, jaccard
from partita.stages.ordination.heatmap import CORNERS


def _gap_curve(study: Study) -> pd.DataFrame | None:
    gap = study.chosen.gap
    return None if gap is None else gap.to_dataframe().reset_index()


def _flows(study: Study) -> pd.DataFrame | None:
    """How many objects go from each cluster at one k to each at the next."""
    chosen, parts = study.chosen, []
    for k, next_k in pairwise(chosen.fits if chosen.recipe.method.sweeps_k else ()):
        table = crosstab(labels_of(chosen.fits[k]) + 1, labels_of(chosen.fits[next_k]) + 1)[1:, 1:]
        a, b = np.nonzero(table)
        flow = {
            "cluster": study.numbers(chosen, k)[a],
            "next_k": next_k,
            "next_cluster": study.numbers(chosen, next_k)[b],
        }
        parts.append(pd.DataFrame({"k": k, **flow, "n": table[a, b]}))
    return pd.concat(parts, ignore_index=True) if parts else None


def _survival(study: Study) -> pd.DataFrame | None:
    """Each chosen cluster's best Jaccard index with a cluster of each other fitted."""
    own, parts = study.chosen.labels_in_table_order(study.chosen.pick.value) + 1, []
    for other in study.fitted:
        if other is not study.chosen:
            best = jaccard(crosstab(own, other.labels_in_table_order(other.pick.value) + 1))[1:, 1:].max(axis=1)
            parts.append(pd.DataFrame({"solution": other.name, "cluster": study.numbering.numbers, "jaccard": best}))
    return pd.concat(parts, ignore_index=True) if parts else None


def _pairs_shown(study: Study, value: Value, consensus: Consensus) -> pd.DataFrame:
    """The share of resamples that put each pair of a few ordered objects together."""
    together, chosen = consensus["together"].values, study.chosen
    a, b = np.indices(together.shape).reshape(2, -1)
    clusters = study.numbers(chosen, value)[labels_of(chosen.fits[value])[consensus["shown"].values]]
    return pd.DataFrame({"a": a, "b": b, "cluster": clusters[a], "together": together.ravel()})


def _distribution(study: Study, value: Value, consensus: Consensus) -> pd.DataFrame:
    """The share of all pairs that are together in at most each share of the resamples."""
    pairs = consensus["pairs"].values
    return pd.DataFrame({"together": np.linspace(0, 1, len(pairs)), "cumulative": pairs.cumsum()})


def _resampled_labels(study: Study, value: Value, consensus: Consensus) -> pd.DataFrame:
    """Each resample's label for the object on each line of labels.csv. Resample by resample, the lines rise."""
    lines = study.objects.lines[consensus["position"].values]
    order, assigned = np.argsort(lines), consensus["assigned"].values
    return pd.DataFrame(
        {"line": np.tile(lines[order].astype(np.int32), len(assigned)), "label": assigned[:, order].ravel()}
    )


def _by_solution(study: Study, table: Callable[[Study, Value, Consensus], pd.DataFrame]) -> pd.DataFrame | None:
    """A table for each resampled solution of the chosen recipe, with the solution's `k`."""
    chosen = study.chosen
    parts = [
        table(study, value, consensus).assign(k=np.int16(chosen.fits[value].attrs["k"]))
        for value, (_, consensus) in chosen.resamples.items()
        if consensus is not None and (chosen.recipe.method.sweeps_k or value == chosen.pick.value)
    ]
    return pd.concat(parts, ignore_index=True) if parts else None


def _known_groups(study: Study) -> pd.DataFrame | None:
    """How many objects of each chosen cluster are in each known group."""
    if study.chosen.agreements is None or study.objects.groups is None:
        return None
    table = study.chosen.agreements[study.chosen.pick.value].table
    lines, groups = np.nonzero(table)
    clusters = np.r_[0, study.numbering.numbers][lines]
    return pd.DataFrame(
        {"cluster": clusters, "group": study.objects.groups.categories[groups], "n": table[lines, groups]}
    )


def _scree(study: Study) -> pd.DataFrame | None:
    if (components := study.description.components) is None:
        return None
    figures = {name: components[name].values for name in ("variance", "explained")}
    return pd.DataFrame({"component": np.arange(components.sizes["axis"]) + 1, **figures})


def _heatmap(study: Study) -> dict[str, pd.DataFrame | None]:
    if (drawn := study.description.heatmap) is None:
        return {}
    trees = {"row_tree": drawn.row_tree, "column_tree": drawn.column_tree}
    return {
        "heatmap_rows": pd.DataFrame({"line": study.objects.lines[drawn.positions]}),
        "heatmap": None if drawn.values.empty else drawn.values,
        "heatmap_bars": None if drawn.bars.empty else drawn.bars,
        **{name: None if tree is None else pd.DataFrame(tree, columns=CORNERS) for name, tree in trees.items()},
    }


def details_of(study: Study) -> dict[str, pd.DataFrame | None]:
    chosen, description = study.chosen, study.description
    by_k = chosen.resampled and chosen.recipe.method.sweeps_k
    return {
        "gap_curve": _gap_curve(study),
        "flows": _flows(study),
        "survival": _survival(study),
        "coassociation": None if chosen.consensus is None else _pairs_shown(study, chosen.pick.value, chosen.consensus),
        "coassociation_by_k": _by_solution(study, _pairs_shown) if by_k else None,
        "consensus_distribution": _by_solution(study, _distribution) if by_k else None,
        "resampled_labels": _by_solution(study, _resampled_labels),
        "truth": _known_groups(study),
        **_heatmap(study),
        "scree": _scree(study),
        "leaf_order": None
        if description.leaves is None
        else pd.DataFrame({"leaf": study.objects.lines[description.leaves]}),
        "rules": description.rules.leaves if description.rules else None,
        "rule_nodes": description.rules.nodes if description.rules else None,
    }
