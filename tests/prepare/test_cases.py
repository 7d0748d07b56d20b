"""Which rows stay and in what order, and that a new table is cleaned as the first was."""

import numpy as np
import pandas as pd
import pytest

from partita.schemas.errors import Refusal
from partita.schemas.settings import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.cases import prepare
from partita.stages.prepare.replay import replay

GAPPY = pd.DataFrame(
    {
        "name": ["007", "b", "c", "d", "e", "f"],
        "a": [4, 1, None, 10, 1, None],
        "town": ["y", "x", "y", None, "x", None],
        "size": ["L", "S", "S", "L", None, None],
        "age": [None, 30, 40, 50, 60, 70],
    }
)
SETTINGS = {"id": "name", "describe": "age", "ordinal": {"size": ["S", "M", "L"]}}


def gappy(incomplete):
    return prepare(GAPPY, DataSettings(incomplete=incomplete, **SETTINGS), accepts=["any"])


def survey(seed, n=60):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "town": rng.choice(["Ely", "ely ", "ELY", "Rye", "NA", ""], n),
            "rating": rng.choice(["1", "2", "5", "9", "NA"], n),
            "smoker": rng.choice(["yes", "No", "-"], n),
            "spend": rng.choice(["-0.0", "0", "$1,200.50", "<5", "3e9", ""], n),
        }
    )


def survey_settings(incomplete):
    return DataSettings(
        ordinal={"rating": []},
        missing={"rating": 9},
        recode={"spend": {"<5": 2.5}},
        valid={"spend": [0, 5000]},
        incomplete=incomplete,
    )


def test_dropped_rows_keep_their_numbers_and_a_described_blank_costs_none():
    prepared = gappy("drop")
    assert prepared.cases.to_dict("index") == {
        2: {"a": 1, "town": 0, "size": 1},
        1: {"a": 4, "town": 1, "size": 3},
    }
    assert prepared.described.age.isna().to_dict() == {2: False, 1: True}
    assert prepared.ids.to_dict() == {2: "b", 1: "007"}
    assert [column.role for column in prepared.columns] == ["clustered"] * 3 + ["described"]
    (notice,) = prepared.notices
    assert (prepared.total_rows, notice.code) == (6, "rows_dropped")
    assert "4 of 6 rows" in notice.message


def test_only_analysed_columns_cost_rows():
    assert sorted(prepare(GAPPY, DataSettings(**SETTINGS)).cases.index) == [1, 2, 4]


def test_imputing_takes_the_median_or_the_first_commonest_level():
    prepared = gappy("impute")
    assert prepared.cases.loc[6].tolist() == [2.5, 0, 1]
    assert prepared.imputed == {"a": 2, "town": 2, "size": 2}
    assert [notice.code for notice in prepared.notices] == ["imputed"]
    assert prepared.described.age.isna().sum() == 1


def test_keeping_sorts_blanks_last_and_drops_a_row_with_no_value():
    assert gappy("keep").cases.index.tolist() == [2, 5, 1, 4, 3]


def test_constant_means_on_the_rows_that_are_left():
    frame = pd.DataFrame({"a": [1, 2, None], "b": [3, 5, 6], "c": [7, 7, 8]})
    assert prepare(frame, DataSettings(columns=["a", "b", "c"])).excluded_columns == {"c": "constant"}


@pytest.mark.parametrize("incomplete", ["drop", "impute", "keep"])
@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_rows_changes_nothing(incomplete, seed):
    frame, data = survey(seed), survey_settings(incomplete)
    first = prepare(frame, data, accepts=["any"])
    second = prepare(frame.sample(frac=1, random_state=seed), data, accepts=["any"])
    assert first.cases.to_numpy().tobytes() == second.cases.to_numpy().tobytes()
    assert (first.columns, first.notices) == (second.columns, second.notices)

    unsorted = prepare(frame, data, accepts=["any"], sort=False).cases
    assert unsorted.index.is_monotonic_increasing
    assert first.cases.equals(unsorted.iloc[np.lexsort(unsorted.to_numpy().T[::-1])])


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"b": ["p", "q"]}, {}, "no column is usable. Left out: b .*gower.*separator"),
        ({"b": [3, 3]}, {}, r"no column is usable. Left out: b \(constant"),
        ({"a": [1, 2, None], "b": [None, 3, 4]}, {}, "2 complete cases, but the table has 1"),
        ({"a": [1.5], "b": [2.5]}, {}, "2 complete cases, but the table has 1"),
        ({"a": [], "b": []}, {}, "no rows"),
        (
            {"a": [1, 2, 4], "b": [3, 4, 9], "c": ["p", "q", "p "]},
            {"id": "c"},
            "Rows 1 and 3 .* both hold 'p'",
        ),
        ({"a": [1, 2], "b": [3, 4], "c": ["p", None]}, {"id": "c"}, "Row 2 of the id column 'c' is blank"),
    ],
)
def test_refusals(columns, settings, message):
    with pytest.raises(Refusal, match=message):
        prepare(pd.DataFrame(columns), DataSettings(**settings))


