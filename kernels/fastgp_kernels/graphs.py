"""A program as a graph of core primitives, and the writing of bytecode that is derived from it."""

from typing import NamedTuple

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.jit import helper, subroutine
from fastgp_kernels.lowering import Definitions, lower

SAME, NOTHING = -1, -2  # slopes that need no computing
_NODES, _DEPTH = range(2)


class Calculus(NamedTuple):
    """The primitive table's formulas, as composites that only these definitions have."""

    definitions: Definitions
    slopes: Indices  # opcodes x arguments; each takes the adjoint, the value, and the arguments
    spans: Indices  # opcodes x (low, high); each takes both ends of each argument


class Bench(NamedTuple):
    """One thread's scratch space. Each node of the graph comes after its arguments."""

    opcodes: Indices
    operands: Floats
    arguments: Indices  # nodes x 3
    of_node: Indices  # for each node of the program
    marks: Indices  # 2 x nodes
    written: Packed  # one program
    cursor: Indices  # its nodes, and the depth of its stack
    entries: Indices
    code: Indices
    stack: Floats
    tally: Floats
    columns: Floats  # for outputs
    squares: Floats  # four matrices


@subroutine
def build_graph(programs: Packed, program: int, definitions: Definitions, bench: Bench) -> int:
    """Returns the number of nodes."""
    (arities, bodies), stack, first = definitions, bench.marks[0], programs.offsets[program]
    count = top = 0
    for node in range(first, programs.offsets[program + 1]):
        opcode, operand = programs.opcodes[node], programs.operands[node]
        start, end = bodies.offsets[opcode], bodies.offsets[opcode + 1]
        for step in range(start, max(end, start + 1)):
            if step < end:
                opcode, operand = bodies.opcodes[step], bodies.operands[step]
            if opcode == bc.PICK:
                stack[top], top = stack[top - 1 - int(operand)], top + 1
            elif opcode == bc.SLIDE:
                stack[top - 1 - int(operand)], top = stack[top - 1], top - int(operand)
            elif opcode != bc.CHECK:
                top -= arities[opcode]
                for argument in range(arities[opcode]):
                    bench.arguments[count, argument] = stack[top + argument]
                bench.opcodes[count], bench.operands[count] = opcode, operand
                stack[top], top, count = count, top + 1, count + 1
        bench.of_node[node - first] = stack[top - 1]
    bench.cursor[_NODES] = bench.cursor[_DEPTH] = 0
    return count


@helper
def _put(bench: Bench, opcode: int, operand: float, growth: int) -> int:
    at = np.uint64(bench.cursor[_NODES])
    bench.written.opcodes[at], bench.written.operands[at] = opcode, operand
    bench.cursor[_NODES] += 1
    bench.cursor[_DEPTH] += growth
    return int(bench.cursor[_DEPTH] - 1)


@helper
def leaf(bench: Bench, opcode: int, operand: float) -> int:
    """This and the next two return the place on the stack of the value that they leave."""
    return _put(bench, opcode, operand, 1)


@helper
def pick(bench: Bench, place: int) -> int:
    return _put(bench, bc.PICK, bench.cursor[_DEPTH] - 1 - place, 1)


@helper
def apply(bench: Bench, opcode: int, arity: int) -> int:
    return _put(bench, opcode, 0, 1 - arity)


@helper
def assign(bench: Bench, column: int) -> None:
    _put(bench, bc.ASSIGN, column, -1)


@subroutine
def lower_written(bench: Bench, definitions: Definitions) -> int:
    bench.written.offsets[1] = bench.cursor[_NODES]
    return lower(bench.written, 0, definitions, bc.NEXT, bench.entries, bench.code, 0)
