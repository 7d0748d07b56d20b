"""Whole studies of the penguins against R's kmeans, pam, hclust and cmdscale. make_answers.R made the answers."""

import json
from pathlib import Path

import numpy as np
import pytest

from partita import run

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())
BARE = {"gap": 0, "bootstrap": 0, "verdict": 0, "rules": False, "cache": None, "quiet": True, "starts": 25}


def name(study):
    return "-".join(str(value) for key, value in study["settings"].items() if key != "columns")


@pytest.mark.parametrize("study", ANSWERS["studies"], ids=name)
def test_a_study_gives_the_figures_that_r_gives(examples, study):
    result = run(examples / "penguins.csv", **study["settings"], **BARE)
    [solution] = result.solutions.to_dict("records")
    expected = dict(study["figures"])
    assert solution["sizes"].split() == [str(size) for size in expected.pop("sizes")]
    assert {figure: solution[figure] for figure in expected} == pytest.approx(expected, rel=1e-8)
    if "heights" in study:
        assert result.merges["height"].tail(5).tolist() == pytest.approx(study["heights"], rel=1e-8)


def test_the_map_is_that_of_cmdscale_but_for_signs(examples):
    result = run(examples / "penguins.csv", columns=ANSWERS["map"]["columns"], method="kmeans", k=2, **BARE)
    np.testing.assert_allclose(result.ordination[["mds1", "mds2"]].head(4).abs(), ANSWERS["map"]["first_rows"], 1e-8)
