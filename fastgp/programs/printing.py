"""Bytecode to infix text that parses back to the same bytecode."""

import math
from typing import Any, NamedTuple

from fastgp.programs.names import Names, name_of, written
from fastgp.programs.registry import Primitive, registry
from fastgp_kernels.bytecode import CONSTANT, VARIABLE, Floats, Opcodes
from fastgp_kernels.primitives import Precedence

_ATOM = max(Precedence) + 1


class _Text(NamedTuple):
    pieces: Any  # a string, or nested tuples of them: joining at every level would be quadratic
    precedence: int
    is_literal: bool = False

    def at_least(self, precedence: int) -> Any:
        return self.pieces if self.precedence >= precedence else ("(", self.pieces, ")")


def to_text(opcodes: Opcodes, operands: Floats, names: Names) -> str:
    stack: list[_Text] = []
    for opcode, operand in zip(opcodes.tolist(), operands.tolist(), strict=True):
        if opcode == VARIABLE:
            stack.append(_Text(written(name_of(int(operand), names)), _ATOM))
        elif opcode == CONSTANT:
            stack.append(_literal(operand))
        else:
            primitive = registry.by_opcode[opcode]
            stack[-primitive.arity :] = [_applied(primitive, stack[-primitive.arity :])]

    outputs = [piece for output in stack for piece in ("; ", output.pieces)]
    pending: list[Any] = [outputs[1:]]
    strings: list[str] = []
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            strings.append(piece)
        else:
            pending.extend(reversed(piece))
    return "".join(strings)


def _literal(value: float) -> _Text:
    digits = repr(abs(value)).removesuffix(".0")
    if math.copysign(1, value) < 0:
        return _Text("-" + digits, Precedence.PREFIX)
    return _Text(digits, _ATOM, is_literal=True)


def _applied(primitive: Primitive, arguments: list[_Text]) -> _Text:
    symbol, precedence = primitive.symbol, primitive.precedence
    if not symbol:
        separated = [piece for argument in arguments for piece in (", ", argument.pieces)]
        return _Text((primitive.name, "(", *separated[1:], ")"), _ATOM)
    if primitive.arity == 1:
        # Without its brackets, -(2) would be read back as one constant.
        tightness = _ATOM + 1 if arguments[0].is_literal else precedence + 1
        return _Text((symbol, arguments[0].at_least(tightness)), precedence)
    # Floating-point sums and products do not regroup, so a + (b + c) keeps its brackets.
    groups_left = precedence not in (Precedence.POWER, Precedence.COMPARISON)
    left = arguments[0].at_least(precedence if groups_left else precedence + 1)
    spaced = symbol if precedence >= Precedence.PRODUCT else f" {symbol} "
    return _Text((left, spaced, arguments[1].at_least(precedence + 1)), precedence)
