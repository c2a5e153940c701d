"""From a table to its front of formulas."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scheduling import thread_count
from fastgp.evaluation.tally import lowest_before
from fastgp.formulas.algebra import simplified
from fastgp.formulas.breeding import FormulaBreeder
from fastgp.formulas.edits import Edits
from fastgp.formulas.front import Entry, Front
from fastgp.formulas.objective import Objective
from fastgp.formulas.polishing import Polisher
from fastgp.formulas.rows import Rows, box_of
from fastgp.formulas.search import FormulaSearch
from fastgp.formulas.selection import Judge
from fastgp.formulas.settings import USUAL_EVALUATIONS, FormulaSettings, checked_functions
from fastgp.formulas.tuning import Tuner
from fastgp.problems.regression import Regression
from fastgp.programs.program import Population, Program
from fastgp.search.records import Generation
from fastgp.search.settings import Settings

_RECHECK = 0.98  # a target loss is checked exactly again once the estimate has fallen this far


class Finding(NamedTuple):
    front: Front
    generations: int
    evaluations: int
    stop_reason: str
    seconds: float


def budget_of(settings: FormulaSettings) -> float:
    return settings.max_evaluations or (
        USUAL_EVALUATIONS if settings.max_time is None else math.inf
    )


@cache
def _load_kernels() -> None:
    """So that compiling them does not use up a time limit."""
    x = np.arange(9.0)
    find_front(Regression(x[:, None], x % 4), FormulaSettings(max_evaluations=50))


def find_front(
    problem: Regression,
    settings: FormulaSettings,
    earlier: Sequence[Program] = (),
    on_generation: Callable[[Generation], object] = lambda _: None,
) -> Finding:
    """The loss is that of the settings. Those `earlier` formulas that are allowed are starts."""
    if settings.max_time is not None:
        _load_kernels()
    # More threads would make these small products slower, and their rounding vary.
    with threadpool_limits(1, "blas"):
        return _Finder(problem, settings, earlier).run(on_generation)


class _Finder:
    def __init__(
        self, problem: Regression, settings: FormulaSettings, earlier: Sequence[Program]
    ) -> None:
        self._problem, self._settings = problem, settings
        self._objective = objective = Objective(settings.loss)
        edits, rng = (
            Edits(checked_functions(settings)),
            np.random.default_rng(settings.random_state),
        )
        limits = Settings(
            generations=2**62,
            max_time=settings.max_time,
            early_stopping=settings.early_stopping,
            stopping_criteria=settings.stopping_criteria,
        )
        box, rows = box_of(problem), Rows.of(problem, rng)
        self._rows = rows.take(objective.ordinary_rows(rows.y))
        self._tuner = Tuner(self._rows, box, objective, thread_count(settings.n_jobs))
        objective.check(rows.y, self._tuner.middle)
        self._judge = Judge(self._tuner, settings, rows.effective_count, rng)
        self._opcodes = edits.opcodes
        self._polisher = Polisher(self._tuner, self._judge, edits.opcodes)
        breeder = FormulaBreeder(self._tuner, edits, self._judge, self._starts(earlier), rng)
        self._search = FormulaSearch(breeder, limits, budget_of(settings))
        self._checked_loss = math.inf
        self._reached: Front | None = None
        weights = problem.sample_weight
        self._weight = float(len(problem.y) if weights is None else weights.sum())

    def _starts(self, earlier: Sequence[Program]) -> Population:
        interface = Interface(self._problem.X.shape[1], self._problem.names)
        given, more = (
            Population.from_bytecode(*interface.matched(programs).packed)
            for programs in (self._settings.initial_formulas or (), earlier)
        )
        is_allowed = self._judge.allows(given, self._settings.max_size)
        is_finite = self._tuner.spans(given.part(is_allowed))[1] | self._settings.allow_poles
        for index in np.flatnonzero(~is_allowed):
            raise ValueError(f"initial formula {index} is over max_size or max_nesting")
        for index in np.flatnonzero(~is_finite):
            raise ValueError(
                f"initial formula {index} may not be finite everywhere within the columns' "
                "ranges; pass allow_poles=True to use it"
            )
        allowed = given + more[self._judge.allows(more, self._settings.max_size)]
        return Population(simplified(program, self._opcodes, is_body=True) for program in allowed)

    def run(self, on_generation: Callable[[Generation], object]) -> Finding:
        def watch(record: Generation) -> bool:
            on_generation(record)
            return self._has_reached_the_target()

        result = self._search.run(watch)
        return Finding(
            self._reached or self._front(),
            len(result.history),
            sum(record.evaluations for record in result.history),
            "stopping_criteria" if self._reached else result.stop_reason,
            result.history[-1].seconds,
        )

    def _has_reached_the_target(self) -> bool:
        target, weight = self._settings.stopping_criteria, self._weight
        if target is not None:
            estimate = self._objective.loss.from_total(
                np.array(self._search.lowest_error() * weight), weight
            )
            if estimate <= min(target, _RECHECK * self._checked_loss):
                self._checked_loss, front = float(estimate), self._front()
                self._reached = front if front[front.pick].loss <= target else None
        return self._reached is not None

    def _front(self) -> Front:
        problem, tuner, judge, sample = self._problem, self._tuner, self._judge, self._tuner.rows
        tuner.aim_at(self._rows)
        formulas = self._polisher.polished(self._search.candidates())
        is_finite = tuner.spans(formulas)[1]
        fitted = tuner.fit(formulas, iterations=0, scaled=False, free=formulas.packed.opcodes < 0)
        is_kept = judge.trusts(fitted, is_finite) & (formulas.sizes <= self._settings.max_size)
        tuner.aim_at(sample)
        formulas = formulas[is_kept]
        losses = self._objective.losses(formulas, problem.X, problem.y, problem.sample_weight)
        totals = self._objective.loss.to_total(losses, self._weight)
        errors = np.maximum(totals / self._weight, judge.exact_error)

        order = np.lexsort((losses, formulas.sizes))
        order = order[errors[order] < lowest_before(errors[order])]
        if self._objective.error:  # as the search saw them, without far outliers
            errors = fitted.totals[is_kept] / len(self._rows.y)
        merits = judge.merits(errors[order], formulas.sizes[order])
        target = self._settings.stopping_criteria
        if target is not None and (losses[order] <= target).any():
            merits[losses[order] > target] = np.inf
        named = Population.from_bytecode(*formulas[order].packed, problem.names)
        return Front(tuple(map(Entry, named, losses[order].tolist())), int(merits.argmin()))
