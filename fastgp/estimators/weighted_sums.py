"""Rewrites a program as a weighted sum of terms, which absorbs scale factors and offsets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fastgp.evaluation.evaluator import Evaluator
from fastgp.programs.names import Names
from fastgp.programs.program import Program
from fastgp.programs.registry import Primitive, registry
from fastgp_kernels.bytecode import CONSTANT, VARIABLE

# Postfix (opcode, operand) pairs.
Nodes: TypeAlias = tuple[tuple[int, float], ...]


def _node(name: str) -> Nodes:
    return ((registry[name].opcode, 0),)


def to_program(nodes: Nodes, names: Names = None) -> Program:
    opcodes, operands = zip(*nodes, strict=True)
    return Program(opcodes, operands, names)


@dataclass(frozen=True)
class WeightedSum:
    weights: dict[Nodes, float]
    offset: float = 0.0

    def __add__(self, other: WeightedSum) -> WeightedSum:
        summed = self.weights | {t: self.weights.get(t, 0) + w for t, w in other.weights.items()}
        return WeightedSum({t: w for t, w in summed.items() if w}, self.offset + other.offset)

    def __mul__(self, factor: float) -> WeightedSum:
        scaled = {term: weight * factor for term, weight in self.weights.items() if factor}
        return WeightedSum(scaled, self.offset * factor)

    def factored(self) -> tuple[float, Nodes]:
        """The first weight, and the sum divided by it."""
        first = next(iter(self.weights.values()))
        if not 1e-12 < abs(first) < 1e12:  # a product of such sums, unscaled, could overflow
            return 1, self.nodes()
        weights = {term: weight / first for term, weight in self.weights.items()}
        return first, WeightedSum(weights, self.offset / first).nodes()

    def nodes(self) -> Nodes:
        parts = list(self.weights.items())
        if self.offset or not parts:
            # In front if that saves a leading minus sign.
            parts.insert(0 if parts and parts[0][1] < 0 else len(parts), ((), self.offset))
        nodes: Nodes = ()
        for term, weight in parts:
            factor = abs(weight) if nodes else weight
            part: Nodes = ((CONSTANT, factor),) if not term or factor != 1 else ()
            part = (*part, *term, *(_node("mul") if part and term else ()))
            nodes = (*nodes, *part, *_node("sub" if weight < 0 else "add")) if nodes else part
        return nodes


def variable(column: int) -> WeightedSum:
    return WeightedSum({((VARIABLE, column),): 1.0})


def substitute(program: Program, inputs: Sequence[WeightedSum]) -> WeightedSum:
    """The program with `inputs` in place of its variables. It is the same up to rounding."""
    stack: list[WeightedSum] = []
    for opcode, operand in zip(program.opcodes.tolist(), program.operands.tolist(), strict=True):
        if opcode == VARIABLE:
            stack.append(inputs[int(operand)])
        elif opcode == CONSTANT:
            stack.append(WeightedSum({}, operand))
        else:
            primitive = registry.by_opcode[opcode]
            stack[-primitive.arity :] = [_apply(primitive, stack[-primitive.arity :])]
    return stack[0]


def _apply(primitive: Primitive, arguments: list[WeightedSum]) -> WeightedSum:
    match primitive.name, arguments:
        case "add", [a, b]:
            return a + b
        case "sub", [a, b]:
            return a + b * -1
        case "mul", [a, b] if not a.weights:
            return b * a.offset
        case "mul", [a, b] if not b.weights:
            return a * b.offset
        case "mul", [a, b]:
            (left_weight, left), (right_weight, right) = a.factored(), b.factored()
            product = left + _node("square") if left == right else left + right + _node("mul")
            return WeightedSum({product: left_weight * right_weight})
    term = (*(node for argument in arguments for node in argument.nodes()), *_node(primitive.name))
    if any(argument.weights for argument in arguments):
        return WeightedSum({term: 1.0})
    return WeightedSum({}, Evaluator(np.empty((1, 0))).predict(to_program(term)).item())
