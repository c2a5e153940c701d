"""Fits a formula to part of a table, and measures it on the rest."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastgp.estimators.formula_search import LOSS, find_formula
from fastgp.estimators.model import Model
from fastgp.evaluation.evaluator import Evaluator
from fastgp.problems.regression import Regression, hold_out
from fastgp.programs.program import Program
from fastgp.runs.store import Record
from fastgp.runs.trials import finished, record_of, warm_up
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
    return _fit(_select(table, target, columns, exclude), holdout, seed, **options)


def table_trials(
    table: Table,
    target: str,
    columns: Sequence[str],
    exclude: Sequence[str],
    holdout: float,
    **options: Any,
) -> Callable[[int, str], Record]:
    """A function that fits with a given seed and termination rule, in any process."""
    selection = _select(table, target, columns, exclude)

    def run(seed: int, termination: str) -> Record:
        warm_up(Regression([[0]], [0]))
        fit = _fit(selection, holdout, seed, termination=termination, **options)
        held_out_loss = fit.held_out.loss if fit.held_out.rows else None
        return record_of(finished(fit.search), fit.model.formula_, fit.searched.loss, held_out_loss)

    return run


class _Selection(NamedTuple):
    names: tuple[str, ...]
    target: str
    complete: Floats  # the rows with no empty cell, with the target last
    incomplete_rows: int
    columns_without_numbers: list[str]


def _select(
    table: Table, target: str, columns: Sequence[str], exclude: Sequence[str]
) -> _Selection:
    target = table.name(target)
    names, without_numbers = _input_columns(table, target, columns, exclude)
    values = table.numbers([*names, target])
    empty = np.isnan(values)
    complete = values[~empty.any(axis=1)]
    if not len(complete):
        emptiest = [*names, target][empty.sum(axis=0).argmax()]
        raise ValueError(f"every row has an empty cell; the emptiest column is {emptiest!r}")
    return _Selection(tuple(names), target, complete, table.rows - len(complete), without_numbers)


def _fit(selection: _Selection, holdout: float, seed: int, **options: Any) -> TableFit:
    is_held_out = hold_out(selection.complete, holdout, seed)
    searched, held_out = selection.complete[~is_held_out], selection.complete[is_held_out]
    program, search = find_formula(
        searched[:, :-1], searched[:, -1], selection.names, random_state=seed, **options
    )
    return TableFit(
        Model(program, selection.target),
        _accuracy(program, searched),
        _accuracy(program, held_out),
        selection.incomplete_rows,
        selection.columns_without_numbers,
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
