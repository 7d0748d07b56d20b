"""results.xlsx, read back by another library."""

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from partita import run

QUICK = {"gap": 0, "bootstrap": 10, "verdict": 0, "report": False, "netcdf": False, "cache": False, "quiet": True}


def lines_of(sheet):
    return [list(line) for line in sheet.iter_rows(values_only=True)]


@pytest.fixture(scope="module")
def shoppers(examples, tmp_path_factory):
    folder, result = tmp_path_factory.mktemp("shoppers"), run(examples / "shoppers.toml", **QUICK)
    result.write(folder)
    return result, folder, load_workbook(folder / "results.xlsx")


def test_the_segments_stand_across_with_weighted_means_and_an_index(shoppers):
    result, _, book = shoppers
    assert book.sheetnames == ["Answer", "Segments", "Tests", "Rules", "Methods"]
    table, lines = result.clustered, {line[0]: line for line in lines_of(book["Segments"])}
    assert lines["Variable"][4:7] == ["A\nBargain hunters", "B\nFood lovers", "C\nIn and out"]
    assert lines["Base"][3:7] == [480, *table["cluster"].value_counts().sort_index()]
    means = [np.average(own["age"], weights=own["wt"]) for _, own in table.groupby("cluster")]
    overall, age = np.average(table["age"], weights=table["wt"]), lines["age: Age in years"]
    assert age[3:10] == pytest.approx([overall, *means, *(100 * np.array(means) / overall)])
    assert (age[10], age[12], age[13] < 0.001) == ("B C", None, True)
    assert lines["Q1: I compare prices before I buy"][10:] == [None] * 4


def test_a_currency_keeps_its_sign_and_no_row_of_the_table_is_there(shoppers):
    _, _, book = shoppers
    (spend,) = (line for line in book["Segments"].iter_rows() if str(line[0].value).startswith("spend"))
    assert "€" in spend[3].number_format
    assert not any("R_0" in str(cell) for sheet in book for line in lines_of(sheet) for cell in line)


def test_the_same_result_gives_the_same_bytes(shoppers, tmp_path):
    result, folder, _ = shoppers
    result.write(tmp_path)
    assert (tmp_path / "results.xlsx").read_bytes() == (folder / "results.xlsx").read_bytes()


def test_the_users_text_stays_text(tmp_path):
    table = pd.DataFrame({"=1+1": np.r_[0:10, 50:60] + 0.5, "{=A1}": ["=SUM(A1)", "https://example.org"] * 10})
    run(table, method="kmeans", k=2, describe=["{=A1}"], names={1: "=2+2"}, **QUICK).write(tmp_path)
    cells = [cell for sheet in load_workbook(tmp_path / "results.xlsx") for line in sheet.iter_rows() for cell in line]
    assert {"=1+1", "{=A1}", "=SUM(A1)", "=2+2"} <= {cell.value for cell in cells}
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
