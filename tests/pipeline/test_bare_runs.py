"""A run that names no method, on tables as people save them, and the answer that it gives."""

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
