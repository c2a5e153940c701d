"""A table read from a file, whose columns are turned into numbers as they are asked for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from fastgp.messages import unknown
from fastgp.tables import sources
from fastgp.tables.indicators import Categories, with_indicators
from fastgp_kernels.bytecode import Floats

# A cell's value if the decimal mark is a point, and if it is a comma. The other mark can only
# group thousands. Most cells have one reading, or two that are equal; 1,234 has two that differ.
_MACROS = r"""
CREATE MACRO cleaned(cell) AS   -- a typeset minus, and the spaces that group digits
    translate(trim(cell::VARCHAR), chr(8722) || chr(160) || chr(8239), '-');
CREATE MACRO is_missing(cell) AS
    cell IS NULL OR lower(cleaned(cell)) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null');
CREATE MACRO plain(text) AS TRY_CAST(
    if(regexp_full_match(text, '[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?'), replace(text, ',', ''), text)
    AS DOUBLE);
CREATE MACRO truth(cell) AS CASE lower(cleaned(cell)) WHEN 'true' THEN 1 WHEN 'false' THEN 0 END;
CREATE MACRO with_point(cell) AS
    coalesce(TRY_CAST(cell AS DOUBLE), plain(cleaned(cell)), truth(cell));
CREATE MACRO with_comma(cell) AS coalesce(plain(translate(cleaned(cell), ',.', '.,')), truth(cell));
"""
_READINGS = {".": "with_point", ",": "with_comma"}


class Table:
    """`decimal` is "." or ",". Without it, the table's own cells have to show which it is."""

    def __init__(
        self,
        path: str | Path,
        sheet: str | None = None,
        decimal: str | None = None,
        encoding: str = "utf-8",
        header_row: int | None = None,
    ) -> None:
        self.path, self._decimal = Path(path), decimal
        self._database = duckdb.connect(config={"autoinstall_known_extensions": False})
        self._database.execute("SET enable_progress_bar = false;" + _MACROS)
        header, self._separator = sources.load(
            self._database, self.path, sheet, encoding, header_row
        )
        self._cells = self._database.table("cells")
        self.rows = len(self._cells)
        if not self.rows:
            raise ValueError(f"{self.path} has no rows under its header")
        self.names, self._places = [name for name in header if name], defaultdict(list)
        for place, name in enumerate(header, 1):
            self._places[name].append(place)

    def name(self, wanted: str) -> str:
        """The column that `wanted` refers to. Letter case counts only if it has to."""
        if wanted and wanted in self._places:
            return wanted
        alike = [name for name in self.names if name.casefold() == wanted.strip().casefold()]
        if len(alike) != 1:
            raise ValueError(f"{self.path}: {unknown('column', wanted, self.names)}")
        return alike[0]

    def has_numbers(self, name: str) -> bool:
        cell = self._cell(name)
        is_number = f"isfinite(coalesce(with_point({cell}), with_comma({cell})))"
        return cell in self._plain or self._any(is_number)

    def numbers(self, names: Sequence[str], categories: Categories | None = None) -> Floats:
        """These columns or indicators as rows x columns, with NaN for an empty cell."""
        columns = with_indicators(
            names, categories or {}, lambda name: self._column(self.name(name)), self.texts
        )
        return np.array(columns, np.float64).reshape(len(names), self.rows).T

    def texts(self, name: str) -> Any:
        cell = self._cell(self.name(name))
        return self._fetch(f"if(is_missing({cell}), '', {cell}::VARCHAR)").data

    def _cell(self, name: str) -> str:
        if len(places := self._places[name]) > 1:
            raise ValueError(f"{self.path} has more than one column named {name!r}; rename one")
        return f"#{places[0]}"

    @cached_property
    def _plain(self) -> dict[str, Floats]:
        """The columns in which every cell is a number as programs write them, read all at once."""
        cast = self._cells.select("coalesce(TRY_CAST(COLUMNS(*) AS DOUBLE), 'nan')").fetchnumpy()
        columns = {f"#{place}": np.asarray(values) for place, values in enumerate(cast.values(), 1)}
        return {cell: values for cell, values in columns.items() if np.isfinite(values).all()}

    def _any(self, condition: str) -> bool:
        return bool(self._cells.filter(condition).limit(1).fetchall())

    def _fetch(self, expression: str) -> np.ma.MaskedArray:
        return np.ma.asarray(self._cells.select(f"{expression} AS v").fetchnumpy()["v"])

    def _read(self, cell: str, mark: str) -> Floats:
        values: Floats = self._fetch(f"{_READINGS[mark]}({cell})").filled(np.nan)
        return values

    @cached_property
    def _text_cells(self) -> list[str]:
        return [f"#{i}" for i, kind in enumerate(self._cells.types, 1) if kind == "VARCHAR"]

    @cached_property
    def _may_have_decimal_commas(self) -> bool:
        return self._separator == ";" or any(
            self._any(f"contains({cell}, ',')")
            for cell in self._text_cells
            if cell not in self._plain
        )

    def _marks_shown(self, cells: Sequence[str]) -> list[str]:
        """The decimal marks that some cell of these columns cannot be read without."""
        return [
            mark
            for mark, other in (".,", ",.")
            if any(
                self._any(f"{_READINGS[mark]}({c}) NOTNULL AND {_READINGS[other]}({c}) ISNULL")
                for c in cells
            )
        ]

    @cached_property
    def _marks_in_table(self) -> list[str]:
        return self._marks_shown(self._text_cells)

    def _column(self, name: str) -> Floats:
        cell = self._cell(name)
        if cell in self._plain and self._decimal != "," and not self._may_have_decimal_commas:
            return self._plain[cell]
        if cell not in self._text_cells:
            values = self._read(cell, ".")
        elif self._decimal or not self._may_have_decimal_commas:
            values = self._read(cell, self._decimal or ".")
        else:
            values = self._read_either_way(name, cell)
        if not np.isfinite(values).all():
            bad = ~np.isfinite(values) & ~self._fetch(f"is_missing({cell})").filled(True)
            if bad.any():
                raise ValueError(
                    f"{self._describe(name, int(bad.argmax()))}, which is not a finite number; "
                    "correct it, empty the cell, or leave the column out"
                )
        return values

    def _read_either_way(self, name: str, cell: str) -> Floats:
        with_point, with_comma = self._read(cell, "."), self._read(cell, ",")
        values = np.where(np.isnan(with_point), with_comma, with_point)
        ambiguous = (with_point < with_comma) | (with_point > with_comma)
        if ambiguous.any():
            marks = self._marks_shown([cell]) or self._marks_in_table
            if not marks and self._separator != ";" and not self._any(f"contains({cell}, ',')"):
                marks = ["."]
            if len(marks) != 1:
                row = int(ambiguous.argmax())
                raise ValueError(
                    f"{self._describe(name, row)}, which could be {with_point[row]:g} or "
                    f"{with_comma[row]:g}; give the decimal mark with --decimal . or --decimal ,"
                )
            values[ambiguous] = (with_comma if marks == [","] else with_point)[ambiguous]
        return values

    def _describe(self, name: str, row: int) -> str:
        text = self._cells.select(f"{self._cell(name)}::VARCHAR").limit(1, row).fetchall()[0][0]
        return f"{self.path}: column {name!r} has {text[:40]!r} in data row {row + 1}"
