"""The evaluator: one table, prepared once for any number of programs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastgp.evaluation.arrays import as_column, as_dtype, as_inputs, as_weights
from fastgp.evaluation.layout import BlockedTable
from fastgp.evaluation.losses import loss_named
from fastgp.evaluation.matching import Interface, Programs
from fastgp.evaluation.scheduling import predict_into, thread_count
from fastgp.evaluation.scoring import Scorer, Scores
from fastgp.evaluation.termination import Termination, score
from fastgp.programs.names import as_names, column_names
from fastgp_kernels.bytecode import Floats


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
        reuse: bool = True,
    ) -> None:
        self.dtype, self._reuse = as_dtype(dtype), reuse
        self.names = column_names(X) if names is None else as_names(names)
        self._threads, measure = thread_count(n_jobs), loss_named(loss)
        self._table = BlockedTable(as_inputs(X, self.names), self.dtype)
        self.rows, self.columns = self._table.rows, self._table.columns
        self._interface = Interface(self.columns, self.names)
        self._scorer, self._loss = None, loss
        if y is not None:
            targets, weights = as_column(y, "y", self.rows), as_weights(sample_weight, self.rows)
            measure.check_targets(targets)
            self._scorer = Scorer(
                self._interface, self._table, targets, weights, measure, self._threads
            )
            self._scorer.reuses = reuse

    def predict(self, population: Programs, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The outputs, as an array of programs x rows."""
        programs = self._interface.matched(population)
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
        return predict_into(out, programs, self._table, self._threads)

    def score(self, population: Programs, termination: Termination | None = None) -> Scores:
        """The losses. Without a termination rule, every one is exact."""
        return score(self.scorer, population, termination)

    def errors(self, population: Programs) -> Floats:
        """Each case's error under the loss, unweighted, as programs x rows. NaN is inf."""
        targets = self.scorer.targets.values[: self.rows]
        return self.scorer.loss.errors(
            self.predict(population).astype(np.float64, copy=False), targets
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # As plain arrays, because another CPU needs other blocks.
        y = weights = None
        if self._scorer:
            y = self._scorer.targets.values[: self.rows]
            weights = self._scorer.weights
        options = self.dtype, self._threads, self.names, self._reuse
        return Evaluator, (self._table.inputs(), y, self._loss, weights, *options)

    @property
    def scorer(self) -> Scorer:
        if self._scorer is None:
            raise ValueError("this evaluator has no y, so it can only predict")
        return self._scorer
