"""Warnings that a finished run carries."""

from dataclasses import dataclass

CODES = {
    "no_evidence": "The verdict found no evidence of clusters.",
    "suspect_code": "A value such as 99, 999 or −9 stood far from the rest of its column, and was read as a blank.",
    "imputed": "More than 5% of a column was filled in.",
    "rows_dropped": "More than 10% of the rows were incomplete.",
    "wild_rows": "A few rows lie far from all others. They were placed in a cluster, but not fitted.",
    "columns_dropped": "Over two thirds of the columns are of a type that the analysis cannot use.",
    "levels_merged": "Levels that differ only by letter case were taken as one.",
    "flat_rows": "Rows that have no correlation, or no cosine, with any other were left out.",
    "nothing_shared": "Under Gower with blanks, some pairs of rows have no variable in common.",
    "category_split": "One or two categories, in words, codes or dummies, nearly give the partition.",
    "reverse_keyed": "In variable mode, a variable's strongest correlation is below −0.3.",
    "not_converged": "The best start of k-means or of a mixture was still moving when it was stopped.",
    "one_class": "BIC finds no mixture of several classes better than one class.",
    "uncertain": "A mixture's entropy is under 0.60.",
    "fewer_clusters": "A scikit-learn clusterer gave fewer clusters than k.",
    "weak_structure": "No k reaches a silhouette of 0.25.",
    "range_edge": "The chosen k is the largest of a range.",
    "unbalanced": "The smallest cluster is under a tenth of the largest, or under both 5% and half an equal share.",
    "misfits": "More than 10% of the silhouettes are negative.",
    "unstable": "A cluster's mean Jaccard index over the resamples is under 0.60.",
    "low_agreement": "The consensus partition's adjusted Rand index is under 0.65.",
    "linkage_geometry": "Ward, centroid or median linkage on a metric that is not Euclidean.",
    "inversions": "The tree has a merge that is lower than the one before it.",
    "tied_cut": "The cut falls between merges of equal height.",
    "canberra_signs": "Canberra distance on values of both signs.",
    "not_metric": "A given matrix breaks the triangle inequality.",
    "rule_fallback": "The rule in `choose` picked nothing usable.",
    "cells_escaped": "Cells that a spreadsheet would run as formulas got a leading apostrophe.",
    "group_refused": "Under `data.by`, the study could not be done for a group.",
    "no_splits": "The decision tree has no split left.",
    "no_blocks": "Biclustering found no block.",
    "fewer_blocks": "Biclustering found fewer blocks than were asked for.",
    "degenerate": "A block has under 2 rows or 2 columns.",
    "high_overlap": "The blocks' average overlap is above 0.3.",
    "low_coverage": "The blocks cover under 25% of the cells.",
    "high_coverage": "The blocks cover over 90% of the cells.",
    "search_cut_short": "BiMax reached its bound on work, and may have missed blocks.",
    "order_fallback": "BiMax found no block in the order `largest`, and used `discovery`.",
    "fewer_vectors": "Spectral biclustering had fewer singular vectors than `vectors`.",
    "stability_unmeasured": "The stability of blocks was asked for, but there was no block to score.",
}


@dataclass(frozen=True)
class Notice:
    """One warning: a key of `CODES`, a message with the remedy, and the solution it is about, if one."""

    code: str
    message: str
    solution: str | None = None
