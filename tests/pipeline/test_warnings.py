"""Each warning of the cluster study, on a table that earns it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import Birch

from partita.schemas.notices import CODES

OF_OTHER_STUDIES = list(CODES)[list(CODES).index("group_refused") :]


def noise(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def with_cells(frame, column, rows, value):
    frame.loc[rows, column] = value
    return frame


def reversed_item(shops):
    return shops.assign(thrift=30 - shops["spend"] + noise(60, 1)[:, 0] / 9)


def bent_matrix(shops):
    names = list("abcd")
    return pd.DataFrame([[0, 1, 9, 4], [1, 0, 1, 4], [9, 1, 0, 4], [4, 4, 4, 0]], index=names, columns=names)


def as_it_is(shops):
    return shops


CASES = {
    "no_evidence": (lambda _: noise(60, 3), {"verdict": 19}, "single peak"),
    "suspect_code": (lambda s: with_cells(s, "spend", [3, 9], 999), {}, "missing = { spend = [] }"),
    "imputed": (lambda s: with_cells(s, "spend", range(5), None), {"incomplete": "impute"}, "spend"),
    "rows_dropped": (lambda s: with_cells(s, "visits", range(8), None), {}, "visits"),
    "wild_rows": (lambda s: with_cells(s, "spend", [3], 512.5), {"wild_rows": "place"}, "row 4 (spend is 512.5)"),
    "columns_dropped": (
        lambda _: np.hstack([noise(60, 5), noise(60, 2) > 0]),
        {"metric": "jaccard"},
        "Only 2 of 7 columns",
    ),
    "levels_merged": (lambda s: with_cells(s, "region", [0], "North"), {"metric": "gower"}, "North"),
    "flat_rows": (lambda _: np.vstack([noise(60, 3), [2, 2, 2]]), {"metric": "correlation", "scale": "none"}, "row 61"),
    "nothing_shared": (
        lambda _: np.vstack([[[1, np.nan], [np.nan, 1]], noise(60, 2)]),
        {"metric": "gower", "incomplete": "keep"},
        "1 and 2",
    ),
    "category_split": (as_it_is, {"metric": "gower", "weights": {"region": 9}}, "region"),
    "reverse_keyed": (reversed_item, {"mode": "variables", "metric": "correlation"}, "abscorrelation"),
    "not_converged": (
        lambda _: noise(300, 3),
        {"iterations": 1, "starts": 1, "swaps": 0, "algorithm": "lloyd"},
        "cluster.iterations",
    ),
    "fewer_clusters": (as_it_is, {"method": Birch(threshold=1), "k": "2..5"}, "At k = 4, 5"),
    "one_class": (lambda _: noise(200, 2), {"method": "mixture", "effort": "quick"}, "BIC"),
    "uncertain": (lambda _: noise(400, 5) > 0, {"method": "mixture", "effort": "quick", "k": 2}, "probabilities.csv"),
    "weak_structure": (lambda _: noise(60, 12), {}, "0.25"),
    "range_edge": (as_it_is, {"k": "2..3"}, "k = 3"),
    "unbalanced": (lambda s: s.head(52), {}, "from 2 to 30"),
    "misfits": (lambda _: noise(60, 6), {"linkage": "median", "k": 3}, "%"),
    "unstable": (lambda _: noise(60, 12), {"k": 6, "bootstrap": 10}, "0.60"),
    "low_agreement": (lambda _: noise(60, 12), {"k": 6, "bootstrap": 10, "linkage": "complete"}, "Rand"),
    "linkage_geometry": (as_it_is, {"linkage": "ward", "metric": "manhattan"}, "average"),
    "inversions": (as_it_is, {"linkage": "centroid"}, "ward"),
    "tied_cut": (
        lambda _: np.indices((4, 4)).reshape(2, -1).T,
        {"linkage": "single", "scale": "none"},
        "k = 3",
    ),
    "canberra_signs": (as_it_is, {"metric": "canberra", "scale": "zscore"}, "Canberra"),
    "not_metric": (bent_matrix, {"kind": "dissimilarity", "k": 2}, "9"),
    "rule_fallback": (as_it_is, {"k": "2..4", "choose": "gap"}, "checks.gap"),
    "cells_escaped": (lambda s: with_cells(s, "region", [0], "=1+1"), {}, "escape_formulas"),
}


def test_every_code_has_a_case():
    assert {*CASES, *OF_OTHER_STUDIES} == set(CODES)


@pytest.mark.filterwarnings("ignore:Number of subclusters")
@pytest.mark.parametrize("code", CASES)
def test_a_warning_is_given_and_shown(shops, study, code):
    table, keywords, words = CASES[code]
    result = study(table(shops), **{"k": 3, "tendency": False} | keywords)
    [warning] = [warning for warning in result.summary["warnings"] if warning["code"] == code]
    assert words in warning["message"]
    assert warning["solution"] in (None, result.summary["chosen"])
    assert f"\n  {code}: " in repr(result)


def test_only_the_reversed_item_is_named(study):
    errors = noise(200, 4)
    items = pd.DataFrame(errors[:, :1] * [1, 1, -1] + errors[:, 1:] * [0.8, 0.3, 0.3], columns=["a", "b", "reversed"])
    warnings = study(items, mode="variables", metric="correlation", k=2).summary["warnings"]
    assert warnings[0]["message"].startswith("The strongest correlation of reversed is")


def test_plain_groups_earn_none(shops, study):
    assert study(shops, k="2..4", gap=5, bootstrap=10, verdict=19).summary["warnings"] == []


def test_many_equal_clusters_are_not_unbalanced(study):
    places = np.indices((5, 5)).reshape(2, -1).T.repeat(4, axis=0)
    assert study(100 * places + noise(100, 2), k=25).summary["warnings"] == []


def test_a_k_outside_the_range_falls_back_on_the_silhouette(shops, study):
    summary = study(shops, k="2..4", choose=7).summary
    assert (summary["k"], [warning["code"] for warning in summary["warnings"]]) == (3, ["rule_fallback"])
