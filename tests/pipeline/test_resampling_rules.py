"""The rules that resample every k."""

import numpy as np
import pytest


@pytest.mark.parametrize("rule", ["stability", "pac"])
def test_every_k_is_resampled_as_it_would_be_alone(study, shops, rule):
    result = study(shops, method="kmeans", k="1..5", choose=rule, bootstrap=10, report=True)
    solutions = result.solutions.set_index("k")
    assert (result.summary["k"], result.summary["k_rule"]) == (3, rule)
    assert solutions.loc[1, ["stability", "pac"]].isna().all()
    alone = study(shops, method="kmeans", k=5, bootstrap=10)
    assert solutions.loc[5, "stability"] == alone.solutions["stability"].item() < 0.9
    assert solutions.loc[5, "pac"] == alone.summary["consensus"]["pac"] > 0
    assert result.clusters["stability"].notna().all()
    result.write("out")


def test_pac_is_read_off_the_distribution_of_the_consensus(study, shops):
    result = study(shops, method="kmeans", k="4..5", choose="pac", bootstrap=20)
    curve = result.findings.details["consensus_distribution"].query("k == 5")["cumulative"].to_numpy()
    assert curve[-1] == pytest.approx(1)
    assert curve[17] - curve[2] == pytest.approx(result.solutions["pac"].iloc[1])


def test_a_sweep_of_another_parameter_is_resampled_too(study, shops):
    result = study(shops, method="hdbscan", min_cluster_size=[5, 8], choose="stability", bootstrap=10)
    assert result.solutions["stability"].notna().tolist() == [True, True]
    assert "stability" in result.figures


def test_such_a_rule_without_resamples_falls_back_and_says_so(study, shops):
    result = study(shops, method="kmeans", k="2..4", choose="stability")
    assert result.summary["k_rule"] == "silhouette"
    assert "checks.bootstrap" in result.summary["warnings"][0]["message"]
    assert np.isnan(result.solutions["stability"]).all()
