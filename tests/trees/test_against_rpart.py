"""Whole trees and their pruning tables against R's rpart."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from partita.schemas.settings.decision_tree import TreeSettings
from partita.stages.trees.fit import design, grow_tree, prune_tree

ANSWERS = json.loads(Path(__file__).with_name("rpart_answers.json").read_text())


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: "-".join(map(str, answer["settings"].values())))
def test_tree_and_pruning_table(answer, mixed, coded):
    settings = TreeSettings(**answer["settings"])
    cases, columns = coded(mixed[["a", "b", "c", "count", "town", "shop", settings.target]])
    planned = replace(design(cases, columns, settings, 0), fold=mixed["fold"].to_numpy() - 1)
    fitted = prune_tree(planned, grow_tree(planned), [grow_tree(planned, f) for f in range(10)], "none")

    nodes = fitted.model.nodes
    assert [columns[n.splits[0].variable].name if n.splits else "<leaf>" for n in nodes] == answer["variables"]
    assert [node.size for node in nodes] == answer["sizes"]
    assert [node.prediction + bool(node.counts) for node in nodes] == pytest.approx(answer["predictions"])
    # rpart cross-validates with the loss matrix transposed. With one surrogate, a node in one of the folds
    # has no majority for two blank rows to follow, and rpart loses them.
    same_folds = not settings.loss and settings.surrogates > 1
    compared = ["cp", "splits", "error"] + (["cv_error", "cv_se"] if same_folds else [])
    np.testing.assert_allclose(fitted.pruning[compared], np.array(answer["pruning"])[:, : len(compared)], 1e-7)


@pytest.mark.parametrize(("name", "target"), [("kyphosis", "Kyphosis"), ("airquality", "Temp")])
def test_classic_tables(name, target, shared, fit):
    checks = json.loads((shared / f"acceptance/cases/tree-{name}.json").read_text())
    pruning = fit(pd.read_csv(shared / f"data/{name}.csv"), target=target).pruning
    assert pruning["splits"].tolist() == [check["where"]["splits"] for check in checks]
    assert pruning["error"].tolist() == pytest.approx([check["expect"]["error"] for check in checks])
