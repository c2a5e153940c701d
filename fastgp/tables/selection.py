"""Chooses a table's inputs and target, and the rows that have them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgp.problems.regression import Regression
from fastgp.tables.table import Table
from fastgp_kernels.bytecode import Floats

LOSS = "rmse"


class Selection(NamedTuple):
    names: tuple[str, ...]
    target: str
    complete: Floats  # the rows with no empty cell, with the target last
    incomplete_rows: int
    columns_without_numbers: list[str]

    def problem(self) -> Regression:
        return Regression(self.complete[:, :-1], self.complete[:, -1], LOSS, names=self.names)


def select(table: Table, target: str, columns: Sequence[str], exclude: Sequence[str]) -> Selection:
    target = table.name(target)
    names, without_numbers = _input_columns(table, target, columns, exclude)
    values = table.numbers([*names, target])
    empty = np.isnan(values)
    complete = values[~empty.any(axis=1)]
    if not len(complete):
        emptiest = [*names, target][empty.sum(axis=0).argmax()]
        raise ValueError(f"every row has an empty cell; the emptiest column is {emptiest!r}")
    return Selection(tuple(names), target, complete, table.rows - len(complete), without_numbers)


def _input_columns(
    table: Table, target: str, columns: Sequence[str], exclude: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The columns to use, and those passed over because they hold no numbers at all."""
    chosen, left_out = list(map(table.name, columns)), {target, *map(table.name, exclude)}
    if target in chosen:
        raise ValueError(f"the target {target!r} cannot also be an input")
    names = [name for name in dict.fromkeys(chosen or table.names) if name not in left_out]
    without_numbers = [] if chosen else [name for name in names if not table.has_numbers(name)]
    if len(names) == len(without_numbers):
        raise ValueError(f"{table.path} has no column of numbers to predict {target!r} from")
    return [name for name in names if name not in without_numbers], without_numbers
