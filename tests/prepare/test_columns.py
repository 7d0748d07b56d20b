"""What a column is taken for, and how its cells are read."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from partita.schemas.errors import Refusal
from partita.schemas.prepared import Column
from partita.schemas.settings import DataSettings
from partita.stages.prepare.cases import prepare


def beside_numbers(cells, name="v"):
    steps = np.arange(len(cells))
    return pd.DataFrame({name: cells, "x": steps + 0.5, "y": steps % 2 + 0.25})


def read(cells, **settings):
    data = DataSettings(columns=["v", "x"], incomplete="keep", **settings)
    prepared = prepare(beside_numbers(cells), data, accepts=["any"], sort=False)
    values = [None if np.isnan(value) else value for value in prepared.cases.v]
    return prepared.columns[0], values, prepared.notices


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" 12 ", 12), ("+1e3", 1000), (".5", 0.5), ("−4", -4), ("4-", -4), ("(1,234.50)", -1234.5),
        ("$1,234,567", 1234567), ("-$5", -5), ("$-5", -5), ("$ (5)", -5), ("R$ 7", 7), ("5 €", 5),
        ("EUR 5", 5), ("5 kr.", 5), ("1'234.5", 1234.5), ("1\u00a0234", 1234), ("12,34,567", 1234567),
        ("$1e-2", 0.01),
        *((blank, None) for blank in ("NA", "N/A", "n/a", "NaN", "null", "NULL", ".", "-", "#N/A", "", " ")),
    ],
)  # fmt: skip
def test_spellings_of_a_number(cell, number):
    column, values, _ = read([cell, "2.5", "3.5", "4"])
    assert (column.type, values) == ("numeric", [number, 2.5, 3.5, 4])


def test_percentages_are_the_shares_that_a_spreadsheet_holds():
    assert read(["12.3%", "-5 %", "0", "1e1%"])[1] == [0.123, -0.05, 0, 0.1]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "<5", "3"], "Row 2 of column 'v' holds '<5'"),
        (["1", "2", "12 kg"], "Row 3 of column 'v' holds '12 kg'"),
        (["1", "None", "3"], "Row 2 of column 'v' holds 'None'"),
        ([f"{weight} kg" for weight in range(50, 70)], "Row 1 of column 'v' holds '50 kg'"),
        (["1", "-Inf", "3"], "Row 2 of column 'v' is infinite"),
        (["$1", "1e999", "3"], "Row 2 of column 'v' is infinite"),
        ([1, 2, np.inf], "Row 3 of column 'v' is infinite"),
        (["$1", "2", "€3"], r"row 1 holds '\$1' and row 3 holds '€3'"),
        (["10%", "20", "30%"], "row 1 holds '10%' and row 2 holds '20'"),
    ],
)
def test_a_column_of_numbers_is_refused_by_cell_and_never_dropped(cells, message):
    frame = beside_numbers(cells)
    with pytest.raises(Refusal, match=message):
        prepare(frame)
    assert list(prepare(frame, DataSettings(exclude="v")).cases) == ["x", "y"]


def test_recodes_come_before_missing_codes_and_the_valid_range():
    settings = {
        "recode": {"v": {"<5": 2.5, 7: 999, "8": 80, "?": ""}},
        "missing": {"v": [999, "refused", "inf"]},
        "valid": {"v": [0, 50]},
    }
    cells = ["<5", "7.0", "8", "999.00", "Refused", "50", "-1", "?", "inf"]
    assert read(cells, **settings)[1] == [2.5, None, None, None, None, 50, None, None, None]
    assert read([1, 999, np.inf, 51, 3], **settings | {"recode": {}})[1] == [1, None, None, None, 3]


@pytest.mark.parametrize(
    ("cells", "kind", "levels", "values"),
    [
        ([0, 1, None], "binary", ("0", "1"), [0, 1, None]),
        (["Yes", "no ", "NA", "Y"], "binary", ("no", "yes"), [1, 0, None, 1]),
        ([True, False, None], "binary", ("false", "true"), [1, 0, None]),
        (["M", "F", "M"], "nominal", ("F", "M"), [1, 0, 1]),
        (["None", "NA", "", "some"], "nominal", ("None", "some"), [0, None, None, 1]),
        ([1, 2, None, 2], "binary", (), [1, 2, None, 2]),
        (["Ja", "nein"], "binary", ("nein", "ja"), [1, 0]),
        (["007", "120", "007"], "nominal", ("007", "120"), [0, 1, 0]),
        (["07", "12", "03"], "numeric", (), [7, 12, 3]),
        (["2 rooms", "3 rooms"], "nominal", ("2 rooms", "3 rooms"), [0, 1]),
        (pd.Categorical([10, 9, None]), "nominal", ("9", "10"), [1, 0, None]),
        (
            pd.Categorical(["L", "S", None], ["S", "M", "L"], ordered=True),
            "ordinal",
            ("S", "M", "L"),
            [3, 1, None],
        ),
    ],
)
def test_types_and_codes(cells, kind, levels, values):
    column, found, _ = read(cells)
    assert (column.type, column.levels, found) == (kind, levels, values)


def test_types_in_the_settings():
    column, values, _ = read(["10", "9", "NA", "10.0"], nominal="v")
    assert (column.levels, values) == (("9", "10"), [1, 0, None, 1])
    assert read(["l", "S", "NA"], ordinal={"v": ["S", "M", "L"]})[1] == [3, 1, None]
    assert read([10, 2, 35, 2], ordinal={"v": []})[1] == [2, 1, 3, 1]
    assert read(["007", "120"], numeric="v")[1] == [7, 120]


@pytest.mark.parametrize(
    ("levels", "message"),
    [(["S", "M"], "Row 2 .* 'XL', which is none of its levels"), ([], "no order"), (["S", "S"], "twice")],
)
def test_ordinal_levels_must_cover_the_column(levels, message):
    with pytest.raises(Refusal, match=message):
        read(["S", "XL"], ordinal={"v": levels})


def test_spaces_merge_levels_in_silence_and_letter_case_with_a_warning():
    column, values, notices = read(["North", " North\u00a0", "café", "cafe\u0301"])
    assert (len(column.levels), values, notices) == (2, [1, 1, 0, 0], ())
    column, values, (notice,) = read(["NORTH", "north", "north", "south"])
    assert (column.levels, values) == (("north", "south"), [0, 0, 0, 1])
    assert notice.code == "levels_merged"
    assert "'north' = 'NORTH'" in notice.message


MIXED = pd.DataFrame(
    {
        "count": [0, 3, 7, 1],
        "bit": [0, 1, 1, 0],
        "none": [0, 0, 0, 0],
        "smoker": ["yes", "no", "no", "yes"],
        "size": pd.Categorical(["S", "L", "L", "S"], ["S", "L"], ordered=True),
        "town": ["a", "b", "a", "c"],
    }
)


@pytest.mark.parametrize(
    ("accepts", "presence", "expected"),
    [
        (["numeric"], False, "count bit size"),
        (["binary"], False, "bit none smoker"),
        (["binary"], True, "count bit none smoker"),
        (["numeric", "binary"], False, "count bit none smoker size"),
        (["any"], False, "count bit smoker size town"),
    ],
)
def test_each_kind_of_metric_gets_the_columns_it_can_use(accepts, presence, expected):
    prepared = prepare(MIXED, accepts=accepts, presence=presence)
    assert list(prepared.cases) == expected.split()
    assert set(prepared.excluded_columns) == set(MIXED) - set(expected.split())
    assert all(column.usable_by(accepts, presence) for column in prepared.columns)
    assert all(Column.model_validate_json(column.model_dump_json()) == column for column in prepared.columns)


@pytest.mark.parametrize(
    ("name", "message"), [("town", "gower"), ("smoker", "jaccard"), ("day", "dates"), ("empty", "no values")]
)
def test_a_named_column_that_cannot_be_used_is_refused(name, message):
    with pytest.raises(Refusal, match=f"'{name}'.*{message}"):
        prepare(MIXED.assign(day="2024-01-31", empty=None), DataSettings(columns=["count", "bit", name]))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *((key, "cuont") for key in ("columns", "exclude", "describe", "id", "numeric", "nominal")),
        *((key, {"cuont": [1, 2]}) for key in ("ordinal", "missing", "valid")),
        ("recode", {"cuont": {1: 2}}),
    ],
)
def test_an_unknown_name_gets_the_nearest(key, value):
    with pytest.raises(Refusal, match=f"`{key}`.*'cuont'. Did you mean 'count'"):
        prepare(MIXED, DataSettings(**{key: value}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": "a", "describe": "a"}, "both `columns` and `describe`"),
        ({"nominal": "a", "ordinal": {"a": []}}, "both `nominal` and `ordinal`"),
        ({"valid": {"a": [5, 0]}}, r"\[0, 5\]"),
        ({"encoding": "klingon"}, "text encoding"),
        ({"separator": '"'}, "other than a quote"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        DataSettings(**settings)


def test_a_wide_table_of_text_reads_as_its_columns_do_alone():
    numbers = pd.DataFrame(np.random.default_rng(0).integers(100, 900, (12, 200))).add_prefix("v")
    text = numbers.astype("str").assign(v7=["007", "120", "333"] * 4, v8=["a", "b", "c"] * 4, v9=["$1", "$2", "$4"] * 4)
    prepared = prepare(text, accepts=["any"], sort=False)
    assert [column.name for column in prepared.columns if column.type == "nominal"] == ["v7", "v8"]
    expected = numbers.assign(v7=[0, 1, 2] * 4, v8=[0, 1, 2] * 4, v9=[1, 2, 4] * 4)
    np.testing.assert_array_equal(prepared.cases, expected)
