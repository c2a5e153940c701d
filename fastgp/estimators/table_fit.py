"""Fits a formula to part of a table, and measures it on the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgp.estimators.formula_search import LOSS, find_formula
from fastgp.estimators.model import Model
from fastgp.evaluation.evaluator import Evaluator
from fastgp.programs.program import Program
from fastgp.search.records import Result
from fastgp.tables.table import Table
from fastgp_kernels.bytecode import CONSTANT, Floats


@dataclass(frozen=True)
class Accuracy:
    rows: int
    loss: float
    r2: float  # NaN if the target does not vary


@dataclass(frozen=True)
class TableFit:
    model: Model
    searched: Accuracy
    held_out: Accuracy
    incomplete_rows: int
    columns_without_numbers: list[str]
    search: Result


def fit_table(
    table: Table,
    target: str,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    holdout: float = 0.2,
    seed: int = 0,
    **options: Any,
) -> TableFit:
    target = table.name(target)
    names, without_numbers = _input_columns(table, target, columns, exclude)
    values = table.numbers([*names, target])
    empty = np.isnan(values)
    complete = values[~empty.any(axis=1)]
    if not len(complete):
        emptiest = [*names, target][empty.sum(axis=0).argmax()]
        raise ValueError(f"every row has an empty cell; the emptiest column is {emptiest!r}")
    is_held_out = hold_out(complete, holdout, seed)
    searched, held_out = complete[~is_held_out], complete[is_held_out]
    program, search = find_formula(
        searched[:, :-1], searched[:, -1], tuple(names), random_state=seed, **options
    )
    return TableFit(
        Model(program, target),
        _accuracy(program, searched),
        _accuracy(program, held_out),
        table.rows - len(complete),
        without_numbers,
        search,
    )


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


def hold_out(rows: Floats, share: float, seed: int) -> NDArray[np.bool_]:
    """Which rows to hold out. Copies of a row stay together, or the search would have seen it."""
    if not 0 <= share < 1:
        raise ValueError(f"the held-out share must be at least 0 and below 1, not {share}")
    as_bytes = np.ascontiguousarray(rows + 0.0).view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, group, counts = np.unique(as_bytes, return_inverse=True, return_counts=True)
    (rng,) = np.random.default_rng(seed).spawn(1)
    order = rng.permutation(len(counts))
    chosen = np.zeros(len(counts), np.bool_)
    chosen[order] = counts[order].cumsum() <= min(round(share * len(rows)), len(rows) - 1)
    return chosen[group]


def _accuracy(program: Program, rows: Floats) -> Accuracy:
    if not len(rows):
        return Accuracy(0, math.nan, math.nan)
    X, y = rows[:, :-1], rows[:, -1]
    mean = Program([CONSTANT], [y.mean()], program.names)
    loss, baseline = Evaluator(X, y, LOSS).score([program, mean]).loss.tolist()
    unexplained = loss / baseline if baseline and y.min() < y.max() else math.nan
    return Accuracy(len(rows), loss, 1 - unexplained * unexplained)


def predict_table(model: Model, table: Table) -> np.ma.MaskedArray:
    """A prediction for each row, masked where a cell that the formula reads is empty."""
    names = model.program.variables
    values = table.numbers(names)
    complete = ~np.isnan(values).any(axis=1)
    predictions: np.ma.MaskedArray = np.ma.masked_all(table.rows)
    if complete.any():
        predictions[complete] = Evaluator(values[complete], names=names).predict(model.formula_)[0]
    return predictions
