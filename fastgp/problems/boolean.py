"""Finding a logical formula for a truth table."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastgp.evaluation.arrays import as_column, as_inputs
from fastgp.evaluation.boolean import BooleanScorer
from fastgp.evaluation.scheduling import thread_count
from fastgp.evaluation.scoring import Scorer
from fastgp.problems.problem import Problem
from fastgp.programs.names import as_names, column_names

MAX_INPUTS = 24  # of a table that is written out in full


class TruthTable(Problem):
    """Inputs and outputs of 0 and 1. Rows may be missing or repeated. The loss counts mistakes."""

    loss = "sae"

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        names: Iterable[str] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.names = as_names(names) or column_names(X)
        self.X = _truths(as_inputs(X, self.names), "X")
        self.y = _truths(as_column(y, "y", len(self.X)), "y")
        _check_consistent(self.X, self.y)
        defaults = {"function_set": ("and", "or", "nand", "nor"), "const_range": None}
        self.settings = defaults | dict(settings or {})

    def scorer(
        self, rng: np.random.Generator | None, dtype: DTypeLike = "float64", n_jobs: int | None = 1
    ) -> Scorer:
        order = rng.permutation(len(self.X)) if rng else slice(None)
        return BooleanScorer(self.X[order], self.y[order], self.names, thread_count(n_jobs))

    def split(self, seed: int) -> tuple[Self, None]:
        """The table is the whole specification, so no row is held out."""
        return self, None


def _truths(values: NDArray[Any], label: str) -> NDArray[np.bool_]:
    truths = values.astype(np.bool_, order="F")  # columns are packed into bits
    if (other := truths != values).any():
        place = np.unravel_index(other.argmax(), values.shape)
        raise ValueError(
            f"{label} must hold only 0 and 1, but has {values[place]} in row {place[0]}"
        )
    return truths


def _check_consistent(X: NDArray[np.bool_], y: NDArray[np.bool_]) -> None:
    if not X.shape[1]:
        raise ValueError("a truth table needs at least one input")
    keys = np.packbits(X, axis=1)
    order = np.lexsort(keys.T)
    keys, outputs = keys[order], y[order]
    clashes = (keys[1:] == keys[:-1]).all(axis=1) & (outputs[1:] != outputs[:-1])
    if clashes.any():
        first, second = order[clashes.argmax() :][:2]
        raise ValueError(
            f"the truth table contradicts itself: rows {first} and {second} have the same inputs, "
            "but different outputs"
        )


def _all_inputs(count: int) -> NDArray[np.uint8]:
    if not 1 <= count <= MAX_INPUTS:
        raise ValueError(f"a full truth table can have from 1 to {MAX_INPUTS} inputs, not {count}")
    numbers = np.arange(2**count, dtype="<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(numbers, axis=1, count=count, bitorder="little")


def even_parity(inputs: int) -> TruthTable:
    """True where an even number of the inputs are."""
    X = _all_inputs(inputs)
    return TruthTable(X, X.sum(axis=1) % 2 == 0)


def multiplexer(inputs: int) -> TruthTable:
    """The address bits a0, a1 and so on, lowest first, choose one of d0, d1 and so on."""
    sizes = {bits + 2**bits: bits for bits in range(1, 5)}
    if inputs not in sizes:
        raise ValueError(f"a multiplexer has 3, 6, 11 or 20 inputs, not {inputs}")
    X, bits = _all_inputs(inputs), sizes[inputs]
    rows = np.arange(len(X))
    names = [f"a{i}" for i in range(bits)] + [f"d{i}" for i in range(2**bits)]
    functions = {"function_set": ("and", "or", "not", "where")}
    return TruthTable(X, X[rows, bits + rows % 2**bits], names, functions)
