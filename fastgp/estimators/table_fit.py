"""Fits a formula to part of a table, and measures it on the rest."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastgp.estimators.model import Model
from fastgp.evaluation.evaluator import Evaluator
from fastgp.formulas.finding import Finding, find_front
from fastgp.formulas.front import Front
from fastgp.formulas.objective import Objective
from fastgp.formulas.settings import FormulaSettings
from fastgp.problems.regression import Regression, hold_out
from fastgp.programs.program import Population
from fastgp.search.records import Generation
from fastgp.tables.selection import Selection
from fastgp.tables.table import Table
from fastgp_kernels.bytecode import Floats


class Accuracy(NamedTuple):
    """Of each entry of a front, on some rows. It is NaN if there are none."""

    table: Floats  # with the target last
    losses: list[float]
    r2: list[float]  # NaN if the target does not vary


@dataclass(frozen=True)
class TableFit:
    model: Model
    metric: str
    finding: Finding
    searched: Accuracy
    held_out: Accuracy

    def parts(self) -> dict[str, Accuracy]:
        both = {"searched": self.searched, "held out": self.held_out}
        return {label: part for label, part in both.items() if len(part.table)}


def fit_table(
    selection: Selection,
    settings: FormulaSettings,
    holdout: float = 0.2,
    on_generation: Callable[[Generation], object] = lambda _: None,
) -> TableFit:
    is_held_out = hold_out(selection.complete, holdout, settings.random_state)
    searched, held_out = selection.complete[~is_held_out], selection.complete[is_held_out]
    problem = Regression(searched[:, :-1], searched[:, -1], names=selection.names)
    finding = find_front(problem, settings, (), on_generation)
    front, objective = finding.front, Objective(settings.loss)
    return TableFit(
        Model(front.program_at(None), selection.target, front, selection.categories),
        settings.loss,
        finding,
        _accuracy(front, objective, searched),
        _accuracy(front, objective, held_out),
    )


def _accuracy(front: Front, objective: Objective, rows: Floats) -> Accuracy:
    unknown, X, y = [math.nan] * len(front), rows[:, :-1], rows[:, -1]
    if not len(rows):
        return Accuracy(rows, unknown, unknown)
    programs = Population(entry.program for entry in front)
    losses = objective.losses(programs, X, y, None).tolist()
    if y.min() == y.max():
        return Accuracy(rows, losses, unknown)
    return Accuracy(
        rows, losses, (1 - Evaluator(X, y, "mse").score(programs).loss / y.var()).tolist()
    )


def predict_table(model: Model, table: Table, index: int | None = None) -> np.ma.MaskedArray:
    """A prediction for each row, masked where a number that the formula reads is missing."""
    program = model.program_at(index)
    names = program.variables
    values = table.numbers(names, model.categories)
    complete = ~np.isnan(values).any(axis=1)
    predictions: np.ma.MaskedArray = np.ma.masked_all(table.rows)
    if complete.any():
        predictions[complete] = Evaluator(values[complete], names=names).predict(str(program))[0]
    return predictions
