"""Sums programs' errors up to bounds, and turns the sums into losses."""

from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.layout import BlockedTable, padded
from fastgp.evaluation.losses import Loss
from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scheduling import run_kernel
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import SUM_ERRORS, Floats, Indices
from fastgp_kernels.scoring import Targets, score_regression


@dataclass(frozen=True)
class Scores:
    """For each program: its loss, the cases that it used, and whether that loss is exact."""

    loss: Floats
    cases: Indices
    exact: NDArray[np.bool_]


class Tally(NamedTuple):
    """For each program: the bound on its total, and the total and cases at which it ended."""

    bounds: Floats
    totals: Floats
    cases: Indices
    complete_totals: Floats  # infinite where the bound was passed


class Scorer:
    """Compares programs' outputs with `y`. Other kinds of problem override `_run`."""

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

    @staticmethod
    def new_tally(count: int, bounds: Floats | float) -> Tally:
        floats = np.zeros((3, count))
        floats[0], floats[2] = bounds, np.inf
        return Tally(floats[0], floats[1], np.zeros(count, np.int64), floats[2])

    def tally(self, population: Population, bounds: Floats | float, tighten: bool = False) -> Tally:
        tally = self.new_tally(len(population), bounds)
        self._run(population, (tighten, *tally))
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
