"""Sums programs' errors up to bounds, and turns the sums into losses."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.layout import BlockedTable, aligned_empty
from fastgp.evaluation.losses import Loss
from fastgp.evaluation.scheduling import run_kernel
from fastgp.programs.program import Population
from fastgp_kernels import execution
from fastgp_kernels.bytecode import SUM_ERRORS, Floats, Indices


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


def _padded(values: Floats, length: int) -> Floats:
    padded = aligned_empty(length, np.float64)
    padded[: len(values)], padded[len(values) :] = values, 0
    return padded


class Scorer:
    def __init__(
        self, table: BlockedTable, y: Floats, weights: Floats | None, loss: Loss, threads: int
    ) -> None:
        self.table, self.loss, self.threads = table, loss, threads
        if weights is None:
            # Weights then only serve to blank out the padding of the last block.
            rows, rest = table.rows, table.rows % table.block_rows
            first_weighted_row, weights = rows - rest, np.ones(rest)
            self.weight, self._weight_seen = float(rows), None
        else:
            rows, first_weighted_row = table.rows - int((weights[::-1] > 0).argmax()), 0
            self.weight, self._weight_seen = float(weights.sum()), weights.cumsum()
        self.targets = execution.Targets(
            _padded(y, table.padded_rows),
            _padded(weights, table.padded_rows - first_weighted_row),
            first_weighted_row,
            rows,
            SUM_ERRORS[loss.case_error],
        )

    @np.errstate(all="ignore")
    def to_total(self, loss: Floats) -> Floats:
        return self.loss.to_total(loss, self.weight)

    def tally(self, population: Population, bounds: Floats | float, tighten: bool = False) -> Tally:
        count = len(population)
        tally = Tally(
            np.full(count, bounds),
            np.zeros(count),
            np.zeros(count, np.int64),
            np.full(count, np.inf),
        )
        arguments = self.table.describe(), self.targets, tighten, *tally
        run_kernel(execution.score, population, self.targets.rows, self.threads, *arguments)
        return tally

    @np.errstate(all="ignore")
    def scores(self, tally: Tally) -> Scores:
        complete, failed = tally.cases == self.targets.rows, ~np.isfinite(tally.totals)
        seen = tally.cases if self._weight_seen is None else self._weight_seen[tally.cases - 1]
        totals = tally.totals * np.where(complete, 1, np.maximum(1, self.weight / seen))
        return Scores(
            loss=np.where(failed, np.inf, self.loss.from_total(totals, self.weight)),
            cases=np.where(complete, self.table.rows, tally.cases),
            exact=complete | failed,
        )
