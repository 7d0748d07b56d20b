"""Other libraries' tables, and the binary formats."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xarray as xr
from scipy import sparse

from partita.pipeline.readers import read_chunks, read_table
from partita.schemas.errors import Refusal
from partita.schemas.settings import DataSettings
from partita.stages.prepare.cases import prepare

TABLES = {
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "polars categories": lambda frame: pl.from_pandas(frame).cast({"region": pl.Categorical}),
    "arrow": pa.Table.from_pandas,
    "arrow stream": lambda frame: pa.Table.from_pandas(frame).to_reader(5),
    "xarray": xr.Dataset.from_dataframe,
    "dask": lambda frame: dd.from_pandas(frame, 3),
    "dict": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_records(index=False),
}
X = np.array([[1.5, 0], [0, 2], [3, 4.5]])


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_keeps_its_names(kind, members, assert_reads_as_members):
    assert assert_reads_as_members(TABLES[kind](members)).cells.columns.tolist() == members.columns.tolist()


@pytest.mark.parametrize(
    "convert", [sparse.csr_array, sparse.coo_matrix, da.from_array, xr.DataArray, np.ndarray.tolist]
)
def test_an_array_gets_numbered_names(convert):
    assert read_table(convert(X)).cells.to_dict("list") == {"x1": [1.5, 0, 3], "x2": [0, 2, 4.5]}


def test_a_data_array_is_named_by_its_coordinates():
    array = xr.DataArray(X, coords={"shop": list("abc"), "measure": ["spend", "visits"]})
    assert read_table(array, DataSettings(id="shop")).cells.columns.tolist() == ["shop", "spend", "visits"]


@pytest.mark.parametrize("source", [3, {"a": 1}, [[1, 2], [3]], xr.DataArray(np.zeros((2, 2, 2))), object()])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(Refusal, match="cases by variables"):
        read_table(source)


def test_text_that_was_decoded_wrongly_is_refused_with_its_column():
    words = ["K\udcf6ln", "Bonn", "Ulm"]
    with pytest.raises(Refusal, match=r"Column 'town' has 'K.udcf6ln'.*encoding"):
        read_table(pd.DataFrame(X).assign(town=pd.Series(words, dtype=object)))
    with pytest.raises(Refusal, match=r"name of column 1 has 'K.udcf6ln'"):
        read_table(pd.DataFrame(X, columns=pd.Index(words[:2], dtype=object)))


def test_feather_and_npy(members, tmp_path, assert_reads_as_members):
    members.to_feather(tmp_path / "t.feather")
    assert_reads_as_members(tmp_path / "t.feather")
    np.save(tmp_path / "t.npy", X)
    np.testing.assert_array_equal(read_table(tmp_path / "t.npy").cells, X)
    np.save(tmp_path / "t.npy", X.astype(object))
    with pytest.raises(Refusal, match="cannot be read as an array"):
        read_table(tmp_path / "t.npy")


def test_a_folder_of_parquet_files(members, tmp_path, assert_reads_as_members):
    members[:10].to_parquet(tmp_path / "part.0.parquet", index=False)
    members[10:].to_parquet(tmp_path / "part.1.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    assert_reads_as_members(tmp_path)
    assert [chunk.first_row for chunk in read_chunks(tmp_path, DataSettings(), 100)] == [1, 11]
    members.to_parquet(tmp_path / "by", partition_cols=["active"])
    assert read_table(tmp_path / "by").cells["active"].tolist() == sorted(members["active"])


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_categories_that_are_numbers_stay_categories(tmp_path, form):
    branch, size = pd.Categorical([10, 30, None, 20, 10]), pd.Categorical([1, 2, 3, 3, 1], ordered=True)
    getattr(pd.DataFrame({"branch": branch, "size": size}), f"to_{form}")(tmp_path / f"t.{form}")
    columns = prepare(read_table(tmp_path / f"t.{form}"), accepts=["any"]).columns
    assert [(c.type, c.levels) for c in columns] == [("nominal", ("10", "20", "30")), ("ordinal", ("1", "2", "3"))]


@pytest.mark.parametrize("form", ["csv", "csv.gz", "xlsx", "parquet", "feather", "dta"])
def test_reading_holds_to_the_memory_limit(tmp_path, form):
    frame, path = pd.DataFrame(np.ones((500, 4)), columns=list("abcd")), tmp_path / f"t.{form}"
    writer = {"csv.gz": "csv", "xlsx": "excel", "dta": "stata"}.get(form, form)
    getattr(frame, f"to_{writer}")(path)
    assert len(read_table(path, memory=10**6).cells) == 500
    with pytest.raises(Refusal, match="--memory"):
        read_table(path, memory=10**4)


SECONDS = (pd.Timestamp("2021-07-01").date() - pd.Timestamp("1582-10-14").date()).total_seconds()


@pytest.mark.parametrize(
    ("display", "number"),
    [
        *dict.fromkeys(["DATE11", "MOYR8", "QYR8", "WKYR10", "SDATE10", "DATETIME20", "YMDHMS19"], SECONDS).items(),
        *dict.fromkeys(["%td", "%tdDD/NN/CCYY", "%-td", "%dM_d,_CY"], 22_462).items(),
        ("%tc", 22_462 * 86_400_000),
        ("%tm", 61 * 12 + 6),
        ("%tq", 61 * 4 + 2),
        ("%th", 61 * 2 + 1),
    ],
)
def test_every_date_format_is_a_date(tmp_path, display, number):
    write, path = (pyreadstat.write_dta, "t.dta") if display[0] == "%" else (pyreadstat.write_sav, "t.sav")
    write(pd.DataFrame({"seen": [number, None, 1e18, -1e14]}), tmp_path / path, variable_format={"seen": display})
    assert read_table(tmp_path / path).cells["seen"].tolist() == [pd.Timestamp("2021-07-01"), *[pd.NaT] * 3]


def test_weeks_years_times_and_declared_codes(tmp_path):
    frame = pd.DataFrame({"week": [61 * 52 + 1.0], "year": [2021.0]})
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_format={"week": "%tw", "year": "%ty"})
    assert read_table(tmp_path / "t.dta").cells.iloc[0].tolist() == [pd.Timestamp("2021-01-08"), pd.Timestamp("2021")]
    frame, formats = pd.DataFrame({"day": [-9.0], "at": [45_000.0]}), {"day": "DATE11", "at": "TIME8"}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_format=formats, missing_ranges={"day": [-9]})
    assert list(map(str, read_table(tmp_path / "t.sav").cells.iloc[0])) == ["NaT", "12:30:00"]
