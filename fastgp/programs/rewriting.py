"""Programs in other forms: a NumPy function, SymPy, LaTeX and Graphviz."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from fastgp.extras import require
from fastgp.programs.names import column_names, name_of
from fastgp.programs.program import Population, Program, parse
from fastgp.programs.registry import Primitive, registry
from fastgp_kernels.bytecode import CONSTANT, FIRST_PRIMITIVE, VARIABLE
from fastgp_kernels.primitives import PRIMITIVES


def fold(program: Program, leaf: Callable[[int, float], Any], apply: Callable[..., Any]) -> Any:
    """`leaf` takes an opcode and an operand, and `apply` a primitive and its arguments."""
    stack: list[Any] = []
    for opcode, operand in zip(program.opcodes.tolist(), program.operands.tolist(), strict=True):
        if opcode in (VARIABLE, CONSTANT):
            stack.append(leaf(opcode, operand))
        else:
            entry = registry.by_opcode[opcode]
            stack[-entry.arity :] = [apply(entry, *stack[-entry.arity :])]
    return stack[0]


def _applied(
    core: Callable[..., Any], number: Callable[[float], Any], primitive: Primitive, *arguments: Any
) -> Any:
    """A user's primitive is written out in core ones."""
    if not primitive.formula:
        return core(PRIMITIVES[primitive.opcode - FIRST_PRIMITIVE], *arguments)
    return _evaluated(parse(primitive.formula, primitive.arguments), arguments, core, number)


def _evaluated(
    program: Program, variables: Any, core: Callable[..., Any], number: Callable[[float], Any]
) -> Any:
    def leaf(opcode: int, operand: float) -> Any:
        return variables[int(operand)] if opcode == VARIABLE else number(operand)

    return fold(program, leaf, partial(_applied, core, number))


def _with_numpy(entry: Any, *arguments: Any) -> Any:
    return entry.numpy(*arguments)


on_arrays = partial(_applied, _with_numpy, np.float64)


@np.errstate(all="ignore")
def predict_with_numpy(program: Program, X: Any) -> Any:
    if program.names and column_names(X):
        X = X[list(program.names)]
    columns = np.asarray(X, np.float64).T
    return _evaluated(program, columns, _with_numpy, np.float64) + np.zeros(columns.shape[1:])


def to_sympy(program: Program) -> Any:
    """Every column is a plain symbol, whatever its name."""
    require("sympy", "export to SymPy or LaTeX")
    import sympy

    def core(entry: Any, *arguments: Any) -> Any:
        return (
            entry.sympy(sympy, *arguments)
            if entry.sympy
            else getattr(sympy, entry.name)(*arguments)
        )

    def number(value: float) -> Any:
        return (
            sympy.Integer(value)
            if value.is_integer() and abs(value) < 1e9
            else sympy.Float(repr(value))
        )

    columns = range(Population(program).needs.columns)
    symbols = [sympy.Symbol(name_of(column, program.names)) for column in columns]
    return _evaluated(program, symbols, core, number)


def to_latex(program: Program) -> str:
    expression = to_sympy(program)
    import sympy

    special = {c: rf"\{c}" for c in "#$%&_{}"} | {"\\": r"\textbackslash{}"}
    escapes = str.maketrans(special | {"^": r"\^{}", "~": r"\~{}"})
    names = {
        symbol: rf"\text{{{symbol.name.translate(escapes)}}}"
        for symbol in expression.free_symbols
        if not (symbol.name.isascii() and symbol.name.isalnum())
    }
    return str(sympy.latex(expression, symbol_names=names, mul_symbol="dot"))


def to_graphviz(program: Program) -> str:
    lines: list[str] = []

    def node(label: str, *children: int) -> int:
        text, number = label.replace("\\", "\\\\").replace('"', '\\"'), len(lines)
        lines.append(
            f'{number} [label="{text}"];' + "".join(f" {number} -> {c};" for c in children)
        )
        return number

    def leaf(opcode: int, operand: float) -> int:
        return node(name_of(int(operand), program.names) if opcode == VARIABLE else repr(operand))

    fold(program, leaf, lambda entry, *children: node(entry.symbol or entry.name, *children))
    return "\n".join(["digraph formula {", "ordering=out;", *lines, "}"])


def with_variables(formula: str, names: tuple[str, ...], replacements: Mapping[str, str]) -> str:
    """The text of a formula with other formulas in place of some variables."""

    def leaf(opcode: int, operand: float) -> str:
        name = names[int(operand)] if opcode == VARIABLE else repr(operand)
        return f"({replacements.get(name, name)})"

    return str(fold(parse(formula, names), leaf, lambda f, *x: f"{f.name}({', '.join(x)})"))
