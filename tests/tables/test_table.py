import csv

import duckdb
import numpy as np
import openpyxl
import pytest

from fastgp.tables.selection import select
from fastgp.tables.table import Table
from tests.real_tables import DATA, TABLES

VALUES = [[1.5, 2000], [-0.25, 4], [5, 6]]


@pytest.fixture
def read(tmp_path):
    def table(text, name="table.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return Table(tmp_path / name, **options)

    return table


@pytest.mark.parametrize("name", TABLES)
def test_real_tables(name):
    lines = (DATA / name).read_text().splitlines()
    header, *rows = csv.reader(lines, delimiter=";" if ";" in lines[0] else ",")
    table = Table(DATA / name)
    assert table.names == header
    np.testing.assert_array_equal(table.numbers(header), np.array(rows, float))


@pytest.mark.parametrize(
    "text",
    {
        "plain": "a,b\n1.5,2000\n-0.25,4\n5,6\n",
        "tabs, no last line end": "a\tb\n1.5\t2e3\n-0.25\t4\n5\t6",
        "BOM and CRLF": "\ufeffa,b\r\n1.5,2000\r\n-0.25,4\r\n5,6\r\n",
        "decimal commas": "a;b\n1,5;2000\n-0,25;4\n5;6\n",
        "quoted decimal commas": 'a,b\n"1,5",2000\n"-0,25",4\n5,6\n',
        "grouped with points": "a;b\n1,5;2.000\n-0,25;4\n5;6\n",
        "grouped with commas": 'a,b\n1.5,"2,000"\n-0.25,4\n5,6\n',
        "title": "Results of May\n\na,b\n1.5,2000\n-0.25,4\n5,6\n",
        "padded title": "Results,\n,\na,b\n1.5,2000\n-0.25,4\n5,6\n",
        "empty rows": "a,b\n\n1.5,2000\n,\n-0.25,4\n5,6\n\n,\n",
        "spaces and case": " A , B \n 1.5 , 2000\n\N{MINUS SIGN}0.25, 4\n5 ,6\n",
        "decimal commas throughout": "a;b\n1,5;2000,0\n-0,25;4,0\n5,0;6,0\n",
        "uneven titles": 'Rig 4, "May"\nBy,\n\n# raw\na;b\n1,5;2000\n-0,25;4\n5;6\n',
        "title of two lines": '"Rig 4\nMay",\na,b\n1.5,2000\n-0.25,4\n5,6\n',
        "mixed line ends, line of spaces": "a,b\r\n1.5,2000\n  \n-0.25,4\r5,6\n",
        "grouped with spaces": "a;b\n1,5;2\N{NO-BREAK SPACE}000\n-0,25;4\n5;6\n",
        "title as wide as the table": "Results,2020\na,b\n1.5,2000\n-0.25,4\n5,6\n",
        "notes with no name": "a,b,\n1.5,2000,ok\n-0.25,4,ok\n5,6,ok\n",
        "row labels": ",a,b\n0,1.5,2000\n1,-0.25,4\n2,5,6\n",
        "trailing separators": "a,b,\n1.5,2000,\n-0.25,4,\n5,6,\n",
    }.items(),
    ids=lambda case: case[0],
)
def test_the_same_table_however_it_was_saved(read, text):
    table = read(text[1])
    assert len(table.names) == 2
    assert table.numbers(["a", "b"]).tolist() == VALUES


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Results"], [], ["a", "b"], VALUES[0], [], *VALUES[1:]]:
        book.active.append(row)
    for row in [["a"], [9]]:
        (book["Other"] if "Other" in book else book.create_sheet("Other")).append(row)
    book.save(tmp_path / "book.XLSX")
    assert Table(tmp_path / "book.XLSX").numbers(["a", "b"]).tolist() == VALUES
    assert Table(tmp_path / "book.XLSX", sheet="Other").numbers(["a"]).tolist() == [[9]]


def test_a_workbooks_numbers_are_never_guessed_at(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1.234, "1,5"], [0.1 + 1e-9, "2,5"]]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    for decimal in (None, ","):
        values = Table(tmp_path / "book.xlsx", decimal=decimal).numbers(["a", "b"])
        assert values.tolist() == [[1.234, 1.5], [0.1 + 1e-9, 2.5]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings(tmp_path, encoding):
    (tmp_path / "table.csv").write_text("°C,b\n1,TRUE\n", encoding=encoding)
    assert Table(tmp_path / "table.csv", encoding=encoding).numbers(["°C", "b"]).tolist() == [
        [1, 1]
    ]


def test_header_row(read):
    assert read("Rig,four\n400,500\n1,2\n", header_row=2).numbers(["500"]).tolist() == [[2]]


def test_short_rows_are_kept(read):
    assert read("a,b\n1,2\n#N/A\n3\n4,5\n").rows == 4


def test_parquet(tmp_path):
    rows = "SELECT * FROM (VALUES (1.5, 2000, 'p', 7), (NULL, 4, 'q', 8))"
    rows += " t(a, b, c, __index_level_0__)"
    duckdb.sql(rows).write_parquet(str(tmp_path / "table.parquet"))
    table = Table(tmp_path / "table.parquet")
    np.testing.assert_array_equal(table.numbers(["a", "b"]), [[1.5, 2000], [np.nan, 4]])
    assert table.names == ["a", "b", "c"] and not table.has_numbers("c")


def test_names_are_only_text(read):
    table = read('t,T,"x""; DROP TABLE cells"\n1,2,3\n', name="data[1]*.csv")
    assert table.numbers(["T", "t", 'x"; DROP TABLE cells']).tolist() == [[2, 1, 3]]


def test_empty_cells(read):
    values = read("a,b\n1,\nNA,2\n3, \n").numbers(["a", "b"])
    np.testing.assert_array_equal(values, [[1, np.nan], [np.nan, 2], [3, np.nan]])


def test_an_ambiguous_comma_needs_an_option(read):
    text = "a;b\n1,250;1\n2,500;2\n"
    with pytest.raises(ValueError, match=r"could be 1250 or 1\.25.*--decimal"):
        read(text).numbers(["a"])
    assert read(text, decimal=",").numbers(["a"])[0] == 1.25
    assert read(text, decimal=".").numbers(["a"])[0] == 1250


def test_text_far_down_a_column_is_found(read):
    with pytest.raises(ValueError, match="column 'b' has 'broken' in data row 50001"):
        read("a,b\n" + "1,2\n" * 50_000 + "3,broken\n").numbers(["a", "b"])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("alpha,b\n", {}, "no rows"),
        ("1,2\n3,4\n", {}, "needs a header"),
        ("alpha,b\n1,2\n3,4\n5,6,7\n", {}, "Line: 4"),
        ("alpha;b\n1.250;2\n", {}, "could be 1.25 or 1250"),
        ("alpah,b\n1,2\n", {}, "did you mean 'alpah'"),
        ("alpha,alpha\n1,2\n", {}, "more than one column"),
        ("alpha,b\ninf,2\n", {}, "not a finite number"),
        ("alpha,°C\n1,2\n", {"encoding": "latin-1"}, "not UTF-8"),
        ("alpha", {"name": "table.xlsx"}, "cannot read"),
        ("alpha", {"name": "table.parquet"}, "cannot read"),
    ],
)
def test_bad_files(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options).numbers(["alpha"])


def test_a_row_of_totals_is_not_data(tmp_path):
    rows = [f"p{i},{i},{i * i}" for i in range(6)]
    (tmp_path / "t.csv").write_text("\n".join(["part,x,y", *rows, "Total,15,55"]))
    assert select(Table(tmp_path / "t.csv"), "y", (), ()).complete[:, 0].tolist() == [*range(6)]
