import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlwt

from partita.pipeline.readers import binary, read_chunks, read_table
from partita.schemas.errors import Refusal
from partita.schemas.prepared import Column
from partita.schemas.settings import DataSettings
from partita.stages.prepare.cases import prepare
from partita.stages.prepare.replay import replay

REGIONS = {1: "South, East", 2: "Nörd", 3: "None", 4: "Na"}


def coded(members):
    codes = {label: code for code, label in REGIONS.items()}
    return members.assign(region=members.region.map(codes), active=(members.active == "yes").astype(int))


@pytest.mark.parametrize("name", ["t.xlsx", "T.XLSX", "t.ods"])
def test_workbooks(name, members, tmp_path, assert_reads_as_members):
    members.to_excel(tmp_path / name.lower(), index=False)
    table = assert_reads_as_members((tmp_path / name.lower()).rename(tmp_path / name))
    assert table.cells.member[2] == "007"
    assert table.cells.balance.astype(str).tolist() == members.balance.astype(str).tolist()


def test_an_old_excel_file(members, tmp_path, assert_reads_as_members):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Members")
    for line, row in enumerate([members.columns, *members.to_numpy()]):
        for place, cell in enumerate(row):
            if not pd.isna(cell):
                sheet.write(line, place, cell)
    book.save(tmp_path / "t.xls")
    assert_reads_as_members(tmp_path / "t.xls")


def test_a_sheet_with_a_title_a_margin_and_numbers_as_text(members, tmp_path, assert_reads_as_members):
    income = [str(x).replace(".", ",") for x in members.income]
    share = [str(x) if row % 2 else x for row, x in enumerate(members.share)]
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as writer:
        pd.DataFrame({"About": ["Made up", "For a test"]}).to_excel(writer, sheet_name="Cover", index=False)
        frame = members.assign(income=income, share=share, balance=members.balance.map("{:_}".format))
        frame["balance"] = frame.balance.str.replace("_", " ")
        frame.to_excel(writer, sheet_name="Data", index=False, startrow=3, startcol=1)
        writer.sheets["Data"]["A1"] = "Members in 2024"
    assert "'Data'" in assert_reads_as_members(tmp_path / "t.xlsx", decimal=",").notes[0]


def test_true_numbers_in_a_sheet_are_not_taken_for_thousands(tmp_path):
    pd.DataFrame({"a": [1.234, "NA", 2.125], "b": ["1,5", "2,5", "3,5"]}).to_excel(tmp_path / "t.xlsx", index=False)
    table = read_table(tmp_path / "t.xlsx", DataSettings(decimal=","))
    assert prepare(table).cases.to_numpy().tolist() == [[1.234, 1.5], [2.125, 3.5]]


def test_a_formula_error_is_refused_as_in_a_text_file(tmp_path):
    pd.DataFrame({"a": [1, "#N/A", "#DIV/0!", 4], "b": [1, 5, 2, 3]}).to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(Refusal, match="Row 3 of column 'a' holds '#DIV/0!', which is not a number\\."):
        prepare(read_table(tmp_path / "t.xlsx"))


def test_several_tables_need_a_sheet(members, tmp_path, assert_reads_as_members):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as writer:
        members[:5].to_excel(writer, sheet_name="Wave 1", index=False)
        members.to_excel(writer, sheet_name="2024", index=False)
    for sheet in ("2024", 2024, 2):
        assert_reads_as_members(path, sheet=sheet)
    for sheet, message in ((None, 'sheet = "Wave 1"'), ("wave", "Did you mean 'Wave 1'"), (3, "from 1 to 2")):
        with pytest.raises(Refusal, match=message):
            read_table(path, DataSettings(sheet=sheet))


