"""Sums programs' errors up to bounds, and turns the sums into losses."""

from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.layout import BlockedTable, padded
from fastgp.evaluation.losses import Loss
from fastgp.evaluation.matching import Interface
from fastgp.evaluation.memory import Memory
from fastgp.evaluation.scheduling import run_kernel
from fastgp.evaluation.sharing import SURE_BLOCKS, plan
from fastgp.evaluation.tally import Tally
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import SUM_ERRORS, Floats, Indices
from fastgp_kernels.scoring import Targets, score_regression
from fastgp_kernels.sharing import UNDECIDED

# With fewer blocks a program, or fewer nodes x blocks a call, looking for savings costs over 4%.
FEWEST_BLOCKS, _LEAST_WORK = 64, 10**6
_LONGEST_PAUSE = 14


@dataclass(frozen=True)
class Scores:
    """For each program: its loss, the cases that it used, and whether that loss is exact."""

    loss: Floats
    cases: Indices
    exact: NDArray[np.bool_]


class Scorer:
    """Compares programs' outputs with `y`. Other kinds of problem override `_run`."""

    reuses = True  # whether the exact savings are made, where they pay
    cost_of_a_block = 1.0  # for each node, beside that of a regression

    def __init__(
        self,
        interface: Interface,
        table: BlockedTable,
        y: NDArray[Any],
        weights: Floats | None,
        loss: Loss,
        threads: int,
    ) -> None:
        self.interface, self.table, self.loss, self.threads = interface, table, loss, threads
        self._aim(self._encode(y, table.padded_rows), len(y), weights)

    def _aim(self, values: Floats, rows: int, weights: Floats | None) -> None:
        self.rows = weighted_rows = rows
        self._memory: Memory | None = None
        self._usual_cases = float(rows)  # of a program in the last call
        self._pause = self._calls_to_skip = 0  # after calls in which nothing was saved
        if weights is None:
            # Weights then only serve to blank out the padding of the last block.
            rest = rows % self.table.block_rows
            first_weighted_row, weights = rows - rest, np.ones(rest)
            self.weight, self._weight_seen = float(rows), None
        else:
            weighted_rows, first_weighted_row = rows - int((weights[::-1] > 0).argmax()), 0
            self.weight, self._weight_seen = float(weights.sum()), weights.cumsum()
        encoded = self._encode(weights, len(weights) + -len(weights) % self.table.block_rows)
        ending = SUM_ERRORS[self.loss.case_error]
        self.targets = Targets(values, encoded, first_weighted_row, weighted_rows, ending)

    def _encode(self, values: NDArray[Any], rows: int) -> Floats:
        return padded(values, rows)

    @property
    def weights(self) -> Floats | None:
        return None if self._weight_seen is None else self.targets.weights[: self.rows]

    def first_cases(self, cases: int) -> Self:
        """A scorer that sees only so many cases."""
        part, weights = copy(self), self.weights
        part._aim(self.targets.values, cases, None if weights is None else weights[:cases])
        return part

    def _run(self, population: Population, progress: tuple[Any, ...]) -> None:
        arguments = self.table.describe(), self.targets, None, *progress
        run_kernel(score_regression, population, self.targets.rows, self.threads, arguments)

    @np.errstate(all="ignore")
    def to_total(self, loss: Floats) -> Floats:
        return self.loss.to_total(loss, self.weight)

    def tally(self, population: Population, bounds: Floats | float, tighten: bool = False) -> Tally:
        blocks = self._usual_cases / self.table.block_rows * self.cost_of_a_block
        work = blocks * population.needs.inlined_offsets[-1]
        self._calls_to_skip -= 1
        # Under the best-so-far rule, a new best that is found late makes others run again.
        fewest = SURE_BLOCKS if tighten else FEWEST_BLOCKS
        may_pay = blocks >= fewest and work >= _LEAST_WORK and self._calls_to_skip < 0
        if self.reuses and may_pay:
            self._memory = self._memory or Memory()
            score = partial(self._shared_tally, tighten=tighten, blocks=blocks, work=work)
            tally = self._memory.tally(population, bounds, tighten, score)
        else:
            tally = self._plain_tally(population, bounds, tighten)
        if (
            len(population) > 1
            and self.rows * self.cost_of_a_block > self.table.block_rows * FEWEST_BLOCKS
        ):
            self._usual_cases = float(tally.cases.mean())
        return tally

    def _plain_tally(self, population: Population, bounds: Floats | float, tighten: bool) -> Tally:
        tally = Tally.new(len(population), bounds)
        self._run(population, (tighten, *tally))
        return tally

    def _shared_tally(
        self, population: Population, bounds: Floats, tighten: bool, blocks: float, work: float
    ) -> Tally:
        """Of the programs that were not remembered. `work` is that of them all."""
        found = plan(population, self.table, blocks) if type(self) is Scorer else None
        if not found:
            is_idle = (
                blocks < SURE_BLOCKS and blocks * population.needs.inlined_offsets[-1] > 0.85 * work
            )
            self._pause = self._calls_to_skip = is_idle * min(2 * self._pause + 2, _LONGEST_PAUSE)
            return self._plain_tally(population, bounds, tighten)
        self._pause = 0
        tally = Tally.new(len(population), bounds)
        found.run(self.table, self.targets, self.threads, (tighten, *tally))
        if len(left := np.flatnonzero(tally.cases == UNDECIDED)):
            tally.put(left, self._plain_tally(population.part(left), tally.bounds[left], False))
        return tally

    def losses(self, population: Population) -> Floats:
        """Exact ones."""
        return self.loss.from_total(self.tally(population, np.inf).complete_totals, self.weight)

    @np.errstate(all="ignore")
    def scores(self, tally: Tally) -> Scores:
        complete, failed = tally.cases == self.targets.rows, ~np.isfinite(tally.totals)
        seen = tally.cases if self._weight_seen is None else self._weight_seen[tally.cases - 1]
        totals = tally.totals * np.where(complete, 1, np.maximum(1, self.weight / seen))
        return Scores(
            loss=np.where(failed, np.inf, self.loss.from_total(totals, self.weight)),
            cases=np.where(complete, self.rows, tally.cases),
            exact=complete | failed,
        )
