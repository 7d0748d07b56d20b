"""The `[decision_tree]` study, from a table to its findings and back through its model."""

import json

import numpy as np
import pandas as pd
import pytest

from partita.pipeline.graph.engine import Engine
from partita.pipeline.prediction.predictor import Predictor
from partita.pipeline.resources import Resources
from partita.pipeline.studies.decision_tree import conduct, outline
from partita.pipeline.text.decision_tree import render
from partita.schemas.errors import Refusal
from partita.schemas.prepared import Column
from partita.schemas.settings.analysis import Settings
from partita.schemas.table import Table
from partita.schemas.trees import TABLES
from partita.stages.prepare.replay import replay
from partita.stages.trees.predict import predictor


def engine(cache=None, workers=1):
    return Engine(Resources.resolve(cache=cache, workers=workers, quiet=True))


def study(frame, workers=1, data=None, **tree):
    with engine(workers=workers) as running:
        return conduct(Table(frame), Settings(data=data or {}, decision_tree=tree), running)


@pytest.fixture
def penguins(examples):
    return pd.read_csv(examples / "penguins.csv")


@pytest.mark.parametrize("target", ["species", "sex", "body_mass_g"])
def test_findings_hold_together(target, penguins):
    findings = study(penguins, target=target)
    for name, schema in TABLES.items():
        schema.validate(findings.tables[name])
    summary, predicted = (
        json.loads(json.dumps(findings.summary, allow_nan=False)),
        findings.tables["predicted"],
    )
    assert summary["objects"] == penguins[target].count() == findings.tables["leaves"]["size"].sum()
    assert summary["excluded"]["rows"] == penguins[target].isna().sum()
    assert list(predicted) == [*penguins, "predicted", "cv_predicted"]
    assert predicted["cv_predicted"].isna().tolist() == penguins[target].isna().tolist()
    assert all(rule in findings.rules for rule in findings.tables["leaves"]["rule"])

    model = json.loads(json.dumps(findings.model, allow_nan=False))
    values = replay(penguins.drop(columns=target), [Column(**column) for column in model["columns"]]).values
    assert predictor(model)(values)["predicted"].tolist() == predicted["predicted"].tolist()


def test_neither_row_order_nor_workers_change_anything(penguins):
    order = np.random.default_rng(0).permutation(len(penguins))
    first = study(penguins, target="body_mass_g", cp=0.001)
    second = study(penguins.iloc[order].reset_index(drop=True), workers=2, target="body_mass_g", cp=0.001)
    assert (first.summary, first.model, first.rules) == (second.summary, second.model, second.rules)
    assert first.tables["pruning"].equals(second.tables["pruning"])
    assert first.tables["predicted"].iloc[order].reset_index(drop=True).equals(second.tables["predicted"])


def test_numbers_listed_as_nominal_are_classes(penguins):
    findings = study(penguins, data={"nominal": ["year"]}, target="year")
    assert list(findings.tables["leaves"])[3:] == ["share_2007", "share_2008", "share_2009"]


def test_another_pruning_rule_grows_nothing_again(penguins, tmp_path):
    table = Table(penguins)
    with engine(tmp_path / "cache") as running:
        conduct(table, Settings(decision_tree={"target": "species"}), running)
        planned = outline(table, Settings(decision_tree={"target": "species", "prune": "min"}), running)
        stages = running.survey(planned.tasks)
    assert planned.recipes == ["classification tree for species: 344 rows, 6 variables, 10 folds"]
    assert (stages["fit"], stages["resampling"]) == ({"cached": 1, "to_do": 0}, {"cached": 10, "to_do": 0})


def test_a_refused_study_leaves_nothing_in_the_cache(penguins, tmp_path):
    settings = Settings(decision_tree={"target": "species", "priors": {"Emperor": 1}})
    with engine(tmp_path / "cache") as running, pytest.raises(Refusal, match="Emperor"):
        conduct(Table(penguins), settings, running)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_settings_for_clustering_are_refused(penguins):
    with pytest.raises(Refusal, match='no use for incomplete = "impute"'):
        study(penguins, data={"incomplete": "impute"}, target="species")


def test_warnings_of_a_tree_that_learnt_nothing():
    frame = pd.DataFrame({"x": [0.5, 1.5] * 30, "y": ["p", "p", "q", "q", None, None] * 10})
    findings = study(frame, target="y")
    assert [warning["code"] for warning in findings.summary["warnings"]] == ["rows_dropped", "no_splits"]
    assert "every row" in render(findings)


@pytest.mark.parametrize(
    "tree",
    [{"target": "species"}, {"target": "body_mass_g", "cp": 0, "min_leaf": 1, "folds": 0, "prune": "none"}],
)
def test_the_answer_fits_one_screen(tree, penguins):
    lines = render(study(penguins, **tree)).splitlines()
    assert tree["target"] in lines[0]
    assert len(lines) <= 45
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model.pop("nodes"),
        lambda model: model["nodes"].pop(),
        lambda model: model["nodes"][0].update(children=[0, 1]),
        lambda model: model["nodes"][0].update(splits=[]),
        lambda model: model["nodes"][-1].update(prediction=3),
        lambda model: model["nodes"][0]["splits"][0].update(variable=7),
        lambda model: model["nodes"][0]["splits"][0].update(threshold=None),
        lambda model: model["nodes"][0]["splits"][0].update(threshold=float("nan")),
        lambda model: model["nodes"][0]["splits"][0].update(treshold=1),
        lambda model: model["columns"][0].update(levels=[]),
    ],
)
def test_a_damaged_model_is_refused(damage, penguins):
    model = study(penguins, target="species", folds=0, prune="none").model
    damage(model)
    with pytest.raises(Refusal, match="The model is damaged"):
        Predictor(model)