def test_parquet_whole_and_in_chunks(members, tmp_path, assert_reads_as_members, monkeypatch):
    path = tmp_path / "t.parquet"
    members.set_index("member").astype({"region": "category"}).to_parquet(path)
    assert "member" in assert_reads_as_members(path).cells

    monkeypatch.setattr(binary, "_BATCH_CELLS", 1)
    ids = pd.array([None, *range(2**60, 2**60 + 2499)], dtype="Int64")
    pd.DataFrame({"id": ids}).to_parquet(path)
    chunks = list(read_chunks(path, DataSettings(), 600))
    assert [chunk.first_row for chunk in chunks] == [1, 601, 1001, 1601, 2001]
    assert chunks[0].cells.id[2] == 2**60 + 1


def test_spss_labels_and_missing_codes(members, tmp_path, assert_reads_as_members):
    pyreadstat.write_sav(
        coded(members).fillna({"share": -9}),
        tmp_path / "t.sav",
        variable_value_labels={"region": REGIONS, "active": {0: "no", 1: "yes"}, "share": {-9: "Refused"}},
        missing_ranges={"share": [{"lo": -np.inf, "hi": -1}], "region": [9]},
        variable_measure={"region": "nominal", "active": "nominal", "share": "scale"},
    )
    table = assert_reads_as_members(tmp_path / "t.sav")
    assert table.cells.region.astype(str).isin(["1", "2", "3", "4"]).all()

    prepared = prepare(table, accepts=["any"])
    stored = [Column.model_validate_json(column.model_dump_json()) for column in prepared.columns]
    for other in (members, coded(members), table):
        assert replay(other, stored).values.loc[prepared.cases.index].equals(prepared.cases)
    assert replay(table, prepare(members, accepts=["any"]).columns).values.equals(replay(table, stored).values)


def test_spss_measurement_levels(tmp_path):
    frame = pd.DataFrame({"agree": [1, 3, 9, 4], "score": [1, 2, 2, 5], "shop": [10, 20, 20, 10]})
    labels = {1: "Never", 2: "Rarely", 3: "Often", 4: "Always", 9: "Refused"}
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        variable_value_labels={"agree": labels, "score": {1: "Worst", 2: "Poor", 5: "Best"}},
        missing_ranges={"agree": [9]},
        variable_measure={"agree": "ordinal", "score": "scale", "shop": "nominal"},
    )
    table = read_table(tmp_path / "t.sav")
    prepared = prepare(table)
    assert prepared.columns[0].levels == ("Never", "Rarely", "Often", "Always")
    assert prepared.cases.to_dict("list") == {"agree": [1, 3, 4], "score": [1, 2, 5]}
    assert "`numeric`" in prepared.excluded_columns["shop"]
    assert prepare(table, DataSettings(numeric="shop")).cases.shop.tolist() == [10, 20, 10]


def rating_scales(tmp_path, frame, labels):
    measures = dict.fromkeys(frame, "ordinal")
    labels = dict.fromkeys(frame, labels)
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels, variable_measure=measures)
    return read_table(tmp_path / "t.sav")


def test_a_scale_with_only_its_ends_labelled_keeps_its_spacing(tmp_path):
    frame = pd.DataFrame({"a": [0, 5, 9, 10], "b": [8, 0, 7, 8]})
    prepared = prepare(rating_scales(tmp_path, frame, {0: "Not at all", 10: "Very"}))
    assert prepared.cases.to_dict("list") == frame.to_dict("list")


def test_a_code_labelled_as_no_answer_has_no_rank(tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 4, 3], "b": [2, 2, 1, 1]})
    table = rating_scales(tmp_path, frame, {1: "No", 2: "Perhaps", 3: "Yes", 4: "Don’t know"})
    assert prepare(table).cases.index.tolist() == [1, 2, 4]
    assert prepare(table).notes[0].startswith("Read as blanks in a, b: 'Don’t know'.")


def test_an_outlying_code_under_another_label_is_a_blank(tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 9, 3] * 4, "b": [2, 2, 1, 1] * 4})
    prepared = prepare(rating_scales(tmp_path, frame, {1: "Nein", 2: "Teils", 3: "Ja", 9: "k. A."}))
    assert (len(prepared.cases), prepared.columns[0].levels) == (12, ("Nein", "Teils", "Ja"))


