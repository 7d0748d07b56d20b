import csv
import io

import numpy as np
import pandas as pd
import pytest

from partita.pipeline.files import csv_tables
from partita.pipeline.files.csv_tables import count_formulas, write_csv


def written(frame, escape=True, **options):
    file = io.BytesIO()
    write_csv(pd.DataFrame(frame), file, escape=escape, **options)
    return file.getvalue().decode()


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_the_format():
    table = {
        "text": ["007", "1.50", 'é, "b"', None],
        "x": [0.1, np.nan, 1 / 3, 123456789012.0],
        "n": pd.array([1, None, -3, 4], "Int64"),
        "a,b": [True, False, True, False],
    }
    lines = '007,0.1,1,true\n1.50,,,false\n"é, ""b""",0.3333333333333333,-3,true\n,123456789012,4,false\n'
    assert written(table) == 'text,x,n,"a,b"\n' + lines
    assert written(table, header=False) == lines


def test_floats_of_any_size_read_back_exactly():
    floats = np.random.default_rng(0).integers(0, 2**64, (500, 4), np.uint64).view(np.float64)
    floats[~np.isfinite(floats)] = np.inf
    np.testing.assert_array_equal(np.array(parsed(written(floats, header=False)), float), floats)


def test_every_dtype_is_written(awkward):
    header, *rows = parsed(written(awkward))
    cells = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert cells["km_h"] == ("0.1", "2", "3")
    assert cells["maybe"] == cells["arrow bool"] == ("true", "", "false")
    assert cells["huge"] == (str(2**62 + 1), "", "3")
    assert cells["size"] == ("L", "", "S")
    assert cells["coded"] == ("10", "20", "")
    assert cells["arrow date"] == ("1500-01-02", "", "1500-01-02")
    assert cells["arrow decimal"] == ("1.50", "", "-2.00")
    assert cells["arrow list"] == ("[1, 2]", "", "[]")
    assert cells["when"] == ("9999-12-31 00:00:00", "", "2020-01-01 12:00:00")
    assert cells["objects"] == ("1500-01-02", "true", "1.50")
    assert cells["blanks"] == ("", "", "")


def test_the_bytes_do_not_depend_on_batches_or_chunks(awkward, monkeypatch):
    whole = written(awkward)
    assert written(pd.concat([awkward[:1], awkward[1:]])) == whole
    monkeypatch.setattr(csv_tables, "CELLS_PER_BATCH", 1)
    monkeypatch.setattr(csv_tables, "LEAST_ROWS", 1)
    assert written(awkward) == whole


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_formulas_are_escaped_and_numbers_are_not(dtype):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(1,2)", "\tx", "\rx", "-3\n=1", "--", "+", "-e5"]
    harmless = ["-3", "+1.5", "-1e-5", "-3,5", "-5%", "-.5", "-1,234.50", "-", "a=b", "'x", ""]
    frame = pd.DataFrame({"=name": pd.Series(formulas + harmless, dtype=dtype), "-3": -1.5})
    expected = ["'=name", *(f"'{cell}" for cell in formulas), *harmless]
    assert [row[0] for row in parsed(written(frame))] == expected
    assert [row[0] for row in parsed(written(frame, escape=False))] == ["=name", *formulas, *harmless]
    assert count_formulas(frame) == len(formulas) + 1


def test_random_text_agrees_with_the_standard_reader():
    rng = np.random.default_rng(1)
    rows = [["".join(rng.choice(list('a é,"\n\r='), rng.integers(4))) for _ in range(3)] for _ in range(300)]
    assert parsed(written(rows, escape=False, header=False)) == rows


def test_no_row_or_header_is_lost_in_a_thin_table():
    assert written({"x": [np.nan, 1]}) == 'x\n""\n1\n'
    assert written({"x": [], "y": pd.array([], "str")}) == "x,y\n"
    assert count_formulas(pd.DataFrame({"y": pd.array([], "str"), "z": pd.Categorical([])})) == 0
