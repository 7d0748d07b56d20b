"""Which columns are bookkeeping, and which only resemble it."""

import re

import numpy as np
import pandas as pd
import pytest

from partita.schemas.errors import Refusal
from partita.schemas.settings import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.cases import prepare

ROWS = 60
rng = np.random.default_rng(0)
MEASURED = pd.DataFrame({"a": rng.normal(size=ROWS), "b": rng.normal(size=ROWS)})
SCATTERED = rng.choice(5000, ROWS, replace=False)
WITH_GAPS = rng.choice(70, ROWS, replace=False)
RESTARTING = np.arange(ROWS) % 25
YEARS = rng.integers(1950, 2005, ROWS)
WAVES = rng.choice([2021, 2022], ROWS)
ZIPS = rng.choice([94110, 10115, 60614, 2134], ROWS)
AROUND_ONE = rng.gamma(9, 1 / 9, ROWS)
DAYS = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 600 * 24, ROWS), "h"))
SECONDS = (DAYS - pd.Timestamp(0)) // pd.Timedelta("1s")
SERIALS = SECONDS // 86400 + 25569


def table_with(name, cells):
    return pd.concat([pd.DataFrame({name: np.resize(cells, ROWS)}), MEASURED], axis=1)


def each(names, cells, *rest):
    return [pytest.param(name, cells, *rest, id=name) for name in names.split(", ")]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        *each("n, x", WITH_GAPS, "row counter"),
        *each("id, customer_id, CustomerID, Case No, userid, Kundennummer", SCATTERED, "identifier"),
        *each("X, X.1, rownames, Unnamed: 0, unnamed_1, ...1, index", SCATTERED, "row names"),
        *each("X, row.names, Unnamed: 0.1, level_0, index", RESTARTING, "row names"),
        *each("zip_code, ZIP5, Postal Code, billingPostcode, PLZ, Código Postal, CAP", ZIPS, "postcode"),
        *each("postcode", ["SW1A 1AA", "M1 1AE", "CB2 3QG"], "postcode"),
        *each("phone, Mobile No, Téléphone, Telefonnummer", rng.integers(4e9, 5e9, 9), "phone"),
        *each("tel", ["(555) 123-4567", "+49 30 901820"], "phone"),
        *each("year, SurveyYear, Jahr, Año, year_of_interview, FY, Erhebungsjahr", WAVES, "year or wave"),
        *each("wave, Welle, survey_round", [1, 2, 3], "year or wave"),
        *each("wave", ["Wave 1", "Wave 2"], "year or wave"),
        *each("created_at, v", DAYS.dt.strftime("%Y%m%d").astype(int), "dates"),
        *each("period", DAYS.dt.strftime("%Y%m").astype(int), "dates"),
        *each("order_date, Kaufdatum, created", SERIALS, "dates"),
        *each("timestamp, last_login, time", SECONDS * 1000, "dates"),
        *each("weight, wt, Gewicht, final_wgt, poids", AROUND_ONE, "sampling weight"),
        *each("sample_weight, WTMEC2YR, fnlwgt, pweight", 900 * AROUND_ONE, "sampling weight"),
        *each("name", [f"person {row}" for row in range(ROWS)], "nearly all distinct"),
        *each("v", [1.5, 2.5, np.nan, np.nan, np.nan], "over half blank"),
        *each("cluster, cluster_name_input, BC2_k3, cv_predicted", [1, 2], "earlier run"),
    ],
)
def test_bookkeeping_is_left_out_until_the_setting_in_its_reason_names_it(name, cells, reason):
    table = table_with(name, cells)
    given = prepare(table, accepts=["any"]).excluded_columns[name]
    assert reason in given
    (key,) = re.findall(r"`(\w+)` overrules", given)
    assert name in prepare(table, DataSettings(**{key: name}), accepts=["any"]).cases


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *each("paid, number_of_visits, income, x, X1, income_by_zip, mobile, market_cap, time", SCATTERED),
        *each("birth_year, year_of_birth, YearBuilt, Geburtsjahr, price", YEARS),
        *each("weight, wt, final_weight, X, wave", 70 * AROUND_ONE),
        *each("weight_kg, birth weight, relwt, ratio", AROUND_ONE),
        *each("year, Number, index, cluster_size, zip, golf", rng.integers(1, 5, ROWS)),
        *each("salary, sales_to_date", SERIALS),
        *each("revenue", SECONDS),
        *each("phone", ["Android", "iOS", "none"]),
        *each("v", [1.5, 2.5, 4, np.nan]),
        *each("charge", 1.6e-19 * AROUND_ONE),
        *each("count", 2**50 + RESTARTING),
    ],
)
def test_measurements_and_categories_stay(name, cells):
    assert prepare(table_with(name, cells), accepts=["any"]).excluded_columns == {}