@pytest.mark.parametrize(
    "foot", [[["Total", 1, 1]], [[None, 21.5, 30]], [["Grand total:", 21.5, 30], ["Source: us", None, None]]]
)
def test_a_row_of_totals_is_refused_until_confirmed(foot):
    frame = pd.DataFrame([["a", 1.5, 2], ["b", 3, 9], ["c", 8, 4], ["d", 2, 7], ["e", 7, 8], *foot])
    with pytest.raises(Refusal, match=f"Row 6, at the foot.*footer_rows = {len(foot)}"):
        prepare(frame)
    assert len(prepare(frame, DataSettings(footer_rows=0)).cases) == 6


SHOPS = pd.DataFrame({"shop": list("abcdefghijkl"), "a": np.arange(12) ** 2 + 0.5, "b": np.arange(12) % 5 + 1.5})


def with_row(position, shop, values):
    return pd.concat([SHOPS[:position], pd.DataFrame([[shop, *values]], columns=SHOPS.columns), SHOPS[position:]])


@pytest.mark.parametrize(
    ("position", "label", "summed"),
    [
        (0, "Total", slice(12)),
        (0, None, slice(12)),
        (5, "Insgesamt", slice(12)),
        (5, "All shops", slice(12)),
        (6, "North Total", slice(6)),
        (4, "Subtotal", slice(4)),
    ],
)
def test_totals_at_the_top_or_in_the_middle_are_refused_until_confirmed(position, label, summed):
    frame = with_row(position, label, SHOPS[["a", "b"]][summed].sum())
    with pytest.raises(Refusal, match=f"Row {position + 1} .* looks like totals.*footer_rows = 0"):
        prepare(frame)
    assert len(prepare(frame, DataSettings(footer_rows=0)).cases) == 13


def test_a_firm_called_total_is_a_case():
    assert len(prepare(with_row(5, "Total", [30, 2])).cases) == 13


def test_what_only_resembles_totals_is_a_case():
    frame = pd.DataFrame({"rating": ["Average", "Good", "Average"], "a": [0, 2, 2], "b": [3, 0, 3]})
    assert len(prepare(frame).cases) == 3


@pytest.mark.parametrize("incomplete", ["drop", "impute", "keep"])
def test_replay_gives_the_prepared_values_also_in_chunks(incomplete):
    frame = survey(4)
    prepared = prepare(frame, survey_settings(incomplete), accepts=["any"])
    whole = replay(Table(frame[frame.columns[::-1]].assign(other=1)), prepared.columns)
    assert whole.unseen == {}
    assert whole.values.loc[prepared.cases.index].equals(prepared.cases)
    chunks = [Table(frame[at : at + 3].reset_index(drop=True), first_row=at + 1) for at in range(0, 60, 3)]
    assert pd.concat(replay(chunk, prepared.columns).values for chunk in chunks).equals(whole.values)


def test_replay_matches_other_types_and_reports_unseen_levels():
    first = pd.DataFrame({"shop": ["007", "120"], "rating": ["1", "3"], "smoker": ["yes", "no"], "bit": ["0", "1"]})
    columns = prepare(first, DataSettings(ordinal={"rating": []}), accepts=["any"]).columns
    new = pd.DataFrame({"shop": [7, 8, 8], "rating": [3.0, 2.0, None], "smoker": [1, 0, 2], "bit": [True] * 3})
    replayed = replay(new, columns)
    np.testing.assert_array_equal(replayed.values, [[0, 2, 1, 1], [-1, np.nan, 0, 1], [-1, np.nan, np.nan, 1]])
    assert replayed.unseen == {"shop": {"8": 2}, "rating": {"2": 1}, "smoker": {"2": 1}}


def test_replay_refuses_a_missing_column_and_a_stray_cell():
    columns = prepare(pd.DataFrame({"spend": [1, 2], "visits": [3, 5]})).columns
    with pytest.raises(Refusal, match=r"lacks 'visits'.*'Visits'"):
        replay(pd.DataFrame({"spend": [1], "Visits": [2]}), columns)
    with pytest.raises(Refusal, match="Row 101 of column 'spend' holds 'lots'"):
        replay(Table(pd.DataFrame({"spend": ["lots"], "visits": [2]}), first_row=101), columns)


COUNTS = pd.DataFrame({"oak": [0, 3, 0, 7, 2], "elm": [4, 0, 0, 2, 2], "ash": [2, 5, 3, 0, 0]})


def test_blanks_can_stand_for_zero_in_every_column():
    sparse = COUNTS.mask(COUNTS == 0)
    prepared = prepare(sparse, DataSettings(recode={"*": {"": 0}}))
    assert prepared.cases.equals(prepare(COUNTS).cases)
    assert replay(sparse, prepared.columns).values.to_numpy().tolist() == COUNTS.to_numpy().tolist()


def test_a_column_of_totals_is_left_out_unless_it_is_named():
    table = COUNTS.assign(Total=COUNTS.sum(axis=1))
    assert prepare(table).excluded_columns == {"Total": "the sum of the other columns; `columns` overrules"}
    assert prepare(table, DataSettings(columns=list(table))).excluded_columns == {}
    assert prepare(table.assign(Total=table["Total"] * 2)).excluded_columns == {}
