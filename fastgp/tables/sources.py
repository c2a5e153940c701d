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
from typing import Any, NamedTuple, TextIO

import duckdb
from python_calamine import CalamineError, CalamineWorkbook

from fastgp.messages import check_limit, unknown

MAX_BYTES, MAX_COLUMNS = 8 * 10**9, 20_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = "\t;|,"  # the comma is last, since it can also be a decimal mark
_NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?")
_PANDAS_INDEX = re.compile(r"^__index_level_\d+__$")
_TOP_LINES = 200  # in which to look for the header


class Source(NamedTuple):
    names: list[str]  # "" for a column that has none
    separator: str = ""


def load(
    database: duckdb.DuckDBPyConnection,
    path: Path,
    sheet: str | None,
    encoding: str,
    header_row: int | None,
) -> Source:
    """Create `cells`, with a row for each row of data."""
    size = path.stat().st_size
    try:
        check_limit("it", size, MAX_BYTES, "bytes")
        if path.suffix.lower() in (".parquet", ".pq"):
            relation = database.read_parquet(_literal(path), hive_partitioning=False)
            relation.create("cells")
            return Source([_PANDAS_INDEX.sub("", name) for name in relation.columns])
        with TemporaryDirectory() as folder:
            # One encoding and one kind of line end, whatever the source.
            text = Path(folder) / "table.csv"
            with text.open("w", encoding="utf-8", newline="") as file:
                if path.suffix.lower() in _WORKBOOKS:
                    _copy_sheet(path, sheet, file)
                else:
                    with path.open(encoding=encoding) as source:
                        shutil.copyfileobj(source, file)
            return _load_text(database, text, header_row)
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
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    if not rows:
        raise ValueError(
            f"sheet {name!r} is empty; choose from {workbook.sheet_names} with --sheet"
        )
    csv.writer(file, delimiter="\t", lineterminator="\n").writerows(map(_as_text, r) for r in rows)


def _as_text(cell: Any) -> Any:
    """A number is written with no decimal mark, so that it reads the same under either."""
    if not isinstance(cell, float):
        return cell
    digits, exponent = f"{cell:.16e}".replace(".", "").split("e")
    return int(cell) if cell.is_integer() else f"{digits}e{int(exponent) - 16}"


def _load_text(database: duckdb.DuckDBPyConnection, path: Path, header_row: int | None) -> Source:
    with path.open(encoding="utf-8-sig") as file:
        top = list(islice(file, _TOP_LINES))
    splits = {
        separator: [[cell.strip() for cell in row] for row in csv.reader(top, delimiter=separator)]
        for separator in _SEPARATORS
    }
    separator = max(splits, key=lambda candidate: sum(map(_count_numbers, splits[candidate])))
    rows = splits[separator]
    header = _header_index(rows) if header_row is None else header_row - 1
    if not (0 <= header < len(rows) and any(rows[header])):
        raise ValueError(f"there is no header in row {header_row}")
    width = len(rows[header])
    check_limit("it", width, MAX_COLUMNS, "columns")
    lines = database.read_csv(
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
    )
    if width > 1:  # in a table of one column, a blank line is an empty cell
        lines = lines.filter(f"trim(concat({', '.join(lines.columns)})) != ''")
    lines.create("cells")
    return Source(rows[header], separator)


def _count_numbers(row: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)


def _header_index(rows: list[list[str]]) -> int:
    """The row with the most words above the first that has as many numbers as most do."""
    if not any(map(any, rows)):
        raise ValueError("it is empty")
    numbers = list(map(_count_numbers, rows))
    usual = max(statistics.multimode(filter(None, numbers)), default=1)
    first_data = next((index for index, count in enumerate(numbers) if count >= usual), len(rows))
    words = [sum(map(bool, row)) - _count_numbers(row) for row in rows[:first_data]]
    if not any(words):
        raise ValueError("it needs a header; if the names are numbers, pass --header-row")
    return words.index(max(words))
