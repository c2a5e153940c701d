"""The losses. Each is a function of one total: the weighted sum of the cases' errors."""

from dataclasses import dataclass

import numpy as np

from fastgp.messages import unknown
from fastgp_kernels.bytecode import Floats

# Covers the rounding from a total to its loss and back, so that a loss never exceeds itself.
_ROUND_TRIP = 1 + 4 * np.finfo(np.float64).eps


@dataclass(frozen=True)
class Loss:
    case_error: str
    mean: bool = False
    root: bool = False

    def from_total(self, total: Floats, weight: float) -> Floats:
        value = total / weight if self.mean else total
        return np.sqrt(value) if self.root else value

    def to_total(self, loss: Floats, weight: float) -> Floats:
        value = loss * loss if self.root else loss
        return value * (weight * _ROUND_TRIP) if self.mean else value


LOSSES = {
    "sae": Loss("absolute"),
    "mae": Loss("absolute", mean=True),
    "mse": Loss("squared", mean=True),
    "rmse": Loss("squared", mean=True, root=True),
}


def loss_named(name: str) -> Loss:
    if name not in LOSSES:
        raise ValueError(unknown("loss", name, LOSSES))
    return LOSSES[name]
