"""A report in Markdown, with each of its tables as CSV beside it."""

import csv
from pathlib import Path
from typing import Any, TypeAlias

from tabulate import tabulate

from fastgp.runs.statistics import Estimate

Rows: TypeAlias = list[dict[str, Any]]


def flattened(rows: Rows) -> Rows:
    """With the ends of each interval in columns of their own."""

    def cells(column: str, value: Any) -> dict[str, Any]:
        if isinstance(value, Estimate):
            return {column: value.value, f"{column} low": value.low, f"{column} high": value.high}
        return {column: value}

    return [{k: v for item in row.items() for k, v in cells(*item).items()} for row in rows]


def _columns(rows: Rows) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path, self.summary = folder, folder / "report.md", ""
        self.tables: dict[str, Rows] = {}
        self._blocks: list[str] = []

    def save_csv(self, name: str, rows: Rows) -> None:
        flat = flattened(rows)
        with (self.folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, _columns(flat))
            writer.writeheader()
            writer.writerows(flat)

    def section(self, title: str, *blocks: str) -> None:
        self._blocks += [f"## {title}", *blocks]

    def table(self, name: str, title: str, text: str, rows: Rows) -> None:
        if rows:
            self.tables[name], columns = rows, _columns(rows)
            self.save_csv(name, rows)
            cells = ([row.get(column, "") for column in columns] for row in rows)
            shown = [[f"{v:.3g}" if isinstance(v, float) else str(v) for v in r] for r in cells]
            self.section(title, text, tabulate(shown, columns, "github", disable_numparse=True))

    def picture(self, name: str, title: str, text: str) -> Path:
        """Where to save it."""
        self.section(title, text, f"![{title}]({name}.png)")
        return self.folder / f"{name}.png"

    def write(self, title: str, introduction: str, summary: str) -> None:
        self.summary = summary
        blocks = [f"# {title}", introduction, "## Summary", summary, *self._blocks]
        self.path.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
