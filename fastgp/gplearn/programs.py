"""A fitted program, with the attributes that gplearn's have."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastgp.gplearn.functions import Function, as_function, library_of
from fastgp.hosts.evaluator import HostEvaluator
from fastgp.hosts.library import Tokens
from fastgp.programs.program import Program as Formula
from fastgp.programs.tokens import in_postfix, token
from fastgp.translation.kinds import Form, Kind, Type
from fastgp_kernels.bytecode import CONSTANT, VARIABLE, Floats, Indices
from fastgp_kernels.tokens import FIRST_FUNCTION

_FUNCTION_COLOUR, _LEAF_COLOUR, _FADED_COLOUR = "#7fb2e5", "#d6e8fa", "#e6e6e6"


class Sample(NamedTuple):
    """The rows that a program is scored on: its generation's random choice, rotated."""

    bits: NDArray[np.uint8]
    rows: int
    shift: int = 0

    def indices(self) -> Indices:
        return np.flatnonzero(np.roll(np.unpackbits(self.bits, count=self.rows), -self.shift))


@dataclass(eq=False, repr=False)
class Program:
    program: list[Function | int | float]  # in prefix order; an int is a column
    feature_names: Sequence[str] | None = None
    raw_fitness_: float = np.nan
    fitness_: float = np.nan
    oob_fitness_: float = np.nan
    exact_: bool = True
    parents: dict[str, Any] | None = None
    _sample: Sample = field(default=Sample(np.empty(0, np.uint8), 0))

    @property
    def length_(self) -> int:
        return len(self.program)

    @property
    def depth_(self) -> int:
        return int(self._fold(lambda _, depths: 1 + max(depths, default=-1)))

    @property
    def indices_(self) -> Indices:
        return self._sample.indices()

    def _fold(self, combine: Callable[[int, list[Any]], Any]) -> Any:
        """`combine` is given each node's index, and the results of its children."""
        stack: list[Any] = []
        for index, node in reversed(list(enumerate(self.program))):
            stack.append(combine(index, [stack.pop() for _ in range(getattr(node, "arity", 0))]))
        return stack.pop()

    def _label(self, index: int) -> str:
        match self.program[index]:
            case int(column):
                return f"X{column}" if self.feature_names is None else self.feature_names[column]
            case Function(name=name):
                return name
            case constant:
                return repr(constant)

    def __str__(self) -> str:
        """Constants have all their digits, so that the text computes what `execute` does."""
        label = self._label
        return str(
            self._fold(lambda i, parts: f"{label(i)}({', '.join(parts)})" if parts else label(i))
        )

    def __repr__(self) -> str:
        return f"<Program {self}>"

    def export_graphviz(self, fade_nodes: Container[int] | None = None) -> str:
        lines = ["digraph program {", "node [style=filled]"]

        def draw(index: int, children: list[int]) -> int:
            colour = _FUNCTION_COLOUR if children else _LEAF_COLOUR
            colour = _FADED_COLOUR if index in (fade_nodes or ()) else colour
            label = self._label(index).replace("\\", "\\\\").replace('"', '\\"')
            lines.append(f'{index} [label="{label}", fillcolor="{colour}", ordering=out];')
            lines.extend(f"{index} -> {child};" for child in children)
            return index

        self._fold(draw)
        return "\n".join([*lines, "}"])

    def execute(self, X: ArrayLike) -> Floats:
        outputs: Floats = execute([self], X)[0]
        return outputs


def evaluator_for(
    functions: tuple[Function, ...], X: Any, y: Any = None, **options: Any
) -> HostEvaluator:
    types = [Type.NUMBER] * np.shape(X)[-1]
    failures = (ArithmeticError, MemoryError)
    return HostEvaluator(library_of(functions)[0], X, y, types, failures, **options)


def _tokens(nodes: Iterable[Any], symbols: dict[Function, int]) -> list[bytes]:
    return [
        token(symbols[node], node.arity)
        if isinstance(node, Function)
        else token(VARIABLE if isinstance(node, int) else CONSTANT, node)
        for node in nodes
    ]


def execute(programs: Sequence[Program], X: ArrayLike) -> Floats:
    """Programs x rows."""
    nodes = [node for program in programs for node in program.program]
    functions = tuple(sorted({n for n in nodes if isinstance(n, Function)}, key=repr))
    evaluator = evaluator_for(functions, X)
    if outside := [n for n in nodes if isinstance(n, int) and not 0 <= n < evaluator.columns]:
        raise ValueError(f"a program uses X{outside[0]}, but X has {evaluator.columns} columns")
    tokens = _tokens(nodes, dict(zip(functions, library_of(functions)[1], strict=True)))
    packed = in_postfix(tokens, [program.length_ for program in programs], FIRST_FUNCTION)
    return evaluator.outputs(Tokens(packed)).values


def to_program(program: Any, names: Iterable[str] | None = None) -> Formula:
    """Convert a program that either library fitted, such as an estimator's `_program`."""
    opcodes = {}
    nodes = [
        node if isinstance(node, int | float) else as_function(node) for node in program.program
    ]
    for function in {node for node in nodes if isinstance(node, Function)}:
        library, (symbol,) = library_of((function,))
        translation = library.translation(symbol, [Kind(Form.ARRAY)] * function.arity)
        if isinstance(translation, Exception) or translation.kind != Kind(Form.ARRAY):
            reason = translation if isinstance(translation, Exception) else "does not return floats"
            raise ValueError(f"cannot convert function {function.name!r}: it {reason}")
        opcodes[function] = translation.primitive.opcode
    packed = in_postfix(_tokens(nodes, opcodes), [len(nodes)], CONSTANT + 1)
    return Formula(packed.opcodes, packed.operands, names)
