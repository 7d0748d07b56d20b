"""The searches for a split against scikit-learn and brute force, and the way that blanks take."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from partita.schemas.trees import Split
from partita.stages.trees.branch import NodeRows, best_split
from partita.stages.trees.predict import predict
from partita.stages.trees.problem import Classification, Problem
from partita.stages.trees.thresholds import midway


def numbers(seed, n=600):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 4)).astype(np.float32).astype(float)
    return pd.DataFrame(x, columns=list("abcd")), x[:, 0] + np.sin(2 * x[:, 1]) + rng.normal(0, 0.5, n)


@pytest.mark.parametrize("seed", range(4))
def test_regression_matches_scikit_learn(seed, fit, coded):
    x, y = numbers(seed)
    fitted = fit(x.assign(y=y), cp=0)
    theirs = DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7).fit(x, y)
    np.testing.assert_allclose(predict(fitted.model, coded(x)[0])["predicted"], theirs.predict(x))


@pytest.mark.parametrize(("split", "criterion"), [("gini", "gini"), ("deviance", "entropy")])
@pytest.mark.parametrize("priors", [{}, {"p": 0.2, "q": 0.3, "r": 0.5}])
def test_classification_matches_scikit_learn(split, criterion, priors, fit, coded):
    x, signal = numbers(0)
    y = pd.Series(np.array(list("pqr"))[np.digitize(signal, [-0.5, 0.7])])
    fitted = fit(x.assign(y=y), cp=0, max_depth=3, min_leaf=20, split=split, priors=priors)
    weights = {name: prior / (y == name).mean() for name, prior in priors.items()} or None
    theirs = DecisionTreeClassifier(criterion=criterion, max_depth=3, min_samples_leaf=20, class_weight=weights)
    assert predict(fitted.model, coded(x)[0])["predicted"].tolist() == theirs.fit(x, y).predict(x).tolist()


def impurity(counts, split):
    shares = counts / counts.sum()
    return counts.sum() * (1 - np.square(shares).sum()) if split == "gini" else -xlogy(counts, shares).sum()


def divided_impurity(counts, left, split):
    return impurity(counts[left].sum(axis=0), split) + impurity(counts[~left].sum(axis=0), split)


def best_division(levels, classes, split):
    """A random table of levels by classes, and the levels that the search puts on one side."""
    rng = np.random.default_rng(classes)
    counts = np.array([rng.multinomial(40, rng.dirichlet(np.ones(classes))) for _ in range(levels)])
    level, label = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), classes)
    target = Classification(label, np.ones(classes), deviance=split == "deviance")
    problem, rows = Problem(level[None].astype(float), np.array([True]), target), np.arange(len(label))
    found = best_split(problem, target.leaf(rows), NodeRows(rows, problem.sorted_rows(rows)), 1)
    return counts, np.isin(np.arange(levels), found.left)


@pytest.mark.parametrize("split", ["gini", "deviance"])
@pytest.mark.parametrize("classes", [2, 3, 6])
def test_subset_is_the_best_of_all(split, classes):
    counts, left = best_division(9, classes, split)
    divisions = np.array(list(product([False, True], repeat=9)))[1:-1]
    least = min(divided_impurity(counts, division, split) for division in divisions)
    assert divided_impurity(counts, left, split) == pytest.approx(least)


@pytest.mark.parametrize("split", ["gini", "deviance"])
def test_search_among_many_levels_ends_where_no_single_move_helps(split):
    counts, left = best_division(60, 5, split)
    moved = [divided_impurity(counts, division, split) for division in left ^ np.eye(60, dtype=bool)]
    assert divided_impurity(counts, left, split) <= min(moved)


def test_hundreds_of_levels_give_a_hundred_classes_their_leaves(fit):
    level = np.arange(6000) % 600
    label = np.random.default_rng(0).permutation(600)[level] % 100
    frame = pd.DataFrame({"x": [f"l{i}" for i in level], "y": [f"c{i}" for i in label]})
    fitted = fit(frame, split="deviance", cp=0)
    assert len(fitted.leaves) == 100
    assert fitted.pruning["error"].iloc[-1] == pytest.approx(0)


@pytest.mark.parametrize(
    ("low", "high", "middle"),
    [(0.1, 0.2, 0.15), (-10.1, 10.2, 0.05), (1e308, 1.5e308, 1.25e308), (0.0, 5e-324, 5e-324)],
)
def test_midway(low, high, middle):
    assert midway(low, high) == middle


def test_neighbouring_floats_are_told_apart(fit):
    frame = pd.DataFrame({"x": [1.0, np.nextafter(1, 2)] * 10, "y": ["p", "q"] * 10})
    assert fit(frame).leaves["size"].tolist() == [10, 10]


def test_a_large_offset_in_the_target_changes_no_split(fit):
    x, y = numbers(1)
    y = np.round(y * 64)
    assert fit(x.assign(y=y + 2.0**40)).leaves["rule"].tolist() == fit(x.assign(y=y)).leaves["rule"].tolist()


def test_the_first_of_tied_variables_splits(fit):
    frame = pd.DataFrame({"x": np.repeat([0, 1], 15), "word": np.repeat(["u", "v"], 15), "y": np.repeat([2, 5], 15)})
    assert fit(frame).leaves["rule"][0] == "x < 0.5"
    assert fit(frame[["word", "x", "y"]]).leaves["rule"][0] == "word is u"


@pytest.fixture
def twins():
    """y turns at x = 29.5, and twin runs against x but for one row."""
    x = np.arange(50.0)
    return pd.DataFrame({"x": x, "twin": np.where(x == 0, -99, -x), "y": np.where(x < 30, "p", "q")})


def test_a_blank_follows_the_surrogate_and_then_the_majority(twins, fit):
    model = fit(twins).model
    assert model.nodes[0].splits == (Split(0, 29.5), Split(1, -29.5, below_goes_left=False))
    new = pd.DataFrame({"x": [45, np.nan, np.nan, np.nan], "twin": [-1, -45, -1, np.nan]})
    assert predict(model, new)["predicted"].tolist() == ["q", "q", "p", "p"]
    assert predict(fit(twins, surrogates=0).model, new)["predicted"].tolist() == ["q", "p", "p", "p"]


def test_a_level_that_the_node_never_saw_is_treated_as_a_blank(twins, fit):
    model = fit(twins.assign(x=np.where(twins["x"] < 30, "u", "v"))).model
    new = pd.DataFrame({"x": [-1.0, -1.0, 0.0], "twin": [-45, -1, -45]})
    assert predict(model, new)["predicted"].tolist() == ["q", "p", "p"]


def test_no_row_is_lost_where_there_is_no_majority(fit):
    frame = pd.DataFrame({"x": [*range(30), np.nan], "y": [0] * 15 + [1] * 15 + [0]})
    assert fit(frame).leaves["size"].tolist() == [16, 15]
