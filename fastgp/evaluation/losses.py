"""The losses. Each is a function of one total: the weighted sum of the cases' errors."""

from dataclasses import dataclass

import numpy as np

from fastgp.messages import unknown
from fastgp_kernels.bytecode import Floats
from fastgp_kernels.case_errors import CASE_ERRORS, ON_ARRAYS

# Covers the rounding from a total to its loss and back, so that a loss never exceeds itself.
_ROUND_TRIP = 1 + 4 * np.finfo(np.float64).eps


@dataclass(frozen=True)
class Loss:
    case_error: str
    mean: bool = False
    root: bool = False
    labels: bool = False  # whether targets must be 0 and 1

    @np.errstate(all="ignore")
    def errors(self, predictions: Floats, y: Floats) -> Floats:
        """Unweighted, with inf for NaN."""
        errors: Floats = CASE_ERRORS[self.case_error](ON_ARRAYS, predictions, y)
        return np.fmin(errors, np.inf, out=errors)

    @np.errstate(all="ignore")
    def from_errors(self, errors: Floats, weights: Floats | None = None) -> Floats:
        """Cases are along the last axis."""
        if weights is None:
            return self.from_total(errors.sum(axis=-1), errors.shape[-1])
        return self.from_total(
            np.where(weights > 0, weights * errors, 0).sum(axis=-1), weights.sum(axis=-1)
        )

    def check_targets(self, y: Floats) -> None:
        if self.labels and (other := (y != 0) & (y != 1)).any():
            raise ValueError(
                f"y must be labels of 0 and 1, but has {y[other][0]:g} in row {other.argmax()}"
            )

    def from_total(self, total: Floats, weight: float) -> Floats:
        value = total / weight if self.mean else total
        return np.sqrt(value) if self.root else value

    def to_total(self, loss: Floats, weight: float) -> Floats:
        value = loss * loss if self.root else loss
        return value * (weight * _ROUND_TRIP) if self.mean else value


LOSSES = {
    "sae": Loss("absolute"),
    "mae": Loss("absolute", mean=True),
    "sse": Loss("squared"),
    "mse": Loss("squared", mean=True),
    "rmse": Loss("squared", mean=True, root=True),
    "mismatches": Loss("unequal"),
    "error rate": Loss("wrong side", mean=True, labels=True),
    "log loss": Loss("logistic", mean=True, labels=True),
}


def loss_named(name: str) -> Loss:
    if name not in LOSSES:
        raise ValueError(unknown("loss", name, LOSSES))
    return LOSSES[name]
