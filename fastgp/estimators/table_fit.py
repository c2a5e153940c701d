"""Fits a formula to part of a table, and measures it on the rest."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastgp.estimators.formula_search import LOSS, find_formula
from fastgp.estimators.model import Model
from fastgp.evaluation.evaluator import Evaluator
from fastgp.problems.regression import hold_out
from fastgp.programs.program import Program
from fastgp.search.records import Result
from fastgp.tables.selection import Selection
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


def fit_table(selection: Selection, holdout: float, seed: int, **options: Any) -> TableFit:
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
