"""How far the scoring of some programs got."""

from typing import NamedTuple, Self

import numpy as np

from fastgp_kernels.bytecode import Floats, Indices


def lowest_before(values: Floats, start: Floats | float = np.inf) -> Floats:
    """For each place, the lowest of `start` and the values before it."""
    return np.minimum.accumulate(np.append(start, values))[:-1]


class Tally(NamedTuple):
    """For each program: the bound on its total, and the total and cases at which it ended."""

    bounds: Floats
    totals: Floats
    cases: Indices
    complete_totals: Floats  # infinite where the bound was passed

    @classmethod
    def new(cls, count: int, bounds: Floats | float) -> Self:
        floats = np.zeros((3, count))
        floats[0], floats[2] = bounds, np.inf
        return cls(floats[0], floats[1], np.zeros(count, np.int64), floats[2])

    def take(self, index: Indices) -> "Tally":
        return Tally._make(array[index] for array in self)

    def put(self, index: Indices, source: "Tally") -> None:
        for array, values in zip(self, source, strict=True):
            array[index] = values
