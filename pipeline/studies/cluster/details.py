"""The further tables that the report draws from, so that it has nothing to compute."""

from itertools import pairwise

import numpy as np
import pandas as pd

from partita.pipeline.studies.cluster.study import Study
from partita.stages.fit.partition import labels_of
from partita.stages.indices.groups import crosstab, jaccard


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


def _coassociation(study: Study) -> pd.DataFrame | None:
    """The share of resamples that put each pair of a few ordered objects together."""
    if (consensus := study.chosen.consensus) is None:
        return None
    together = consensus["together"].values
    a, b = np.indices(together.shape).reshape(2, -1)
    clusters = study.clusters[consensus["shown"].values]
    return pd.DataFrame({"a": a, "b": b, "cluster": clusters[a], "together": together.ravel()})


def _scree(study: Study) -> pd.DataFrame | None:
    if (components := study.description.components) is None:
        return None
    figures = {name: components[name].values for name in ("variance", "explained")}
    return pd.DataFrame({"component": np.arange(components.sizes["axis"]) + 1, **figures})


def details_of(study: Study) -> dict[str, pd.DataFrame | None]:
    description = study.description
    return {
        "gap_curve": _gap_curve(study),
        "flows": _flows(study),
        "survival": _survival(study),
        "coassociation": _coassociation(study),
        "scree": _scree(study),
        "leaf_order": None
        if description.leaves is None
        else pd.DataFrame({"leaf": study.objects.lines[description.leaves]}),
        "rules": description.rules.leaves if description.rules else None,
        "rule_nodes": description.rules.nodes if description.rules else None,
    }
