"""Loads a file into DuckDB as the table `cells`, with its column names apart.

The separator and header are found here. DuckDB's own detection splits `1,5;2,5` at the commas,
takes a data row for the header when titles are of uneven width, and renames `t` beside `T`.
Names never enter a query: columns are referred to by position.
"""

import csv
import glob
import re
import shutil
import statistics
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import duckdb
from python_calamine import CalamineError, CalamineWorkbook

from fastgp.messages import unknown

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = "\t;|,"  # the comma is last, since it can also be a decimal mark
_NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?")
_TOP_LINES = 200  # in which to look for the header


def load(
    database: duckdb.DuckDBPyConnection, path: Path, sheet: str | None, encoding: str
) -> list[str]:
    """Create `cells`, with a row for each row of data, and return the column names."""
    path.stat()  # for the usual error if there is no such file
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            relation = database.read_parquet(_literal(path), hive_partitioning=False)
            relation.create("cells")
            return relation.columns
        with TemporaryDirectory() as folder:
            # One encoding and one kind of line end, whatever the source.
            text = Path(folder) / "table.csv"
            with text.open("w", encoding="utf-8", newline="") as file:
                if path.suffix.lower() in _WORKBOOKS:
                    _copy_sheet(path, sheet, file)
                else:
                    with path.open(encoding=encoding) as source:
                        shutil.copyfileobj(source, file)
            return _load_text(database, text)
    except UnicodeError:
        cause = f"it is not {encoding.upper()} text; pass --encoding, such as cp1252 or utf-16"
    except duckdb.Error as error:
        cause = " ".join(str(error).split("Possible")[0].split())[
            :300
        ]  # the rest is on its options
    except (CalamineError, csv.Error, LookupError, ValueError) as error:
        cause = str(error)
    raise ValueError(f"cannot read {path}: {cause}")


def _literal(path: Path) -> str:
    return glob.escape(str(path.absolute()))


def _copy_sheet(path: Path, sheet: str | None, file: TextIO) -> None:
    with CalamineWorkbook.from_path(path) as workbook:
        name = sheet or workbook.sheet_names[0]
        if name not in workbook.sheet_names:
            raise ValueError(unknown("sheet", name, workbook.sheet_names))
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
    if not rows:
        raise ValueError(
            f"sheet {name!r} is empty; choose from {workbook.sheet_names} with --sheet"
        )
    csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)


def _load_text(database: duckdb.DuckDBPyConnection, path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig") as file:
        top = list(islice(file, _TOP_LINES))
    splits = {
        separator: [[cell.strip() for cell in row] for row in csv.reader(top, delimiter=separator)]
        for separator in _SEPARATORS
    }
    separator = max(splits, key=lambda candidate: sum(map(_count_numbers, splits[candidate])))
    rows = splits[separator]
    header = _header_index(rows)
    width = len(rows[header])
    database.read_csv(
        _literal(path),
        auto_detect=False,
        header=False,
        sep=separator,
        quotechar='"',
        escapechar='"',
        skiprows=header + 1,
        columns={f"c{i}": "VARCHAR" for i in range(width)},
        null_padding=True,
        parallel=False,  # which padding needs if a quoted cell has a line break
        hive_partitioning=False,
    ).query(
        "lines",
        # In a table of one column, a blank line is an empty cell.
        "FROM lines" if width == 1 else "FROM lines WHERE trim(concat(*COLUMNS(*))) != ''",
    ).create("cells")
    return rows[header]


def _count_numbers(row: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)


def _header_index(rows: list[list[str]]) -> int:
    """The first row that is as full as most are. Titles have fewer cells, or blank ones."""
    widths = [sum(map(bool, row)) for row in rows]
    if not any(widths):
        raise ValueError("it is empty")
    usual = max(statistics.multimode(filter(None, widths)))
    # A column of row labels often has no name.
    named = [width + (width > 1 and not row[0]) for width, row in zip(widths, rows, strict=True)]
    index = next(index for index, width in enumerate(named) if width >= usual)
    if _count_numbers(rows[index]) == widths[index]:
        raise ValueError(f"it needs a header that names every column, above row {index + 1}")
    return index