def test_stata_labels_and_extended_missing_values(members, tmp_path, assert_reads_as_members):
    frame = coded(members).astype({"share": object})
    frame.loc[3, "share"] = "a"
    pyreadstat.write_dta(
        frame,
        tmp_path / "t.dta",
        variable_value_labels={"region": REGIONS, "active": {0: "no", 1: "yes"}, "balance": {0: "Settled"}},
        missing_user_values={"share": ["a"]},
    )
    assert_reads_as_members(tmp_path / "t.dta")


FRAMES = {
    "nullable": lambda f: f.convert_dtypes(),
    "arrow": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda f: f.astype(object),
    "all text": lambda f: f.astype("string[python]"),
    "categorical": lambda f: f.astype({"region": "category", "active": "category"}),
    "arrow dictionary": lambda f: f.astype({"region": pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))}),
    "booleans": lambda f: f.assign(active=f.active == "yes"),
    "nullable booleans": lambda f: f.assign(active=(f.active == "yes").astype("boolean").mask(f.share.isna())),
    "decimals": lambda f: f.assign(income=[decimal.Decimal(str(x)) for x in f.income]),
    "sparse": lambda f: f.astype({"share": pd.SparseDtype(float)}),
    "repeated index": lambda f: f.set_axis([7] * len(f)),
    "multi-index": lambda f: f.set_index(["member", f.index]),
    "dates": lambda f: f.assign(
        joined=pd.date_range("2020-01-01", periods=len(f), tz="UTC"),
        born=datetime.date(1990, 1, 2),
        month=pd.period_range("2020-01", periods=len(f), freq="M"),
        stay=pd.to_timedelta(f.income, unit="s"),
    ),
    "odd objects": lambda f: f.assign(
        lists=[[row] for row in f.index],
        nested=pd.array([[row] for row in f.index], pd.ArrowDtype(pa.list_(pa.int64()))),
        blobs=[bytes([200, row]) for row in f.index],
        nothing=None,
    ),
}


@pytest.mark.parametrize("form", FRAMES)
def test_dataframes(form, members, assert_reads_as_members):
    frame = FRAMES[form](members)
    before = frame.copy()
    assert_reads_as_members(frame)
    assert frame.equals(before)


def test_names_become_unique_text():
    assert read_table(pd.DataFrame([[1, 2]])).cells.columns.tolist() == ["0", "1"]
    nested = pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("a", "mean"), ("b", "")]))
    assert read_table(nested).cells.columns.tolist() == ["a_mean", "b"]
    with pytest.raises(Refusal, match="two columns '1'"):
        read_table(pd.DataFrame([[1, 2]], columns=[1, "1"]))


def test_the_id_may_be_the_index(members):
    data = DataSettings(id="member")
    assert prepare(read_table(members.set_index("member"), data), data).ids[3] == "007"


def test_arrays():
    masked = np.ma.masked_equal([[1, 2], [3, 9], [5, 7]], 9)
    assert prepare(read_table(masked)).cases.to_dict("list") == {"x1": [1, 5], "x2": [2, 7]}
    with pytest.raises(Refusal, match=r"shape \(3,\)"):
        read_table(np.arange(3))


@pytest.mark.parametrize(("place", "weight"), [(0, None), (1, "age"), (2, None), (40, "factor"), (41, None)])
def test_spss_files_give_their_questions_and_weight(tmp_path, place, weight):
    frame = pd.DataFrame({"age": [30.0, 40.0], "remark": ["x" * 300, ""], "factor": [0.5, 1.5]})
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(frame, path, column_labels={"age": "How old are you?!"}, missing_ranges={"age": [999]})
    content = bytearray(path.read_bytes())
    content[76:80] = place.to_bytes(4, "little")  # The text fills the records 2 to 39.
    path.write_bytes(content)
    table = read_table(path)
    assert table.questions == {"age": "How old are you?!"}
    assert table.weight == weight
