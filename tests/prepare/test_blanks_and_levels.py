"""Which cells are blanks although nobody declared them, and which spellings are one level."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from partita.schemas.settings import DataSettings
from partita.schemas.table import Declared, Table
from partita.stages.prepare.cases import prepare
from partita.stages.prepare.replay import replay

RATINGS = [1, 2, 3, 4, 5] * 4


def read(cells, declared=None, **settings):
    """The prepared column, after a check that a new table is cleaned in the same way."""
    table = Table(pd.DataFrame({"v": cells, "x": np.arange(len(cells)) + 0.5}), declared=declared or {})
    prepared = prepare(table, DataSettings(columns="*", incomplete="keep", **settings), accepts=["any"], sort=False)
    assert replay(table, prepared.columns).values.equals(prepared.cases)
    return prepared


def advised(message):
    """The settings that a message says to add."""
    return tomllib.loads(message.split(" add ")[-1].removesuffix(" under [data]."))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (range(18, 80), [999]),
        (range(18, 66), [99, 99]),
        (range(18, 80), [-1]),
        (np.linspace(-20, 35, 30), [-999, 9999]),
        (np.float32(np.linspace(2, 11, 30)), np.float32([99.9])),
        (RATINGS, [98, 99, -9]),
        (RATINGS, [8]),
        (RATINGS, [7, 8, 9]),
        (RATINGS, [-1, -1, -2]),
        ([*range(1, 8)] * 3, [9, 9, 9]),
        ([*range(11)] * 2, [77, 88]),
        ([0, 1] * 10, [9]),
    ],
)
def test_a_code_that_stands_apart_is_a_blank_until_the_advice_is_followed(values, codes):
    cells = np.array([*values, *codes])
    prepared = read(cells)
    assert prepared.cases.v.isna().tolist() == [False] * len(values) + [True] * len(codes)
    (notice,) = prepared.notices
    assert notice.code == "suspect_code"
    assert read(cells, **advised(notice.message)).cases.v.tolist() == cells.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        [*range(100)],
        [*range(10)] * 3,
        [-1, 0, 1, 2] * 5,
        [-2, -1, 1, 2] * 5,
        [1, 2, 3, 1000],
        [95, 96, 97] * 5,
        [1, 2, 8, 9] * 5,
        [0] * 60 + [1] * 9 + [2, 2, 3, 8],
        [1, 2, 3] * 20 + [10, 22, 41, 99],
        [10, 25, 50, 99] * 5,
        [199, 299, 499, 999] * 5,
        [0, 4.99, 9.99, 99.99] * 5,
    ],
)
def test_values_that_only_resemble_codes_stay(cells):
    assert read(cells).cases.v.tolist() == cells


def test_a_range_or_a_list_of_levels_says_that_a_code_is_a_value():
    assert read([*RATINGS, 9], valid={"v": [1, 9]}).cases.v.iloc[-1] == 9
    assert read([*RATINGS, 9], ordinal={"v": [1, 2, 3, 4, 5, 9]}).cases.v.iloc[-1] == 6
    assert read([*RATINGS, 9], ordinal={"v": []}).columns[0].levels == tuple("12345")


def test_a_code_that_many_columns_share_gets_one_warning():
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (40, 6))).add_prefix("q")
    answers.iloc[0] = 9
    prepared = prepare(answers)
    (notice,) = prepared.notices
    assert (len(prepared.cases), len(prepare(answers, DataSettings(**advised(notice.message))).cases)) == (39, 40)


def test_chance_gaps_in_a_wide_table_of_counts_cost_no_row():
    counts = np.random.default_rng(0).negative_binomial(0.3, 0.15, (40, 3000))
    assert len(prepare(counts).cases) == 40


@pytest.mark.parametrize(
    ("cells", "settings", "levels"),
    [
        (["male", "female", "NA", "N/A"], {}, ("female", "male")),
        (["M", "F", "NA"], {}, ("F", "M")),
        (["None", "Na", "NA", "some"], {"missing": {"v": []}}, ("NA", "None", "some")),
        (["None", "Na", "some", "null"], {}, ("Na", "None", "some")),
        (["EU", "APAC", "NA", "N/A"], {}, ("APAC", "EU", "NA")),
        (["Europe", "NA"], {"ordinal": {"v": ["NA", "Europe"]}}, ("NA", "Europe")),
        (["Europe", "NA"], {"recode": {"v": {"NA": "NA"}}}, ("Europe", "NA")),
    ],
)
def test_na_is_a_level_only_among_codes_or_if_it_is_listed(cells, settings, levels):
    assert read(cells, **settings).columns[0].levels == levels


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ({"ordinal": {"v": ["aa", "Aa", "AA"]}}, [3, 2, 1]),
        ({"recode": {"v": {"AA": 2, "Aa": 1, "aa": 0}}}, [2, 1, 0]),
        ({"recode": {"v": {"AA": "one", "Aa": "two"}}}, [1, 2, 0]),
    ],
)
def test_levels_that_the_settings_tell_apart_stay_apart(settings, codes):
    prepared = read(["AA", "Aa", "aa"], **settings)
    assert (prepared.cases.v.tolist(), prepared.notices) == (codes, ())


def test_the_advice_on_merged_levels_keeps_them_apart():
    cells = ["AA", "Aa", "aa", "B"]
    (notice,) = read(cells).notices
    assert read(cells, **advised(notice.message)).columns[0].levels == ("AA", "Aa", "B", "aa")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("extra", [{}, {"recode": {"v": {"": 0}}}])
def test_single_precision_cells_match_as_they_are_shown(dtype, extra):
    cells = np.float32([0.1, 0.2, 0.3, 0.7, 1.1, 1.2]).astype(dtype)
    found = read(cells, missing={"v": [0.3]}, valid={"v": [0.7, 1.1]}, **extra).cases.v
    assert found.notna().tolist() == [False, False, False, True, True, False]
    assert read(cells, missing={"v": [0.3]}, **extra).cases.v.isna().sum() == 1


@pytest.mark.parametrize(("measure", "blanks"), [(None, 1), ("scale", 1), ("ordinal", 1), ("nominal", 0)])
@pytest.mark.parametrize("label", ["Don’t know", "(6) Refused", "Weiß nicht"])
def test_a_code_labelled_as_no_answer_is_a_blank_but_among_unordered_categories(measure, blanks, label):
    declared = {"v": Declared({"1": "Low", "5": "High", "6": label}, measure=measure)}
    prepared = read([*RATINGS, 6], declared)
    assert prepared.cases.v.isna().sum() == len(prepared.notes) == blanks
    for note in prepared.notes:
        assert read([*RATINGS, 6], declared, **advised(note)).cases.v.notna().all()
