"""Sampling weights, under every method."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from partita.stages.fit.methods import METHOD_NAMES, as_method

WEIGHING = [name for name in METHOD_NAMES if as_method(name).takes_weights]


def respondents(seed=0):
    """Three groups that overlap enough for the weights to move the boundaries."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(90, 2)) + np.repeat([[0, 0], [2, 0], [0, 2]], 30, axis=0)
    table = pd.DataFrame(values.round(3), columns=["a", "b"])
    return table.assign(
        region=rng.choice(["north", "south"], 90), wt=1 + 5 * (table["a"] > 1) * rng.integers(2, size=90)
    )


def run(study, table, **settings):
    return study(
        table,
        **{"k": 3, "columns": ["a", "b"], "describe": ["region"], "gap": 0, "bootstrap": 0, "verdict": 0} | settings,
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "kmeans"},
        {"method": "pam"},
        {"linkage": "ward"},
        {"metric": "mahalanobis"},
        {"method": "mixture", "covariance": "diagonal"},
    ],
    ids=str,
)
def test_whole_weights_give_the_study_of_repeated_rows(study, settings):
    table = respondents()
    weighted = run(study, table, sample_weight="wt", **settings)
    repeated = run(study, table.loc[table.index.repeat(table["wt"])], **settings)
    assert weighted.labels.tolist() == repeated.labels.groupby(level=0).first().tolist()
    assert weighted.labels.tolist() != run(study, table, **settings).labels.tolist()
    for name, figures in {
        "clusters": ["share"],
        "profiles": ["mean", "share"],
        "solutions": ["silhouette", "explained", "davies_bouldin"],
    }.items():
        np.testing.assert_allclose(weighted.tables[name][figures], repeated.tables[name][figures], rtol=1e-9)
    assert (weighted.clusters.groupby("solution")["size"].sum() == 90).all()


@pytest.mark.parametrize("method", WEIGHING)
def test_neither_the_unit_of_the_weights_nor_the_order_of_the_rows_changes_anything(study, method):
    table = respondents().assign(wt=lambda rows: rows["wt"] * np.random.default_rng(1).integers(1, 9, 90))
    checks = {"method": method, "sample_weight": "wt", "bootstrap": 10, "gap": 2, "rules": True}
    result, scaled = (run(study, rows, **checks) for rows in (table, table.assign(wt=table["wt"] * 0.37)[::-1]))
    assert result.labels.equals(scaled.labels.sort_index())
    assert result.summary["weights"] == scaled.summary["weights"]
    for name in ("solutions", "profiles", "variables", "tests"):
        pd.testing.assert_frame_equal(result.tables[name], scaled.tables[name], check_exact=True)
    assert result.rules == scaled.rules


def test_tests_count_respondents_by_the_effective_size(study):
    table = respondents()
    result, w = run(study, table, method="kmeans", sample_weight="wt"), table["wt"]
    effective, line = w.sum() ** 2 / (w**2).sum(), result.solutions.iloc[0]
    assert result.summary["weights"]["effective_size"] == pytest.approx(effective)
    assert line["calinski_harabasz"] == pytest.approx(line["explained"] / (1 - line["explained"]) * (effective - 3) / 2)
    own = table[result.labels == 1]
    sd = result.profiles.query("cluster == 1 and variable == 'a'")["sd"].item()
    assert sd == pytest.approx(np.sqrt(np.cov(own["a"], aweights=own["wt"])))


def test_a_row_of_weight_0_is_placed_but_not_fitted(study):
    table = respondents()
    extra = pd.DataFrame({"a": [40.0], "b": [0.0], "region": ["north"], "wt": [0]})
    result, without = (
        run(study, rows, method="kmeans", sample_weight="wt")
        for rows in (pd.concat([table, extra], ignore_index=True), table)
    )
    pd.testing.assert_frame_equal(result.profiles, without.profiles)
    assert result.labels.tolist() == [*without.labels, without.predict(extra)["cluster"].item()]
    assert (result.summary["placed"], result.summary["excluded"]["rows"]) == (1, 0)


def test_a_method_without_weights_says_so_and_has_weighted_shares(study):
    table = respondents().assign(a=lambda rows: rows["a"] + 30 * (rows.index < 30))
    result = run(study, table, method="hdbscan", k=None, scale="none", sample_weight="wt")
    assert "cannot use weights" in " ".join(repr(result).split())
    shares = table["wt"].groupby(result.labels).sum().drop(0, errors="ignore") / table["wt"].sum()
    assert result.clusters.query(f"solution == {result.summary['chosen']!r}")["share"].tolist() == pytest.approx(
        shares.tolist()
    )


def test_known_groups_score_every_solution_and_choose_none(study):
    table = respondents().assign(kind=np.repeat(["x", "y", None], 30))
    result = run(study, table, method="kmeans", k="2..4", truth="kind")
    assert result.labels.equals(run(study, table, method="kmeans", k="2..4").labels)
    expected = [adjusted_rand_score(table["kind"][:60], result.labels_of(k=k)[:60]) for k in (2, 3, 4)]
    assert result.solutions["ari"].tolist() == pytest.approx(expected)
    assert result.solutions["ami"].iloc[0] == pytest.approx(
        adjusted_mutual_info_score(table["kind"][:60], result.labels_of(k=2)[:60])
    )
    assert result.findings.details["truth"]["n"].sum() == 60