def test_a_coordinate_x_is_known_by_its_y():
    assert prepare(table_with("X", SCATTERED).assign(Y=SCATTERED[::-1])).excluded_columns == {}


def test_the_weight_in_a_files_header_is_left_out():
    assert "weight" in prepare(Table(table_with("v7", 900 * AROUND_ONE), weight="v7")).excluded_columns["v7"]


def test_a_survey_platforms_own_fields_are_left_out():
    table = table_with("Duration (in seconds)", SCATTERED).assign(Finished=RESTARTING % 2)
    assert prepare(table).excluded_columns == {}
    assert list(prepare(table.assign(ResponseId=[f"R_{row}" for row in range(ROWS)])).cases) == ["a", "b"]


@pytest.mark.parametrize(
    "cells",
    [[0.3, 0.1 + 0.2], [1, 0.999999999999999], np.float32([0.3, 0.30000004]), (AROUND_ONE + 0.1) - AROUND_ONE - 0.1],
)
@pytest.mark.parametrize("accepts", ["numeric", "any"])
def test_a_column_that_is_constant_but_for_rounding_is_constant(cells, accepts):
    assert prepare(table_with("v", cells), accepts=[accepts]).excluded_columns == {"v": "constant"}


def test_named_and_spare_columns_are_not_left_out():
    frame = table_with("id", SCATTERED).assign(cluster="a")
    assert list(prepare(frame, DataSettings(columns=["b", "id"])).cases) == ["id", "b"]
    assert list(prepare(frame, DataSettings(columns="a"), spare=["cluster"]).cases) == ["a", "cluster"]
    with pytest.raises(Refusal, match="Remove it from `exclude`"):
        prepare(frame, DataSettings(exclude="a"), spare=["a"])


def test_what_is_not_clustered_is_described_on_request_unless_it_singles_rows_out():
    table = table_with("year", WAVES).assign(
        region=np.resize(["north", "south", "east"], ROWS), zip=ZIPS, id=SCATTERED, private=np.resize(["p", "q"], ROWS)
    )
    assert list(prepare(table, DataSettings(exclude="private"), describe_rest=True).described) == ["year", "region"]
    assert "b" in prepare(table, DataSettings(columns="a"), describe_rest=True).described
    assert prepare(table).described.empty


def test_columns_carry_what_views_need():
    cells = pd.DataFrame({"born": YEARS, "price": [f"€{year}" for year in YEARS], "share": ["5%", "7%", "8%"] * 20})
    columns = prepare(Table(cells, questions={"born": "When were you born?"})).columns
    assert [(column.question, column.unit, column.is_year) for column in columns] == [
        ("When were you born?", None, True),
        (None, "€", False),
        (None, "%", False),
    ]


def test_the_labelled_tables_keep_every_column_that_varies(shared):
    paths = sorted((shared / "recovery").glob("[rm]*/*.csv.gz"))
    assert paths
    for path in paths:
        prepared = prepare(pd.read_csv(path).filter(regex="^(?!truth)"), accepts=["any"])
        assert set(prepared.excluded_columns.values()) <= {"constant"}, path.name
        assert "suspect_code" not in [notice.code for notice in prepared.notices], path.name
