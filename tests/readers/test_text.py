import csv
import gzip
import pickle
import re

import pandas as pd
import pytest

from partita.pipeline.readers import read_chunks, read_table, text
from partita.schemas.errors import Refusal
from partita.schemas.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS
from partita.schemas.settings import DataSettings
from partita.stages.prepare.cases import prepare


def plain(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def spelt(frame, **spellings):
    return frame.assign(**{name: frame[name].map(how, na_action="ignore") for name, how in spellings.items()})


def with_line(content, number, line):
    lines = content.splitlines()
    return "\n".join([*lines[:number], line, *lines[number:]])


FORMS = {
    "commas": plain,
    "semicolons": lambda f: plain(f, sep=";"),
    "tabs": lambda f: plain(f, sep="\t"),
    "bars": lambda f: plain(f, sep="|"),
    "decimal commas": lambda f: plain(f, sep=";", decimal=","),
    "decimal commas and tabs": lambda f: plain(f, sep="\t", decimal=","),
    "quoted decimal commas": lambda f: plain(f, decimal=","),
    "thousands points": lambda f: plain(spelt(f, income=european, balance=european), sep=";", decimal=","),
    "thousands commas": lambda f: plain(spelt(f, income="{:,}".format, balance="{:,}".format)),
    "thousands spaces": lambda f: plain(spelt(f, income=lambda x: f"{x:,}".replace(",", "\u202f"))),
    "dollars": lambda f: plain(spelt(f, income="${:,.2f}".format)),
    "euros": lambda f: plain(spelt(f, income=lambda x: f"{european(x)} €"), sep=";", decimal=","),
    "percentages": lambda f: plain(spelt(f, share="{:.1%}".format)),
    "brackets": lambda f: plain(spelt(f, balance=lambda x: f"({-x})" if x < 0 else x)),
    "byte-order mark": lambda f: "\ufeff" + plain(f),
    "windows line ends": lambda f: plain(f, lineterminator="\r\n"),
    "old mac line ends": lambda f: plain(f, lineterminator="\r"),
    "all quoted": lambda f: plain(f, quoting=csv.QUOTE_ALL),
    "spaces around cells": lambda f: plain(f, sep=";").replace(";", " ; "),
    "spaces around quotes": lambda f: plain(f, sep=";", quoting=csv.QUOTE_ALL).replace(";", " ; "),
    "title": lambda f: "Members, by region\n\n" + plain(f),
    "title with windows line ends": lambda f: "Members\r\n\r\n" + plain(f, lineterminator="\r\n"),
    "padded title": lambda f: "Members;;;;;\n;;;;;\nExported;2024;;;;\n" + plain(f, sep=";"),
    "separator hint": lambda f: "sep=;\n" + plain(f, sep=";"),
    "empty rows": lambda f: "\n" + with_line(with_line(plain(f), 4, ",,,,,"), 9, "  ") + "\n\n,,,,,\n",
    "empty columns": lambda f: "".join(f",{line},,\n" for line in plain(f).splitlines()),
    "separator after the rows": lambda f: plain(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "separator after the header": lambda f: plain(f).replace("\n", ",\n", 1),
    "nameless index": lambda f: plain(f, index=True),
    "row names with no header cell": lambda f: plain(f, index=True, index_label=False),
    "NA for blanks": lambda f: plain(f, na_rep="NA"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form, members, write, assert_reads_as_members):
    assert_reads_as_members(write(FORMS[form](members)))


@pytest.mark.parametrize("name", ["T.CSV", "t.txt", "t.tsv", "t.csv.gz", "T.TSV.GZ", "export"])
def test_the_name_says_nothing_of_the_separator(name, members, write, assert_reads_as_members):
    content = plain(members, sep=";").encode()
    assert_reads_as_members(write(gzip.compress(content) if name.lower().endswith("gz") else content, name))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_with_its_line(encoding, members, write, assert_reads_as_members):
    path = write(plain(members).encode(encoding))
    with pytest.raises(Refusal, match=r'encoding = "[\w-]+"') as refusal:
        read_table(path)
    assert_reads_as_members(path, encoding=re.search(r'encoding = "(.+)"', str(refusal.value))[1])


def test_a_wrong_byte_far_down_is_refused_too(write):
    with pytest.raises(Refusal, match='encoding = "cp1252"'):
        read_table(write(b"a,b\n" + b"1,x\n" * 20_000 + b"2,\xe9\n"))


def test_cells_stay_as_typed(write):
    table = read_table(write('a,b,c\n007,1.50,None\n 8 ,,"two\nlines"\n'))
    assert table.cells.fillna("-").to_numpy().tolist()[0] == ["007", "1.50", "None"]
    assert table.cells.loc[1, "c"] == "two\nlines"
    assert pickle.loads(pickle.dumps(table)).cells.equals(table.cells)


def test_decimal_commas_read_back_from_a_comma_separated_file(members, write, assert_reads_as_members):
    table = read_table(write(FORMS["thousands points"](members)))
    assert "decimal comma" in table.notes[0]
    assert_reads_as_members(write(plain(table.cells)))


@pytest.mark.parametrize(
    ("content", "with_point", "with_comma"),
    [('a,b\n"1,234",1\n5,2\n', 1234, 1.234), ("a;b\n1.234;1\n5;2\n", 1.234, 1234)],
)
def test_a_mark_that_could_be_either_needs_a_setting(content, with_point, with_comma, write):
    path = write(content)
    with pytest.raises(Refusal, match=r"Row 1 of column 'a'.*decimal = "):
        read_table(path)
    for mark, expected in ((".", with_point), (",", with_comma)):
        assert prepare(read_table(path, DataSettings(decimal=mark))).cases.loc[1, "a"] == expected


def test_columns_that_disagree_settle_nothing_for_a_third(write):
    with pytest.raises(Refusal, match=r"column 'c' holds '1\.234'"):
        read_table(write("a\tb\tc\n1.5\t2,5\t1.234\n"))


def test_one_decimal_comma_among_points_is_refused_by_cell(write):
    table = read_table(write('a,b\n1.25,1\n"2,5",2\n3.125,4\n'))
    with pytest.raises(Refusal, match=r"Row 2 of column 'a' holds '2,5'.*decimal"):
        prepare(table)


def test_text_keeps_its_commas_beside_decimal_commas(write):
    table = read_table(write("a;b;c\n1,5;x, y;1,2\n2,5;z;3\n"), DataSettings(nominal="c"))
    assert table.cells.iloc[0].tolist() == ["1.5", "x, y", "1,2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n,,\n", "is empty"),
        ("a,b\n", "header but no rows"),
        ("a,b", "header but no rows"),
        ("a,b, a\n1,2,3\n", "Line 1 .* two columns 'a': numbers 1 and 3"),
        ("a,b,c\n1,2,3\n\n4,5\n7,8,9\n", "Line 4 .* 2 cells, but the header has 3"),
        ("a,b,c\n1,2,3\n4,5,5,\n7,8,9\n", "Line 3 .* 4 cells, but the header has 3"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "Line 2 .* 4 cells, but the header has 2"),
        ('a,b\n1,x\n2,"y\n3,z\n', "Line 3 .* opens a quote"),
        ('a,b\n1,"x\n2,y\n3,"z"\n4,w\n', "Line 2 .* opens a quote"),
        ("5.1,3.5,1.4\n4.9,3.0,1.4\n", "Line 1 .* looks like data .* header_row = 0"),
        (f"a,b\n1,{'x' * (MAX_CELL_CHARACTERS + 1)}\n", "Row 1 of column 'b' .* 100,000 characters"),
        (f"a,b\n1,{'x' * 10 * MAX_CELL_CHARACTERS}\n", "Line 2 .* 100,000 characters"),
        ("a," * MAX_COLUMNS + "b\n", "100,001 columns, and the limit is 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_refused_with_the_place(content, message, write):
    with pytest.raises(Refusal, match=message):
        read_table(write(content))


def test_a_quote_that_swallows_the_end_of_a_long_file_is_noticed(write):
    with pytest.raises(Refusal, match=r"Line 502 .* opens a quote"):
        read_table(write("a,b\n" + "1,x\n" * 500 + '2,"y\n3,z\n'))


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("site,2019,2020\nx,1,5\ny,2,7\n", ["site", "2019", "2020"], 2),
        ("0,1,2\n1.5,2,3\n", ["0", "1", "2"], 1),
        (",a,b\nx,red,big\ny,blue,small\n", ["unnamed_1", "a", "b"], 2),
        ("a,,c\nx,red,big\ny,blue,small\n", ["a", "unnamed_2", "c"], 2),
        ("Source,survey\na,b,c\n1,2,3\n4,5,6\n", ["a", "b", "c"], 2),
        ("Source,survey\n\na,b\n1,2\n4,5\n", ["a", "b"], 2),
        ("a,b,c,d\n1,,,\n2,,,\n3,,,\n4,5,6,7\n", ["a", "b", "c", "d"], 4),
        ("a,b\nNA,NA\n1,2\n3,4\n", ["a", "b"], 3),
        ("a, cm;b, cm\n1,5;2,5\n3,5;4,5\n", ["a, cm", "b, cm"], 2),
        ("a,tags\n1,x;y\n2,x;z\n", ["a", "tags"], 2),
        ('"a\nb",c\n1,2\n', ["a\nb", "c"], 1),
        ("a\n1\n2\n", ["a"], 2),
    ],
)
def test_the_header_is_found(content, names, rows, write):
    cells = read_table(write(content)).cells
    assert (cells.columns.tolist(), len(cells)) == (names, rows)


def test_the_layout_can_be_set(members, write, assert_reads_as_members):
    content = "a b c d e f\n" + plain(members, sep=" ", na_rep="NA") + "Total 1 2\n\nSource\n"
    table = assert_reads_as_members(write(content), separator=" ", header_row=2, footer_rows=2)
    assert len(table.notes) == 2
    headless = read_table(write("1.5,2\n3,4\n"), DataSettings(header_row=0))
    assert headless.cells.to_dict("list") == {"x1": ["1.5", "3"], "x2": ["2", "4"]}
    with pytest.raises(Refusal, match="header_row = 9"):
        read_table(write("a,b\n1,2\n"), DataSettings(header_row=9))


@pytest.mark.parametrize("late_row", ["7;2,5", "  ", '7;"two\nlines"'])
def test_chunks_add_up_to_the_whole(late_row, write, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1)
    rows = ["0;0,5", *(f"{number};1,250" for number in range(4000)), ";", late_row, "8;3,5"]
    path = write("\n".join(["a;b", *rows]))
    chunks = list(read_chunks(path, DataSettings(), 500))
    whole = read_table(path).cells
    assert len(whole) == 4002 + bool(late_row.strip())
    assert pd.concat([chunk.cells for chunk in chunks], ignore_index=True).equals(whole)
    assert all(len(chunk.cells) <= 500 for chunk in chunks)
    assert chunks[-1].first_row + len(chunks[-1].cells) == len(whole) + 1


def test_what_is_no_table_is_refused(tmp_path, write):
    for path, message in (
        (tmp_path / "absent.csv", "does not exist"),
        (tmp_path, "folder of Parquet files"),
        (write("{}", "t.json"), "not a kind of file"),
        (write("a,b\n1,2\n", "t.csv.gz"), "cannot be read"),
        (write(gzip.compress(b"a,b\n" + b"1,2\n" * 99_999)[:-20], "cut.csv.gz"), "cut short|Truncated"),
        *((write("a,b\n1,2\n", f"t.{kind}"), "cannot be read") for kind in ("xlsx", "parquet", "sav", "dta")),
    ):
        with pytest.raises(Refusal, match=message):
            read_table(path)


def test_the_example_reads_by_default(examples):
    prepared = prepare(read_table(examples / "penguins.csv"))
    assert prepared.cases.shape == (342, 4)
    assert list(prepared.excluded_columns) == ["species", "island", "sex", "year"]


@pytest.mark.parametrize("content", ['a,b,c\n1.5,2.5,"1,3"\n2.5,1,2\n', "a;b;c\n1.5;2,5;1,3\n2.5;1;2\n"])
def test_columns_with_different_marks_are_refused_unless_settled(write, content):
    path = write(content)
    with pytest.raises(Refusal, match=r"has commas, as in .* but 'a' has decimal points"):
        read_table(path)
    assert read_table(path, DataSettings(decimal=",")).cells.iloc[0].tolist() == ["1.5", "2.5", "1.3"]
    assert read_table(path, DataSettings(exclude=["b", "c"])).cells["c"][0] == "1,3"
