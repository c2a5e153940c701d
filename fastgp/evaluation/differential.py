"""Scores a program y(x) by how far it is from solving a differential equation."""

from typing import Any

import numpy as np

from fastgp.evaluation.layout import BlockedTable
from fastgp.evaluation.losses import LOSSES
from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scheduling import Headroom, run_kernel
from fastgp.evaluation.scoring import Scorer
from fastgp.programs.program import Population, Program
from fastgp_kernels.bytecode import Floats
from fastgp_kernels.differential import COLUMNS, NEIGHBOURS, Equation, score_differential

# In the order of the kernel's columns.
VARIABLES = ("x", "y", "y'", "y at the condition")


class DifferentialScorer(Scorer):
    """`error` gives a case's error from the `VARIABLES`."""

    def __init__(self, error: Program, x: Floats, condition_x: float, threads: int) -> None:
        nearest = np.resize(x[np.abs(x - condition_x).argsort(kind="stable")], NEIGHBOURS)
        table = BlockedTable(np.r_[condition_x, nearest, x][:, None], np.dtype(np.float64))
        super().__init__(
            Interface(1, ("x",)), table, np.zeros(len(x)), None, LOSSES["sae"], threads
        )
        # The mean of the slopes to both neighbours, or at an end the slope to the only one.
        half = 0.5 / np.diff(x)
        before, after = np.append(0, half), np.append(half, 0)
        after[0], before[-1] = 2 * half[0], 2 * half[-1]
        errors = Population([error])
        self._equation = Equation(errors.packed, x, before, after)
        scratch = COLUMNS * table.block_rows + table.padded_rows + 1
        self._headroom = Headroom(int(errors.needs.inlined_offsets[-1]), scratch)

    def _run(self, population: Population, progress: tuple[Any, ...]) -> None:
        arguments = self.table.describe(tiled=False), self.targets, self._equation, *progress
        run_kernel(
            score_differential, population, self.rows, self.threads, arguments, self._headroom
        )
