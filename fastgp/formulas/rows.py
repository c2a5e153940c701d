"""The rows that formulas are fitted on."""

from typing import NamedTuple

import numpy as np

from fastgp.problems.regression import Regression, distinct_rows
from fastgp_kernels.bytecode import Floats

MOST_ROWS = 1 << 15
_FEW_LEVELS = 40
LARGEST = 1e100  # the square of a product of such values would overflow


class Rows(NamedTuple):
    X: Floats
    y: Floats
    weights: Floats

    @classmethod
    def of(cls, problem: Regression, rng: np.random.Generator) -> "Rows":
        """Copies of a row become its weight, so neither they nor the order change the result."""
        weights, count = problem.sample_weight, len(problem.y)
        if count > MOST_ROWS:
            chances = None if weights is None else weights / weights.sum()
            index, weights = rng.choice(count, MOST_ROWS, weights is not None, chances), None
        else:
            index = np.arange(count) if weights is None else np.flatnonzero(weights)
        table = np.column_stack([problem.X[index], problem.y[index]]).astype(np.float64)
        firsts, groups = distinct_rows(table)
        summed = np.bincount(groups, None if weights is None else weights[index])
        order = rng.permutation(len(firsts))
        chosen = table[firsts[order]]
        return cls(chosen[:, :-1], chosen[:, -1], summed[order].astype(np.float64))

    def take(self, index: np.ndarray | slice) -> "Rows":
        """Their weights have a mean of 1."""
        return Rows(self.X[index], self.y[index], self.weights[index] / self.weights[index].mean())

    @property
    def effective_count(self) -> float:
        """Copies of a row add no evidence, except that a few levels may be all that there are."""
        shares, is_whole = self.weights / self.weights.sum(), not (self.weights % 1).any()
        return float(max(1 / (shares @ shares), is_whole * min(self.weights.sum(), _FEW_LEVELS)))


def box_of(problem: Regression) -> Floats:
    """Columns x (lowest, highest), of the rows that have weight."""
    weights, X = problem.sample_weight, problem.X
    X = X if weights is None or weights.all() else X[weights > 0]
    box = np.column_stack([X.min(axis=0), X.max(axis=0)]).astype(np.float64)
    sizes = np.append(np.abs(box).max(axis=1), np.abs(problem.y).max())
    for column in np.flatnonzero((sizes > LARGEST) | ((sizes > 0) & (sizes < 1 / LARGEST))):
        name = (
            f"column {(problem.names or range(len(box)))[column]!r}" if column < len(box) else "y"
        )
        raise ValueError(
            f"{name} has values of size {sizes[column]:g}; give it units in which its largest is "
            f"from {1 / LARGEST:g} to {LARGEST:g}"
        )
    return box
