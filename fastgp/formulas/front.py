"""The best formula of each size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
from tabulate import tabulate

from fastgp.programs.program import Program

_BRIEF_ROWS, _BRIEF_WIDTH = 12, 90


class Entry(NamedTuple):
    program: Program
    loss: float  # exact

    @property
    def formula(self) -> str:
        return str(self.program)

    @property
    def size(self) -> int:
        return self.program.size


@dataclass(frozen=True, repr=False)
class Front(Sequence[Entry]):
    """Each entry is larger than the one before, and has a lower loss."""

    entries: tuple[Entry, ...]
    pick: int

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        return self.entries[index]

    def program_at(self, index: int | None) -> Program:
        if index is not None and not -len(self) <= index < len(self):
            raise ValueError(f"the front has entries 0 to {len(self) - 1}, and not {index}")
        return self.entries[self.pick if index is None else index].program

    def table(
        self,
        style: str = "simple",
        losses: Mapping[str, Sequence[float]] | None = None,
        brief: bool = False,
    ) -> str:
        """`losses` are columns to show in place of its own. A brief table fits on a screen."""
        columns = losses or {"loss": [entry.loss for entry in self]}
        shown = np.linspace(0, len(self) - 1, _BRIEF_ROWS if brief else len(self)).round()
        rows = [
            [
                f"{'> ' * (index == self.pick)}{index}",
                self[index].size,
                *(f"{column[index]:.5g}" for column in columns.values()),
                shorten(self[index].formula, _BRIEF_WIDTH) if brief else self[index].formula,
            ]
            for index in sorted({self.pick, *map(int, shown)})
        ]
        headers, sides = ["", "size", *columns, "formula"], ["right"] * (2 + len(columns))
        return tabulate(rows, headers, style, colalign=[*sides, "left"], disable_numparse=True)

    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        return self.table("html")
