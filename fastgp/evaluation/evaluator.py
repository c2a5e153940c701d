"""The evaluator: one table, prepared once for any number of programs."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastgp.evaluation.arrays import as_column, as_inputs, as_weights, column_names
from fastgp.evaluation.layout import BlockedTable
from fastgp.evaluation.losses import loss_named
from fastgp.evaluation.scheduling import run_kernel, thread_count
from fastgp.evaluation.scoring import Scorer, Scores
from fastgp.evaluation.termination import Termination
from fastgp.messages import unknown
from fastgp.programs.names import as_names, name_of
from fastgp.programs.program import Population, Program
from fastgp_kernels import execution
from fastgp_kernels.bytecode import VARIABLE, Floats
from fastgp_kernels.case_errors import CASE_ERRORS

Programs: TypeAlias = Population | Program | str | Iterable[Program | str]


class Evaluator:
    """Runs programs on the rows of `X`, and scores them against `y`. Both are copied.

    If both the programs and the columns have names, from a data frame or from `names`, they are
    matched by name. Otherwise they are matched by position.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        loss: str = "mae",
        sample_weight: ArrayLike | None = None,
        dtype: DTypeLike = "float64",
        n_jobs: int | None = 1,
        names: Iterable[str] | None = None,
    ) -> None:
        self.dtype = np.dtype(dtype)
        if self.dtype not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float64 or float32, not {self.dtype}")
        self.names = column_names(X) if names is None else as_names(names)
        self._threads, measure = thread_count(n_jobs), loss_named(loss)
        self._table = BlockedTable(as_inputs(X, self.names), self.dtype)
        self.rows, self.columns = self._table.rows, self._table.columns
        self._misleading = {
            int(name[1:])
            for column, name in enumerate(self.names or ())
            if re.fullmatch(r"x\d+", name) and name != name_of(column, None)
        }
        self._scorer, self._loss, self._weighted = None, loss, sample_weight is not None
        if y is not None:
            targets, weights = as_column(y, "y", self.rows), as_weights(sample_weight, self.rows)
            self._scorer = Scorer(self._table, targets, weights, measure, self._threads)

    def predict(self, population: Programs, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The outputs, as an array of programs x rows."""
        programs = self._matched(population)
        shape = (len(programs), self.rows)
        if out is None:
            out = np.empty(shape, self.dtype)
        elif not (
            isinstance(out, np.ndarray)
            and (out.shape, out.dtype) == (shape, self.dtype)
            and out.flags.c_contiguous
            and out.flags.writeable
        ):
            raise ValueError(
                f"out must be a writable C-ordered {self.dtype} array of shape {shape}"
            )
        arguments = self._table.describe(), out.ctypes.data, self.rows * out.itemsize
        run_kernel(execution.predict, programs, self.rows, self._threads, *arguments)
        return out

    def score(self, population: Programs, termination: Termination | None = None) -> Scores:
        """The losses. Without a termination rule, every one is exact."""
        scorer, programs = self._require_targets(), self._matched(population)
        if termination is None:
            scores = scorer.scores(scorer.tally(programs, np.inf))
            scores.cases[:] = self.rows
            return scores
        if not isinstance(termination, Termination):
            raise TypeError("termination must be None, fastgp.Bound(loss) or fastgp.BestSoFar()")
        return termination.score(scorer, programs)

    @np.errstate(all="ignore")
    def errors(self, population: Programs) -> Floats:
        """Each case's absolute or squared error, unweighted, as programs x rows. NaN is inf."""
        scorer = self._require_targets()
        case_error = CASE_ERRORS[scorer.loss.case_error]
        errors: Floats = case_error(self.predict(population), scorer.targets.values[: self.rows])
        return np.fmin(errors, np.inf, out=errors)

    def __reduce__(self) -> tuple[Any, ...]:
        # As plain arrays, because another CPU needs other blocks.
        y = weights = None
        if self._scorer:
            y = self._scorer.targets.values[: self.rows]
            weights = self._scorer.targets.weights[: self.rows] if self._weighted else None
        options = self.dtype, self._threads, self.names
        return Evaluator, (self._table.inputs(), y, self._loss, weights, *options)

    def _require_targets(self) -> Scorer:
        if self._scorer is None:
            raise ValueError("this evaluator has no y, so it can only predict")
        return self._scorer

    def _matched(self, population: Programs) -> Population:
        """The programs, packed, with variables that are all columns of this table."""
        if not isinstance(population, Population):
            population = Population(population, self.names)
        if self.names and population.names and population.names != self.names:
            return _renumbered(population, population.names, self.names)
        if self._misleading and not population.names:
            opcodes, operands, _ = population.packed
            if self._misleading.intersection(operands[opcodes == VARIABLE]):
                raise ValueError(
                    "x0, x1 and so on stand for positions, but X has such names in other "
                    "positions; parse the programs with names=X.columns, or pass a plain array"
                )
        if population.needs.columns > self.columns:
            name = name_of(population.needs.columns - 1, population.names)
            raise ValueError(
                f"a program uses {name}, which is column {population.needs.columns - 1} counting "
                f"from 0, but X has only {self.columns} column{'s' * (self.columns != 1)}"
            )
        return population


def _renumbered(population: Population, old: tuple[str, ...], new: tuple[str, ...]) -> Population:
    opcodes, operands, offsets = population.packed
    is_variable = opcodes == VARIABLE
    used = operands[is_variable].astype(np.int64)
    positions = {name: column for column, name in enumerate(new)}
    columns = np.array([positions.get(name, -1) for name in old])[used]
    if (columns < 0).any():
        raise ValueError("a program uses " + unknown("column", old[used[columns.argmin()]], new))
    operands = operands.copy()
    operands[is_variable] = columns
    return Population.from_bytecode(opcodes, operands, offsets, new)
