"""`method = "mixture"` as a whole study: its baseline, its files, its warnings and its model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import mahalanobis
from sklearn.metrics import adjusted_rand_score

from partita.pipeline import load
from partita.schemas.errors import Refusal
from partita.stages.fit.methods import mixture

TRUTH = np.arange(240) % 3
QUICK = {"method": "mixture", "effort": "quick"}


@pytest.fixture
def ellipses():
    values = np.random.default_rng(0).normal(size=(240, 2)) * [6, 0.5] + np.outer(TRUTH, [0, 5])
    return pd.DataFrame(values @ [[1, 1], [-1, 1]], columns=["a", "b"])


@pytest.fixture
def answers(ellipses):
    """A number and four categories, with blanks in all of them."""
    rng = np.random.default_rng(1)
    levels = np.where(rng.random((240, 4)) < 0.85, TRUTH[:, None], rng.integers(3, size=(240, 4)))
    table = pd.DataFrame(np.array(["red", "green", "blue"])[levels], columns=list("pqrs"))
    return table.assign(gap=ellipses["b"] - ellipses["a"]).mask(rng.random((240, 5)) < 0.08)


def codes(result):
    return {warning["code"] for warning in result.summary["warnings"]}


def test_bic_finds_ellipses_and_each_row_has_its_probabilities(study, ellipses):
    result = study(ellipses, k="1..5", **QUICK)
    lines = result.solutions.set_index("k")
    assert (result.summary["chosen"], result.summary["k_rule"]) == ("zscore-mixture-k3", "bic")
    assert adjusted_rand_score(TRUTH, result.labels) == 1
    assert (lines.loc[3, "covariance"], lines.loc[3, "metric"]) == ("tied", "euclidean")
    np.testing.assert_allclose(lines["bic"], -2 * lines["log_likelihood"] + lines["parameters"] * np.log(240))
    np.testing.assert_allclose(lines["bic"], lines.filter(like="bic_").min(axis=1))
    probabilities = result.tables["probabilities"].filter(regex=r"p\d")
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(probabilities.max(axis=1), result.clustered["cluster_probability"])
    assert not codes(result) & {"weak_structure", "misfits"}


def test_a_distance_is_mahalanobis_from_the_class_mean(study, ellipses):
    result = study(ellipses, k=3, covariance="full", prior=0, method="mixture")
    own = ellipses[result.labels == result.labels[0]]
    expected = mahalanobis(ellipses.iloc[0], own.mean(), np.linalg.inv(own.cov(ddof=0)))
    assert result.predict(ellipses)["cluster_distance"][0] == pytest.approx(expected, rel=1e-4)


def test_the_baseline_is_fitted_but_a_given_k_stands(study):
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(200, 2)), columns=["a", "b"])
    result = study(noise, k=2, **QUICK)
    assert result.solutions["k"].tolist() == [1, 2]
    assert (result.summary["k"], result.summary["k_rule"]) == (2, "given")
    assert "one_class" in codes(result)
    assert "range_edge" not in codes(result)


def test_coins_get_one_class_and_reasons_for_the_k_that_are_not_identified(study):
    coins = pd.DataFrame(np.random.default_rng(3).choice(["yes", "no"], (400, 4)), columns=list("abcd"))
    result = study(coins, **QUICK)
    assert result.summary["k"] == 1
    assert "one_class" in codes(result)
    skipped = result.solutions.query("k >= 4")
    assert set(skipped["status"]) == {"skipped"}
    assert skipped["reason"].str.contains("16 possible patterns").all()
    assert "zscore-mixture-k4" not in result.tables["labels"]
    with pytest.raises(Refusal, match="16 possible patterns"):
        study(coins, k=4, **QUICK)


def test_blanks_are_kept_and_the_stored_model_gives_the_same_probabilities(study, answers):
    result = study(answers, k="2..4", report=True, **QUICK)
    assert result.labels.notna().all()
    assert adjusted_rand_score(TRUTH, result.labels) > 0.9
    assert set(result.solutions["metric"]) == {"gower"}
    result.write("out")
    placed = load("out").predict(answers)
    assert placed["cluster"].tolist() == result.labels.tolist()
    np.testing.assert_allclose(placed["cluster_probability"], result.clustered["cluster_probability"], atol=1e-9)
    assert len(json.loads(Path("out/model.json").read_text())["centres"]["points"]) == 3
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert all(title in page for title in ("BIC by k and shape", "How certain the rows are", "Schwarz, G."))


@pytest.mark.parametrize("settings", [{"incomplete": "drop"}, {"method": ["mixture", "pam"], "metric": "matching"}])
def test_rows_with_blanks_are_dropped_if_asked_or_if_another_method_must(study, answers, settings):
    table = answers[list("pqrs")].apply(lambda column: column.map({"red": "yes", "green": "no", "blue": "no"}))
    assert study(table, k=2, **QUICK | settings).labels.notna().tolist() == table.notna().all(axis=1).tolist()


def test_merged_components_share_their_bic(study, ellipses):
    result = study(ellipses, k=[2, 3, 7], components=6, covariance="spherical", **QUICK)
    lines = result.solutions.set_index("k")
    assert lines.loc[2, "bic"] == lines.loc[3, "bic"] != lines.loc[1, "bic"]
    assert lines.loc[7, "status"] == "skipped"
    assert result.predict(ellipses)["cluster"].tolist() == result.labels.tolist()


def test_resamples_keep_the_chosen_shape_and_start_afresh(study, ellipses, monkeypatch):
    shapes, compared = set(), mixture._compared

    def watched(search, k, options):
        shapes.update(options.own.covariance if options.purpose == "refit" else ())
        return compared(search, k, options)

    monkeypatch.setattr(mixture, "_compared", watched)
    assert study(ellipses, k=3, bootstrap=10, method="mixture").solutions["stability"].max() == 1
    assert shapes == {"tied"}
    ball = pd.DataFrame(np.random.default_rng(4).normal(size=(240, 3)), columns=list("abc"))
    assert study(ball, k=4, bootstrap=10, method="mixture").solutions["stability"].max() < 0.6


def test_a_study_is_reused_verified_and_the_same_on_two_workers(answers, partita, stable_bytes):
    answers.to_csv("answers.csv", index=False)
    flags = "--method mixture --k 2..3 --set checks.bootstrap=10 --set checks.verdict=0 --set output.report=false"
    for name, more in {"one": "--workers 1 --no-cache", "two": "--workers 2", "again": ""}.items():
        assert partita(f"run answers.csv {flags} {more} --out {name}").status == 0
    assert stable_bytes("one") == stable_bytes("two") == stable_bytes("again")
    assert json.loads(Path("again/manifest.json").read_text())["stages"]["fit"]["computed"] == 0
    assert partita("verify one").status == 0


def test_a_mixture_takes_only_a_table_of_cases(study, ellipses):
    with pytest.raises(Refusal, match="rows of a table of cases"):
        study(ellipses, mode="variables", method="mixture")
