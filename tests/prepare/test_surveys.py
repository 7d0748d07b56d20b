"""Ranges and patterns, rating scales, sampling weights and known groups."""

import numpy as np
import pandas as pd
import pytest

from partita.schemas.errors import Refusal
from partita.schemas.settings import DataSettings
from partita.stages.prepare.cases import prepare
from partita.stages.prepare.coded import sorted_positions
from partita.stages.prepare.patterns import expanded
from partita.stages.prepare.replay import replay

NAMES = ["id", "q1", "q2", "q3", "a:b", "a", "b", "Q4 [x]", "spend_a", "spend_b", "wt"]
AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]


@pytest.mark.parametrize(
    ("settings", "key", "expected"),
    [
        ({"columns": ["q1:q3", "spend_*"]}, "columns", ("q1", "q2", "q3", "spend_a", "spend_b")),
        ({"columns": "a:b"}, "columns", ("a:b",)),
        ({"columns": "q3:a:b"}, "columns", ("q3", "a:b")),
        ({"exclude": "* [x]"}, "exclude", ("Q4 [x]",)),
        ({"columns": "q?", "describe": "q2:q3"}, "columns", ("q1",)),
        ({"columns": "q2", "describe": "q?"}, "describe", ("q1", "q3")),
        ({"columns": "spend_b:wt", "sample_weight": "wt"}, "columns", ("spend_b",)),
        ({"ordinal": {"q1": [], "q*": [2, 1]}, "nominal": "q3"}, "ordinal", {"q1": (), "q2": (2, 1)}),
        ({"missing": {"q*": 9, "q1": 8, "q2": []}}, "missing", {"q1": (9, 8), "q2": (), "q3": (9,)}),
        ({"recode": {"q1:q2": {1: 2}, "q1": {3: 4}}}, "recode", {"q1": {"1": 2, "3": 4}, "q2": {"1": 2}}),
    ],
)
def test_ranges_and_patterns(settings, key, expected):
    assert getattr(expanded(DataSettings(**settings), NAMES), key) == expected


@pytest.mark.parametrize(("entry", "named"), [("q1:q9", "'q9'"), ("z*", r"'z\*'")])
def test_a_range_or_a_pattern_must_fit_a_column(entry, named):
    with pytest.raises(Refusal, match=f"column in `columns`: {named}"):
        prepare(pd.DataFrame({"q1": [1, 2], "q2": [3, 5]}), DataSettings(columns=entry))


def test_one_order_of_levels_serves_many_columns():
    table = pd.DataFrame({"q1": AGREEMENT, "q2": AGREEMENT[::-1]})
    cases = prepare(table, DataSettings(ordinal={"q1:q2": AGREEMENT})).cases
    assert cases.to_numpy().tolist() == [[1, 5], [2, 4], [3, 3], [4, 2], [5, 1]]


@pytest.mark.parametrize(
    "scale",
    [
        AGREEMENT,
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["1 - Very dissatisfied", "2 - Somewhat dissatisfied", "3 - Somewhat satisfied", "4 - Very satisfied"],
        ["Not at all important", "Slightly important", "Moderately important", "Very important"],
        ["poor", "fair", "good", "very good", "excellent"],
        ["nie", "selten", "manchmal", "oft", "immer"],
    ],
)
def test_worded_scales_are_ordinal_on_request(scale):
    table = pd.DataFrame({"q1": [*scale, "Don't know"] * 3, "q2": [scale[0], *scale[2:], scale[0], scale[0]] * 3})
    prepared = prepare(table, DataSettings(rating_scales=True))
    assert [(column.type, column.levels) for column in prepared.columns] == [("ordinal", tuple(scale))] * 2
    assert len(prepared.cases) == 3 * len(scale)
    assert replay(table, prepared.columns).values.dropna().equals(prepared.cases.sort_index())
    assert {column.type for column in prepare(table, accepts=["any"]).columns} == {"nominal"}


def test_other_words_are_no_scale():
    table = pd.DataFrame({"q": ["Agree", "Disagree", "Blue"] * 3})
    assert prepare(table, DataSettings(rating_scales=True), accepts=["any"]).columns[0].type == "nominal"


@pytest.mark.parametrize("incomplete", ["impute", "keep"])
def test_a_row_is_kept_while_it_has_the_share_of_values_that_is_asked(incomplete):
    values = np.random.default_rng(0).random((12, 4))
    values[0, :2] = values[1, :3] = np.nan
    cases = prepare(values, DataSettings(incomplete=incomplete, least_filled=0.5)).cases
    assert set(range(1, 13)) - set(cases.index) == {2}


WEIGHTED = pd.DataFrame(
    {
        "a": [4, 4, 1.5, None, 7, 20],
        "town": ["x", "x", "y", None, "z", "y"],
        "w": [3, 1, 1, 2, 6, 0],
        "kind": [2, 1, None, 1, 2, 2],
    }
)
WEIGHING = DataSettings(sample_weight="w", truth="kind", incomplete="impute")


def test_weights_and_known_groups_go_beside_the_cases():
    prepared = prepare(WEIGHTED, WEIGHING, accepts=["any"])
    assert list(prepared.cases) == ["a", "town"]
    assert list(prepared.weights.items()) == [(3, 1), (2, 1), (1, 3), (4, 2), (5, 6)]
    assert prepared.truth.fillna("").to_dict() == {3: "", 2: "1", 1: "2", 4: "1", 5: "2"}
    assert prepared.unfitted.to_dict("index") == {6: {"a": 20, "town": 1}}
    assert prepared.take([1, 0]).weights.index.tolist() == [2, 3]


def test_blanks_are_filled_as_among_repeated_rows():
    repeated = WEIGHTED.loc[WEIGHTED.index.repeat(WEIGHTED.w), ["a", "town"]]
    expected = prepare(repeated, DataSettings(incomplete="impute"), accepts=["any"]).columns
    assert prepare(WEIGHTED.assign(w=WEIGHTED.w / 7), WEIGHING, accepts=["any"]).columns == expected


@pytest.mark.parametrize(("weight", "message"), [(None, "Row 2 .*'w' is blank"), (-1, "Row 2 .*'w' is -1")])
def test_a_blank_or_negative_weight_is_refused_by_row(weight, message):
    with pytest.raises(Refusal, match=message):
        prepare(WEIGHTED.assign(w=[1, weight, 1, 1, 2, 1]), WEIGHING)


@pytest.mark.parametrize("width", [1, 9, 100])
def test_cases_sort_by_every_column_in_turn(width):
    keys = np.random.default_rng(width).choice([0, 1, np.nan], (width, 200), p=[0.96, 0.02, 0.02])
    assert sorted_positions(keys).tolist() == np.lexsort(keys[::-1]).tolist()
