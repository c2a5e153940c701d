"""Turns the search's members into whole formulas: refitted, simplified and rounded."""

from collections.abc import Collection

import numpy as np

from fastgp.formulas.algebra import scaled, simplified
from fastgp.formulas.selection import Judge
from fastgp.formulas.tuning import Fitted, Tuner
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import CONSTANT, Floats

_HALVES = np.arange(-20, 21) / 2
_SIMPLE = np.unique([*_HALVES, *(np.pi * _HALVES[16:25])])
# Simple constants together may add the squares of so many rows, and at most this share.
_ROWS_OF_SLACK, _MOST_SLACK = 9, 0.03
_ROUNDS = 8
_FEWEST_DIGITS, _ROUNDING_COST = 3, 2e-4


def _with_operands(programs: Population, operands: Floats) -> Population:
    return Population.from_bytecode(programs.packed.opcodes, operands, programs.packed.offsets)


class Polisher:
    def __init__(self, tuner: Tuner, judge: Judge, allowed: Collection[int]) -> None:
        self._tuner, self._judge, self._allowed = tuner, judge, allowed

    def polished(self, bodies: Population) -> Population:
        fitted = self._tuner.fit(bodies, iterations=30, tolerance=1e-5)
        fitted = fitted.take(fitted.totals < np.inf)
        whole = Population(map(scaled, fitted.programs, *fitted.lines()))
        slack = min(_ROWS_OF_SLACK / self._judge.count, _MOST_SLACK)
        limits = fitted.totals * (1 + slack) + self._judge.exact_total
        for _ in range(2):
            whole = self._with_simple_constants(self._simplified(whole), limits)
        return self._with_few_digits(self._simplified(whole))

    def _simplified(self, programs: Population) -> Population:
        programs = self._tuner.tidied(programs)[0]
        return Population(simplified(program, self._allowed) for program in programs)

    def _fit(self, programs: Population, free: np.ndarray, iterations: int = 6) -> Fitted:
        return self._tuner.fit(programs, np.inf, iterations, 1e-5, False, free)

    @np.errstate(all="ignore")
    def _with_simple_constants(self, programs: Population, limits: Floats) -> Population:
        """In each round, every formula tries the simple value that the data object to least."""
        owners = np.arange(len(programs)).repeat(programs.sizes)
        free = programs.packed.opcodes == CONSTANT
        fitted, is_untried = self._fit(programs, free, 0), free.copy()
        operands, variances, totals = (
            programs.packed.operands.copy(),
            fitted.variances.copy(),
            fitted.totals,
        )
        for _ in range(_ROUNDS):
            spreads = variances * (limits - totals)[owners]  # how far each may move, squared
            # A constant that could be nearly anything is only set where that saves nodes.
            nearest = np.abs(operands[:, None] - _SIMPLE).argmin(axis=1)
            values = np.where(spreads < 0.003, _SIMPLE[nearest], np.sign(operands))
            values[np.square(operands) < spreads] = 0
            is_settled = is_untried & (operands == values)
            free &= ~is_settled
            costs = np.where(
                is_untried & ~is_settled, np.square(operands - values) / spreads, np.inf
            )
            order = np.lexsort((costs, owners))[programs.packed.offsets[:-1]]
            nodes = order[costs[order] < 1]
            if not len(nodes):
                break
            is_untried[nodes], tried, is_free = False, operands.copy(), free.copy()
            tried[nodes], is_free[nodes], chosen = values[nodes], False, owners[nodes]
            (inside,) = np.nonzero(np.isin(owners, chosen))
            trial = self._fit(_with_operands(programs, tried).part(chosen), is_free[inside])
            is_good = trial.totals <= limits[chosen]
            kept = is_good.repeat(trial.programs.sizes)
            operands[inside[kept]] = trial.programs.packed.operands[kept]
            variances[inside[kept]], totals[chosen[is_good]] = (
                trial.variances[kept],
                trial.totals[is_good],
            )
            free[nodes[is_good]] = False
        return _with_operands(programs, operands)

    def _with_few_digits(self, programs: Population) -> Population:
        operands, fixed = (
            programs.packed.operands.copy(),
            np.zeros(len(programs.packed.opcodes), bool),
        )
        limits = (
            self._fit(programs, fixed, 0).totals * (1 + _ROUNDING_COST)
            + 1e-9 * self._judge.exact_total
        )
        left = np.arange(len(programs))
        for digits in range(_FEWEST_DIGITS, 17):
            part = programs.part(left)
            rounded = part.packed.operands.copy()
            (constants,) = np.nonzero(part.packed.opcodes == CONSTANT)
            rounded[constants] = [float(f"{value:.{digits}g}") for value in rounded[constants]]
            is_good = (
                self._fit(_with_operands(part, rounded), fixed[: len(rounded)], 0).totals
                <= limits[left]
            )
            done = np.isin(np.arange(len(programs)), left[is_good]).repeat(programs.sizes)
            operands[done], left = rounded[is_good.repeat(part.sizes)], left[~is_good]
            if not len(left):
                break
        return _with_operands(programs, operands)
