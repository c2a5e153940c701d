"""Other evaluators of the same trees. Making one does all its conversion; calling it evaluates."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgp.programs.program import Population
from fastgp.programs.rewriting import fold
from fastgp_kernels.bytecode import CONSTANT, VARIABLE
from fastgp_kernels.primitives import PRIMITIVES

# Fills an array of programs x rows.
Predictor: TypeAlias = Callable[[NDArray[Any]], object]


def numpy_predictor(population: Population, X: NDArray[Any]) -> Predictor:
    """Each tree is compiled to one Python expression over contiguous columns.

    Operators stay operators, which lets NumPy reuse temporaries. The source holds only names
    made here, never text from a user.
    """
    namespace: dict[str, Any] = {f"_{core.name}": core.numpy for core in PRIMITIVES}
    namespace |= {f"x{i}": np.ascontiguousarray(column) for i, column in enumerate(X.T)}

    def leaf(opcode: int, operand: float) -> str:
        if opcode == VARIABLE:
            return f"x{int(operand)}"
        namespace[name := f"c{len(namespace)}"] = X.dtype.type(operand)
        return name

    def apply(entry: Any, *arguments: str) -> str:
        if entry.name in ("add", "sub", "mul", "div"):
            return f"({entry.symbol.join(arguments)})"
        return f"_{entry.name}({', '.join(arguments)})"

    functions = [eval(f"lambda: {fold(tree, leaf, apply)}", namespace) for tree in population]

    @np.errstate(all="ignore")
    def predict(out: NDArray[Any]) -> None:
        for row, function in zip(out, functions, strict=True):
            row[:] = function()

    return predict


def has_operon() -> bool:
    return find_spec("pyoperon") is not None


def operon_predictor(population: Population, X: NDArray[Any]) -> Predictor:
    """Operon's `EvaluateTrees` on one thread. It always computes in float32."""
    import pyoperon

    columns = np.asfortranarray(X, np.float32)
    dataset = pyoperon.Dataset(columns)
    hashes = {variable.Index: variable.Hash for variable in dataset.Variables}

    def leaf(opcode: int, operand: float) -> list[Any]:
        if opcode == CONSTANT:
            return [pyoperon.Node.Constant(operand)]
        node = pyoperon.Node.Variable(1.0)
        node.HashValue = hashes[int(operand)]
        return [node]

    def apply(entry: Any, *arguments: list[Any]) -> list[Any]:
        kind = getattr(pyoperon.NodeType, entry.name.capitalize())
        # Operon's postfix order has the first operand last.
        return [*(node for nodes in reversed(arguments) for node in nodes), pyoperon.Node(kind)]

    trees = [pyoperon.Tree(fold(tree, leaf, apply)).UpdateNodes() for tree in population]

    def predict(out: NDArray[Any]) -> None:
        pyoperon.EvaluateTrees(trees, dataset, pyoperon.Range(0, len(columns)), out.reshape(-1), 1)

    return predict
