"""Loads a file into DuckDB as the table `cells`, with its column names apart.

Names are taken from the cells here, because DuckDB would rename `t` beside `T`. They never
enter a query: columns are referred to by position.
"""

import csv
import glob
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from python_calamine import CalamineError, CalamineWorkbook

from fastgp.messages import unknown

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HEADER_SEARCH_ROWS = 100


def load(
    database: duckdb.DuckDBPyConnection, path: Path, sheet: str | None, encoding: str
) -> list[str]:
    """Create `cells`, with a row for each row of data, and return the column names."""
    with path.open("rb") as file:  # also gives the usual errors for a missing file
        if not file.read(1):
            raise ValueError(f"{path} is empty")
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            relation = database.read_parquet(_literal(path), hive_partitioning=False)
            relation.create("cells")
            return relation.columns
        if path.suffix.lower() in _WORKBOOKS:
            _load_sheet(database, path, sheet)
        else:
            _load_text(database, path, encoding=encoding)
    except (duckdb.Error, CalamineError) as error:
        raise ValueError(f"cannot read {path}: {_cause(error)}") from None
    return _take_header(database, path)


def _literal(path: Path) -> str:
    return glob.escape(str(path.absolute()))


def _cause(error: Exception) -> str:
    """DuckDB follows the cause with pages of advice on its own options."""
    message = str(error)
    if "unicode" in message.lower():
        return "it is not UTF-8; save it as CSV UTF-8, or pass --encoding latin-1 or utf-16"
    if "Error when sniffing" in message:
        return "its rows do not all have the same number of cells, or a quote is left open"
    return " ".join(message.split("Possible")[0].split())[:300]


def _load_text(database: duckdb.DuckDBPyConnection, path: Path, **options: Any) -> None:
    database.read_csv(
        _literal(path), header=False, all_varchar=True, hive_partitioning=False, **options
    ).create("cells")


def _load_sheet(database: duckdb.DuckDBPyConnection, path: Path, sheet: str | None) -> None:
    with CalamineWorkbook.from_path(path) as workbook:
        if sheet is not None and sheet not in workbook.sheet_names:
            raise ValueError(unknown("sheet", sheet, workbook.sheet_names))
        name = sheet or workbook.sheet_names[0]
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
    if not rows:
        raise ValueError(f"the sheet is empty; {path} has {workbook.sheet_names}, see --sheet")
    with TemporaryDirectory() as folder:
        text = Path(folder) / "sheet.csv"
        with text.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
        _load_text(database, text, sep=",", quotechar='"', escapechar='"', skiprows=0)


def _take_header(database: duckdb.DuckDBPyConnection, path: Path) -> list[str]:
    """The header is the first row as full as most are. Spreadsheets pad a title with blanks."""
    top = database.table("cells").limit(_HEADER_SEARCH_ROWS).fetchall()
    rows = [[(cell or "").strip() for cell in row] for row in top]
    widths = [sum(map(bool, row)) for row in rows]
    if not any(widths):
        raise ValueError(f"{path} has no rows")
    usual = max(statistics.multimode(filter(None, widths)))
    # A column of row labels often has no name.
    index = next(
        i for i, row in enumerate(rows) if widths[i] + (widths[i] > 1 > len(row[0])) >= usual
    )
    # Blank rows are dropped, except in a table of one column, where they are empty cells.
    database.execute(
        "CREATE OR REPLACE TABLE cells AS FROM cells "
        "WHERE rowid > ? AND (? OR trim(concat(*COLUMNS(*))) != '')",
        [index, len(rows[index]) == 1],
    )
    return rows[index]
