"""The choice of a subtree, the cross-validated predictions, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from partita.schemas.errors import Refusal
from partita.schemas.settings.decision_tree import TreeSettings
from partita.stages.trees.predict import predict
from partita.stages.trees.problem import Classification
from partita.stages.trees.prune import deal_folds

PREDICTORS = ["a", "b", "c", "count", "town", "shop"]


@pytest.mark.parametrize("rule", ["1se", "min", "none"])
def test_the_chosen_line_describes_the_tree_and_its_held_out_predictions(rule, mixed, fit, coded):
    frame = mixed[PREDICTORS].assign(y=mixed["amount"])
    fitted = fit(frame, folds=10, prune=rule, cp=0.001)
    table = fitted.pruning
    best = table.loc[table["cv_error"].idxmin()]
    within = table[table["cv_error"] <= best["cv_error"] + best["cv_se"]]
    wanted = {"1se": within.iloc[0], "min": best, "none": table.iloc[-1]}[rule]
    assert table.index[table["chosen"]].tolist() == [wanted.name]
    assert len(fitted.leaves) == wanted["splits"] + 1

    def error(predicted):
        return np.square(predicted - frame["y"]).mean() / frame["y"].var(ddof=0)

    assert error(predict(fitted.model, coded(frame)[0])["predicted"]) == pytest.approx(wanted["error"])
    assert error(fitted.cv_predicted) == pytest.approx(wanted["cv_error"])


def test_cross_validation_charges_a_loss_by_the_true_class(mixed, fit):
    y = mixed["two"]
    fitted = fit(mixed[PREDICTORS].assign(y=y), folds=10, prune="min", loss={"yes": {"no": 4}})
    wrong = fitted.cv_predicted != y
    cost = 4 * (wrong & (y == "yes")).sum() + (wrong & (y == "no")).sum()
    root = min(4 * (y == "yes").sum(), (y == "no").sum())
    assert fitted.pruning.query("chosen")["cv_error"].item() == pytest.approx(cost / root)
    assert fitted.pruning["cv_error"][0] == pytest.approx(1)
    assert fitted.accuracy == pytest.approx(1 - wrong.mean())


def test_folds_share_out_every_class():
    labels = np.repeat([0, 1, 2], [70, 23, 4])
    fold = deal_folds(Classification(labels, np.ones(3)), 10, 1)
    counts = pd.crosstab(fold, labels)
    assert (counts.max() - counts.min()).max() == 1
    assert np.ptp(np.bincount(fold)) == 1


WORDS, NUMBERS = ["no", "yes"] * 3, [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (WORDS, {"target": "Y"}, "Did you mean 'y'"),
        (["no"] * 6, {}, "nothing to predict"),
        (WORDS, {"folds": 7}, "folds = 7 is more than the 6 rows"),
        (WORDS, {"priors": {"no": 0.5, "yess": 0.5}}, "Did you mean 'yes'"),
        (WORDS, {"priors": {"no": 1}}, "no share for 'yes'"),
        (WORDS, {"loss": {"yes": {"No": 2}}}, "Did you mean 'no'"),
        (WORDS, {"loss": {"yes": {"no": 0}}}, "no mistake about 'yes'"),
        (list("pqrpqr"), {"loss": {"q": {"p": 0}, "r": {"p": 0}}}, "always predicting 'p' costs nothing"),
        (NUMBERS, {"priors": {"1": 1}}, "no use for `priors`.*`nominal`"),
        (NUMBERS, {"split": "deviance"}, "no use for split"),
        ([1e200, *NUMBERS[1:]], {}, "Change its unit"),
        ([f"c{i}" for i in range(1001)], {}, "1,001 classes"),
    ],
)
def test_refusals(y, settings, message, fit):
    with pytest.raises(Refusal, match=message):
        fit(pd.DataFrame({"x": range(len(y)), "y": y}), **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"folds": 1}, "at least 2"),
        ({"folds": 0}, 'set prune = "none"'),
        ({"priors": {"no": 0.5, "yes": 0.6}}, "add up to 1.1"),
        ({"loss": {"no": {"no": 1}}}, "rightly predicting 'no'"),
    ],
)
def test_settings_that_contradict_themselves(settings, message):
    with pytest.raises(ValueError, match=message):
        TreeSettings(target="y", **settings)
