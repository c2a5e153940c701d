"""Simplifies a formula, by rewriting it as a weighted sum of products of powers.

The result is the same up to rounding wherever the formula is finite.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import reduce
from typing import TypeAlias

import numpy as np

from fastgp.programs.program import Program
from fastgp.programs.registry import Primitive, registry
from fastgp.programs.rewriting import fold, on_arrays
from fastgp_kernels.bytecode import CONSTANT, opcode_of

Nodes: TypeAlias = tuple[tuple[int, float], ...]  # opcodes and operands, in postfix order
Term: TypeAlias = tuple[tuple[Nodes, int], ...]  # factors in order, with their powers
Sum: TypeAlias = dict[Term, float]  # the empty term is the offset

_ADD, _SUB, _MUL, _DIV, _SQUARE, _SQRT, _EXP, _LOG = (
    ((opcode_of(name), 0.0),)
    for name in ("add", "sub", "mul", "div", "square", "sqrt", "exp", "log")
)
_ROUNDING = 1e-13


def _number(value: float) -> Nodes:
    return ((CONSTANT, value),)


def _multiplied(factors: list[Nodes]) -> Nodes:
    return reduce(lambda a, b: a + b + _MUL, factors)


def _plus(a: Sum, b: Sum, sign: float = 1) -> Sum:
    summed = a | {term: a.get(term, 0) + sign * weight for term, weight in b.items()}
    return {t: w for t, w in summed.items() if not abs(w) <= _ROUNDING * abs(a.get(t, 0))}


def _times(a: Sum, factor: float) -> Sum:
    return {term: weight * factor for term, weight in a.items() if factor}


def _without_offset(a: Sum) -> Sum:
    return {term: weight for term, weight in a.items() if term}


def _is_number(a: Sum) -> bool:
    return not any(a)


class _Algebra:
    def __init__(self, allowed: Collection[int]) -> None:
        self._allowed = allowed
        self._inside: dict[Nodes, Sum] = {}  # the argument of each function's factor
        self._sums: dict[Nodes, Sum] = {}  # the factors that are sums

    def nodes(self, total: Sum) -> Nodes:
        parts = sorted(total.items(), key=lambda part: not part[0])
        # A leading minus sign can cost two nodes.
        first = max(
            range(len(parts)), key=lambda i: (parts[i][1] > 0, parts[i][1] != -1), default=0
        )
        parts[: first + 1] = parts[first : first + 1] + parts[:first]
        nodes: Nodes = ()
        for term, weight in parts:
            part = self._product(term, abs(weight) if nodes else weight)
            nodes = nodes + part + (_SUB if weight < 0 else _ADD) if nodes else part
        return nodes or _number(0.0)

    def _product(self, term: Term, weight: float) -> Nodes:
        above = [nodes for nodes, power in term if power > 0 and power % 2]
        below = [nodes for nodes, power in term if power < 0 and power % 2]
        halves = [(nodes, int(power / 2)) for nodes, power in term if abs(power) > 1]
        if halves:
            sign = 1 if any(power > 0 for _, power in halves) else -1
            root = self._product(tuple((nodes, sign * power) for nodes, power in halves), 1)
            square = root + (_SQUARE if _SQUARE[0][0] in self._allowed else root + _MUL)
            (above if sign > 0 else below).append(square)
        for side in (above, below):  # -(a - b) is b - a
            for place, nodes in enumerate(side):
                if weight < 0 and min(self._sums.get(nodes, {(): 0}).values()) < 0:
                    side[place], weight = self.nodes(_times(self._sums[nodes], -1)), -weight
        if abs(weight - 1) > _ROUNDING or not above:
            above.insert(0, _number(weight))
        return _multiplied(above) + (_multiplied(below) + _DIV if below else ())

    def factored(self, total: Sum) -> tuple[float, Term]:
        """A weight and a term. Dividing by the most common weight saves the most nodes."""
        if len(total) < 2:
            term, weight = next(iter(total.items()), ((), 0.0))
            return weight, term
        size, unit = self.unit(total)
        self._sums[nodes := self.nodes(unit)] = unit
        return size, ((nodes, 1),)

    def unit(self, total: Sum) -> tuple[float, Sum]:
        weights = [weight for term, weight in total.items() if term]
        alike = Counter(float(f"{abs(weight):.12g}") for weight in weights).most_common(1)[0][0]
        size = next(abs(w) for w in weights if float(f"{abs(w):.12g}") == alike)
        size = -size if max(total.values()) < 0 else size
        return size, {term: weight / size for term, weight in total.items()}

    def product(self, factors: Iterable[tuple[Sum, int]]) -> Sum:
        weight, powers = np.float64(1), Counter[Nodes]()
        for total, exponent in factors:
            part, term = self.factored(total)
            weight *= np.float64(part) ** exponent
            powers.update({nodes: power * exponent for nodes, power in term})
        for nodes, power in powers.items():
            if nodes[-1:] == _SQRT and abs(power) > 1:
                powers[nodes] -= 2 * int(power / 2)
                rest = {tuple(powers.items()): float(weight)}
                return self.product([(rest, 1), (self._inside[nodes], int(power / 2))])
        term = tuple(sorted((nodes, power) for nodes, power in powers.items() if power))
        return _times({term: 1.0}, float(weight))

    def _call(self, name: str, *arguments: Sum) -> Sum:
        nodes = (*sum(map(self.nodes, arguments), ()), (registry[name].opcode, 0.0))
        self._inside[nodes] = arguments[0]
        return {((nodes, 1),): 1.0}

    def _argument(self, total: Sum, function: Nodes) -> Sum | None:
        """What a function is applied to, if the sum is only that."""
        match list(total.items()):
            case [(((nodes, 1),), 1.0)] if nodes[-1:] == function:
                return self._inside[nodes]
        return None

    def apply(self, primitive: Primitive, *arguments: Sum) -> Sum:
        if all(map(_is_number, arguments)):
            value = on_arrays(primitive, *(np.float64(a.get((), 0)) for a in arguments))
            return _times({(): 1.0}, float(value))
        match primitive.name, arguments:
            case ("add" | "sub") as name, (a, b):
                return _plus(a, b, 1 if name == "add" else -1)
            case "neg", (a,):
                return _times(a, -1)
            case "mul", (total, number) if _is_number(number):
                return _times(total, number.get((), 0))
            case "mul", (number, total) if _is_number(number):
                return _times(total, number.get((), 0))
            case "div", (total, number) if _is_number(number) and number:
                return _times(total, 1 / number[()])
            case ("mul" | "div") as name, (a, b):
                return self.product([(a, 1), (b, 1 if name == "mul" else -1)])
            case "square", (a,):
                return self.product([(a, 2)])
            case ("sqrt" | "log") as name, (a,):
                size, unit = self.unit(a)
                size, unit = abs(size), _times(unit, math.copysign(1, size))
                if name == "sqrt":
                    return _times(self._call(name, unit), math.sqrt(size))
                inner = self._argument(unit, _EXP) or self._call(name, unit)
                return _plus(inner, {(): math.log(size)})
            case "exp", (a,) if abs(a.get((), 0)) < 50:
                rest = _without_offset(a)
                inner = self._argument(rest, _LOG) or self._call("exp", rest)
                return _times(inner, math.exp(a.get((), 0)))
            case ("sin" | "cos") as name, (a,):
                return self._wave(name, a)
            case "tanh", (a,) if max(a.values()) < 0:
                return _times(self._call("tanh", _times(a, -1)), -1)
        return self._call(primitive.name, *arguments)

    def _wave(self, name: str, angle: Sum) -> Sum:
        """With a rising angle, and as small a phase as quarter turns allow."""
        rest = _without_offset(angle)
        phase, sign = angle.get((), 0) + (name == "cos") * math.pi / 2, 1
        if max(rest.values()) < 0:
            rest, phase, sign = _times(rest, -1), -phase, -1
        step = 1 if all(opcode_of(n) in self._allowed for n in ("sin", "cos")) else 2
        start = step == 2 and name == "cos"
        turns = start + step * round((2 * phase / math.pi - start) / step)
        phase -= turns * math.pi / 2
        wave = self._call(
            ("sin", "cos")[turns % 2], rest | ({(): phase} if abs(phase) > 1e-9 else {})
        )
        return _times(wave, sign * (1, -1)[turns % 4 // 2])

    def of(self, program: Program) -> Sum:
        def leaf(opcode: int, operand: float) -> Sum:
            return (
                _times({(): 1.0}, operand)
                if opcode == CONSTANT
                else {((((opcode, operand),), 1),): 1.0}
            )

        total: Sum = fold(program, leaf, self.apply)
        return total


def _program(nodes: Nodes) -> Program:
    opcodes, operands = zip(*nodes, strict=True)
    return Program(opcodes, operands)


def scaled(program: Program, scale: float, offset: float) -> Program:
    nodes = tuple(zip(program.opcodes.tolist(), program.operands.tolist(), strict=True))
    return _program(_number(scale) + nodes + _MUL + _number(offset) + _ADD)


@np.errstate(all="ignore")
def simplified(program: Program, allowed: Collection[int], is_body: bool = False) -> Program:
    """It uses the `allowed` opcodes and its own. A body loses its outer scale and offset."""
    algebra = _Algebra(allowed)
    try:
        total = algebra.of(program)
        if is_body and not _is_number(total):
            total = algebra.unit(_without_offset(total))[1]
        forms = [algebra.nodes(total), algebra.nodes(algebra.product([(total, 1)]))]
    except (ArithmeticError, ValueError, StopIteration, IndexError):  # a constant has overflowed
        return program
    nodes = min(forms, key=len)
    is_finite = all(math.isfinite(operand) for _, operand in nodes)
    return _program(nodes) if is_finite and len(nodes) <= program.size else program
