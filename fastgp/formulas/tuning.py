"""Fits the constants of programs on some rows, and bounds their values over a box."""

import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.layout import BlockedTable, aligned_empty
from fastgp.evaluation.scheduling import new_workspace, predict_into, run_kernel
from fastgp.formulas.calculus import calculus_for
from fastgp.formulas.objective import Objective
from fastgp.formulas.rows import Rows
from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp_kernels import fitting, gradients, intervals
from fastgp_kernels.bytecode import CONSTANT, Floats, Indices, Packed
from fastgp_kernels.execution import Blocks
from fastgp_kernels.graphs import Bench, Calculus
from fastgp_kernels.interpreter import interpreter
from fastgp_kernels.machines import SCALAR

_WHOLE_BLOCKS = 64  # rows, on any CPU


class Fitted(NamedTuple):
    programs: Population
    totals: Floats  # infinite where a program failed or passed its bound
    scalings: Floats
    variances: Floats  # by node
    rows: Indices

    def take(self, index: Any) -> "Fitted":
        variances = packing.take(self.programs.packed._replace(operands=self.variances), index)
        parts = self.totals[index], self.scalings[index], variances.operands, self.rows[index]
        return Fitted(self.programs.part(index), *parts)

    def lines(self) -> Iterator[Floats]:
        """Each program's scale, and then its offset."""
        centres, scales, offsets, _ = self.scalings.T
        yield from (scales, offsets - scales * centres)


def _new_bench(nodes: int, calculus: Calculus) -> Bench:
    """For programs of up to so many nodes, with composites written out."""
    bodies = np.diff(calculus.definitions.bodies.offsets)
    # A node needs up to three rules, and a program the two composites of its loss.
    rules, loss = 3 * int(bodies[calculus.spans].max()), int(bodies[-2:].sum())
    written, side = 40 * nodes + 64, (nodes + 8) | 1
    space = new_workspace(written + rules * nodes + loss, 8 * nodes + rules + loss + 64, 0)
    return Bench(
        np.empty(nodes, np.int64),
        np.empty(nodes),
        np.empty((nodes, 3), np.int64),
        np.empty(nodes, np.int64),
        np.empty((2, nodes), np.int64),
        packing.empty(written, 1),
        np.zeros(2, np.int64),
        space.entries,
        np.zeros(2 * len(space.code), np.int64),
        space.stack,
        space.tally,
        aligned_empty(2 * nodes * fitting.STRIDE_ROWS, float).reshape(2 * nodes, -1),
        np.zeros((4, side, side)),
    )


class Tuner:
    def __init__(self, rows: Rows, box: Floats, objective: Objective, threads: int) -> None:
        self.box, self.objective, self._threads = box, objective, threads
        self._calculus, *composites = calculus_for(objective.error, len(registry.by_name))
        self._objective = gradients.Objective(rows.X.shape[1], *composites)
        self._benches = threading.local()
        self.aim_at(rows)

    def aim_at(self, rows: Rows) -> None:
        self.rows, self.middle = rows, float(np.median(rows.y))
        distances = np.abs(rows.y - self.middle)
        self._spread = float(np.median(distances) or distances.mean() or 1)
        table = np.column_stack([rows.X, rows.y, np.sqrt(rows.weights)])
        table = np.pad(table, ((0, -len(table) % _WHOLE_BLOCKS), (0, 0)), "edge")
        table[len(rows.y) :, -1] = 0
        self.table = BlockedTable(table, table.dtype)

    def _bench(self, programs: Population, _: Any = None) -> Bench:
        nodes = int(np.diff(programs.needs.inlined_offsets).max(initial=1))
        bench: Bench | None = getattr(self._benches, "bench", None)
        if bench is None or len(bench.opcodes) < nodes:
            bench = self._benches.bench = _new_bench(2 * nodes + 16, self._calculus)
        return bench

    def fit(
        self,
        programs: Population,
        bounds: Floats | float = np.inf,
        iterations: int = 8,
        tolerance: float = 1e-3,
        scaled: bool = True,
        free: NDArray[np.bool_] | None = None,
    ) -> Fitted:
        """Constants move unless `free` says otherwise. With `scaled`, each output is scaled too."""
        (opcodes, operands, offsets), count = programs.packed, len(programs)
        wanted = (opcodes == CONSTANT if free is None else free).astype(np.int64)
        iterations += 2 * bool(self.objective.error)  # its weights have to settle
        task = fitting.Task(
            wanted, np.full(count, bounds), scaled, iterations, tolerance, self.middle, self._spread
        )
        fits = fitting.Fits(
            np.empty(count),
            operands.copy(),
            np.zeros(len(opcodes)),
            np.zeros((count, 4)),
            np.zeros(count, np.int64),
        )
        arguments = self.table.describe(), self._calculus, self._objective, task, fits
        work = 30 * self.table.rows  # derivatives, sums and steps cost about so many evaluations
        run_kernel(fitting.fit, programs, work, self._threads, arguments, workspace=self._bench)
        tuned = Population.unchecked(
            packing.frozen(Packed(opcodes, fits.operands, offsets)), programs.needs
        )
        fits.variances.flags.writeable = False
        return Fitted(tuned, fits.totals, fits.scalings, fits.variances, fits.rows)

    def columns(self, fitted: Fitted, program: int, wanted: Indices) -> Floats:
        """The derivatives by offset, by scale and by each wanted node, and then the residual."""
        packed, bench = fitted.programs.packed, self._bench(fitted.programs)
        out = np.empty((np.count_nonzero(wanted) + 4, self.table.rows))
        wanted = np.append(np.zeros(packed.offsets[program], np.int64), wanted)
        scaling, blocks = fitted.scalings[program], self.table.describe()
        fitting.linearise(
            packed, program, wanted, scaling, bench, blocks, self._calculus, self._objective, out
        )
        return out[:-1]

    def outputs(self, programs: Population) -> Floats:
        return predict_into(np.empty((len(programs), self.table.rows)), programs, self.table, 1)

    def spans(self, programs: Population) -> tuple[Floats, NDArray[np.bool_]]:
        """Nodes x (lowest, highest) over the box, and whether each program is finite on it."""
        spans, is_finite = (
            np.empty((len(programs.packed.opcodes), 2)),
            np.empty(len(programs), bool),
        )
        scalar = Blocks(interpreter(SCALAR).address, 0, 0, 1, 1, 1)
        arguments = self.box, self._calculus, self._bench(programs), scalar, spans, is_finite
        intervals.find_spans(programs.packed, *arguments)
        return spans, is_finite

    def tidied(self, programs: Population) -> tuple[Population, NDArray[np.bool_]]:
        """Without the parts that do nothing, and whether each is finite all over the box."""
        spans, is_finite = self.spans(programs)
        out, starts = packing.empty(len(spans), len(programs)), np.zeros(len(spans) + 2, np.int64)
        intervals.tidy(programs.packed, registry.definitions.arities, spans, starts, out)
        return Population.from_bytecode(*packing.trimmed(out)), is_finite
