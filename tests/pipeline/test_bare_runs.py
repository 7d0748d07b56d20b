"""A run that names no method, on tables as people save them, and the answer that it gives."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from partita.pipeline import run
from partita.pipeline.config.auto import is_auto
from partita.pipeline.config.configure import configure
from partita.schemas.errors import Refusal

QUICK = {"bootstrap": 0, "verdict": 0, "rules": False, "mds": "none", "tendency": False, "cache": False, "quiet": True}
KMEANS = {"method": "kmeans", "k": 3, "gap": 0, **QUICK}
SCALE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def test_the_starter_file_runs_as_the_bare_table_does(shops, partita):
    shops.to_csv("shops.csv", index=False)
    Path("analysis.toml").write_text(partita("init shops.csv").out)
    started, bare = configure(Path("analysis.toml"), {}), configure(None, {})
    assert is_auto(started)
    assert (started.checks, started.data.incomplete) == (bare.checks, bare.data.incomplete)


def test_a_column_that_is_only_described_keeps_its_blanks(shops):
    table = shops.assign(region=shops["region"].mask(shops.index % 5 < 2))
    result = run(table, choose="zscore-kmeans-euclidean-k3", **QUICK)
    lines = result.profiles.query("solution == 'zscore-kmeans-euclidean-k3' and cluster == 'all'")
    assert lines.query("variable == 'region'")["n"].tolist() == table["region"].value_counts().sort_index().tolist()
    assert not result.summary["imputed"]
    assert "imputed" not in [each["code"] for each in result.summary["warnings"]]
    assert "Only described: region." in str(result)
    assert run(table, **result.summary["judge"]["rerun"], gap=0, **QUICK).labels.equals(result.labels)


def test_profiles_count_no_blank_that_the_search_filled_in(shops):
    table = shops.assign(visits=shops["visits"].mask(shops.index % 10 == 0))
    result = run(table, choose="zscore-kmeans-euclidean-k3", **QUICK)
    line = result.profiles.query("solution == 'zscore-kmeans-euclidean-k3' and variable == 'visits'").iloc[0]
    assert (line["n"], line["mean"]) == (54, pytest.approx(table["visits"].mean()))
    assert result.summary["imputed"] == {"visits": 6}


def test_a_battery_is_shown_by_its_items(shops):
    stem, numbers = "How much do you agree with these statements?", shops[["spend", "visits", "basket"]]
    above = [[f"{stem} - {name}" for name in numbers], [f'{{"ImportId":"{name}"}}' for name in numbers]]
    table = pd.DataFrame([*above, *numbers.to_numpy().tolist()], columns=["Q1_1", "Q1_2", "Q1_3"])
    table.to_csv("export.csv", index=False)
    result = run("export.csv", **KMEANS)
    assert "high Q1_1: spend (" in str(result)
    assert result._repr_html_().count(stem) == 1


def test_clear_groups_have_no_finer_or_coarser_rival():
    values = np.random.default_rng(0).normal(size=(160, 8)) + np.repeat(9 * np.eye(8), 20, axis=0)
    judge = run(values, **QUICK).summary["judge"]
    assert not judge.keys() & {"finer", "coarser"}


def test_a_rating_is_described_by_an_end_of_its_scale():
    rng = np.random.default_rng(0)
    points = rng.integers(2, size=(80, 6)) + np.repeat([0, 3], 40)[:, None]
    answer = str(run(pd.DataFrame(SCALE[points]).add_prefix("q"), rating_scales=True, **KMEANS | {"k": 2}))
    assert "Agree or above (100%)" in answer
    assert "Disagree or below (100%)" in answer


@pytest.mark.parametrize("saved", [False, True])
def test_a_column_of_vectors_is_clustered(shops, saved):
    vectors = list(shops[["spend", "visits", "basket"]].to_numpy("float32"))
    table = pd.DataFrame({"shop": shops["shop"], "embedding": [*vectors[:-1], None]})
    table.to_parquet("shops.parquet")
    source = "shops.parquet" if saved else table
    result = run(source, **KMEANS)
    assert list(result.summary["columns"]) == ["embedding_1", "embedding_2", "embedding_3"]
    assert result.labels.fillna(0).tolist() == [1] * 30 + [2] * 20 + [3] * 9 + [0]
    assert result.predict(source)["cluster"].tolist()[:-1] == result.labels.tolist()[:-1]
    result.write("out")


def test_a_comma_after_a_dollar_sign_groups_thousands(shops):
    amounts = (shops["spend"] * 1000).round()
    result = run(shops.assign(spend=amounts.map("${:,.0f}".format)), **KMEANS)
    assert result.profiles.query("variable == 'spend' and cluster == 'all'")["mean"].item() == pytest.approx(
        amounts.mean()
    )
    with pytest.raises(Refusal, match="decimals or thousands"):
        run(shops.assign(spend=amounts.map("{:,.0f} €".format)), **KMEANS)


def test_two_ratings_that_give_the_groups_are_no_category_split():
    rng = np.random.default_rng(0)
    agrees = np.arange(6) % 3 == np.repeat([0, 1, 2], 40)[:, None]
    table = pd.DataFrame(SCALE[rng.integers(2, size=(120, 6)) + 3 * agrees]).add_prefix("q")
    assert not run(table, rating_scales=True, **KMEANS).summary["warnings"]


def test_long_settings_are_printed_as_toml_that_fits_the_screen(shops):
    numbers = np.exp(shops[["spend", "visits", "basket"]] / 3).add_suffix(" in the last twelve months, by card")
    result = run(numbers.assign(region=shops["region"]), **QUICK)
    printed = str(result).partition("without the search:\n")[2].partition("\n\n")[0]
    assert tomllib.loads(printed) == result.summary["judge"]["rerun"]
    assert max(map(len, printed.splitlines())) <= 100


def test_a_row_that_was_too_blank_to_cluster_is_not_predicted(shops):
    table = shops[["spend", "visits", "basket"]].copy()
    table.iloc[0, :], table.iloc[1, :2], table.iloc[2, 0] = np.nan, np.nan, np.nan
    result = run(table, choose="zscore-kmeans-euclidean-k3", **QUICK)
    assert result.labels.isna().tolist()[:4] == [True, True, False, False]
    assert result.predict(table)["cluster"].equals(result.labels)


def test_a_row_with_only_its_categories_fails_no_recipe(shops, caplog):
    table = shops.assign(kind=["a", "b"] * 30, owner=["x", "y", "z", "x"] * 15)
    table.loc[0, ["spend", "visits", "basket"]] = np.nan
    assert run(table, **QUICK).labels.notna().all()
    assert "failed" not in caplog.text


def test_a_constant_column_does_not_change_what_becomes_of_blanks(shops):
    table = shops[["spend", "visits", "basket"]].assign(flag=0.0)
    table.iloc[0, :2], table.iloc[1, 0] = np.nan, np.nan
    result = run(table, **QUICK)
    assert result.labels.isna().tolist()[:3] == [True, False, False]
    assert result.profiles.query("variable == 'spend' and cluster == 'all'")["n"].iloc[0] == 58


def test_a_setting_that_the_search_overrules_is_reported(shops):
    notes = run(shops, mixture={"covariance": ["full"]}, **QUICK).summary["notes"]
    assert notes == ["The search did not use mixture.covariance. Name the method for that to apply."]
