"""Agreement with R's biclust and fabia on the café survey, and recovery of the reference matrices."""

import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import consensus_score

from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster import fabia
from partita.stages.bicluster.cheng_church import Ceiling, delete_in_bulk, delete_singly
from partita.stages.bicluster.fit import ALGORITHMS
from partita.stages.bicluster.residues import additive


@pytest.fixture(scope="module")
def cafe(reference):
    return reference["cafe"]


@pytest.fixture(scope="module")
def items(shared, cafe):
    return pd.read_csv(shared / "data" / "cafe.csv")[cafe["columns"]]


@pytest.fixture(scope="module")
def scores(items):
    return ((items - items.mean()) / items.std()).to_numpy().copy()


@pytest.fixture(scope="module")
def scenarios(shared):
    return runpy.run_path(shared / "reference" / "planted.py")["SCENARIOS"]


def close(wanted):
    return pytest.approx(np.array(wanted, dtype=float), abs=1e-6, nan_ok=True)


def members(blocks):
    return [(block["rows"], block["columns"]) for block in blocks]


def members_found(findings):
    names = findings.tables["members"].groupby(["bicluster", "axis"])["name"].agg(list).unstack()
    return [([int(row) for row in rows], variables) for rows, variables in names.itertuples(index=False)]


def test_bimax_in_discovery_order_matches_biclust(study, items, cafe):
    wanted = pd.DataFrame(cafe["bimax_discovery"]["first_blocks"])
    findings = study(items, method="bimax", order="discovery", k=6, f_statistics=True)
    assert members_found(findings) == members(wanted.to_dict("records"))
    assert findings.summary["matrix_msr"] == close(cafe["matrix_msr"])
    ours = ["msr", "mean", "average_r", "row_variance", "column_variance", "f_row", "f_column"]
    theirs = ["msr", "mean", "avg_r", "var_row_means", "var_column_means", "row_f", "column_f"]
    assert findings.tables["biclusters"][ours].to_numpy() == close(wanted[theirs])
    assert findings.tables["profiles"]["mean"].to_numpy() == close(wanted["profile"].sum())


def test_bimax_sees_the_same_high_values_and_maximal_blocks(study, items, cafe):
    wanted = cafe["bimax_discovery"]
    assert study(items, method="bimax", order="discovery", k=100).summary["blocks"] == wanted["maximal_blocks"]
    found = members_found(study(items, method="bimax", order="discovery", k=100, min_columns=1))
    alone = {variables[0]: len(rows) for rows, variables in found if len(variables) == 1}
    assert [alone[name] for name in items] == wanted["ones_per_column"]


def test_the_discovery_sweep_matches(study, items, cafe):
    wanted = cafe["bimax_discovery"]
    lines = pd.DataFrame(wanted["sweep"])
    findings = study(items, method="bimax", order="discovery", k="2..6")
    sweep = findings.tables["sweep"]
    coverages = ["row_coverage", "column_coverage", "cell_coverage"]
    assert 100 * sweep[["explained", *coverages]].to_numpy() == close(lines[["variance_explained", *coverages]])
    assert sweep[["msr", "average_r", "overlap"]].to_numpy() == close(lines[["avg_msr", "avg_r", "avg_overlap"]])
    assert 100 * sweep["gain"].to_numpy() == close([None, *wanted["gains"]])
    assert (findings.summary["suggested"], findings.summary["suggested_rule"]) == (
        wanted["suggested_k"],
        "elbow",
    )


def test_bimax_in_largest_order_matches(study, items, cafe):
    wanted = cafe["bimax_largest"]
    six, swept = study(items, method="bimax", k=6), study(items, method="bimax", k="2..6")
    assert members_found(six) == members(wanted["first_blocks"])
    assert six.tables["biclusters"]["msr"].to_numpy() == close([b["msr"] for b in wanted["first_blocks"]])
    assert 100 * swept.tables["sweep"]["explained"].to_numpy() == close(wanted["variance_explained_k2_to_k6"])
    assert swept.summary["suggested"] == wanted["suggested_k"]


def test_cheng_church_matches_after_deletion_and_after_addition(study, items, scores, cafe):
    wanted, ceiling = cafe["cheng_church"], Ceiling.of(scores, 0.2)
    assert ceiling.msr == close(wanted["ceiling"])
    rows, columns = delete_singly(scores, delete_in_bulk(scores, ceiling, 1.5), ceiling)
    assert [(list(rows + 1), list(items.columns[columns]))] == members([wanted["after_deletion"]])
    assert additive(scores, rows, columns).msr == close(wanted["after_deletion"]["msr"])
    findings = study(items, method="cheng_church", k=1)
    assert members_found(findings) == members([wanted["first_block"]])
    assert findings.summary["msr"] == close(wanted["first_block"]["msr"])


def test_fabia_matches_from_the_same_start(items, scores, cafe):
    wanted = cafe["fabia"]
    start = np.sin(np.outer(np.arange(1, 201), np.arange(1, 4)))
    model = fabia.factorize(fabia.normalise(scores), start, BiclusterSettings(method="fabia"))
    signs = np.sign((model.factors * wanted["factors_up_to_sign"]).sum(axis=1, keepdims=True))
    assert signs * model.factors == close(wanted["factors_up_to_sign"])
    assert 100 * model.explained == close(wanted["variance_explained"])
    found = [(list(rows + 1), list(items.columns[j])) for rows, j in fabia.memberships(model, 0.5)]
    assert found == members(wanted["blocks"])


@pytest.mark.parametrize("scale", ["zscore", "none"])
def test_plaid_finds_no_layer_in_the_cafe_items(study, items, cafe, scale):
    assert study(items, scale=scale).summary["blocks"] == cafe["plaid"]["layers_expected"]


@pytest.mark.parametrize(
    ("least", "settings"),
    [
        (0.95, {"method": "plaid"}),
        (0.95, {"method": "bimax"}),
        (1, {"method": "bimax", "quantile": 0.8, "min_rows": 45, "min_columns": 8}),
        (1, {"method": "bimax", "quantile": 0.8, "min_rows": 45, "min_columns": 8, "order": "discovery"}),
        (0.74, {"method": "cheng_church"}),
        (0.964, {"method": "cheng_church", "delta": 0.01}),
        (0.78, {"method": "fabia"}),
        (1, {"method": "spectral"}),
        (1, {"method": "spectral", "normalization": "irrc"}),
        (1, {"method": "spectral", "normalization": "bistochastic"}),
    ],
    ids=str,
)
def test_planted_blocks_are_recovered(scenarios, reference, least, settings):
    method, recoveries = settings["method"], []
    assert scenarios[method](0)[0].sum() == close(reference["planted"]["matrix_sum_seed_0"][method])
    for cells, *truth in map(scenarios[method], range(5)):
        (blocks,) = ALGORITHMS[method].fit(cells, BiclusterSettings(**settings), 42)
        recoveries.append(consensus_score((blocks.rows, blocks.columns), tuple(truth)))
    assert np.mean(recoveries) >= least


@pytest.mark.parametrize("seed", [113, 145, 153])
def test_rows_in_two_plaid_layers_end_up_in_both(scenarios, seed):
    cells, rows, _ = scenarios["plaid"](seed)
    (blocks,) = ALGORITHMS["plaid"].fit(cells, BiclusterSettings(), 42)
    # One time in twenty, a further layer passes the shuffle test by chance.
    assert sorted(blocks.rows[:3].tolist()) == sorted(rows.tolist())
