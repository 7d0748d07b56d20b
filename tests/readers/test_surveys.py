"""Survey exports, whose headers take several rows."""

import csv
import io

import openpyxl
import pytest

from partita.pipeline.readers import read_table
from partita.schemas.settings import DataSettings

ANSWERS = [["R_1", 3, 5, 1], ["R_2", 4, 2, 2], ["R_3", 1, 1, 5]]
NAMES = ["ResponseId", "Q1", "Q2_1", "Q2_2"]
TEXTS = ["Response ID", "How often,\nif ever?", "Rate us - Price", "Rate us - Range"]
IDS = [f'{{"ImportId":"{name}"}}' for name in NAMES]
WORDED = dict(zip(NAMES, TEXTS, strict=True))
MONKEY = ["Respondent ID", "How often?", "Rate us - Price", "Rate us - Range"]


@pytest.fixture(params=["csv", "xlsx"])
def export(request, write, tmp_path):
    def saved(rows):
        if request.param == "csv":
            csv.writer(text := io.StringIO()).writerows(rows)
            return write(text.getvalue())
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return saved


@pytest.mark.parametrize(
    ("header", "names", "questions"),
    [
        ([NAMES, TEXTS, IDS], NAMES, WORDED),
        ([NAMES, TEXTS], NAMES, WORDED),
        ([NAMES, IDS], NAMES, {}),
        (
            [["Respondent ID", "How often?", "Rate us", None], [None, "Response", "Price", "Range"]],
            MONKEY,
            {name: name for name in MONKEY},
        ),
    ],
)
@pytest.mark.parametrize(("title", "header_row"), [([], None), ([], 1), ([["Wave 2"]], None)])
def test_the_extra_rows_word_the_questions(export, header, names, questions, title, header_row):
    table = read_table(export([*title, *header, *ANSWERS]), DataSettings(header_row=header_row))
    assert (table.cells.columns.tolist(), table.questions) == (names, questions)
    assert table.cells.astype(str).to_numpy().tolist() == [list(map(str, row)) for row in ANSWERS]


@pytest.mark.parametrize("first", [["R_0", "Refused", "Don't know", "Not asked"], ["R_0", None, None, None]])
def test_a_first_respondent_with_no_numbers_is_a_respondent(export, first):
    assert len(read_table(export([NAMES, first, *ANSWERS])).cells) == 4
