"""What a sheet shows, but its cells do not hold."""

import subprocess
import sys
from zipfile import ZipFile

import openpyxl
import pytest

from partita.pipeline.readers import read_table
from partita.schemas.errors import Refusal
from partita.schemas.settings import DataSettings

ROWS = [["region", "spend", "visits"], ["north", 1.5, 2], [None, 2.5, 3], [None, 3.5, 5], ["south", 4.5, 7]]


@pytest.fixture
def workbook(tmp_path):
    def saved(rows=ROWS, merged=(), change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        change(book.active)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return saved


def test_a_merged_cell_fills_its_range_but_a_merged_title_is_no_header(workbook):
    cells = read_table(workbook([["Shops"], *ROWS], ["A1:C1", "A3:A5", "B6:C6"])).cells
    assert cells.to_dict("list") == {
        "region": ["north", "north", "north", "south"],
        "spend": [1.5, 2.5, 3.5, 4.5],
        "visits": [2, 3, 5, 4.5],
    }


def test_a_merged_note_is_no_value(workbook):
    cells = read_table(workbook([*ROWS, ["Source: our tills"]], ["A6:C6"])).cells
    assert cells["spend"].dropna().tolist() == [1.5, 2.5, 3.5, 4.5]


def test_merged_cells_join_two_rows_into_a_header(workbook):
    rows = [["region", "spend", None], [None, "food", "drink"], *ROWS[1:]]
    cells = read_table(workbook(rows, ["A1:A2", "B1:C1"])).cells
    assert (cells.columns.tolist(), len(cells)) == (["region", "spend - food", "spend - drink"], 4)


def test_hidden_rows_and_columns_are_read_and_reported(workbook):
    def hide(sheet):
        sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True

    table = read_table(workbook(change=hide))
    rows, columns = table.notes
    assert table.cells.shape == (4, 3)
    assert "hidden or filtered rows were read like the others (1: 3)" in rows
    assert "hidden columns were read like the others (visits)" in columns


@pytest.mark.parametrize("stored", [b"<v />", b"<v>0</v>"], ids=["openpyxl", "XlsxWriter"])
def test_formulas_that_were_never_calculated_are_named_as_the_cause(workbook, stored):
    path = workbook([[*ROWS[0], "each"], *([*row, f"=B{line}/C{line}"] for line, row in enumerate(ROWS[1:], 2))])
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).replace(b"<v></v>", b"<v />") for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(b"<v />", stored))
    table = read_table(path)
    assert table.cells["each"].isna().all()
    assert "never calculated, in each (4)" in table.notes[0]
    with pytest.raises(Refusal, match="never calculated"):
        read_table(path, DataSettings(columns=["spend", "each"]))


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kilobytes on Linux")
def test_a_space_in_the_far_corner_costs_nothing(workbook):
    path = workbook([[], *ROWS], ["A3:A5"], lambda sheet: sheet.cell(1_048_576, 16_384, " "))
    code = (
        "import sys, resource; from partita.pipeline.readers import DataSettings, read_table;"
        "before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss;"
        "print(*read_table(sys.argv[1], DataSettings(header_row=2)).cells['region']);"
        "assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 100_000"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "north north north south\n"
