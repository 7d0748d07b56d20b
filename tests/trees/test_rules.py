"""Rules, read as they are printed."""

import numpy as np
import pandas as pd
import pytest

from partita.stages.trees.predict import predict
from partita.stages.trees.rules import quoted, shortened, tree_text


@pytest.mark.parametrize("seed", range(5))
def test_printed_rules_reproduce_the_predictions_of_complete_rows(seed, fit, coded, leaf_by_rules):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(6, 800))
    sizes = ["XS", "S", "M", "L", "XL", "XXL"]
    frame = pd.DataFrame(
        {
            "fine": z[0],
            "epoch": 1.7e9 + z[1] / 100,
            "tiny": z[2] * 1e-12,
            "tenths": z[3].round(1),
            "size": pd.Categorical.from_codes(np.digitize(z[4], [-1, -0.5, 0, 0.5, 1]), sizes, ordered=True),
            "town": [f"t{i}" for i in np.digitize(z[5], np.linspace(-2, 2, 11))],
        }
    ).mask(rng.random((800, 6)) < 0.03)
    frame["y"] = np.sin(2 * z).sum(axis=0)
    fitted = fit(frame, cp=0.001)
    complete = frame.dropna()
    by_rules = fitted.leaves["prediction"].to_numpy()[leaf_by_rules(complete, fitted.leaves["rule"])]
    np.testing.assert_array_equal(by_rules, predict(fitted.model, coded(frame)[0])["predicted"][complete.index])


def test_conditions_on_one_variable_are_merged(fit):
    frame = pd.DataFrame({"x": np.arange(90) / 10, "y": np.repeat(["p", "q", "r"], [40, 30, 20])})
    assert tree_text(fit(frame)).splitlines() == [
        "The tree was not cross-validated.",
        "",
        "y is p",
        "  x < 3.95  (size 40, purity 100.0%)",
        "",
        "y is q",
        "  x >= 3.95 and < 6.95  (size 30, purity 100.0%)",
        "",
        "y is r",
        "  x >= 6.95  (size 20, purity 100.0%)",
    ]


@pytest.mark.parametrize(
    ("ordered", "rules"),
    [(False, ["x in {a, b}", "x not in {a, b}"]), (True, ["x in {a, b}", "x from c to g"])],
)
def test_long_lists_of_levels_are_shortened(ordered, rules, fit):
    x = pd.Categorical(list("abcdefg") * 10, ordered=ordered)
    assert fit(pd.DataFrame({"x": x, "y": x.codes > 1})).leaves["rule"].tolist() == rules


@pytest.mark.parametrize(
    ("threshold", "values", "text"),
    [
        (2.45, [1.9, 3], "2.45"),
        (4525.0, [4500, 4550], "4525"),
        (0.53219871, [0.5, 0.6], "0.5322"),
        (0.53219871, [0.5321984, 0.5321990], "0.532199"),
        (1_250_000.0, [1e6, 1.5e6], "1250000"),
    ],
)
def test_thresholds_get_the_digits_that_they_need(threshold, values, text):
    assert shortened(threshold, np.array(values)) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Zürich Süd", "Zürich Süd"),
        ("a, b", '"a, b"'),
        ("R and D", '"R and D"'),
        ("<5", '"<5"'),
        ("a\nb", r'"a\nb"'),
    ],
)
def test_names_that_could_be_misread_are_quoted(name, text):
    assert quoted(name) == text
