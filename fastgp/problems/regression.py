"""Finding a formula that maps the rows of a table to a target."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastgp.evaluation.arrays import as_column, as_dtype, as_inputs, as_weights
from fastgp.evaluation.layout import BlockedTable
from fastgp.evaluation.losses import loss_named
from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scheduling import thread_count
from fastgp.evaluation.scoring import Scorer
from fastgp.problems.problem import HELD_OUT_SHARE, Problem
from fastgp.programs.names import as_names, column_names
from fastgp_kernels.bytecode import Floats, Indices


class Regression(Problem):
    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        loss: str = "mae",
        sample_weight: ArrayLike | None = None,
        names: Iterable[str] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.names = as_names(names) or column_names(X)
        self.X = as_inputs(X, self.names)
        self.y = as_column(y, "y", len(self.X))
        loss_named(loss).check_targets(self.y)
        self.sample_weight = as_weights(sample_weight, len(self.X))
        self.loss, self.settings = loss, dict(settings or {})

    def rows(self, index: Any) -> Self:
        part = copy(self)
        part.X, part.y = self.X[index], self.y[index]
        part.sample_weight = None if self.sample_weight is None else self.sample_weight[index]
        return part

    def scorer(
        self, rng: np.random.Generator | None, dtype: DTypeLike = "float64", n_jobs: int | None = 1
    ) -> Scorer:
        order = rng.permutation(len(self.X)) if rng else None
        table = BlockedTable(self.X, as_dtype(dtype), order)
        y, weights = self.y, self.sample_weight
        if order is not None:
            y, weights, order = y[order], None if weights is None else weights[order], None
        interface = Interface(table.columns, self.names)
        return Scorer(interface, table, y, weights, loss_named(self.loss), thread_count(n_jobs))

    def split(self, seed: int) -> tuple[Self, Self | None]:
        held_out = hold_out(np.column_stack([self.X, self.y]), HELD_OUT_SHARE, seed)
        return self.rows(~held_out), self.rows(held_out) if held_out.any() else None


def distinct_rows(rows: Floats) -> tuple[Indices, Indices]:
    """The first of each kind of row, and the kind of each row."""
    as_bytes = np.ascontiguousarray(rows + 0.0).view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
    return firsts, kinds


def hold_out(rows: Floats, share: float, seed: int) -> NDArray[np.bool_]:
    """Which rows to hold out. Copies of a row stay together, or the search would have seen it."""
    if not 0 <= share < 1:
        raise ValueError(f"the held-out share must be at least 0 and below 1, not {share}")
    _, group = distinct_rows(rows)
    counts = np.bincount(group)
    (rng,) = np.random.default_rng(seed).spawn(1)
    order = rng.permutation(len(counts))
    chosen = np.zeros(len(counts), np.bool_)
    chosen[order] = counts[order].cumsum() <= min(round(share * len(rows)), len(rows) - 1)
    return chosen[group]
