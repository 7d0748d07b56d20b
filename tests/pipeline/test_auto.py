"""`method = "auto"`: told nothing, a run finds the groups that are there, and says how."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from partita.pipeline import plan, run
from partita.pipeline.config.configure import configure
from partita.schemas.errors import Refusal

QUICK = {"bootstrap": 0, "verdict": 0, "rules": False, "mds": "none", "tendency": False, "cache": False, "quiet": True}
GROUPS = np.repeat([0, 1, 2], 50)


def heaps(columns=4):
    values = np.random.default_rng(0).normal(size=(150, columns)) + 8 * np.eye(3, columns)[GROUPS]
    return pd.DataFrame(values).add_prefix("v")


def mixed_into(columns):
    rng = np.random.default_rng(1)
    values = heaps(3).to_numpy() @ rng.normal(size=(3, columns)) + rng.normal(size=(150, columns))
    return pd.DataFrame(values).add_prefix("v")


def rings():
    rng = np.random.default_rng(0)
    angles, radii = np.linspace(0, 6 * np.pi, 450), np.repeat([1, 3, 5], 150) + rng.normal(0, 0.05, 450)
    return pd.DataFrame({"x": radii * np.cos(angles), "y": radii * np.sin(angles)})


def answers():
    rng = np.random.default_rng(0)
    is_yes = rng.random((150, 15)) < np.where(np.arange(15) % 3 == GROUPS[:, None], 0.97, 0.03)
    return pd.DataFrame(np.where(is_yes, "yes", "no")).add_prefix("q").mask(rng.random((150, 15)) < 0.05)


TABLES = {
    "rings": rings,
    "answers with blanks": answers,
    "long tails": lambda: np.exp(heaps() / 2),
    "a wild row": lambda: heaps().assign(v3=lambda table: table["v3"].mask(table.index == 7, 500.5)),
    "a rare flag": lambda: heaps().assign(flag=(np.arange(150) % 60 == 0) * 1),
    "a category beside the groups": lambda: heaps().assign(sex=["f", "m"] * 75),
    "blanks": lambda: mixed_into(9).mask(np.eye(9)[np.arange(150) % 9] > 0),
    "many columns": lambda: mixed_into(40),
}


@pytest.mark.parametrize("kind", TABLES)
def test_the_groups_are_found_and_the_printed_settings_find_them_again(kind):
    table = TABLES[kind]()
    result = run(table, **QUICK)
    assert adjusted_rand_score(np.repeat([0, 1, 2], len(table) // 3), result.labels) > 0.9
    alone = run(table, **result.summary["judge"]["rerun"], **QUICK)
    assert len(alone.summary["recipes"]) == 1
    assert alone.labels.tolist() == result.labels.tolist()
    assert result.predict(table)["cluster"].tolist() == result.labels.tolist()


def test_the_penguins_are_found_without_their_species(examples, partita):
    done = partita(f"run {examples / 'penguins.csv'} --out out --no-cache --set bootstrap=10 --set verdict=19")
    summary, rows = json.loads(Path("out/summary.json").read_text()), pd.read_csv("out/clustered.csv").dropna()
    assert adjusted_rand_score(rows["species"], rows["cluster"]) > 0.9
    assert "species" not in summary["columns"]
    assert done.out.startswith("Found 3 clusters, with evidence")
    assert summary["answer"][0] in Path("out/report.html").read_text()
    solutions = pd.read_csv("out/solutions.csv")
    assert "zscore-kmeans-euclidean-k2" in set(solutions["solution"])
    assert solutions["score"].max() == solutions.query("chosen")["score"].item()
    profiles = pd.read_csv("out/profiles.csv")
    assert set(profiles["solution"]) == set(solutions.query("finalist")["solution"])
    assert "species" in set(profiles["variable"])
    assert partita("verify out").status == 0


def test_many_clusters_are_found():
    centres = np.repeat(np.mgrid[:5, :4].reshape(2, -1).T * 10, 20, axis=0)
    assert run(centres + np.random.default_rng(0).normal(size=centres.shape), **QUICK).summary["k"] == 20


def test_a_continuum_gets_a_plain_division():
    summary = run(np.random.default_rng(0).normal(size=(150, 4)), **QUICK | {"verdict": 19}).summary
    assert summary["recipe"]["method"] == "kmeans"
    assert summary["answer"][0].startswith("This divides a continuum")


def test_row_order_workers_and_the_cache_change_nothing():
    table, keywords = TABLES["a category beside the groups"](), QUICK | {"cache": "cache"}
    first, again = run(table, workers=1, **keywords), run(table, **keywords)
    shuffled = run(table.sample(frac=1, random_state=0), workers=2, **QUICK)
    assert first.summary["judge"] == again.summary["judge"] == shuffled.summary["judge"]
    assert shuffled.labels.sort_index().tolist() == first.labels.tolist()
    assert not any(stage["to_do"] for stage in plan(table, **keywords).stages.values())


def test_a_large_table_is_searched_on_a_sample_and_fitted_on_all():
    table = pd.concat([heaps() + step for step in np.linspace(0, 0.1, 4)], ignore_index=True)
    result = run(table, sample_size=200, **QUICK)
    assert result.summary["judge"]["sample"] == 200
    assert adjusted_rand_score(np.tile(GROUPS, 4), result.labels) == 1


def test_the_plan_has_room_for_a_winner_whose_model_holds_every_case():
    table = np.random.default_rng(0).normal(size=(1500, 600))
    auto, ward, kmeans = (plan(table, gap=0, **own, **QUICK) for own in ({}, {"linkage": "ward"}, {"method": "kmeans"}))
    assert auto.peak_bytes >= ward.peak_bytes > kmeans.peak_bytes


def test_k_and_scale_narrow_the_search():
    solutions = run(heaps(), k=[2, 4], scale="robust", **QUICK).solutions
    assert set(solutions["k"]) - {1} == {2, 4}
    assert set(solutions["scale"]) == {"robust"}


def test_a_grid_is_chosen_by_the_judge_unless_choose_names_a_rule():
    grid = {"method": ["kmeans", "spectral"], "k": "2..4", "gap": 0, **QUICK}
    judged, by_rule = (run(rings(), choose=choose, **grid).summary for choose in (None, "silhouette"))
    assert (judged["chosen"], judged["chosen_by"]) == ("zscore-spectral-euclidean-k3", "score")
    assert by_rule["judge"] is None


@pytest.mark.parametrize(
    "keywords", [{"metric": "euclidean"}, {"linkage": "ward"}, {"starts": 25}, {"choose": "gap"}, {"mode": "variables"}]
)
def test_a_setting_that_implies_a_method_keeps_auto_out(keywords):
    assert configure(None, {"k": 3}).cluster.method == ("auto",)
    settings = configure(None, keywords)
    assert (settings.cluster.method, settings.data.incomplete, settings.checks.gap) == (None, "drop", 100)


@pytest.mark.parametrize("keywords", [{"method": ["auto", "pam"]}, {"method": "auto", "metric": "gower"}])
def test_auto_is_refused_beside_another_method(keywords):
    with pytest.raises(Refusal, match="does not go with"):
        configure(None, keywords)


@pytest.mark.parametrize("rows", [3, 10])
@pytest.mark.parametrize("columns", [["v0"], ["v0", "v1", "sex"]])
def test_tiny_tables_get_an_answer(rows, columns):
    table = heaps().assign(sex=["f", "m"] * 75).iloc[::7].head(rows)[columns]
    assert run(table, **QUICK).labels.notna().all()
