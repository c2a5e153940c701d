"""Metrics. The built-in ones take the outputs of many programs at once, as programs x rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy.stats import rankdata

from fastgp.evaluation.losses import LOSSES
from fastgp.gplearn.functions import Portable, unwrapped
from fastgp_kernels.bytecode import Floats
from fastgp_kernels.case_errors import ON_ARRAYS, cross_entropy
from fastgp_kernels.correlation import correlations


@dataclass(frozen=True)
class Fitness(Portable):
    function: Callable[[Floats, Floats, Floats], Any]
    greater_is_better: bool
    takes_many: bool = False
    loss: str = ""  # the same measure on the interpreter, if there is one

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    def __call__(self, y: Floats, y_pred: Floats, w: Floats) -> Any:
        return self.function(y, y_pred, w)

    @np.errstate(all="ignore")
    def of_many(self, y: Floats, outputs: Floats, weights: Floats) -> Floats:
        """`weights` has one row, or one for each program."""
        if self.takes_many:
            return np.asarray(self.function(y, outputs, weights))
        pairs = zip(outputs, np.broadcast_to(weights, outputs.shape), strict=True)
        return np.array([self.function(y, row, w.copy()) for row, w in pairs], np.float64)


def _loss(name: str, y: Floats, outputs: Floats, weights: Floats) -> Floats:
    return LOSSES[name].from_errors(LOSSES[name].errors(outputs, y), weights)


def _log_loss(y: Floats, chances: Floats, weights: Floats) -> Floats:
    return LOSSES["log loss"].from_errors(cross_entropy(ON_ARRAYS, chances, y), weights)


def _pearson(y: Floats, outputs: Floats, weights: Floats) -> Floats:
    target, rows, w = (
        np.require(np.atleast_2d(a), float, ["C", "W"]) for a in (y, outputs, weights)
    )
    found = np.empty(np.size(outputs) // len(y))
    correlations(target, rows, w, found)
    return np.where(np.isfinite(found), np.abs(found), 0).reshape(np.shape(outputs)[:-1])


def _spearman(y: Floats, outputs: Floats, weights: Floats) -> Floats:
    return _pearson(rankdata(y), rankdata(outputs, axis=-1), weights)


METRICS = {
    "mean absolute error": Fitness(partial(_loss, "mae"), False, True, "mae"),
    "mse": Fitness(partial(_loss, "mse"), False, True, "mse"),
    "rmse": Fitness(partial(_loss, "rmse"), False, True, "rmse"),
    "log loss": Fitness(_log_loss, False, True, "log loss"),
    "pearson": Fitness(_pearson, True, True),
    "spearman": Fitness(_spearman, True, True),
}


def as_fitness(given: Any, allowed: tuple[str, ...]) -> Fitness:
    """From a name, or from either library's `make_fitness`."""
    if hasattr(given, "greater_is_better"):
        return Fitness(unwrapped(given.function), given.greater_is_better)
    if given not in allowed:
        raise ValueError(f"unknown metric {given!r}; choose from {allowed}, or use make_fitness")
    return METRICS[given]


def make_fitness(
    *, function: Callable[..., Any], greater_is_better: bool, wrap: bool = True
) -> Fitness:
    """A metric of (y, y_pred, w). It can be pickled whatever `wrap` says."""
    if not isinstance(greater_is_better, bool):
        raise ValueError(f"greater_is_better must be True or False, not {greater_is_better!r}")
    try:
        result = function(np.ones(2), np.full(2, 2.0), np.ones(2))
    except TypeError as error:
        raise ValueError(f"a metric must take (y, y_pred, w): {error}") from None
    if not isinstance(result, Real):
        raise ValueError(f"a metric must return one number, not {result!r}")
    return Fitness(function, greater_is_better)
