"""Chooses a table's inputs and target, and the rows that have them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgp.problems.regression import Regression
from fastgp.tables.indicators import Categories, few_values, indicator_name
from fastgp.tables.table import Table
from fastgp_kernels.bytecode import Floats

LOSS = "rmse"


class Selection(NamedTuple):
    names: tuple[str, ...]
    target: str
    complete: Floats  # the rows with no empty cell, with the target last
    incomplete_rows: int
    categories: Categories
    columns_left_out: list[str]

    def problem(self) -> Regression:
        return Regression(self.complete[:, :-1], self.complete[:, -1], LOSS, names=self.names)


def _ends_in_totals(rows: Floats) -> bool:
    """As spreadsheets often do. Among very few rows it could be chance."""
    return (
        len(rows) > 5
        and rows[-1, -1] != 0
        and np.allclose(np.nansum(rows[:-1], axis=0), rows[-1], 1e-6, 0)
    )


def select(table: Table, target: str, columns: Sequence[str], exclude: Sequence[str]) -> Selection:
    target, chosen = table.name(target), list(map(table.name, columns))
    if target in chosen:
        raise ValueError(f"the target {target!r} cannot also be an input")
    unwanted = {target, *map(table.name, exclude)}
    names, categories, left_out = [], {}, []
    for name in (name for name in dict.fromkeys(chosen or table.names) if name not in unwanted):
        if table.has_numbers(name):
            names.append(name)
        elif values := few_values(table.texts(name)):
            categories[name] = values
            names += [indicator_name(name, value) for value in values]
        elif chosen:
            raise ValueError(f"column {name!r} has no numbers, and is not a few repeated values")
        else:
            left_out.append(name)
    if not names:
        raise ValueError(f"{table.path} has no column of numbers to predict {target!r} from")
    rows = table.numbers([*names, target], categories)
    if _ends_in_totals(rows[:, [*map(table.names.__contains__, names), True]]):
        rows = rows[:-1]
    empty = np.isnan(rows)
    complete = rows[~empty.any(axis=1)]
    if not len(complete):
        emptiest = [*names, target][empty.sum(axis=0).argmax()]
        raise ValueError(f"every row has an empty cell; the emptiest column is {emptiest!r}")
    return Selection(
        tuple(names), target, complete, len(rows) - len(complete), categories, left_out
    )
