"""Finding a formula that maps the rows of a table to a target."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastgp.evaluation.arrays import as_column, as_inputs, as_weights, column_names
from fastgp.evaluation.evaluator import Evaluator
from fastgp.evaluation.losses import loss_named
from fastgp.programs.names import as_names


class Regression:
    """`settings` are this problem's own defaults for the keywords of `evolve`."""

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        loss: str = "mae",
        sample_weight: ArrayLike | None = None,
        names: Iterable[str] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        loss_named(loss)
        self.names = as_names(names) or column_names(X)
        self.X = as_inputs(X, self.names)
        self.y = as_column(y, "y", len(self.X))
        self.sample_weight = as_weights(sample_weight, len(self.X))
        self.loss, self.settings = loss, dict(settings or {})

    def evaluator(
        self, rng: np.random.Generator, dtype: DTypeLike, n_jobs: int | None
    ) -> Evaluator:
        """Rows are shuffled: the first rows of a sorted file would give poor estimates."""
        order = rng.permutation(len(self.X))
        weights = None if self.sample_weight is None else self.sample_weight[order]
        return Evaluator(
            self.X[order], self.y[order], self.loss, weights, dtype, n_jobs, self.names
        )
